"""How well `benefit` recovers a planted benefit, and how often it claims one where there is none.

python benchmarks/benefit.py [--cohorts 200]
"""

import argparse
from dataclasses import replace

import numpy as np
from tables import header, row

import kgcore
from kgcore import ALPHA, Config, implementation
from kgcore.engine.threads import one_thread
from kgcore.testing import simulate

KINDS = ("survival", "competing", "label", "continuous")
ONLY_THE_TEST = Config(plugins=["benefit"], output={"assessors": ["benefit-interaction"], "reporters": []})
TRUTHS = {  # each marker's change in the treatment's log ratio, per standard deviation
    "3 of 25 markers, 0.35 each": np.r_[0.35, -0.35, 0.35, np.zeros(22)],
    "1 of 25 markers, 0.6": np.r_[0.6, np.zeros(24)],
    "all 25 markers, 0.12 each": np.full(25, 0.12),
    "3 of 1,000 markers, 0.35 each": np.r_[0.35, -0.35, 0.35, np.zeros(997)],
}


def trial(kind, patients, modifiers, seed, prognosis=0.4):
    """The treatment helps everyone. One modifier and two other markers are prognostic, one of them as a step."""
    task, rng = simulate(patients, len(modifiers), 0, outcome=None, seed=seed), np.random.default_rng([seed, 1])
    x, treated = task.values, rng.random(patients) < 0.5
    effect = prognosis * (x[:, 0] + x[:, 3] + 2 * (x[:, 4] > 0.8)) + treated * (x @ modifiers - 0.4)
    return replace(task, outcome=implementation(kind, "outcome").simulate(effect, 0.7, rng), treatment=treated)


def correlations(kind, modifiers, seed):
    task, new = trial(kind, 700, modifiers, seed), simulate(1000, len(modifiers), 0, outcome=None, seed=seed + 10**6)
    placed = kgcore.fit("benefit", task).model.apply(new).patients.drop(columns="high")
    truth = new.values @ modifiers * (-1 if task.outcome.higher_is_worse else 1)
    return np.corrcoef(truth, placed.T)[0, 1:]


def claims(task):
    return kgcore.analyse(task, ONLY_THE_TEST).metrics["benefit"]["interaction_p"] <= ALPHA


def main(cohorts):
    header("Markers that change the treatment's effect", "Outcome", "`benefit`", "Best marker", "Prognosis")
    for number, (truth, modifiers) in enumerate(TRUTHS.items()):
        for kind in KINDS[:1] if number else KINDS:
            found = np.array([correlations(kind, modifiers, seed) for seed in range(cohorts // 4)])
            row(truth, kind, *(f"{each:.2f}" for each in found.mean(axis=0)))
    header("Outcome", "Claims where everyone gains alike (400 patients)", "Claims with 3 of 25 markers (700)")
    for kind in KINDS:
        false = sum(claims(trial(kind, 400, np.zeros(25), seed, prognosis=0.7)) for seed in range(cohorts))
        true = sum(claims(trial(kind, 700, next(iter(TRUTHS.values())), seed)) for seed in range(cohorts // 4))
        row(kind, f"{false} of {cohorts}", f"{true} of {cohorts // 4}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cohorts", type=int, default=200)
    with one_thread():
        main(parser.parse_args().cohorts)
