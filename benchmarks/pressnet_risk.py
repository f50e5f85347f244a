"""PageRank risks of held-out patients: our seeds, the paper's, and the paper's neural-network baseline.

Harrell's C on the other half, over ten half-splits of each cohort (three of the large ones). Needs KGRUN_DATA.
"""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.neural_network import MLPClassifier
from tables import header, row

from kgcore import Encoder, Fit, Step, Task, load_cohort, load_config
from kgcore.engine.chain import Fitter
from kgcore.engine.setup import Setup
from kgcore.stats import concordance

EXAMPLES = Path(__file__).parent.parent / "examples"
COHORTS = ("lung_luad", "lung_msk_mind_2020", "laml_expression_500", "tmb_mskcc_2018", "metabric_expression_489")


def example(name: str) -> Task:
    return load_cohort(load_config(EXAMPLES / f"{name}.toml")).task


def halves(task: Task, count: int) -> Iterator[tuple[Task, Task]]:
    for seed in range(count):
        first = np.random.default_rng(seed).permutation(len(task)) < len(task) / 2
        yield task.take(first), task.take(~first)


def fit(task: Task, use: str, graph: dict[str, Any] | None = None, **params: Any) -> Fit:
    return Fitter(task, Setup()).fit([Step(use="patient-feature", **graph or {}), Step(use=use, **params)])


def ours(train: Task, test: Task) -> Any:
    return fit(train, "pagerank").model.apply(test).predictions


def papers(train: Task, test: Task) -> Any:
    graph = {"outcome_edges": "status", "wild_type": True}
    return fit(train, "pagerank", graph, seeds="outcome-nodes").model.apply(test).predictions


def network(train: Task, test: Task) -> Any:
    assert train.outcome is not None
    encoder = Encoder.fit(train)
    model = MLPClassifier(random_state=1, max_iter=500).fit(encoder.transform(train), train.outcome.event)
    return model.predict_proba(encoder.transform(test))[:, 1]


def main() -> None:
    header("Cohort", "Patients", "`pagerank`", "From alive and dead (the paper)", "The paper's neural network")
    for name in COHORTS:
        task, scores = example(name), []
        for train, test in halves(task, 10 if len(task) < 1000 else 3):
            assert test.outcome is not None
            risks = (np.asarray(method(train, test)) for method in (ours, papers, network))
            scores.append([concordance(test.outcome, risk, test.strata) for risk in risks])
        row(f"`{name}`", f"{len(task):,}", *(f"{mean:.3f}" for mean in np.mean(scores, axis=0)))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main()
