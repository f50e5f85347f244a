"""Factors and subtypes: against planted truths, on noise, between subsamples of real cohorts, and beside their peers.

python benchmarks/subtypes.py [PART]... [--peers PYTHON] [--cache FOLDER]

`--peers` names the interpreter of an environment for subtypes_peers.py, and `--cache` keeps their results. The parts
`real`, `rappoport` and `classes` need KGRUN_DATA. Times are CPU seconds.
"""

import argparse
import hashlib
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from subtypes_cohorts import RAPPOPORT, example, from_files, no_groups, planted_factors, planted_groups, rappoport
from tables import show

import kgcore
from kgcore import Config, Result, Task
from kgcore.engine.workers import Workers
from kgcore.stats import adjusted_rand, chi_square, contingency

SEEDS, NOISE_COHORTS, SUBSAMPLES, SHUFFLES = 3, 100, 10, 5000
EXAMPLES = ("metabric_expression_489", "laml_expression_500", "bladder_imvigor210_panel", "brca_tcga_paired_normal")
FILES = {
    **{f"glioma_6_cohorts/{name}": "expression.tsv.gz" for name in ("freije", "phillips")},
    **{f"ovarian_3_cohorts/{name}": "expression.tsv.gz" for name in ("GSE51088", "GSE8842")},
    **{f"porpoise_tcga/{name}": "rnaseq.tsv.gz" for name in ("blca", "gbmlgg", "hnsc", "kirp", "luad", "paad")},
}
SMALL = {
    **{f"glioma_6_cohorts/{name}": "expression.tsv.gz" for name in ("ducray", "joo", "nutt", "vital")},
    "ovarian_3_cohorts/GSE19829": "expression.tsv.gz",
}
"""Cohorts of 40 to 55 patients."""
CLASSES = {
    "metabric_expression_489": ("pam50_+_claudin-low_subtype", "er_status", "integrative_cluster"),
    "laml_expression_500": ("CYTOGENETIC_CODE_OTHER", "FAB", "NPM1_mut"),
}
FACTOR_DESIGNS = {
    "sparse": "sparse",
    "dense": "dense",
    "weak": "weak",
    "blanks": "sparse, with 10% blanks and half the patients lacking an omic",
    "binary": "sparse, with one omic as 0/1",
}
GROUP_DESIGNS = {
    "small omic": "the small omic; the others are noise",
    "complementary": "two omics, neither of which tells all four apart",
    "weak": "all three, faintly",
    "gradients": "the small omic; the others have strong gradients",
    "gradients everywhere": "the small omic; all three have strong gradients",
}
NOISE_DESIGNS = {
    "independent": "independent features",
    "heavy tails": "the same, with heavy tails",
    "mutations": "independent mutations",
    "mutation burden": "an uneven mutation burden",
    "gradients": "up to five normal gradients",
    "skewed gradients": "up to five skewed gradients",
    "flat gradients": "up to five uniform gradients",
    "purity": "tumour mixed with normal tissue",
    "curve": "one winding gradient, with little noise",
    "many gradients": "15 normal gradients",
    "many skewed gradients": "15 skewed gradients",
}


def fit(plugin: str, task: Task, seed: int = 0) -> tuple[Result, float]:
    start = time.process_time()
    return kgcore.fit(plugin, task, config=Config(seed=seed)).result, time.process_time() - start


def own_groups(task: Task, seed: int = 0) -> np.ndarray:
    return fit("subtypes", task, seed)[0].groups.to_numpy()


def peer(method: str, task: Task, k: int | None = None) -> dict:
    modality = np.array([column.modality for column in task.columns])
    blocks = [task.values[:, modality == each].astype(float) for each in np.unique(modality)]
    key = hashlib.sha256(b"".join(block.tobytes() for block in blocks)).hexdigest()[:16]
    source, target = OPTIONS.cache / "omics.npz", OPTIONS.cache / f"{method}-{k}-{key}.npz"
    if not target.exists():
        np.savez(source, *blocks)
        command = [OPTIONS.peers, Path(__file__).with_name("subtypes_peers.py"), method, source, target]
        subprocess.run([*command, *([str(k)] if k else [])], check=True, stdout=subprocess.DEVNULL)
    return dict(np.load(target))


def ari(first: np.ndarray, second: np.ndarray) -> float:
    """Finding no groups scores zero, even against another run that finds none."""
    return adjusted_rand(contingency(first, second)) if min(first.max(), second.max()) > 0 else 0.0


def recovery(truth: np.ndarray, scores: np.ndarray) -> float:
    """The mean correlation of each planted factor with its own found one; zero for one that has none."""
    correlation = np.nan_to_num(np.abs(np.corrcoef(truth.T, scores.T)[: truth.shape[1], truth.shape[1] :]))
    return correlation[linear_sum_assignment(-correlation)].sum() / truth.shape[1]


def agreement(group: Callable[[Task, int], np.ndarray], task: Task, count: int) -> tuple[float, str]:
    """Between independent runs on 80% of the samples, in those that they share; and the runs' numbers of groups."""
    rng, runs = np.random.default_rng(2024), []
    for seed in range(count):
        rows = np.sort(rng.permutation(len(task))[: round(0.8 * len(task))])
        runs.append(pd.Series(group(task.take(rows), seed), rows))
    pairs = (pd.concat(pair, axis=1, join="inner").to_numpy().T for pair in combinations(runs, 2))
    counts = [run.max() + 1 for run in runs]
    return float(np.mean([ari(*pair) for pair in pairs])), " to ".join(map(str, sorted({min(counts), max(counts)})))


