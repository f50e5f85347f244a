"""Held-out C-index and CPU seconds of the outcome models, beside scikit-survival's, on four public cohorts.

Half the patients train and half test. Needs KGRUN_DATA and `pip install scikit-survival` (GPL, so not a dependency).
"""

import time
import warnings
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sksurv.ensemble import RandomSurvivalForest
from sksurv.linear_model import CoxnetSurvivalAnalysis
from sksurv.util import Surv

import kgcore
from kgcore import Encoder, Step
from kgcore.engine.chain import Fitter
from kgcore.engine.setup import Setup
from kgcore.engine.threads import one_thread
from kgcore.stats import concordance

EXAMPLES = Path(__file__).parent.parent / "examples"
COHORTS = {  # the number of splits, and the baseline clinical columns that join the mutations and any expression
    "lung_msk_mind_2020": (10, "AGE SEX ECOG ALBUMIN DNLR PACK_YEARS TMB CLINICAL_PDL1_SCORE"),
    "laml_expression_500": (10, "AGE SEX WBC BM_BLAST_PERCENTAGE PB_BLAST_PERCENTAGE RISK_CYTO"),
    "tmb_mskcc_2018": (3, "AGE_AT_SEQ_REPORT SEX CANCER_TYPE SAMPLE_TYPE DRUG_TYPE TMB_NONSYNONYMOUS"),
    "metabric_expression_489": (
        3,
        "age_at_diagnosis tumor_size lymph_nodes_examined_positive neoplasm_histologic_grade er_status her2_status",
    ),
}


def read(name):
    config = kgcore.load_config(EXAMPLES / f"{name}.toml", ["outcome.strata=[]"])
    task = kgcore.load_cohort(config).task
    clinical = COHORTS[name][1].split()
    assert set(clinical) <= set(task.names), set(clinical) - set(task.names)
    return task.select([*clinical, *(c.name for c in task.columns if c.modality in ("mutation", "expression"))])


def halves(task, seed):
    first = np.random.default_rng(seed).permutation(len(task)) < len(task) // 2
    return task.take(first), task.take(~first)


def ours(*steps):
    return lambda training, test: Fitter(replace(training), Setup()).fit(steps).model.apply(test).predictions


def theirs(fit, training, test):
    encoder = Encoder.fit(training)
    with warnings.catch_warnings(action="ignore"):
        return fit(encoder.transform(training), training.outcome)(encoder.transform(test))


def coxnet(x, outcome):
    """The penalty with the best C-index in five inner folds, as scikit-survival's guide chooses it."""
    y, fold = Surv.from_arrays(outcome.event, outcome.time), np.arange(len(x)) % 5
    whole = CoxnetSurvivalAnalysis(l1_ratio=0.5, n_alphas=20, alpha_min_ratio=0.03).fit(x, y)
    scores = np.zeros(len(whole.alphas_))
    for k in range(5):
        inner = CoxnetSurvivalAnalysis(l1_ratio=0.5, alphas=whole.alphas_).fit(x[fold != k], y[fold != k])
        scores += [concordance(outcome.take(fold == k), inner.predict(x[fold == k], a)) for a in whole.alphas_]
    return partial(whole.predict, alpha=whole.alphas_[scores.argmax()])


def survival_forest(x, outcome):
    forest = RandomSurvivalForest(300, min_samples_leaf=10, low_memory=True, random_state=0)
    return forest.fit(x, Surv.from_arrays(outcome.event, outcome.time)).predict


MODELS = {
    "`ensemble`": ours(Step(use="ensemble")),
    "`cox`": ours(Step(use="cox")),
    "`forest`": ours(Step(use="forest")),
    "`xgboost`": ours(Step(use="xgboost")),
    "`svm`": ours(Step(use="svm")),
    "`mlp`": ours(Step(use="mlp")),
    "`pagerank`": ours(Step(use="patient-feature"), Step(use="pagerank")),
    "PageRank from alive and dead, as in PRESSnet": ours(
        Step(use="patient-feature", outcome_edges="status", wild_type=True), Step(use="pagerank", seeds="outcome-nodes")
    ),
    "scikit-survival: elastic-net Cox": partial(theirs, coxnet),
    "scikit-survival: random survival forest": partial(theirs, survival_forest),
}


def measure(tasks, models, seeds):
    rows = []
    for cohort, task in tasks.items():
        for seed in seeds(cohort):
            training, test = halves(task, seed)
            for name, model in models.items():
                start = time.process_time()
                risk = model(training, test)
                rows.append((name, cohort, time.process_time() - start, concordance(test.outcome, risk)))
    return pd.DataFrame(rows, columns=["model", "cohort", "seconds", "c_index"])


def show(table, title):
    print(f"\n| {title} | {' | '.join(table.columns)} |\n{'|---' * (table.shape[1] + 1)}|")
    for name, row in table.iterrows():
        print(f"| {name} | {' | '.join(f'{value:.3f}' for value in row)} |")


if __name__ == "__main__":
    with one_thread():
        results = measure({name: read(name) for name in COHORTS}, MODELS, lambda name: range(COHORTS[name][0]))
    accuracy = results.pivot_table("c_index", "model", "cohort", "mean", sort=False)
    show(accuracy.assign(mean=accuracy.mean(axis=1)), "C-index")
    show(results.pivot_table("seconds", "model", "cohort", "median", sort=False), "CPU seconds to fit and predict")
