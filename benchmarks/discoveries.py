"""How many findings of one cohort hold in others: kgrun beside a relabelled graph and gene-by-gene Cox regression.

python benchmarks/discoveries.py [DISEASE]... [--shuffles 0] [--prior NAME]

Only expression is searched. A finding holds if the disease's other cohorts, pooled, agree with it at a two-sided 5%.
Every method's findings are judged alike, by the score test of their own gene, pair or score. It needs KGRUN_DATA.
"""

import argparse
import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from tables import header, row

import kgcore
from kgcore import Z95, Baseline, Config, Markers, RuleTest, Signature, Task
from kgcore.app.rescaling import quantiles, rescaled
from kgcore.stats import benjamini_hochberg, effects

EXAMPLES = Path(__file__).parent.parent / "examples"
FOLDERS = {"glioma": ("glioma_6_cohorts", "os_months"), "ovarian": ("ovarian_3_cohorts", "os_days")}
HALVED, SPLITS = {"metabric": "metabric_expression_489", "aml": "laml_expression_500"}, 3
SEARCH = {
    "plugins": ["pair-search"],
    "robustness": {"bootstrap": 0},
    "output": {"assessors": ["search"], "reporters": []},
}

Finding = tuple[Signature, float, str]
"""A rule, its direction and its family."""


def expression(task: Task) -> Task:
    return replace(task.select(c.name for c in task.columns if c.modality == "expression"), strata=None, panel=None)


def studies(disease: str) -> Iterator[tuple[Task, list[Task]]]:
    """Each discovery cohort, with the cohorts that judge it."""
    if disease in HALVED:
        task = expression(kgcore.load_cohort(kgcore.load_config(EXAMPLES / f"{HALVED[disease]}.toml")).task)
        for seed in range(SPLITS):
            half = np.random.default_rng(seed).permutation(len(task)) < len(task) // 2
            yield task.take(half), [task.take(~half)]
        return
    name, time = FOLDERS[disease]
    tasks = []
    for folder in sorted(path for path in Path(os.environ["KGRUN_DATA"], name).iterdir() if path.is_dir()):
        data = [{"path": str(folder / "clinical.tsv"), "id": "sample"}, {"path": str(folder / "expression.tsv.gz")}]
        tasks.append(
            expression(kgcore.load_cohort(Config(data=data, outcome={"time": time, "event": "os_event"})).task)
        )
    for task in tasks:
        yield task, [other for other in tasks if other is not task]


def ours(task: Task, **keys: object) -> list[Finding]:
    run = kgcore.analyse(task, Config(**SEARCH, **keys))
    rows = run.biomarkers.query("significant").set_index("signature")
    rules = [rule for rule in run.frozen.signatures if rule.name in rows.index]
    kind = rows["family"].mask(rows["flag"].str.contains("within its module"), "member")
    return [(rule, np.sign(rows.at[rule.name, "z"]), kind[rule.name]) for rule in rules]


def gene(name: str) -> Signature:
    return Signature(Markers.of([(name, name, 0, np.inf)]), whole=True)


def gene_by_gene(task: Task) -> list[Finding]:
    """A Cox regression for each gene, at a false discovery rate of 5%."""
    table = effects(task.outcome, task.values)
    passed = np.flatnonzero(benjamini_hochberg(table["p"]) <= 0.05)
    return [(gene(task.names[j]), np.sign(np.log(table.at[j, "effect"])), "single") for j in passed]


def holds(findings: list[Finding], first: Task, others: list[Task]) -> np.ndarray:
    """1, 0, or NaN where no other cohort can test it. Cohorts are pooled by Stouffer's method, weighted by events."""
    rules, total, weight = [rule for rule, _, _ in findings], np.zeros(len(findings)), np.zeros(len(findings))
    for other in others:
        other = other.with_features(other.matrix(first.names), first.columns)
        other, _ = rescaled(other, quantiles(first), np.zeros(len(first.columns), bool))
        test = RuleTest(rules, other, baseline := Baseline.of(other))
        trends = test.trends([baseline])[0]
        total += trends * np.sqrt(other.outcome.event.sum())
        weight += ~np.isnan(test.p(trends)) * other.outcome.event.sum()
    z = total / np.sqrt(np.where(weight > 0, weight, np.nan)) * [sign for _, sign, _ in findings]
    return np.where(np.isnan(z), np.nan, z > Z95)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("diseases", nargs="*", default=[*FOLDERS, *HALVED])
    parser.add_argument(
        "--shuffles", type=int, default=0, help="in place of the methods, so many shuffled runs of each cohort"
    )
    parser.add_argument("--prior")
    given = parser.parse_args()
    methods = {
        "kgrun": ours,
        "kgrun, relabelled graph": lambda task: ours(task, plugin={"module": {"relabel": True}}),
        "Cox and BH": gene_by_gene,
    }
    if given.prior:
        priors = kgcore.load_cohort(Config(prior=[{"name": given.prior}])).task.priors
        methods[f"kgrun with {given.prior}"] = lambda task: ours(replace(task, priors=priors))
    if given.shuffles:
        methods = {}
    header("Disease", "Method", "Findings", "Hold", "Share", "By family")
    for disease in given.diseases:
        judged, false = defaultdict(list), []
        for first, others in studies(disease):
            for name, method in methods.items():
                findings = method(first)
                judged[name] += zip([family for _, _, family in findings], holds(findings, first, others), strict=True)
            for seed in range(len(false), len(false) + given.shuffles):
                outcome = first.outcome.take(np.random.default_rng(seed).permutation(len(first)))
                false.append(bool(ours(replace(first, outcome=outcome), seed=seed)))
        for name, rows in judged.items():
            table = pd.DataFrame(rows, columns=["family", "held"]).dropna()
            families = ", ".join(f"{key} {each.sum():.0f}/{len(each)}" for key, each in table.groupby("family")["held"])
            share = f"{table['held'].mean():.0%}" if len(table) else ""
            row(disease, name, len(table), f"{table['held'].sum():.0f}", share, families)
        if false:
            row(disease, "shuffled runs with a finding", f"{sum(false)} of {len(false)}", "", "", "")


if __name__ == "__main__":
    main()
