"""How often a run reports a finding, on cohorts whose truth is known.

python benchmarks/calibration.py [SCENARIO]... [--cohorts 200] [--first 0] [--permutations N]

The shuffled scenarios need the public cohorts under KGRUN_DATA.
"""

import argparse
import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from kgcore import Cohort, Config, Floats, Label, Run, Survival, Task, analyse, load_cohort, load_config
from kgcore.testing import simulate

EXAMPLES = Path(__file__).parent.parent / "examples"


def generator(seed: int) -> np.random.Generator:
    """A stream apart from the one that `simulate` draws from."""
    return np.random.default_rng([seed, 1])


def noise(seed: int, outcome: Any = "survival", **keys: Any) -> Task:
    return simulate(300, 40, 20, outcome=outcome, seed=seed, **keys)


def rare_events(seed: int) -> Task:
    return noise(seed, events=0.1)


def tied(seed: int) -> Task:
    """Four visits, at which all events are seen."""
    task = noise(seed)
    assert isinstance(task.outcome, Survival)
    return replace(task, outcome=Survival(np.ceil(task.outcome.time / 6).clip(1, 4), task.outcome.event))


def delayed(seed: int) -> Task:
    """Patients enter late, and those with G0 high later still."""
    task = noise(seed)
    assert isinstance(task.outcome, Survival)
    entry = generator(seed).exponential(4 + 8 * (task.values[:, 0] > 0))
    return replace(task, outcome=Survival(entry + task.outcome.time, task.outcome.event, entry))


@cache
def public(name: str) -> Task:
    return load_cohort(load_config(EXAMPLES / f"{name}.toml")).task


def shuffled(name: str, seed: int) -> Task:
    task = public(name)
    assert task.outcome is not None
    return replace(task, outcome=task.outcome.take(generator(seed).permutation(len(task))))


def old_panel(seed: int) -> Task:
    """Two fifths of the patients had a panel without half of the genes, and twice the hazard."""
    old = generator(seed).random(400) < 0.4
    task = simulate(400, 10, 50, effect=lambda x: np.log(2) * old, seed=seed)
    task.values[old, 35:] = np.nan
    return task


def strong(seed: int, outcome: Any = "survival") -> Task:
    """G0 above zero triples the hazard, or multiplies the odds by six. The rest is noise."""
    ratio = 3 if outcome == "survival" else 6
    task = simulate(400, 30, 40, outcome=outcome, effect=lambda x: np.log(ratio) * (x[:, 0] > 0), seed=seed)
    task.values[:, 50:] *= generator(seed).random((400, 20)) < 0.2  # rare mutations, whose wild type is nearly everyone
    return task


def strong_with_gaps(seed: int) -> Task:
    task, rng = strong(seed), generator(seed + 1)
    task.values[rng.random(task.values.shape) < rng.uniform(0, 0.4, len(task.columns))] = np.nan
    return task


def planted_pair(seed: int) -> Task:
    def effect(x: Floats) -> Floats:
        return np.log(2.5) * (x[:, :2] > np.median(x[:, :2], axis=0)).all(axis=1)

    return simulate(400, 150, 0, effect=effect, seed=seed)


def trial(seed: int, interaction: float = 1, outcome: Any = "survival") -> Task:
    """Three prognostic markers and a treatment ratio of 0.6, which G0 above its median multiplies by `interaction`."""
    treated = generator(seed).random(800) < 0.5

    def effect(x: Floats) -> Floats:
        prognosis = np.log(3) * (x[:, 1] > 0) + np.log(2) * x[:, -1] + 0.4 * x[:, 2]
        return prognosis + treated * (np.log(0.6) + np.log(interaction) * (x[:, 0] > np.median(x[:, 0])))

    events = 0.7 if outcome == "survival" else 0.4
    return replace(simulate(800, 90, 10, outcome=outcome, effect=effect, events=events, seed=seed), treatment=treated)


def confounded(seed: int, several: bool = False, outcome: Any = "survival") -> Task:
    """Half the numeric features follow the covariates, whose effect is curved, and add nothing to them."""
    age, weight, site = generator(seed).standard_normal((3, 400))
    risk = 0.6 * age + 0.25 * age**2 + several * (0.5 * np.sin(weight) + 0.7 * (site > 0.5))
    task = simulate(400, 40, 10, outcome=outcome, effect=lambda x: risk, seed=seed)
    followed = np.column_stack([age, weight, site > 0.5, np.abs(age)] if several else [age])
    task.values[:, :20] += np.linspace(0.3, 3, 20) * followed[:, np.arange(20) % followed.shape[1]]
    covariates = pd.DataFrame({"age": age, "weight": weight, "site": np.where(site > 0.5, "a", "b")})
    return replace(task, covariates=covariates if several else covariates[["age"]])


def stratified(seed: int) -> Task:
    """Six cancers with their own hazards and their own levels of every numeric feature."""
    rng = generator(seed)
    cancer = rng.choice(6, 300, p=[0.35, 0.25, 0.2, 0.1, 0.07, 0.03])
    task = noise(seed, effect=lambda x: np.linspace(-1, 1, 6)[cancer])
    task.values[:, :40] += rng.standard_normal((6, 40))[cancer]
    return replace(task, strata=cancer.astype(str))


