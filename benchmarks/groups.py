"""How often the group tests reject when the groups have nothing to do with the outcome, and when they do."""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd
from tables import header, row

from kgcore import Config, Label, Survival, Task, analyse
from kgcore.testing import simulate

PATIENTS = 160
LOUVAIN, MANY = ("louvain", {}), ("louvain", {"resolution": 1.6})
KMEANS = ("kmeans", {"k": 6})


def cohort(kind: str, seed: int) -> Task:
    effect = {
        "curved covariate": lambda x: x[:, 0] + 0.5 * x[:, 0] ** 2 + 0.5 * x[:, 1],
        "strata": lambda x: 1.5 * (x[:, 0] > 0),
        "planted": lambda x: 0.7 * (x[:, 0] + x[:, 1]),
    }.get(kind.removeprefix("label, "))
    task = simulate(
        PATIENTS, 8, 4, outcome="label" if kind.startswith("label") else "survival", effect=effect, seed=seed
    )
    if kind.endswith("curved covariate"):
        return replace(task, covariates=pd.DataFrame(task.values[:, :2], columns=["first", "second"]))
    if kind == "strata":
        return replace(task, strata=(task.values[:, 0] > 0).astype(str))
    if kind == "heavy ties":
        return replace(task, outcome=Survival(np.ceil(task.outcome.time / 12), task.outcome.event))
    if kind == "paired":  # a patient's two samples are alike, and one of them is positive
        first = np.arange(PATIENTS) // 2 * 2
        values = np.hstack([task.values[first, :8] + 0.5 * task.values[::-1, :8], task.values[first, 8:]])
        positive = (np.arange(PATIENTS) + np.random.default_rng(seed).integers(2, size=PATIENTS)[first]) % 2 == 1
        return replace(task, values=values, patients=task.patients[first], outcome=Label(positive))
    return task


def rates(kind: str, plugin: str, params: dict, cohorts: int) -> tuple[str, str, str]:
    found = []
    for seed in range(cohorts):
        output = {"assessors": ["groups"], "reporters": []}
        metrics = analyse(cohort(kind, seed), Config(plugins=[plugin], plugin={plugin: params}, output=output)).metrics
        own = {"group_order": [], "group_p_nominal": 1, "share_called": 0} | metrics[plugin]  # it may place nobody
        found.append((len(own["group_order"]), (own["group_p_nominal"] or 1) <= 0.05, own["share_called"] > 0))
    groups, rejected, called = np.mean(found, axis=0)
    return f"{groups:.1f}", f"{rejected:.1%}", f"{called:.1%}"


if __name__ == "__main__":
    header("Cohort", "Plugin", "Groups", "`group_p_nominal` ≤ 0.05", "Any call")
    for kind, (plugin, params) in [
        *((kind, LOUVAIN) for kind in ("survival", "label", "paired", "heavy ties", "curved covariate")),
        ("survival", MANY),
        *((kind, KMEANS) for kind in ("survival", "paired", "strata", "curved covariate", "label, curved covariate")),
        ("planted", LOUVAIN),
    ]:
        row(kind, plugin, *rates(kind, plugin, params, int(sys.argv[1]) if sys.argv[1:] else 100))
