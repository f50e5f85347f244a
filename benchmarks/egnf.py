"""EGNF and the graph neural networks on planted genes and real cohorts, and the time that they take.

Name `planted`, `real`, `shuffled`, `variants`, `networks` or `large` to run only some. All but the first
and the last need KGRUN_DATA.
"""

import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from tables import header, row

import kgcore
from kgcore import Config, Step, Task
from kgcore.engine.chain import Fitter
from kgcore.engine.setup import Setup
from kgcore.engine.workers import Workers
from kgcore.stats import concordance
from kgcore.testing import simulate

EXAMPLES = Path(__file__).parent.parent / "examples"


def example(name: str, *changes: str) -> tuple[Task, Config]:
    config = kgcore.load_config(EXAMPLES / f"{name}.toml", ["output.assessors=[]", "output.reporters=[]", *changes])
    return kgcore.load_cohort(config).task, config


def held_out(task: Task, config: Config) -> list[str]:
    """The concordance of each plugin's out-of-fold predictions, and the CPU seconds."""
    assert task.outcome is not None
    start = time.process_time()
    columns = kgcore.analyse(task, config, Workers(1)).patients.filter(regex="(?<!high)_(probability|risk)$")
    scores = [concordance(task.outcome, values.to_numpy(float), task.strata) for _, values in columns.items()]
    return [*(f"{score:.3f}" for score in scores), f"{time.process_time() - start:.0f}"]


def planted() -> None:
    """Of 1,000 genes in 200 samples, 16 are correlated in one class and 16 in the other."""
    header("Network", "Correlation", "Planted genes among the 32 kept (3 cohorts)", "CPU seconds, both classes")
    published = {"min_size": 1, "min_shared": 5}
    for name, keys in {"default": {}, "as published": published}.items():
        for correlation in (0.8, 0.5):
            found, seconds = [], []
            for seed in range(3):
                task = simulate(200, 1000, 0, outcome="label", events=0.5, seed=seed)
                assert task.outcome is not None
                factor = np.random.default_rng([seed, 1]).normal(0, (correlation / (1 - correlation)) ** 0.5, (200, 1))
                for rows, genes in ((task.outcome.event, slice(16)), (~task.outcome.event, slice(16, 32))):
                    task.values[rows, genes] += factor[rows]
                start = time.process_time()
                steps = [Step(use="expression-clusters", by_class=True, **keys), Step(use="network-selection")]
                selected = Fitter(task, Setup()).fit(steps).result.selected or ()
                seconds.append(time.process_time() - start)
                found.append(str(len(set(selected) & set(task.names[:32]))))
            row(name, correlation, ", ".join(found), f"{np.median(seconds):.1f}")


def with_controls(name: str) -> dict[str, str]:
    run = kgcore.analyse(*example(name, 'output.assessors=["prediction"]'))
    print(name, "keeps", *run.tables["egnf.selected"]["feature"])
    return {
        plugin.removeprefix("egnf."): "{auc:.3f} ({auc_low:.3f} to {auc_high:.3f})".format(**metrics)
        for plugin, metrics in run.metrics.items()
        if "auc" in metrics
    }


def real() -> None:
    breast, melanoma = with_controls("egnf_breast"), with_controls("egnf_melanoma")
    header("Model", "Breast: tumour or normal", "Melanoma: on or before nivolumab")
    for model in breast:
        row(f"`{model}`", breast[model], melanoma[model])


def shuffled() -> None:
    """Each patient's two labels are swapped at random."""
    task, config = example("egnf_breast", "plugin.egnf.controls=false")
    assert task.outcome is not None
    header("Shuffle", "Held-out AUC", "CPU seconds")
    for seed in range(5):
        rows = np.empty(len(task), int)
        noise = np.random.default_rng(seed).random(len(task))
        rows[np.argsort(task.patients, kind="stable")] = np.lexsort((noise, task.patients))
        row(seed, *held_out(replace(task, outcome=task.outcome.take(rows)), config))


def variants() -> None:
    header("[plugin.egnf]", "Held-out AUC, breast", "CPU seconds")
    changes = ('clusters="extreme"', "paired=true", 'model="gcn"', 'model="gatv2"', 'selection="mrmr"')
    for change in (*changes, 'selection="wgcna"'):
        row(change, *held_out(*example("egnf_breast", "plugin.egnf.controls=false", f"plugin.egnf.{change}")))


def networks() -> None:
    models = ["gcn", "gat", "gatv2"]
    header("Graph", *(f"`{model}`" for model in models), "`cox` (no graph)")
    for builder, choice in {"patient-feature": [], "similarity": ["graph.builder=similarity"]}.items():
        *scores, _ = held_out(*example("lung_msk_mind_2020", f"plugins={[*models, 'cox']}", *choice))
        row(f"`{builder}`", *scores)


def large() -> None:
    """One fit of each network on 20,000 patients with 60 features."""
    task = simulate(20_000, 50, 10, effect=lambda x: 0.5 * (x[:, 0] - x[:, 1]))
    models = ["gcn", "gat", "gatv2"]
    header("Graph", *(f"`{model}`" for model in models))
    for builder in (Step(use="patient-feature", supervised=False), Step(use="similarity")):
        fitter, seconds = Fitter(task, Setup()), []
        fitter.fit([builder, Step(use="gcn", epochs=1, patience=0)])  # builds the graph and imports torch
        for model in models:
            start = time.process_time()
            fitter.fit([builder, Step(use=model)])
            seconds.append(f"{time.process_time() - start:.1f}")
        row(f"`{builder.use}`", *seconds)


PARTS = {
    "planted": planted,
    "real": real,
    "shuffled": shuffled,
    "variants": variants,
    "networks": networks,
    "large": large,
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
