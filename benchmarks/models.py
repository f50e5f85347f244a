"""Held-out C-index and CPU seconds of the outcome models, beside scikit-survival's, on public cohorts.

    python benchmarks/models.py [--models ensemble score peers] [--cohorts porpoise Lung] [--cache FOLDER]

Needs KGRUN_DATA and `pip install scikit-survival` (GPL, so not a dependency). The cache keeps the cohorts and
scikit-survival's results, which take most of the time.
"""

import argparse
import tempfile
import time
import warnings
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from joblib import Memory
from model_cohorts import GROUPS
from sksurv.ensemble import RandomSurvivalForest
from sksurv.linear_model import CoxnetSurvivalAnalysis
from sksurv.util import Surv
from tables import header, row

from kgcore import Encoder, Step
from kgcore.engine.chain import Fitter
from kgcore.engine.setup import Setup
from kgcore.engine.threads import one_thread
from kgcore.stats import concordance


def ours(*steps):
    return lambda training, test: Fitter(replace(training), Setup()).fit(steps).model.apply(test).predictions


def theirs(fit, training, test):
    encoder = Encoder.fit(training)
    with warnings.catch_warnings(action="ignore"):
        return fit(encoder.transform(training), training.outcome)(encoder.transform(test))


def coxnet(x, outcome, l1_ratio=0.5, least=0.03):
    """The penalty with the best C-index in five inner folds, as scikit-survival's guide chooses it."""
    y, fold = Surv.from_arrays(outcome.event, outcome.time), np.arange(len(x)) % 5
    whole = CoxnetSurvivalAnalysis(l1_ratio=l1_ratio, n_alphas=20, alpha_min_ratio=least).fit(x, y)
    scores = np.zeros(len(whole.alphas_))
    for k in range(5):
        inner = CoxnetSurvivalAnalysis(l1_ratio=l1_ratio, alphas=whole.alphas_).fit(x[fold != k], y[fold != k])
        scores += [concordance(outcome.take(fold == k), inner.predict(x[fold == k], a)) for a in whole.alphas_]
    return partial(whole.predict, alpha=whole.alphas_[scores.argmax()])


def ridge(x, outcome):
    """The same with almost no lasso, on the principal components, which is the same model and quicker."""
    axes = np.linalg.svd(x, full_matrices=False)[2].T
    predict = coxnet(x @ axes, outcome, l1_ratio=1e-4, least=1e-5)
    return lambda new: predict(new @ axes)


def survival_forest(x, outcome):
    forest = RandomSurvivalForest(300, min_samples_leaf=10, low_memory=True, random_state=0)
    return forest.fit(x, Surv.from_arrays(outcome.event, outcome.time)).predict


OURS = {
    **{name: ours(Step(use=name)) for name in ("ensemble", "score", "cox", "forest", "xgboost", "svm", "mlp")},
    "pagerank": ours(Step(use="patient-feature"), Step(use="pagerank")),
    "pagerank-as-published": ours(
        Step(use="patient-feature", outcome_edges="status", wild_type=True), Step(use="pagerank", seeds="outcome-nodes")
    ),
}
PEERS = {
    "scikit-survival: elastic-net Cox": partial(theirs, coxnet),
    "scikit-survival: ridge Cox": partial(theirs, ridge),
    "scikit-survival: random survival forest": partial(theirs, survival_forest),
}


def splits_of(group, cohort):
    return GROUPS[group][cohort]()


def measure(model, cohort, splits):
    rows = []
    for training, test in splits:
        start = time.process_time()
        risk = (OURS | PEERS)[model](training, test)
        rows.append((model, cohort, time.process_time() - start, concordance(test.outcome, risk)))
    return pd.DataFrame(rows, columns=["model", "cohort", "seconds", "c_index"])


def show(table, title):
    header(title, *table.columns)
    for name, values in table.iterrows():
        row(f"`{name}`" if name in OURS else name, *(f"{value:.3f}" for value in values))


def main(models, wanted, cache):
    memory = Memory(cache, verbose=0)
    read, remembered = memory.cache(splits_of), memory.cache(measure, ignore=["splits"])
    for group, cohorts in GROUPS.items():
        parts = []
        for cohort in (name for name in cohorts if not wanted or {group, name} & set(wanted)):
            splits = read(group, cohort)
            parts += [measure(model, cohort, splits) for model in OURS if model in models]
            parts += [remembered(model, cohort, splits) for model in PEERS if "peers" in models]
        if parts:
            results = pd.concat(parts)
            accuracy = results.pivot_table("c_index", "model", "cohort", "mean", sort=False)
            show(accuracy.assign(Mean=accuracy.mean(axis=1)), group.capitalize())
            show(results.pivot_table("seconds", "model", "cohort", "median", sort=False), "CPU seconds")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--models", nargs="+", default=["ensemble", "score", "peers"], choices=[*OURS, "peers"])
    parser.add_argument("--cohorts", nargs="+", default=[], help="cohorts, or groups of them; by default all")
    parser.add_argument("--cache", help="a folder to keep the cohorts and the peers' results in")
    given = parser.parse_args()
    with one_thread(), tempfile.TemporaryDirectory() as scratch:
        main(given.models, given.cohorts, given.cache or scratch)
