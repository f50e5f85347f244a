"""Writes commands.md, config.md and plugins.md from the code. Run it with `make docs`."""

import inspect
from collections.abc import Iterator
from pathlib import Path
from typing import get_args

import click
from pydantic import BaseModel

from kgcore import Config
from kgcore.app.cli.main import kgrun
from kgcore.app.directory import LISTED, parameters
from kgcore.plugins.registry import LOCAL, registry

STAMP = "<!-- Written by `make docs`. Edit the code, not this page. -->"
SEPARATE = {LOCAL, "kgcore-karateclub"}
PLURALS = {"family": "families", "knowledge": "knowledge"}
OUTCOME_KEYS = "Its keys go under [`[outcome]`](config.md#outcome)."

COMMANDS = """\
`kgrun COMMAND --help` shows one entry of this page. Results go to standard output, and progress to standard error.
The exit code is 0 when a command is done, 2 for a fault in the config or the data, and 1 for anything else."""

CONFIG = """\
A config is a TOML file. The smallest has one `[[data]]` table and `[outcome]`; `kgrun init FILE...` writes one. Paths
are relative to the file, and an unknown key is an error. `--set KEY=VALUE` changes a key for one run, as in
`--set robustness.bootstrap=0` or `--set data.1.path=other.csv`.

For checks and completion in an editor, run `kgrun schema > kgrun.schema.json` and start the config with the line
`#:schema ./kgrun.schema.json`. [Your data](data.md) explains the data tables,
[Architecture](architecture.md#steps-and-chains) explains steps and controls, and the [plugin directory](plugins.md)
lists what `[plugin.<name>]` takes."""

PLUGINS = """\
`kgrun plugins` lists what is installed, and `kgrun plugins NAME` shows one entry of this page. Parameters go under
`[plugin.<name>]`, or beside `use` in a `[[step]]`. Algorithms and recipes can be given to `--plugin`."""


def table(model: type[BaseModel], without: frozenset[str] = frozenset()) -> str:
    rows = [
        (
            f"`{key}`",
            default if default in ("required", "unset") else f"`{default}`",
            f"{text} One of: {options}." if options else text,
        )
        for key, options, default, text in parameters(model)
        if key not in without
    ]
    lines = ("| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in rows)
    return "\n".join(["| Key | Default | Meaning |", "|---|---|---|", *lines]) if rows else ""


def commands_page() -> Iterator[str]:
    yield from ("# Commands", STAMP, COMMANDS)
    for name, command in {"kgrun": kgrun, **{f"kgrun {k}": v for k, v in sorted(kgrun.commands.items())}}.items():
        context = click.Context(command)
        arguments = [each.make_metavar(context) for each in command.params if isinstance(each, click.Argument)]
        options = [each.get_help_record(context) for each in command.params if isinstance(each, click.Option)]
        rows = [f"| `{option}` | {text.replace('  [', ' [')} |" for option, text in filter(None, options)]
        yield from (f"## `{' '.join([name, *arguments])}`", inspect.cleandoc(command.help))
        yield "\n".join(["| Option | Meaning |", "|---|---|", *rows]) if rows else ""


def config_page() -> Iterator[str]:
    sections = {}
    for key, field in Config.model_fields.items():
        for model in (field.annotation, *get_args(field.annotation)):
            if isinstance(model, type) and issubclass(model, BaseModel):
                sections[key] = (f"[[{key}]]" if field.default == [] else f"[{key}]", model)
    yield from ("# Config reference", STAMP, CONFIG, "## Top level", table(Config, frozenset(sections)))
    for title, model in sections.values():
        yield from (f"## `{title}`", " ".join((model.__doc__ or "").split()), table(model))
        if title == "[outcome]":
            for plugin in (each for each in registry().of_kind("outcome") if each.package not in SEPARATE):
                yield from (f"### {plugin.name}", f"{plugin.spec.summary}.", table(plugin.params_class()))


def plugins_page() -> Iterator[str]:
    yield from ("# Plugin directory", STAMP, PLUGINS)
    for kind in LISTED:
        plugins = sorted((p for p in registry().of_kind(kind) if p.package not in SEPARATE), key=lambda p: p.name)
        yield from (
            f"## {PLURALS.get(kind, kind + 's').capitalize()}",
            " · ".join(f"[{each.name}](#{each.name})" for each in plugins),
        )
        for plugin in plugins:
            spec = plugin.spec
            facts = [
                spec.summary,
                spec.citation,
                f"In `{plugin.package}`, with the extra `{spec.extra}`" if spec.extra else f"In `{plugin.package}`",
            ]
            yield from (f"### {spec.name}", " ".join(f"{fact.rstrip('.')}." for fact in facts if fact))
            yield OUTCOME_KEYS if kind == "outcome" else table(plugin.params_class())


def pages() -> dict[Path, str]:
    made = {"commands.md": commands_page(), "config.md": config_page(), "plugins.md": plugins_page()}
    return {Path(__file__).parent / name: "\n\n".join(filter(None, parts)) + "\n" for name, parts in made.items()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