def paired(seed: int) -> Task:
    """Two alike samples from each of 80 patients, one of them positive."""
    task, rng = simulate(160, 60, 0, seed=seed), generator(seed)
    patient, first = np.arange(160) // 2, rng.random(80) < 0.5
    values = task.values + 1.5 * rng.standard_normal((80, 60))[patient]
    label = Label(np.column_stack([first, ~first]).ravel())
    return replace(task, values=values, patients=task.samples[patient], outcome=label)


def subgroups(seed: int) -> Cohort:
    return Cohort(noise(seed), 300, split=np.repeat(["a", "b"], 150))


def any_finding(run: Run) -> bool:
    return bool(run.biomarkers["significant"].any())


def any_pair(run: Run) -> bool:
    return bool(run.biomarkers.query("significant")["features"].str.contains("|", regex=False).any())


def finds(features: str) -> Callable[[Run], bool]:
    return lambda run: features in run.biomarkers.query("significant")["features"].tolist()


def groups_differ(run: Run) -> bool:
    return (run.metrics["louvain"].get("group_p") or 1) < 0.05


@dataclass(frozen=True)
class Scenario:
    title: str
    cohort: Callable[[int], Task | Cohort]
    hit: Callable[[Run], bool] = any_finding
    config: dict[str, Any] = field(default_factory=dict)
    power: float | None = None
    """The share of cohorts that should be hits; without it, a hit is false."""

    @property
    def permutations(self) -> int:
        """Power needs the default number. The level is exact with any that makes each share of 5% a whole rank."""
        return 999 if self.power else 79

    def hits(self, seeds: range, permutations: int) -> int:
        keys = {
            "plugins": ["pair-search"],
            "output": {"assessors": ["search"], "reporters": []},
            "robustness": {"permutations": permutations, "bootstrap": 0},
        }
        return sum(self.hit(analyse(self.cohort(seed), Config(seed=seed, **keys | self.config))) for seed in seeds)


NAMED = [{"markers": ["G0 > 0.5"]}, {"markers": ["G1 <= 0", "M0_mut"]}, {"genes": ["M1", "M2", "M3"], "at_least": 2}]
LOUVAIN = {"plugins": ["louvain"], "graph": {"supervised": True}, "output": {"assessors": ["groups"], "reporters": []}}
SCENARIOS = {
    "noise": Scenario("Noise, survival", noise),
    "label": Scenario("Noise, label", partial(noise, outcome="label", events=0.3)),
    "rare-events": Scenario("Noise, 10% events", rare_events),
    "ties": Scenario("Noise, four distinct times", tied),
    "entry": Scenario("Delayed entry that follows a marker", delayed),
    "paired": Scenario("Noise, paired samples", paired),
    "lung": Scenario("`lung_msk_mind_2020`, outcomes shuffled", partial(shuffled, "lung_msk_mind_2020")),
    "aml": Scenario("`laml_expression_500`, outcomes shuffled", partial(shuffled, "laml_expression_500")),
    "tmb": Scenario("`tmb_mskcc_2018`, outcomes shuffled", partial(shuffled, "tmb_mskcc_2018")),
    "panel": Scenario("An older gene panel with twice the hazard", old_panel),
    "logrank": Scenario("Noise, log-rank cut-offs", noise, config={"thresholds": {"default": "logrank"}}),
    "youden": Scenario("Noise, Youden cut-offs", noise, config={"thresholds": {"default": "youden"}}),
    "screened": Scenario("Noise, 15 of 60 features paired", noise, config={"plugin": {"search": {"paired": 15}}}),
    "split": Scenario("Noise, two `split_by` subgroups", subgroups),
    "named": Scenario("Noise, three pre-specified signatures too", noise, config={"signature": NAMED}),
    "strata": Scenario("Markers follow the strata", stratified),
    "adjust": Scenario("Markers follow a curved covariate", confounded),
    "adjust-several": Scenario("Markers follow three covariates", partial(confounded, several=True)),
    "adjust-label": Scenario("The same, label", partial(confounded, several=True, outcome="label")),
    "treatment": Scenario("Treatment effect and prognostic markers, no interaction", trial),
    "treatment-label": Scenario("The same, label", partial(trial, outcome="label")),
    "strong": Scenario("One strong marker: any pair", strong, any_pair),
    "strong-label": Scenario("The same, label", partial(strong, outcome="label"), any_pair),
    "strong-missing": Scenario("The same, survival, 20% of values missing", strong_with_gaps, any_pair),
    "strong-treatment": Scenario("One predictive marker: any pair", partial(trial, interaction=0.3), any_pair),
    "louvain": Scenario("Noise: `group_p` of supervised Louvain", noise, groups_differ, LOUVAIN),
    "planted-pair": Scenario("Planted pair, hazard ratio 2.5", planted_pair, finds("G0|G1"), power=0.85),
    "planted-interaction": Scenario(
        "Planted interaction, 0.3", partial(trial, interaction=0.3), finds("G0"), power=0.9
    ),
}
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
    print("| Scenario | Name | Runs with a finding | 95% interval | Target |\n|---|---|---|---|---|")
    for name in given.scenarios or [name for name in SCENARIOS if name not in PUBLIC or "KGRUN_DATA" in os.environ]:
        scenario = SCENARIOS[name]
        hits = scenario.hits(
            range(given.first, given.first + given.cohorts), given.permutations or scenario.permutations
        )
        low, high = binomtest(hits, given.cohorts).proportion_ci()
        target = f"≥ {scenario.power:.0%}" if scenario.power else "≤ 5%"
        cells = [scenario.title, f"`{name}`", f"{hits / given.cohorts:.1%}", f"{low:.1%} to {high:.1%}", target]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
