"""The installed plugins and their parameters, as text and as JSON Schema."""

from __future__ import annotations

import json
import textwrap
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from ..contracts.errors import InputError, RunError
from ..plugins.hooks import KINDS
from ..plugins.registry import Plugin, registry

if TYPE_CHECKING:
    from pydantic import BaseModel


UNNAMED = ("reader", "outcome", "family", "assessor", "section", "reporter")
"""The kinds that run without being named."""
LISTED = tuple(dict.fromkeys(["recipe", "algorithm", *KINDS]))
"""Every kind, starting with those that `--plugin` takes."""


def state(plugin: Plugin) -> str:
    """Whether it can run. An implementation is imported only if every run would import it too."""
    if obstacle := plugin.obstacle:
        return obstacle
    if plugin.kind in UNNAMED and not plugin.built_in:
        try:
            plugin.load()
        except RunError as error:
            return f"broken: {str(error).partition(' is broken: ')[2]}"
    if isinstance(target := plugin.spec.implementation, str):
        with suppress(ImportError, ValueError):
            if find_spec(target.partition(":")[0]):
                return "ready"
        return f"broken: there is no module {target.partition(':')[0]}"
    return "ready"


def listing() -> str:
    """What `kgrun plugins` prints."""
    found = registry()
    uses = Counter(plugin.name for plugin in found.plugins)
    rows = [("NAME", "KIND", "PACKAGE", "STATE")]
    for plugin in (plugin for kind in LISTED for plugin in sorted(found.of_kind(kind), key=lambda each: each.name)):
        clash = f"; shares its name, so write {plugin.package}:{plugin.name}" if uses[plugin.name] > 1 else ""
        rows.append((plugin.name, plugin.kind, plugin.package, state(plugin) + clash))
    rows += [("?", "?", package, f"broken: {why}") for package, why in found.broken.items()]
    widths = [max(len(row[i]) for row in rows) for i in range(3)]
    return "\n".join("  ".join([*map(str.ljust, row, widths), row[3]]) for row in rows)


def parameters(model: type[BaseModel]) -> Iterator[tuple[str, str, str, str]]:
    """Each key of a settings class with its choices, default and description, as a config would write them."""
    schema = model.model_json_schema()["properties"]
    for name, field in model.model_fields.items():
        if field.exclude:
            continue
        entry = schema.get(key := field.alias or name, {})
        default = "required" if field.is_required() else _toml(entry.get("default", field.get_default()))
        options = [option for arm in entry.get("anyOf", [entry]) for option in arm.get("enum", ())]
        yield key, ", ".join(map(_toml, options)), default, " ".join((field.description or "").split())


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return f"{{{', '.join(f'{key} = {_toml(each)}' for key, each in value.items())}}}"
    return "unset" if value is None else json.dumps(value, ensure_ascii=False, default=str)


def describe(name: str) -> str:
    """What `kgrun plugins NAME` prints."""
    plugin = registry().get(name)
    spec, status, keys = plugin.spec, state(plugin), []
    try:
        keys = list(parameters(plugin.params_class()))
        plugin.load()
    except RunError as error:
        status = f"broken: {error}"
    except InputError:
        pass  # the state already says which extra is needed
    lines = [f"{spec.name}: {spec.summary}", "", f"Kind:     {plugin.kind}", f"Package:  {plugin.package}"]
    facts = {
        "State": status,
        "Needs": ", ".join(plugin.needs),
        "Gives": ", ".join(spec.gives),
        "Citation": spec.citation,
    }
    lines += [f"{label + ':':<10}{fact}" for label, fact in facts.items() if fact]
    if keys:
        lines += ["", "[outcome]" if plugin.kind == "outcome" else f"[plugin.{spec.name}]"]
    for key, options, default, description in keys:
        comment = f"{description} One of: {options}." if options else description
        lines += textwrap.wrap(comment, 100, initial_indent="# ", subsequent_indent="# ")
        lines.append(f"# {key} ({default})" if default in ("required", "unset") else f"{key} = {default}")
    return "\n".join(lines)


def config_schema() -> dict[str, Any]:
    """The JSON Schema of a config, with the keys of every installed plugin."""
    from pydantic.json_schema import models_json_schema

    from .config import Config

    classes: dict[str, Any] = {}
    for plugin in registry().plugins:
        with suppress(InputError, RunError):
            classes[plugin.name] = plugin.params_class()
    references, schema = models_json_schema([(each, "validation") for each in (Config, *classes.values())])
    root = schema["$defs"].pop("Config")
    outcome = schema["$defs"]["OutcomeSettings"]
    for name in sorted(classes.keys() & set(registry().outcome_names())):
        outcome["properties"] = schema["$defs"][classes.pop(name).__name__]["properties"] | outcome["properties"]
    outcome["additionalProperties"] = False
    root["properties"]["plugin"]["properties"] = {n: references[each, "validation"] for n, each in classes.items()}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **root, **schema}
