"""What share of the signatures called significant in half of a cohort replicate in the other half.

python benchmarks/replication.py [COHORT]... [--splits 10]

A signature replicates if it keeps its direction with a log-rank p below 0.05. It needs the cohorts under KGRUN_DATA.
"""

import argparse
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
from tables import header, row

from kgcore import Config, Floats, Markers, Outcome, Signature, Task, analyse, load_cohort, load_config
from kgcore.stats import RiskSets, logrank_each

EXAMPLES = Path(__file__).parent.parent / "examples"
COHORTS = ["lung_msk_mind_2020", "tmb_mskcc_2018", "metabric_expression_489", "laml_expression_500"]
SEARCH = {
    "plugins": ["pair-search"],
    "robustness": {"permutations": 199, "bootstrap": 0},
    "output": {"assessors": ["search"], "reporters": []},
}
DRAWS, TOP, DAMPING = 50, 50, 0.85
"""The paper's largest job has 50 bootstraps, 50 permutations, and 2,450 pairs: those of 50 markers at each end."""


def logrank_z(outcome: Outcome, groups: Floats) -> Floats:
    u, v = logrank_each(RiskSets(outcome), groups)
    return u / np.sqrt(np.maximum(v, 1e-9))


def signed_pagerank(edges: Floats, dead: Floats, copies: Floats) -> Floats:
    """Markers × draws: PPR(alive) − PPR(dead) on patients × markers edges, for patients × draws outcomes and copies."""
    sides = np.array([1 - dead, dead])
    patient_degree, marker_degree = edges.sum(axis=1, keepdims=True) + 1, np.maximum(edges.T @ copies, 1)
    patients = np.zeros_like(copies)
    for _ in range(50):
        sent = DAMPING * patients / patient_degree
        markers, outcomes = edges.T @ sent, (sides * sent).sum(axis=1) + (1 - DAMPING) * np.array([[1], [-1]])
        from_outcomes = (sides * (outcomes / (sides * copies).sum(axis=1))[:, None]).sum(axis=0)
        patients = DAMPING * copies * (edges @ (markers / marker_degree) + from_outcomes)
    return markers


def papers_recipe(task: Task, markers: Markers, rng: np.random.Generator) -> list[Signature]:
    """Average PageRank over bootstraps, keep markers that pass the permutation test, and pair those at each end."""
    assert task.outcome is not None
    edges, dead = markers.evaluate(task)[0].astype(float), np.tile(task.outcome.event[:, None] * 1.0, DRAWS)
    copies = rng.multinomial(len(task), np.full(len(task), 1 / len(task)), DRAWS).T * 1.0
    score = signed_pagerank(edges, dead, copies).mean(axis=1)
    null = signed_pagerank(edges, rng.permuted(dead, axis=0), np.ones_like(copies))
    found = []
    for sign in (1, -1):
        passed = (sign * score > 0) & ((sign * null >= sign * score[:, None]).mean(axis=1) < 0.05)
        best = [j for j in np.argsort(-sign * score) if passed[j]][:TOP]
        found += [Signature(markers.take(np.array(parts))) for size in (1, 2) for parts in combinations(best, size)]
    return found


def against_everyone(outcome: Outcome, groups: Floats) -> Floats:
    """The test in the paper's figures: a signature's patients against the whole cohort, themselves included."""
    rows = np.arange(len(groups))
    return logrank_z(outcome.take(np.tile(rows, 2)), np.vstack([np.where(groups == 1, 1, np.nan), 0 * groups]))


def carriers(signatures: list[Signature], task: Task) -> Floats:
    return np.array([each.evaluate(task) for each in signatures]).reshape(-1, len(task)).T


def split(task: Task, seed: int) -> list[tuple[int, int]]:
    """How many signatures are significant, and how many of those replicate: ours, then the paper's by each test."""
    rng = np.random.default_rng(seed)
    half = rng.permutation(len(task)) < len(task) // 2
    first, second = task.take(half), task.take(~half)
    assert first.outcome is not None and second.outcome is not None
    run = analyse(first, Config(seed=seed, **SEARCH))
    markers = run.frozen.models["pair-search"].steps[0].markers
    found = set(run.biomarkers.query("significant")["signature"])
    ours = [rule for rule in run.frozen.signatures if rule.name in found]
    counts = []
    for signatures in (ours, papers_recipe(first, markers, rng)):
        groups = carriers(signatures, first)
        z = logrank_z(first.outcome, groups)
        again = np.sign(z) * logrank_z(second.outcome, carriers(signatures, second)) > 1.96
        tests = [np.full(len(z), np.inf)] if signatures is ours else [z, against_everyone(first.outcome, groups)]
        counts += [((np.abs(test) > 1.96).sum(), again[np.abs(test) > 1.96].sum()) for test in tests]
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cohorts", nargs="*", default=COHORTS, help="names of example configs")
    parser.add_argument("--splits", type=int, default=10)
    given = parser.parse_args()
    header("Cohort", "kgrun", "Paper, against the rest", "Ratio", "Paper, against everyone", "Ratio")
    for name in given.cohorts:
        task = replace(load_cohort(load_config(EXAMPLES / f"{name}.toml")).task, strata=None)  # the paper has none
        called, held = np.sum([split(task, seed) for seed in range(given.splits)], axis=0).T
        share = held / np.where(called, called, np.nan)
        ours, rest, everyone = (
            f"{s:.0%} ({h:,} of {c:,})" if c else "none called" for s, h, c in zip(share, held, called, strict=True)
        )
        ratios = share[0] / share[1:]
        row(f"`{name}`", ours, rest, f"{ratios[0]:.2f}", everyone, f"{ratios[1]:.2f}")


if __name__ == "__main__":
    main()
