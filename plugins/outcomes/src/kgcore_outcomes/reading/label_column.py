"""A two-class outcome, from its column."""

from __future__ import annotations

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from kgcore import Bools, InputError
from kgcore.reading import (
    UNRATED,
    Candidate,
    Records,
    as_text,
    class_names,
    plain_classes,
    spelt_like,
    tally,
    two_classes,
    words,
)

from ..keys import LabelKeys
from .legends import legend_of, without_legend

POSITIVE = r"1|yes|r|pcr|dcb|positive|respon(der|se)|cr|pr|cr/pr|(complete|partial) response"
NEGATIVE = r"0|no|nr|rd|ndb|negative|non? ?respon(der|se)|sd|pd|sd/pd|non cr/non pd|(\w+ )?(stable|progressive) disease"
TUMOUR, NORMAL = r"(primary )?tumou?r|cancer", r"(solid tissue )?normal"
RESPONSE_NAME = re.compile(
    r"\b(\w*respon\w+|resp|c?rsp|[ci]?bor|br|recist|orr|dcr|dcb|benefit|p ?cr|remission|label|outcome)\b"
)
GOOD_CLASS = re.compile(
    r"r|p?cr|cri|pr|vgpr|sd|dcb|respon(der|se)s?|(complete|partial) (response|remission)|stable disease"
)
"""Stable disease is on the good side only beside a response, as in a rate of disease control."""
STABLE, AFFIRMED = {"sd", "stable disease"}, {"1", "y", "yes", "true", "positive"}
GOOD_NAME = re.compile(r"\b(\w*respon\w+|resp|orr|dcr|dcb|benefit|p ?cr|remission|cured?)\b")
HARM_NAME = re.compile(r"\b(poor|bad|loss|lost|fail\w*|adverse|tox\w*|allerg\w*|inflam\w*|progress\w*|relapse\w*)\b")
CENSORING_NAME = re.compile(r"\b(cnsr|cens|censor\w*)\b")
NEGATED_NAME = re.compile(r"\bnon? ?respon|\b(no|non|not|lack|without)\b")
BEST_CODE = re.compile(r"[CI]?B(OR|ES).*\.AVALC")
"""ADaM's customary codes for the best response."""
CLASS_NAMES = ("class", "diagnosis", "tissue", "condition")
ASK_DIRECTION = " Add higher_is_better = true if the positive class is the good one, or false."
MOST_LEVELS = 9
NEARLY_ALL = 0.9


def read(records: Records, settings: LabelKeys) -> tuple[Bools, tuple[str, str]]:
    """Who is positive, and the classes' names. Only kept rows count, so that a filter can remove a third class."""
    cells = records.find(settings.label, "[outcome] label")
    if CENSORING_NAME.search(words(str(cells.name))) and not settings.confirmed:
        raise InputError(
            f"{records.where(cells)} looks like a censoring flag, which is no class without its time. Give [outcome] "
            "time and event in place of label or, if it is a class, add [outcome] confirmed = true."
        )
    if settings.positive or settings.negative:
        classes = two_classes(records, cells, settings.positive, settings.negative)
    elif (plain := plain_classes(_explained(records, cells), POSITIVE, NEGATIVE)) is not None:
        classes = plain
    else:
        raise InputError(
            f"{records.where(cells)} holds {tally(cells)}. Say which are the positive class: [outcome] positive = [...]"
        )
    records.exclude(np.isnan(classes), f"{settings.label} is missing or in neither class")
    return classes == 1, class_names(cells, classes, ("negative", "positive"))


def is_response(records: Records, column: str, class_name: str) -> bool:
    """Whether a class, such as `CR/PR`, is plainly a good one: by its values, or as a yes to a response."""
    cells = records.find(column, "[outcome] label")
    legend = legend_of(str(cells.name)) or legend_of(records.description(cells)) or {}
    values = {words(legend.get(value, value)) for value in class_name.split("/")}
    if values <= AFFIRMED:
        name = words(without_legend(str(cells.name)))
        return bool(GOOD_NAME.search(name)) and not (NEGATED_NAME.search(name) or HARM_NAME.search(name))
    return all(map(GOOD_CLASS.fullmatch, values)) and not values <= STABLE


def candidates(records: Records) -> Iterator[Candidate]:
    """Responses and classes. An event flag is never offered: without its time it would count the censored as well."""
    frame = records.clinical
    responses = [name for name in frame if RESPONSE_NAME.search(words(name))]
    responses = [name for name in responses if records.is_endpoint(name) or words(name) == "label"]
    responses += [name for name in frame if name.endswith(".AVALC") and spelt_like(frame[name], "cr|pr").any()]
    responses = [name for name in responses if not _has_words_beside(name, frame.columns)]
    classes = [name for name in frame if words(name) in CLASS_NAMES or name.endswith(".AVALC")]
    columns = [as_text(frame[name]) for name in sorted({*responses, *classes})]
    columns.sort(key=lambda cells: (not BEST_CODE.match(str(cells.name)), cells.nunique(), -cells.count()))
    found = (
        choice
        for cells in columns
        if 2 <= cells.nunique() <= MOST_LEVELS
        for choice in _readings(records, cells, (POSITIVE, NEGATIVE) if cells.name in responses else (TUMOUR, NORMAL))
    )
    yield from sorted(found, key=lambda choice: not choice.settled)


def _readings(records: Records, cells: pd.Series, patterns: tuple[str, str]) -> Iterator[Candidate]:
    """The two classes are settled only if they leave few patients out, who may differ in what happened to them."""
    name, evidence, meanings = str(cells.name), f"{cells.name} holds {tally(cells)}.", _explained(records, cells)
    positive, negative = (sorted(cells[spelt_like(meanings, pattern)].unique()) for pattern in patterns)
    coded = spelt_like(meanings, r"[2-9]").any()  # 0 and 1 among other codes are not no and yes
    if positive and negative and not coded and not NEGATED_NAME.search(words(without_legend(name))):
        rated = cells[cells.notna() & ~spelt_like(meanings, UNRATED)]
        settled = rated.isin([*positive, *negative]).mean() >= NEARLY_ALL
        keys: dict[str, object] = {"label": name, "positive": positive, "negative": negative}
        if is_response(records, name, "/".join(positive)):
            keys["higher_is_better"] = True
        elif patterns[0] == TUMOUR:
            keys["higher_is_better"] = False
        else:
            evidence += ASK_DIRECTION
        yield Candidate(keys, evidence, bool(settled))
    elif cells.nunique() == 2:
        is_flag = name.endswith(".AVALC") and spelt_like(cells, "yes").any()
        for level in sorted(cells[spelt_like(cells, "yes")].unique() if is_flag else cells.dropna().unique()):
            yield Candidate({"label": name, "positive": [level]}, evidence + ASK_DIRECTION)


def _explained(records: Records, cells: pd.Series) -> pd.Series:
    """The cells, with each code that their heading or label explains as its meaning."""
    legend = legend_of(str(cells.name)) or legend_of(records.description(cells))
    return as_text(cells).map(lambda code: legend.get(code, code)) if legend else cells


def _has_words_beside(name: str, names: pd.Index) -> bool:
    """Whether it is one of an ADaM parameter's columns, and another has the result in words."""
    words_of = f"{name.rpartition('.')[0]}.AVALC"
    return name != words_of and words_of in names
