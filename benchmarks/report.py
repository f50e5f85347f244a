"""What the report adds to a default run, and how large it is. The public cohorts come from $KGRUN_DATA.

python benchmarks/report.py [NAME ...]
"""

import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from tables import header, row

import kgcore
from kgcore.testing import simulate

EXAMPLES = Path(__file__).parent.parent / "examples"
GENERATED = ("500x20000", "500x20000-trial")
PATIENTS, GENES, MODULES = 500, 20_000, 40
BUILD = """
import pathlib, sys, time
import kgcore
folder = pathlib.Path(sys.argv[1])
run, start = kgcore.load(folder), time.process_time()
run.report(folder)
print(time.process_time() - start)
"""
"""In a fresh process, so that importing matplotlib counts."""

description, spent = kgcore.implementation("description", "assessor"), []
describe = description.run


def timed(study, params):
    start = time.process_time()
    evidence = describe(study, params)
    spent.append(time.process_time() - start)
    return evidence


def generated(trial):
    """A trial is the largest page: four curves a row, with modules, and real gene names for Reactome's pathways."""
    task = simulate(PATIENTS, GENES, 0, effect=lambda values: (values[:, 0] - values[:, 1]) / 2)
    if not trial:
        return task
    rng, reactome = np.random.default_rng(0), kgcore.implementation("reactome", "knowledge").run()
    values = task.values + rng.normal(size=(PATIENTS, MODULES))[:, np.arange(GENES) % MODULES]
    names = reactome.nodes[reactome.of_type("gene")].tolist()
    named = [replace(column, name=name, gene=name) for column, name in zip(task.columns, names, strict=False)]
    task = task.with_features(values, [*named, *task.columns[len(named) :]])
    return replace(task, treatment=np.arange(PATIENTS) % 2 == 0, priors={"reactome": reactome})


def analysed(name):
    if name in GENERATED:
        return kgcore.analyse(generated(name.endswith("trial")))
    return kgcore.run(EXAMPLES / f"{name}.toml")


description.run = timed
header("Cohort", "Rows", "Figures", "Summaries, CPU s", "Page, CPU s", "Page, MB")
for name in sys.argv[1:] or ("lung_msk_mind_2020", "oak", "metabric_expression_489", *GENERATED):
    with tempfile.TemporaryDirectory() as scratch:
        (run := analysed(name)).save(folder := Path(scratch, "run"))
        seconds = min(float(subprocess.check_output([sys.executable, "-c", BUILD, folder])) for _ in range(3))
        size = (folder / "report.html").stat().st_size / 1e6
        row(name, f"{len(run.biomarkers):,}", len(run.figures), f"{spent.pop():.2f}", f"{seconds:.2f}", f"{size:.2f}")
