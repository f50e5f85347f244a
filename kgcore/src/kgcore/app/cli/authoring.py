"""The commands about plugins and the config's own shape."""

from __future__ import annotations

from pathlib import Path

import click

from .analysis import complete_plugin


@click.command()
@click.argument("name", required=False, shell_complete=complete_plugin)
def plugins(name: str | None) -> None:
    """List the installed plugins, or show one's parameters and citation."""
    from ..directory import describe, listing

    click.echo(listing() if name is None else describe(name))


@click.command("new-plugin")
@click.argument("name")
@click.option("--out", type=click.Path(path_type=Path), help="The folder to write; by default NAME.")
def new_plugin(name: str, out: Path | None) -> None:
    """Write an installable package with a working algorithm and its test."""
    from ..scaffold import write_package

    source = write_package(name, out := out or Path(name))
    click.echo(f"Your algorithm is in {source}. Next:\n")
    click.echo(
        f"  pip install -e {out.resolve()} pytest\n  pytest {out}\n  kgrun demo --plugin {name} --out {name}-demo"
    )


@click.command()
def schema() -> None:
    """Print the config's JSON Schema, with every installed plugin's parameters, for editors."""
    import json

    from ..directory import config_schema

    click.echo(json.dumps(config_schema(), indent=1))


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(ctx: click.Context, shell: str) -> None:
    """Print the script that completes commands, options and plugin names in SHELL.

    For bash, add `eval "$(kgrun completion bash)"` to `~/.bashrc`, and likewise for zsh. For fish, use
    `kgrun completion fish | source`.
    """
    from click.shell_completion import shell_complete

    shell_complete(ctx.find_root().command, {}, "kgrun", "_KGRUN_COMPLETE", f"{shell}_source")


COMMANDS = (plugins, new_plugin, schema, completion)
