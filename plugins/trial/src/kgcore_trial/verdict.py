"""One sentence on who gains more from the treatment."""

from __future__ import annotations

import re
from collections.abc import Iterator

import pandas as pd

from kgcore import ALPHA, Study, Task
from kgcore.reading import listed

MOST_NAMED = 3
CODE = re.compile(r"[\d.]+|[a-z]|yes|no|true|false", re.IGNORECASE)
COLUMNS = ["endpoint", "signature", "z", "p_nominal", "p_adjusted", "explained_by", "effect_inside", "effect_outside"]


def arm_names(task: Task) -> list[str]:
    """The control arm and the experimental one, as a sentence can use them."""
    return [arm_name(name) for name in task.arms]


def arm_name(name: str) -> str:
    """A code such as `1` would say nothing alone."""
    return f"arm {name}" if CODE.fullmatch(name) else name


def who_gains(study: Study, of_design: pd.DataFrame) -> str:
    """The interactions that passed the run's correction, each with the treatment's own effect on both sides."""
    treated = arm_names(study.task)[1]
    sentences = []
    sides = dict(_sides(study))
    if gainers := [side for side, question in sides.items() if not question]:
        sentences.append(f"Shown to gain more, or lose less, from {treated}: {listed(gainers, MOST_NAMED)}.")
    if others := [side for side, question in sides.items() if question]:
        named = listed(others, MOST_NAMED)
        sentences.append(f"The effect of {treated} was shown to be higher in {named}. {sides[others[0]]}")
    if len(found := of_design[of_design["p_adjusted"] <= ALPHA]):
        names = [f"{row.feature}{_on(study, row.endpoint)}" for row in found.itertuples()]
        sentences.append(f"The effect of {treated} was shown to differ by {listed(names, MOST_NAMED)}.")
    if sentences:
        return " ".join(sentences)
    if (study.verdicts is None or study.verdicts.isna().all()) and of_design["p_nominal"].isna().all():
        return "No subgroup was tested for gaining more than another."
    untested = of_design.loc[of_design["p_nominal"].isna(), "feature"].unique().tolist()
    but = f"; {listed(untested, MOST_NAMED)} could not be tested" if untested else ""
    return f"No subgroup was shown to gain more from {treated} than the other patients{but}."


def _on(study: Study, endpoint: object) -> str:
    return f" on {endpoint}" if study.endpoints.further else ""


def _sides(study: Study) -> Iterator[tuple[str, str]]:
    """The better side of each independent finding; or its higher side, with the question of whether that is better."""
    tables = [each.biomarkers for each in study.evidence.values() if each.biomarkers is not None]
    table = pd.concat(tables or [pd.DataFrame()], ignore_index=True).reindex(columns=COLUMNS)
    found = table[table["p_adjusted"] <= ALPHA].sort_values("p_nominal")
    for row in found[~found["explained_by"].isin(found["signature"])].to_dict("records"):
        outcome = study.task_of(row["endpoint"]).outcome
        assert outcome is not None
        side, effects = "with", [row["effect_inside"], row["effect_outside"]]
        if (row["z"] < 0) != outcome.higher_is_worse:
            side, effects = "without", effects[::-1]
        figures = f"{outcome.wording.effect_short} {effects[0]:.3g}, and {effects[1]:.3g} in the rest"
        yield f"those {side} {row['signature']}{_on(study, row['endpoint'])} ({figures})", outcome.ask_direction()