def survival_p(task: Task, groups: np.ndarray) -> float:
    """The log-rank statistic among its permutations: with few deaths its chi-square p is far too small."""
    if groups.max() < 1:
        return 1.0
    rng, strata = np.random.default_rng(0), np.zeros(len(task), int)
    tried = [groups, *(rng.permutation(groups) for _ in range(SHUFFLES))]
    statistics = np.array([chi_square(*task.outcome.compare(each, strata))[0] for each in tried])
    return float(np.mean(statistics >= statistics[0]))


def mean_of_seeds(figures: Callable[[str, int], dict[str, float]], design: str) -> dict[str, str]:
    means = pd.DataFrame([figures(design, seed) for seed in range(SEEDS)]).mean()
    return {name: f"{mean:.3f}" for name, mean in means.items()}


def factor_figures(design: str, seed: int) -> dict[str, float]:
    task, truth = planted_factors(design, seed)
    result, seconds = fit("factors", task)
    figures = {"Recovery": recovery(truth, result.vectors.to_numpy()), "Seconds": seconds}
    if OPTIONS.peers:
        found = peer("mofa", task)
        figures |= {"MOFA+ recovery": recovery(truth, found["scores"]), "MOFA+ seconds": float(found["seconds"])}
    return figures


def factors() -> Iterator[dict]:
    for design, words in FACTOR_DESIGNS.items():
        yield {"Loadings": words} | mean_of_seeds(factor_figures, design)


def group_figures(design: str, seed: int) -> dict[str, float]:
    task, truth = planted_groups(design, seed)
    theirs = {name: ari(truth, peer(method, task, 4)["groups"]) for name, method in PEERS.items()}
    return {"`subtypes`": ari(truth, own_groups(task))} | theirs


def planted() -> Iterator[dict]:
    for design, words in GROUP_DESIGNS.items():
        yield {"The groups lie in": words} | mean_of_seeds(group_figures, design)


def noise() -> Iterator[dict]:
    for design, words in NOISE_DESIGNS.items():
        none = sum(own_groups(no_groups(design, seed), seed).max() < 0 for seed in range(NOISE_COHORTS))
        yield {"The cohort has": words, f"No subtypes, of {NOISE_COHORTS}": none}


def real() -> Iterator[dict]:
    tasks = {name: example(name) for name in EXAMPLES}
    tasks |= {folder: from_files(folder, {file: "expression"}) for folder, file in (FILES | SMALL).items()}
    for name, task in tasks.items():
        mean, counts = agreement(own_groups, task, SUBSAMPLES)
        found = {"Groups": own_groups(task).max() + 1, "In subsamples": counts, "Agreement": f"{mean:.2f}"}
        yield {"Cohort": f"`{name}`", "Samples": f"{len(task):,}"} | found


def beside_peers() -> Iterator[dict]:
    def cell(group: Callable[[Task, int], np.ndarray], task: Task) -> str:
        groups, stable = group(task, 0), agreement(group, task, SUBSAMPLES)[0]
        return f"{groups.max() + 1}; {stable:.2f}; p {survival_p(task, groups):.2g}"

    methods = {"`subtypes`": own_groups}
    methods |= {name: lambda task, _, method=method: peer(method, task)["groups"] for name, method in PEERS.items()}
    for cancer in RAPPOPORT:
        task = rappoport(cancer)
        yield {"Cancer": cancer} | {name: cell(group, task) for name, group in methods.items()}


def classes() -> Iterator[dict]:
    for name, columns in CLASSES.items():
        task = example(name)
        groups = own_groups(task)
        for column, values in zip(columns, task.matrix(columns).T, strict=True):
            known = ~np.isnan(values)
            index = ari(values[known], groups[known])
            yield {"Cohort": f"`{name}`", "Known classes": f"`{column}`", "Agreement": f"{index:.2f}"}


def speed() -> Iterator[dict]:
    for patients, width in ((200, 1), (20_000, 1), (1000, 15)):
        task = planted_groups("gradients", 0, patients, width)[0]
        cells = {"Patients": f"{patients:,}", "Features": f"{len(task.columns):,}"}
        for plugin in ("factors", "subtypes"):
            start = time.process_time()
            kgcore.analyse(task, Config(plugins=[plugin], output={"reporters": []}), Workers(1))
            cells[f"`{plugin}`"] = f"{time.process_time() - start:.1f}"
        yield cells


PARTS = {"factors": factors, "planted": planted, "noise": noise, "real": real, "rappoport": beside_peers}
PARTS |= {"classes": classes, "speed": speed}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        parser = argparse.ArgumentParser(description=__doc__)
        parser.add_argument("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))
        parser.add_argument("--peers")
        parser.add_argument("--cache", type=Path, default=Path(scratch))
        OPTIONS = parser.parse_args()
        PEERS = {"MOFA+ and k-means": "mofa", "SNF": "snf"} if OPTIONS.peers else {}
        for part in OPTIONS.parts:
            show(PARTS[part]())
