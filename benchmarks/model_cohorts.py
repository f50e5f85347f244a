"""The public cohorts of benchmarks/models.py, each as pairs of training and test patients. Needs KGRUN_DATA."""

import os
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import kgcore
from kgcore import Column, Task
from kgcore.testing import simulate

EXAMPLES = Path(__file__).parent.parent / "examples"
DATA = Path(os.environ["KGRUN_DATA"])
PORPOISE = ("blca", "gbmlgg", "hnsc", "kirp", "luad", "paad", "ucec")
OMICS = {"rnaseq": "expression", "cnv": "cna", "mut": "mutation"}
GLIOMAS = ("ducray", "freije", "joo", "nutt", "phillips", "vital")


def example(name):
    return kgcore.load_cohort(kgcore.load_config(EXAMPLES / f"{name}.toml", ["outcome.strata=[]"])).task


def halves(task, splits):
    firsts = [np.random.default_rng(seed).permutation(len(task)) < len(task) // 2 for seed in range(splits)]
    return [(task.take(first), task.take(~first)) for first in firsts]


def with_omics(name, splits, clinical):
    """Some baseline clinical columns, with the mutations and any expression."""
    task, clinical = example(name), clinical.split()
    assert set(clinical) <= set(task.names), set(clinical) - set(task.names)
    omics = [column.name for column in task.columns if column.modality in ("mutation", "expression")]
    return halves(task.select([*clinical, *omics]), splits)


def clinical_only(path, time, event, died, columns, splits=5):
    data = [
        {"path": str(DATA / path), "id": pd.read_table(DATA / path, nrows=0).columns[0], "columns": columns.split()}
    ]
    config = kgcore.Config(data=data, outcome={"time": time, "event": event, "event_values": [died]})
    return halves(kgcore.load_cohort(config).task, splits)


def from_tables(clinical, tables):
    """`tables` are patients × features, by kind of data."""
    columns = [
        Column(f"{name}_{kind}", "binary" if kind == "mutation" else "numeric", kind, "log", name)
        for kind, table in tables.items()
        for name in table
    ]
    values = np.hstack([table.loc[clinical.index].to_numpy(float) for table in tables.values()])
    outcome = kgcore.Survival(clinical["os_months"].to_numpy(float), clinical["os_event"].to_numpy(bool))
    ids = clinical.index.to_numpy(str)
    return Task(values, tuple(columns), ids, ids, outcome)


def porpoise(cancer):
    """The omics alone, on the authors' five folds."""
    folder = DATA / "porpoise_tcga" / cancer
    clinical = pd.read_table(folder / "clinical.tsv", index_col=0)
    paths = {kind: folder / f"{name}.tsv.gz" for name, kind in OMICS.items()}
    task = from_tables(clinical, {kind: pd.read_table(p, index_col=0) for kind, p in paths.items() if p.exists()})
    return [(task.take(~held), task.take(held)) for held in clinical["fold"].to_numpy() == np.arange(5)[:, None]]


def gliomas():
    """Each cohort in turn is predicted from the other five, on the genes of all six, standardised within cohort."""
    folders = {name: DATA / "glioma_6_cohorts" / name for name in GLIOMAS}
    clinical = pd.concat(pd.read_table(f / "clinical.tsv", index_col=0).assign(cohort=n) for n, f in folders.items())
    genes = [pd.read_table(folder / "expression.tsv.gz", index_col=0).T for folder in folders.values()]
    standard = pd.concat([(each - each.mean()) / each.std() for each in genes], join="inner").dropna(axis=1)
    cohort = clinical["cohort"].to_numpy(str)
    task = replace(from_tables(clinical, {"expression": standard}), cohort=cohort, strata=cohort)
    return [(task.take(cohort != name), task.take(cohort == name)) for name in GLIOMAS]


def leukaemias():
    """Beat AML and TCGA, each predicted from the other, on age and the mutations that both report."""
    first, second = example("pressnet_beat_aml"), example("pressnet_tcga_aml")
    shared = first.names.intersection(second.names)
    return [(first.select(shared), second.select(shared)), (second.select(shared), first.select(shared))]


def planted(patients, features, effects):
    """A few of many independent features matter, which suits the lasso and no real cohort here."""
    draw = partial(simulate, numeric=features, mutations=0, effect=lambda values: values[:, : len(effects)] @ effects)
    return [(draw(patients, seed=seed), draw(600, seed=100 + seed)) for seed in range(10)]


METABRIC = "age_at_diagnosis tumor_size lymph_nodes_examined_positive neoplasm_histologic_grade er_status her2_status"
PBC = "age sex ascites hepato spiders edema bili chol albumin copper alk.phos ast trig platelet protime stage"
COLON = "sex age obstruct perfor adhere nodes differ extent surg"
ACTG = "age wtkg hemo homo drugs karnof oprior z30 preanti race gender symptom cd40 cd80"
GROUPS = {
    "clinical and omics": {
        "Lung": partial(
            with_omics, "lung_msk_mind_2020", 10, "AGE SEX ECOG ALBUMIN DNLR PACK_YEARS TMB CLINICAL_PDL1_SCORE"
        ),
        "AML": partial(
            with_omics, "laml_expression_500", 10, "AGE SEX WBC BM_BLAST_PERCENTAGE PB_BLAST_PERCENTAGE RISK_CYTO"
        ),
        "MSK": partial(
            with_omics, "tmb_mskcc_2018", 3, "AGE_AT_SEQ_REPORT SEX CANCER_TYPE SAMPLE_TYPE DRUG_TYPE TMB_NONSYNONYMOUS"
        ),
        "METABRIC": partial(with_omics, "metabric_expression_489", 3, METABRIC),
    },
    "clinical": {
        "PBC": partial(clinical_only, "competing_risks/pbc.tsv", "time", "status", 2, PBC),
        "Colon": partial(clinical_only, "trials_predictive/colon.tsv", "os_days", "os_event", 1, COLON),
        "ACTG 175": partial(clinical_only, "trials_predictive/actg175.tsv", "days", "cens", 1, ACTG, 3),
    },
    "porpoise": {cancer.upper(): partial(porpoise, cancer) for cancer in PORPOISE},
    "across cohorts": {"Glioma": gliomas, "Beat AML and TCGA": leukaemias},
    "simulated": {
        "3 of 40": partial(planted, 150, 40, [0.5] * 3),
        "5 of 1,000": partial(planted, 250, 1000, [0.5] * 5),
        "10 of 200": partial(planted, 300, 200, [0.3] * 10),
    },
}
