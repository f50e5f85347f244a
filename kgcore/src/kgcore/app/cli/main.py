"""The command group. Each command imports what it needs when it runs, so that `--help` stays quick."""

from __future__ import annotations

import atexit
import gc
from pathlib import Path
from typing import Any

import click

from . import analysis, authoring, data, plot
from .terminal import reporting_errors, stopping_cleanly, write_any_text

OBJECTS_BETWEEN_COLLECTIONS = 100_000
"""Python's 700 spends a tenth of a run on looking through the libraries' objects, none of which is garbage."""


class Commands(click.Group):
    """A group that shows known faults as one message."""

    def main(self, *arguments: Any, **options: Any) -> Any:
        """Start the program. `--help` prints before `invoke`."""
        write_any_text()
        gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
        atexit.register(gc.freeze)  # or the interpreter goes through every object once more as it ends
        return super().main(*arguments, **options)

    def invoke(self, ctx: click.Context) -> Any:
        """Run the command."""
        with stopping_cleanly(), reporting_errors():
            return super().invoke(ctx)


@click.group(
    "kgrun", cls=Commands, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]}
)
@click.option("--config", type=click.Path(path_type=Path), help="The TOML file that names the data and the outcome.")
@analysis.run_options
@click.version_option(package_name="kgcore")
@click.pass_context
def kgrun(ctx: click.Context, /, config: Path | None, **options: Any) -> None:
    """Find biomarkers and patient subgroups in clinical and omics data.

    Start with `kgrun demo`, or with `kgrun init` on your own files. Then run `kgrun --config kgrun.toml`.
    """
    given = config is not None or any(value not in (None, ()) and value is not False for value in options.values())
    if ctx.invoked_subcommand is not None:
        if given:
            raise click.UsageError(f"Put the options after `{ctx.invoked_subcommand}`.")
    elif config is not None:
        analysis.analyse(config, **options)
    elif given:
        raise click.UsageError("Give --config kgrun.toml. `kgrun init FILE...` writes one.")
    else:
        click.echo(ctx.get_help())


for command in (*analysis.COMMANDS, plot.plot, *data.COMMANDS, *authoring.COMMANDS):
    kgrun.add_command(command)
