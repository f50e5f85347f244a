"""What `kgrun init` writes: a config with guesses, each of which has been tried on the files."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..config import Config
from ..engine.setup import Setup
from ..errors import InputError
from ..plugins.registry import registry
from ..reading import Data, Prior, Source, Table, as_text, id_column, looks_numeric, suspicion, words
from ..reading.cells import listed, tally
from ..reading.names import ENDPOINT
from . import endpoints
from .flow import Flow, choose_samples, design
from .merge import Sheet, merge
from .sources import read, reader_of

Keys = dict[str, Any]
OVERALL = re.compile(r"\b(os|overall|vital|death|dead|died|deceased)\b")
FILLER = {"status", "months", "days", "years", "time", "event", "occurred", "cnsr", "censor", "survival", "to", "of"}
ARM = re.compile(r"(treatment )?arm( cd)?|armcd|trt\d* ?[pa]?|randomi[sz]ed\b.*")
EXTRAS = """\
# [cohort]
# keep = { HISTOLOGY = ["LUAD"] }   # analyse only these patients; see also drop and split_by

# [thresholds]
# columns = { AGE = 65 }            # other numbers are cut at their median
"""


def template(files: Sequence[Path], folder: Path) -> str:
    entries: list[tuple[Keys, list[Table]]] = []
    priors, faults = [], []
    for file in sorted(files, key=lambda file: file.is_file() and file.stat().st_size > 1e6):  # ids before matrices
        path = file.absolute()
        keys = {
            "path": (path.relative_to(folder.absolute()) if path.is_relative_to(folder.absolute()) else path).as_posix()
        }
        for each in _sheets(keys, folder):
            try:
                entries.append(_entry(each, folder, entries))
            except InputError as error:
                if "sheet" not in each and _is_network(each, folder):
                    priors.append(each)
                elif "sheet" in each:
                    faults.append(f"Not taken: {error}")
                else:
                    raise
    strays = [keys for keys, _ in entries if "sheet" in keys and not id_column([keys.get("id", "id")])]
    if len(strays) < sum("sheet" in keys for keys, _ in entries):
        faults += [f"Not taken: the sheet {keys['sheet']}, which has no column of ids." for keys in strays]
        entries = [entry for entry in entries if entry[0] not in strays]
    if not entries and not priors:
        raise InputError(faults[0])
    for (keys, tables), (other, theirs) in combinations([e for e in entries if e[1][0].clinical.shape[1]], 2):
        if not tables[0].clinical.index.isin(theirs[0].clinical.index).any() and _alike(tables[0], theirs[0]):
            for each in (keys, other):
                each["cohort"] = each.get("sheet") or Path(each["path"]).stem
    parts = ["# Written by `kgrun init`. Paths are relative to this file. `kgrun check` shows what it selects.\n"]
    parts += ["[[data]]\n" + _toml(keys) + _comment(*_described(tables)) for keys, tables in entries]
    parts += [_comment(fault) for fault in faults] + ["[[prior]]\n" + _toml(keys) for keys in priors]
    if entries:
        parts.insert(len(parts) - len(priors), _outcome(entries))
    return "\n".join([*parts, EXTRAS])


def _alike(one: Table, other: Table) -> bool:
    return len(one.clinical.columns.intersection(other.clinical.columns)) > one.clinical.shape[1] / 2


def _sheets(keys: Keys, folder: Path) -> list[Keys]:
    source = Source(Data(**keys), folder)
    loaded = [plugin.load() for plugin in registry().of_kind("reader") if not plugin.obstacle]
    names = [name for reader in loaded if hasattr(reader, "sheets") for name in reader.sheets(source)]
    return [{**keys, "sheet": name} for name in names] if len(names) > 1 else [keys]


def _entry(keys: Keys, folder: Path, earlier: Sequence[tuple[Keys, list[Table]]]) -> tuple[Keys, list[Table]]:
    known = frozenset(each for _, tables in earlier for each in tables[0].clinical.index.dropna())
    source = Source(Data(**keys), folder, known_ids=known)
    if "network" in reader_of(source, "tables", "network").spec.gives:
        read(Source(Prior(**keys), folder), "network", Setup())  # to show its own fault, if it has one
        raise InputError(f"{source.name} is not a table.")
    tables: list[Table] = read(source, "tables", Setup())
    key = tables[0].id_name
    return {**keys, **({"id": key} if len(tables) == 1 and key and source.path.is_file() else {})}, tables


def _is_network(keys: Keys, folder: Path) -> bool:
    try:
        read(Source(Prior(**keys), folder), "network", Setup())
    except InputError:
        return False
    return True


def _described(tables: Sequence[Table]) -> Iterator[str]:
    for table in tables:
        counts = {"clinical": table.clinical.shape[1], **pd.Series([c.modality for c in table.columns]).value_counts()}
        columns = ", ".join(f"{count} {modality}" for modality, count in counts.items() if count)
        yield f"{table.name}: {len(table.clinical)} samples; columns: {columns or 'none'}"
        if table.calls_only and not table.whole:
            yield 'tested = "all"   # if patients with no row were sequenced too; else they count as missing'


def _toml(keys: Mapping[str, Any]) -> str:
    return "".join(f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in keys.items())


def _comment(*texts: str) -> str:
    lines = (line for text in texts for line in text.splitlines())
    return "".join(f"# {''.join(filter(str.isprintable, line))}\n" for line in lines)


def _outcome(entries: Sequence[tuple[Keys, list[Table]]]) -> str:
    """The first guess that the files bear out, with the others as comments."""
    blank = _comment("[outcome]", _toml({"time": "...", "event": "..."}), 'or: label = "..." and positive = ["..."]')
    read_entries = [(Data(**keys), table) for keys, tables in entries for table in tables]
    try:
        sheet, *_ = merge(
            read_entries, Config.model_validate({"data": [data for data, _ in read_entries]}), (), None, []
        )
    except InputError as error:
        return _comment(f"These files do not join yet. {error}") + blank
    sound, refused = [], list[str]()
    for keys in _guesses(sheet.clinical):
        try:
            sound.append((keys, _tried(sheet, keys)))
        except InputError as error:
            refused += [str(error)] * ("time" in keys or not refused)
    if not sound:
        return (
            _comment("No outcome was recognised. Without one, only unsupervised methods can run.", *refused[:1]) + blank
        )
    (keys, counts), *others = sound
    status = sheet.clinical[keys.get("event") or keys["label"]]
    text = "[outcome]\n" + _comment(f"A guess: {counts}", f"{status.name} holds {tally(status)}.") + _toml(keys)
    for name, cells in sheet.clinical.items():
        if ARM.fullmatch(words(name)) and 1 < cells.nunique() < 6:
            text += _comment(f"In a trial, to find who gains from the treatment ({tally(cells)}):")
            text += _comment(_toml({"treatment": name, "control": "..."}))
    events = {each.get("event") for each, _ in sound}
    names = [each.get("label") or f"{each['time']} with {each['event']}" for each, _ in others]
    names = [name for name in names if name not in events]
    return text + _comment(
        *[f"Other endpoints: {listed(names)}."] * bool(names), *(f"Not taken: {r}" for r in refused[:1])
    )


def _tried(sheet: Sheet, keys: Keys) -> str:
    flow = Flow(pd.factorize(sheet.rows["patient"])[0], np.ones(len(sheet.rows), bool))
    config = Config.model_validate({"outcome": keys})
    outcome = design(sheet, config, flow, True, [])["outcome"]
    if not (events := flow.count(flow.kept & outcome.event)):
        raise InputError(f"{keys.get('event') or keys['label']} shows no events.")
    counts = f"{events} of {flow.count(flow.kept)} patients {'are positive' if 'label' in keys else 'have an event'}."
    try:
        choose_samples(sheet, config, flow, outcome, [])
    except InputError as error:
        return f"{counts}\nBefore this can run: {error}"
    return counts


def _stem(name: str) -> set[str]:
    return set(OVERALL.sub("os", words(name)).split()) - FILLER


def _guesses(frame: pd.DataFrame) -> Iterator[Keys]:
    """Pairs of a time and an event, those of one endpoint and overall survival first; then labels."""
    suspects = [name for name in frame if suspicion(name) == ENDPOINT or words(name) in ("days", "months", "years")]
    suspects += [name for name in frame if words(name) in ("label", "class", "diagnosis", "tissue", "condition")]
    levels = {name: frame[name].nunique() for name in sorted(suspects)}
    times = [name for name, count in levels.items() if count > 5 and looks_numeric(frame[name])]
    flags = [name for name, count in levels.items() if count > 1 and name not in times and count < 10]

    def fit(pair: tuple[str, str]) -> tuple[Any, ...]:
        time, event = map(_stem, pair)
        return time != event, not time & event, "os" not in time, levels[pair[1]]

    for time, event in sorted(product(times, flags), key=fit):
        if _stem(time) & _stem(event) or len(times) == 1:
            yield {"time": time, "event": event, **_event_values(frame[event])}
    for name in sorted(flags, key=lambda name: (levels[name], -frame[name].count())):
        cells = as_text(frame[name])
        sides = [
            sorted(cells[endpoints.spelt_like(cells, p)].unique()) for p in (endpoints.POSITIVE, endpoints.NEGATIVE)
        ]
        if all(sides):
            yield {"label": name, "positive": sides[0], "negative": sides[1]}
        elif levels[name] == 2:
            yield {"label": name, "positive": [max(cells.dropna())]}


def _event_values(cells: pd.Series) -> Keys:
    if re.search(r"cnsr\b", words(str(cells.name))):
        return {"event_values": [0]}  # CDISC's convention
    sides = [endpoints.spelt_like(cells, pattern) for pattern in (endpoints.EVENT, endpoints.CENSORED)]
    if cells.dtype != object or not all(side.any() for side in sides) or (sides[0] | sides[1] | cells.isna()).all():
        return {}
    return {
        key: sorted(cells[side].unique()) for key, side in zip(("event_values", "censored_values"), sides, strict=True)
    }
