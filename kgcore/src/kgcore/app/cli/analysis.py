"""The commands that write a run folder."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from .terminal import progress_bars

if TYPE_CHECKING:
    from ..store.run import Run

PATH = click.Path(path_type=Path)
out_option = click.option("--out", type=PATH, help="The folder to write; by default named after the config.")
force_option = click.option("--force", is_flag=True, help="Replace an earlier run in that folder.")
config_option = click.option("--config", type=PATH, required=True, help="The TOML file that names the data.")
set_option = click.option("--set", "changes", multiple=True, metavar="KEY=VALUE", help="Change a key of the config.")
jobs_option = click.option(
    "--jobs", type=click.IntRange(1), metavar="N", help="Local cores to use; by default all that help."
)
scheduler_option = click.option("--scheduler", metavar="URL", help="Run on the Dask cluster at this address.")


def complete_plugin(ctx: click.Context, param: click.Parameter, start: str) -> list[str]:
    """The plugin names that the shell offers."""
    from ...plugins.registry import registry

    plugins = registry().of_kind("algorithm", "recipe") if param.name == "plugins" else registry().plugins
    return sorted({plugin.name for plugin in plugins if plugin.name.startswith(start)})


def run_options(function: Callable[..., None]) -> Callable[..., None]:
    """Add the options of every command that analyses a cohort."""
    options = [
        click.option(
            "--plugin",
            "plugins",
            multiple=True,
            metavar="NAME",
            shell_complete=complete_plugin,
            help="A method to run; repeat it to compare several.",
        ),
        out_option,
        set_option,
        click.option("--seed", type=click.IntRange(0), metavar="N", help="The seed of all random numbers."),
        jobs_option,
        scheduler_option,
        force_option,
    ]
    for option in reversed(options):
        function = option(function)
    return function


def _analysed(config: Path, plugins: Sequence[str], changes: Sequence[str], seed: int | None, **options: Any) -> Run:
    from ..config import load_config

    loaded = load_config(config, changes)
    keys: dict[str, Any] = {
        **({"plugins": list(plugins)} if plugins else {}),
        **({} if seed is None else {"seed": seed}),
    }
    from ..api import run

    with progress_bars() as progress:
        return run(loaded, progress=progress, **keys, **options)


def _show(run: Run, out: Path) -> None:
    click.echo(repr(run))
    click.echo(f"\nWritten to {out}" + (f"; open {out / 'report.html'}" if (out / "report.html").exists() else ""))


def analyse(config: Path, out: Path | None, **options: Any) -> None:
    """What `kgrun --config` does."""
    out = out or Path(f"{config.stem}-run")
    _show(_analysed(config, out=out, **options), out)


@click.command()
@run_options
def demo(out: Path | None, force: bool, **options: Any) -> None:
    """Analyse a real breast cancer trial, offline, and leave its config and data as a template."""
    from ..demo import write_demo
    from ..store.publish import publishing
    from ..store.reporting import raise_any

    out = out or Path("kgrun-demo")
    with publishing(out, force) as folder:
        run = _analysed(write_demo(folder), **options)
        failures = run.write(folder)
    raise_any(failures, out)
    _show(run, out)


def _second_cohort(name: str, summary: str) -> click.Command:
    @click.command(name, help=summary)
    @click.argument("run", type=PATH)
    @config_option
    @out_option
    @set_option
    @jobs_option
    @scheduler_option
    @force_option
    def command(run: Path, config: Path, out: Path | None, changes: Sequence[str], **options: Any) -> None:
        from .. import api
        from ..config import load_config

        out = out or Path(f"{config.stem}-{name}")
        _show(getattr(api, name)(run, load_config(config, changes), out=out, **options), out)

    return command


@click.command()
@click.argument("run", type=PATH)
def report(run: Path) -> None:
    """Rebuild a run's report from its folder alone."""
    from ..store.run import Run

    loaded = Run.load(run)
    loaded.report(run)
    _show(loaded, run)


@click.command()
@click.argument("runs", nargs=-1, required=True, type=PATH, metavar="RUN RUN...")
@click.option("--out", type=PATH, default="meta-run", show_default=True, help="The folder to write.")
@click.option("--distinct-ids", is_flag=True, help="Equal ids in two runs, such as 1, 2, 3, are different people.")
@force_option
def meta(runs: Sequence[Path], out: Path, **options: Any) -> None:
    """Pool each feature's effects in finished runs, from their folders alone."""
    from .. import pooling

    _show(pooling.meta(*runs, out=out, **options), out)


COMMANDS = (
    demo,
    meta,
    report,
    _second_cohort("predict", "Give new patients the groups, risks and signatures of RUN. Needs no outcome."),
    _second_cohort("validate", "Test the signatures, groups and risks of RUN on another cohort."),
)
