"""What a run gains from the same disease's other cohorts as its prior, and what it loses to an irrelevant prior.

python benchmarks/cohorts.py search|models|metafor [DISEASE] [--repeats 4]

Each cohort is left out in turn, and only expression is used. `search` counts its findings with and without the prior.
`models` gives the gain in held-out C-index, over so many five-fold cross-validations. `metafor` compares the pooled
figures of 300 features with those of R. It needs KGRUN_DATA.
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from discoveries import EXAMPLES, SEARCH, expression, studies
from tables import header, row, show

import kgcore
from kgcore import Cohort, Config, Run, Settings, Task
from kgcore.engine.chain import Fitter
from kgcore.engine.setup import Setup
from kgcore.engine.workers import Workers
from kgcore.plugins.registry import registry

MODELS = {"pagerank": ["patient-feature", "pagerank"], "ensemble": ["ensemble"]}
RELEVANT, SHUFFLED, FOLDS = "same disease", "shuffled outcomes", 5
METAFOR = """
library(metafor)
effects <- read.csv(commandArgs(TRUE)[1])
pooled <- lapply(split(effects, effects$term), function(own) {
  random <- rma(own$coefficient, sei = own$se, control = list(threshold = 1e-10, maxiter = 5000, stepadj = 0.5))
  fixed <- rma(own$coefficient, sei = own$se, method = "EE")
  data.frame(signature = own$term[1], effect = exp(random$b[1]), effect_low = exp(random$ci.lb), tau2 = random$tau2,
    p_nominal = random$pval, effect_fixed = exp(fixed$b[1]), p_fixed = fixed$pval, i2 = fixed$I2 / 100)
})
write.csv(do.call(rbind, pooled), commandArgs(TRUE)[1], row.names = FALSE)
"""


def finished(task: Task) -> Run:
    """A run with its effects, and little else."""
    config = Config(plugins=["pair-search"], plugin={"search": {"depth": 1}}, output={"assessors": ["cohorts"]})
    return kgcore.analyse(task, config, Workers(1))


def informed(task: Task, runs: list[Run]) -> pd.DataFrame:
    pooler = registry().default("pooler").load()
    return pooler.inform(Cohort.of(task), {str(k): run for k, run in enumerate(runs)}, False).task.earlier


def with_priors(disease: str) -> Iterator[tuple[Task, dict[str, pd.DataFrame]]]:
    """Each cohort, with its relevant prior and some irrelevant ones."""
    examples = {"leukaemia": "laml_expression_500", "bladder cancer": "bladder_imvigor210_panel"}
    tasks = {
        name: expression(kgcore.load_cohort(kgcore.load_config(EXAMPLES / f"{example}.toml")).task)
        for name, example in examples.items()
        if disease != "aml"
    }
    strangers = {name: [finished(task)] for name, task in tasks.items()}
    if disease != "ovarian":
        strangers["ovarian cancer"] = [finished(next(studies("ovarian"))[1][0])]
    real, shuffled, rng = {}, {}, np.random.default_rng(0)
    for task, others in studies(disease):
        for other in (other for other in others if other not in real):
            real[other] = finished(other)
            shuffled[other] = finished(replace(other, outcome=other.outcome.take(rng.permutation(len(other)))))
        priors = {RELEVANT: [real[other] for other in others], SHUFFLED: [shuffled[other] for other in others]}
        yield task, {name: informed(task, runs) for name, runs in (priors | strangers).items()}


def search(disease: str, repeats: int) -> None:
    rows = []
    for task, priors in with_priors(disease):
        for name in ("none", RELEVANT, SHUFFLED):
            run = kgcore.analyse(replace(task, earlier=priors.get(name)), Config(**SEARCH), Workers(1))
            found = run.biomarkers.query("significant")
            alone = found["family"].eq("single") & ~found["flag"].str.contains("within its module")
            counts = {"Findings": len(found), "Genes on their own": alone.sum(), "Cohorts with any": len(found) > 0}
            rows.append({"Prior": name, **counts})
    show(pd.DataFrame(rows).groupby("Prior", sort=False, as_index=False).sum().to_dict("records"))


def models(disease: str, repeats: int) -> None:
    """Each model is fitted once on each fold, and then shrunk towards each prior."""
    rows, shrink = [], registry().default("earlier")
    for cohort, (task, priors) in enumerate(with_priors(disease)):
        for setup in map(Setup, range(repeats)):
            for fold in setup.draws("folds", task, FOLDS, setup.rng("draws", "folds")):
                fitter, test = Fitter(task.take(fold.rows), setup), task.take(fold.test)
                for model, steps in MODELS.items():
                    fits = {"none": fitter.fit([kgcore.Step(use=step) for step in steps])}
                    for name, earlier in priors.items():
                        own = Fitter(replace(fitter.source, earlier=earlier), setup)
                        fits[name] = own.step(shrink, Settings(), fits["none"], setup.rng())
                    for name, fit in fits.items():
                        pairs = test.outcome.concordant_pairs(fit.model.apply(test).predictions.to_numpy())
                        rows.append((model, cohort, name, *(each.sum() for each in pairs)))
    sums = pd.DataFrame(rows, columns=["model", "cohort", "prior", "concordant", "pairs"])
    sums = sums.groupby(["model", "cohort", "prior"]).sum()
    scores = (sums["concordant"] / sums["pairs"]).unstack()
    gains = scores.drop(columns="none").sub(scores["none"], axis=0)
    print(gains.round(3).to_string(), file=sys.stderr)
    header(f"Prior of the {disease} cohorts", *(f"`{model}`" for model in MODELS))
    row("none", *(f"{scores['none'][model].mean():.3f}" for model in MODELS))
    for name in priors:
        row(name, *(f"{gains[name][model].mean():+z.3f}" for model in MODELS))


def metafor(disease: str, repeats: int) -> None:
    task, others = next(studies(disease))
    pooled = kgcore.meta([finished(each) for each in (task, *others)])
    table = pooled.biomarkers.query("cohorts > 1").set_index("signature")
    effects = pooled.tables["effects"].dropna(subset="se")
    chosen = effects["term"].isin(table.index[:: len(table) // 300][:300])
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "effects.csv")
        effects[chosen].to_csv(file)
        (script := Path(folder, "pool.R")).write_text(METAFOR)
        subprocess.run(["Rscript", script, file], check=True)
        theirs = pd.read_csv(file, index_col="signature")
    print(f"{pooled.biomarkers['significant'].sum()} findings. The largest differences from metafor:")
    print((table.loc[theirs.index, theirs.columns] - theirs).abs().max())


if __name__ == "__main__":
    parts = {part.__name__: part for part in (search, models, metafor)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("disease", nargs="?", default="glioma", choices=["glioma", "ovarian", "aml", "metabric"])
    parser.add_argument("--repeats", type=int, default=4)
    given = parser.parse_args()
    parts[given.part](given.disease, given.repeats)
