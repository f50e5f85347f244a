"""How often a run reports a finding, on cohorts whose truth is known.

python benchmarks/calibration.py [SCENARIO]... [--cohorts 200] [--first 0] [--permutations N]

The shuffled scenarios need the public cohorts under KGRUN_DATA.
"""

import argparse
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import designs as d
import numpy as np
import pandas as pd
from scipy.stats import binomtest
from tables import header, row

import kgcore
from kgcore import ALPHA, Config, Run
from kgcore.engine.workers import Workers

SURVIVAL, LABEL = {"time": "time", "event": "event"}, {"label": "event"}
SECOND = 1_000_000
"""Added to a seed, for a second cohort."""


def found(run: Run) -> list[str]:
    return run.biomarkers.query("significant")["features"].tolist()


def any_finding(run: Run) -> bool:
    return bool(found(run))


def any_of(family: str) -> Callable[[Run], bool]:
    return lambda run: family in run.biomarkers.query("significant")["family"].tolist()


any_pair = any_of("pair")


def outside_the_module(run: Run) -> bool:
    return any(int(each.partition("|")[0][1:]) >= 25 for each in found(run))


def finds(*features: str) -> Callable[[Run], float]:
    return lambda run: float(np.mean([each in found(run) for each in features]))


def another_gene(run: Run) -> bool:
    """Any gene but the five that differ."""
    return any(name.startswith("G") and int(name[1:]) >= 5 for each in found(run) for name in each.split("|"))


def any_claim(run: Run) -> bool:
    """A signature, a difference between groups or risks, a group that is called, or a node."""
    p = [own.get(key) for own in run.metrics.values() for key in ("group_p", "risk_p")]
    p += run.nodes.filter(like="p_adjusted").min().tolist()
    called = run.tables["groups"]["call"].fillna("").ne("").any()
    return any_finding(run) or called or any(each is not None and each <= ALPHA for each in p)


def looks_stable(run: Run) -> bool:
    return bool((run.biomarkers["stability"] >= 0.8).any() or run.nodes["pagerank_stable"].any())


def groups_differ(run: Run) -> bool:
    return (run.metrics["louvain"].get("group_p") or 1) < ALPHA


def nominal_interaction(run: Run) -> bool:
    return bool(run.biomarkers.query("family == 'pre-specified'")["p_nominal"].item() < ALPHA)


def replicates(features: str) -> Callable[[Run], bool]:
    return lambda run: bool(
        run.biomarkers.query("features == @features", local_dict={"features": features})["replicated"].any()
    )


@dataclass(frozen=True)
class Scenario:
    title: str
    cohort: Callable[[int], Any]
    """A Task or a Cohort; or a DataFrame, which is read as a user's file is."""
    hit: Callable[[Run], float] = any_finding
    config: dict[str, Any] = field(default_factory=dict)
    power: float | None = None
    """The share that should be hits; without it, a hit is false."""
    second: Callable[[int], Any] | None = None
    """A cohort to validate on, whose config has only the outcome's columns. `hit` then judges the validation."""

    @property
    def permutations(self) -> int:
        """Power needs the default number."""
        return 999 if self.power else 199

    def hits(self, seeds: range, permutations: int) -> float:
        return sum(self.hit(self.run(seed, permutations)) for seed in seeds)

    def run(self, seed: int, permutations: int) -> Run:
        keys: dict[str, Any] = {"plugins": ["pair-search"], "output": {"assessors": ["search"]}, "seed": seed}
        keys |= self.config | {
            "robustness": {"permutations": permutations, "bootstrap": 0, **self.config.get("robustness", {})}
        }
        if isinstance(cohort := self.cohort(seed), pd.DataFrame):
            data = {"frame": cohort.rename_axis("id").reset_index(), "id": "id", **keys.pop("data", {})}
            run = kgcore.run(data=[data], jobs=1, **keys)
        else:
            run = kgcore.analyse(cohort, Config(**keys), Workers(1))
        if self.second is None:
            return run
        if isinstance(second := self.second(seed + SECOND), pd.DataFrame):
            return kgcore.validate(run, second, outcome=SURVIVAL, robustness={"bootstrap": 0})
        return kgcore.apply_run(run, second, Config(**keys), validating=True)


