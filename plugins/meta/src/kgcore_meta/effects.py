"""Each term's effect and its error in one cohort: the rows of `tables/effects.csv`."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
import pandas as pd

from kgcore import Baseline, Bools, Floats, Outcome, ScoreTest, Signature, Task, adjustment, measurements
from kgcore.stats import crossed, for_blocks, normal_scores

from . import terms
from .echoes import Sketcher

FEWEST = 3
"""With fewer samples on a side, a cohort gives no estimate."""
FITTED_CELLS = 60_000
"""Terms are fitted in blocks that stay in the processor's cache."""
ESTIMATES = ["effect", "coefficient", "se", "z", "information"]
COUNTS = ["n", "events", "n_other"]
COLUMNS = ["cohort", "endpoint", *terms.IDENTITY, *COUNTS, *ESTIMATES, "searched", "sketch"]


def of_cohort(task: Task, baseline: Baseline, rules: Mapping[str, Signature]) -> pd.DataFrame:
    """A row for each term of the task's columns, and for some further rules under their terms' names."""
    own, covariates = terms.of_columns(task.columns), adjustment(task)[0]
    sketch = Sketcher.of(task, len(own))

    def estimated(some: slice) -> pd.DataFrame:
        block = own.iloc[some]
        values, numeric = terms.values_of(block, task), block["code"].isna().to_numpy()
        figures = _estimated(values, numeric, task, baseline, covariates, sketch)
        return block[terms.IDENTITY].reset_index(drop=True).join(figures)

    parts = for_blocks(estimated, len(own), len(task))
    if rules:
        names = [name.removesuffix(terms.PER_SD) for name in rules]
        values = np.column_stack([_values(rule, task) for rule in rules.values()])
        numeric = np.array([rule.whole for rule in rules.values()])
        figures = _estimated(values, numeric, task, baseline, covariates, sketch)
        parts.append(pd.DataFrame({"term": list(rules), "feature": names, "gene": "", "modality": ""}).join(figures))
    table = pd.concat(parts, ignore_index=True).drop_duplicates("term")
    return table[table["n"] + table["n_other"].fillna(0) > 0]


def stored(table: pd.DataFrame) -> pd.DataFrame:
    """With blanks as a run folder gives them back, so that a report is the same from memory and from there."""
    return table.assign(**{name: table[name].mask(table[name] == "") for name in ("cohort", "gene", "modality")})


def _values(rule: Signature, task: Task) -> Floats:
    if not rule.whole:
        return rule.evaluate(task)
    values = pd.Series(measurements([rule], task, turned=False)[:, 0])
    return ((values - values.mean()) / (values.std() or 1)).to_numpy()


def _estimated(
    values: Floats, numeric: Bools, task: Task, baseline: Baseline, covariates: Floats | None, sketch: Sketcher
) -> pd.DataFrame:
    """The `COUNTS`, the `ESTIMATES` and the `sketch`. For a number, `n` counts all who were measured.

    `z` is the search's score test, on a number's ranks. `information` is its weight, which does not depend on who had
    which outcome.
    """
    outcome, measured = baseline.outcome, ~np.isnan(values)
    counted = np.where(numeric, measured, values == 1)
    table = pd.DataFrame({"n": counted.sum(axis=0), "events": (counted & outcome.event[:, None]).sum(axis=0)})
    table["events"] = table["events"] if outcome.wording.events else np.nan
    table["n_other"] = np.where(numeric, np.nan, (values == 0).sum(axis=0))
    varies = np.fmin.reduce(values) < np.fmax.reduce(values)
    usable = varies & (table[["n", "n_other"]].min(axis=1) >= FEWEST).to_numpy()
    if not usable.any():
        return table.reindex(columns=[*COUNTS, *ESTIMATES])
    values, numeric = values[:, usable], numeric[usable]
    coefficient, se = _regressed(values, task, outcome, covariates)
    values[:, numeric] = normal_scores(values[:, numeric])
    information = outcome.information * measured[:, usable].mean(axis=0) * np.nanvar(values, axis=0)
    test = ScoreTest(values, baseline)
    figures = np.column_stack([outcome.effect(coefficient), coefficient, se, test.z([baseline])[0], information])
    figures[~(np.isfinite(figures).all(axis=1) & (se > 0))] = np.nan
    return table.join(pd.DataFrame(figures, np.flatnonzero(usable), ESTIMATES).assign(sketch=sketch(test.x)))


def _regressed(values: Floats, task: Task, outcome: Outcome, covariates: Floats | None) -> tuple[Floats, Floats]:
    """Each column's coefficient and error in the model behind `biomarkers.csv`; with a treatment, its interaction's."""
    strata, shared = crossed(len(task), task.declared, task.treatment), [] if covariates is None else list(covariates.T)
    fits = []
    for block in np.array_split(values.T, min(1 + values.size // FITTED_CELLS, values.shape[1])):
        own = [block] if task.treatment is None else [block * task.treatment, block]
        fit = outcome.regress(np.stack(np.broadcast_arrays(*own, *shared), axis=1), strata)
        fits.append([fit.coefficients[:, 0], fit.se[:, 0]])
    coefficient, se = np.hstack(fits)
    return coefficient, se
