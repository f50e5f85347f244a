"""Generated cohorts."""

from collections.abc import Callable
from typing import Literal

import numpy as np
from scipy.optimize import brentq

from ..contracts.arrays import Floats
from ..contracts.outcome import Label, Outcome, Survival
from ..contracts.task import Column, Task


def simulate(
    patients: int = 120,
    numeric: int = 10,
    mutations: int = 5,
    *,
    outcome: Literal["survival", "label"] | None = "survival",
    effect: Callable[[Floats], Floats] | None = None,
    events: float = 0.7,
    seed: int = 0,
) -> Task:
    """Standard normal expression `G0`, `G1`, ..., then mutations `M0_mut`, ... in 10 to 40% of patients.

    `effect` maps that matrix to each patient's log hazard ratio or log odds; without it the outcome is noise.
    `events` is the expected share of patients with an event.
    """
    rng = np.random.default_rng(seed)
    mutated = rng.random((patients, mutations)) < rng.uniform(0.1, 0.4, mutations)
    values = np.hstack([rng.standard_normal((patients, numeric)), mutated])
    columns = [Column(f"G{j}", "numeric", "expression", "log", f"G{j}") for j in range(numeric)]
    columns += [Column(f"M{j}_mut", "binary", "mutation", gene=f"M{j}") for j in range(mutations)]
    hazard = np.exp(np.zeros(patients) if effect is None else effect(values))
    censoring = np.exp(brentq(lambda rate: np.mean(hazard / (hazard + np.exp(rate))) - events, -50, 50))
    death, loss = rng.exponential(1 / hazard), rng.exponential(1 / censoring, patients)
    outcomes: dict[str | None, Outcome] = {
        "survival": Survival(12 * np.minimum(death, loss), death <= loss),
        "label": Label(death <= loss),
    }
    ids = np.array([f"P{row:06}" for row in range(patients)])
    return Task(values, tuple(columns), ids, ids, outcomes.get(outcome))