NAMED = [{"markers": ["G0 > 0.5"]}, {"markers": ["G1 <= 0", "M0_mut"]}, {"genes": ["M1", "M2", "M3"], "at_least": 2}]
LOUVAIN = {"plugins": ["louvain"], "graph": {"supervised": True}, "output": {"assessors": ["groups"]}}
EVERYTHING = {"plugins": ["pressnet", "kmeans", "cox"], "output": {}, "robustness": {"bootstrap": 50}}
TRIPLES = {"plugin": {"search": {"depth": 3}}}
COUNTS = {"outcome": LABEL, "data": {"modality": "expression"}}
FALSE = {
    "noise": Scenario("Noise, survival", d.noise),
    "label": Scenario("Noise, label", partial(d.noise, outcome="label", events=0.3)),
    "continuous": Scenario("Noise, continuous", partial(d.noise, outcome="continuous")),
    "rare-events": Scenario("Noise, 10% events", d.rare_events),
    "ties": Scenario("Noise, four distinct times", d.tied),
    "small": Scenario("Noise, 30 patients and 500 features", d.small),
    "small-label": Scenario("The same, label", partial(d.small, outcome="label")),
    "wild": Scenario("Noise, skewed features with wild values", d.wild_values),
    "entry": Scenario("Delayed entry that follows a marker", d.delayed),
    "censoring": Scenario("Follow-up that follows ten markers", d.censored_by_marker),
    "competing": Scenario("Markers of the competing event alone", d.competing),
    "skewed": Scenario("A log-normal outcome and markers follow a covariate", d.skewed),
    "variances": Scenario("Mutations mark a larger variance alone", d.unequal_variances),
    "skewed-variances": Scenario("The same, with skewed noise", d.skewed_and_wider),
    "landmark": Scenario(
        "A marker that needs three months' survival, with a landmark",
        d.landmark,
        config={"outcome": SURVIVAL | {"landmark": 3}, "data": {"include": ["cleared"]}},
    ),
    "endpoints": Scenario(
        "Noise, four related endpoints with gaps", lambda seed: d.with_endpoints(d.noise(seed), seed)
    ),
    "endpoints-trial": Scenario("A trial with four endpoints and no interaction", d.unrelated_endpoints),
    "paired": Scenario("Noise, paired samples", d.paired),
    "lung": Scenario("`lung_msk_mind_2020`, outcomes shuffled", partial(d.shuffled, "lung_msk_mind_2020")),
    "aml": Scenario("`laml_expression_500`, outcomes shuffled", partial(d.shuffled, "laml_expression_500")),
    "tmb": Scenario("`tmb_mskcc_2018`, outcomes shuffled", partial(d.shuffled, "tmb_mskcc_2018")),
    "panel": Scenario("An older gene panel with twice the hazard, not declared", d.old_panel),
    "batch": Scenario("A batch shifts genes and doubles the hazard", d.batches),
    "panel-shift": Scenario("The same for a declared panel", partial(d.batches, field="panel")),
    "sites": Scenario("One of two sites assays mostly late disease", d.two_sites),
    "sites-apart": Scenario("The same, with each gene's own blanks", d.assayed_apart),
    "stacked": Scenario("Two platforms with different hazards", d.stacked),
    "barcodes": Scenario(
        "30% of patients twice, by barcode", partial(d.repeated, barcodes=True), config={"outcome": SURVIVAL}
    ),
    "repeats": Scenario("The same, under unrelated ids", d.repeated, config={"outcome": SURVIVAL}),
    "repeats-label": Scenario("The same, label", partial(d.repeated, outcome="label"), config={"outcome": LABEL}),
    "dominant": Scenario(
        "Counts; five large genes triple: any other", partial(d.counts, genes=600, dominant=3), another_gene, COUNTS
    ),
    "depth": Scenario(
        "Counts of 150 genes; responders are deeper: any gene",
        partial(d.counts, genes=150, deeper=1.3),
        another_gene,
        COUNTS,
    ),
    "logrank": Scenario("Noise, log-rank cut-offs", d.noise, config={"thresholds": {"default": "logrank"}}),
    "youden": Scenario("Noise, Youden cut-offs", d.noise, config={"thresholds": {"default": "youden"}}),
    "screened": Scenario("Noise, 15 of 60 features paired", d.noise, config={"plugin": {"search": {"paired": 15}}}),
    "split": Scenario("Noise, two `split_by` subgroups", d.subgroups),
    "named": Scenario("Noise, three pre-specified signatures too", d.noise, config={"signature": NAMED}),
    "strata": Scenario("Markers follow the strata", d.stratified),
    "centres": Scenario("The same, in 100 centres of three", d.many_strata),
    "adjust": Scenario("Markers follow a curved covariate", d.confounded),
    "adjust-several": Scenario("Markers follow three covariates", partial(d.confounded, several=True)),
    "adjust-label": Scenario("The same, label", partial(d.confounded, several=True, outcome="label")),
    "treatment": Scenario("Treatment effect and prognostic markers, no interaction", d.trial),
    "treatment-label": Scenario("The same, label", partial(d.trial, outcome="label")),
    "treatment-continuous": Scenario("The same, continuous", partial(d.trial, outcome="continuous")),
    "diffuse": Scenario("A strong drug and thirty correlated prognostic genes", d.diffuse_prognosis),
    "allocation": Scenario("Sites differ in allocation, genes and the drug's effect", d.unequal_arms),
    "delayed": Scenario("A drug harms early and helps late: any finding", d.delayed_effect),
    "delayed-named": Scenario(
        "The same: a named prognostic marker's nominal interaction",
        d.delayed_effect,
        nominal_interaction,
        {"signature": [{"markers": ["G0 > 0"]}]},
    ),
    "strong": Scenario("One strong marker: any pair", d.strong, any_pair),
    "strong-label": Scenario("The same, label", partial(d.strong, outcome="label"), any_pair),
    "strong-missing": Scenario("The same, survival, 20% of values missing", d.strong_with_gaps, any_pair),
    "strong-treatment": Scenario("One predictive marker: any pair", partial(d.trial, interaction=0.3), any_pair),
    "top-fifth": Scenario("An effect in one marker's top fifth, and two proxies: any pair", d.top_fifth, any_pair),
    "modules": Scenario("Noise, ten modules and 65 pathways", lambda seed: d.with_sets(d.modular(seed))),
    "modules-beside": Scenario(
        "One module matters: any gene or module outside it", partial(d.modular, effect=0.6), outside_the_module
    ),
    "burden": Scenario("Only the mutation burden matters: any pathway", d.burdened, any_of("pathway")),
    "triples": Scenario("Noise, with triples", d.noise, config=TRIPLES),
    "triples-beside": Scenario("A true pair: any triple", partial(d.combination, size=2), any_of("triple"), TRIPLES),
    "pair-again": Scenario(
        "A true pair replicates where only one part matters",
        d.true_pair,
        replicates("G0|G1"),
        second=partial(d.true_pair, again=False),
    ),
    "inherited": Scenario(
        "A confounded marker replicates under a config without the run's strata",
        partial(d.by_site, ratio=1.6),
        replicates("G0"),
        {"outcome": SURVIVAL | {"strata": ["site"]}},
        second=partial(d.by_site, ratio=1),
    ),
    "louvain": Scenario("Noise: `group_p` of supervised Louvain", d.noise, groups_differ, LOUVAIN),
    "claims": Scenario("Noise: any claim of the defaults with `kmeans` and `cox`", d.noise, any_claim, EVERYTHING),
    "claims-batch": Scenario("The same, with the batch above", d.batches, any_claim, EVERYTHING),
    "stable": Scenario(
        "Noise: `stability` of 0.8, or a stable node", d.noise, looks_stable, EVERYTHING | {"plugins": ["pressnet"]}
    ),
}
TRUE = {
    "linear": Scenario(
        "Five genes, hazard ratio 1.35 per SD", d.linear, finds("G0", "G1", "G2", "G3", "G4"), power=110 / 300
    ),
    "tail": Scenario("Hazard ratio 3 in the top tenth alone", d.one_tail, finds("G0"), power=0.8),
    "wild-effect": Scenario(
        "Hazard ratio 1.5 per SD, among wild values", partial(d.wild_values, ratio=1.5), finds("G0"), power=0.8
    ),
    "planted-pair": Scenario("A pair, hazard ratio 2.5", d.planted_pair, finds("G0|G1"), power=0.8),
    "planted-interaction": Scenario("An interaction of 0.3", partial(d.trial, interaction=0.3), finds("G0"), power=0.9),
    "planted-triple": Scenario(
        "A triple, hazard ratio 5", partial(d.combination, size=3), finds("G0|G1|G2"), TRIPLES, 0.9
    ),
    "planted-module": Scenario(
        "A module, hazard ratio 1.6 per SD", partial(d.modular, effect=np.log(1.6)), any_of("module"), power=0.8
    ),
    "planted-pathway": Scenario(
        "Any of twelve rare mutations, hazard ratio 2", partial(d.burdened, ratio=2), any_of("pathway"), power=0.8
    ),
    "second-sample": Scenario(
        "One patient has a sample of each label", d.one_second_sample, finds("G0"), {"outcome": LABEL}, 0.95
    ),
    "pair-holds": Scenario("A true pair replicates", d.true_pair, replicates("G0|G1"), power=0.9, second=d.true_pair),
    "platform": Scenario(
        "A marker replicates on a platform shifted by 2.5 SD",
        d.shifted,
        replicates("G0"),
        power=0.95,
        second=partial(d.shifted, by=2.5),
    ),
    "substages": Scenario(
        "Stage IV replicates as IVA and IVB",
        d.staged,
        replicates("STAGE"),
        {"outcome": SURVIVAL},
        0.9,
        partial(d.staged, names=("IVA", "IVB")),
    ),
}
SCENARIOS = FALSE | TRUE
PUBLIC = ("lung", "aml", "tmb")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("scenarios", nargs="*", help=", ".join(SCENARIOS))
    parser.add_argument("--cohorts", type=int, default=200)
    parser.add_argument("--first", type=int, default=0, help="the first cohort's seed")
    parser.add_argument("--permutations", type=int)
    given = parser.parse_args()
    if unknown := set(given.scenarios) - set(SCENARIOS):
        parser.error(f"no scenario {unknown.pop()}; there are {', '.join(SCENARIOS)}")
    header("Scenario", "Name", "Found", "95% interval", "Target")
    for name in given.scenarios or [name for name in SCENARIOS if name not in PUBLIC or "KGRUN_DATA" in os.environ]:
        scenario, seeds = SCENARIOS[name], range(given.first, given.first + given.cohorts)
        hits = scenario.hits(seeds, given.permutations or scenario.permutations)
        low, high = binomtest(round(hits), given.cohorts).proportion_ci()
        target = f"≥ {scenario.power:.0%}" if scenario.power else "≤ 5%"
        row(scenario.title, f"`{name}`", f"{hits / given.cohorts:.1%}", f"{low:.1%} to {high:.1%}", target)


if __name__ == "__main__":
    main()
