"""PRESSnet's comparisons on its 168 lung adenocarcinomas, with every method judged on patients that it did not see.

Groups against k-means and MOFA+, and markers against random-forest importance, over the paper's ten half-splits.
Needs KGRUN_DATA and `pip install mofapy2`.
"""

import contextlib
import io
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from mofapy2.run.entry_point import entry_point
from pressnet_risk import example, fit, halves
from sklearn.cluster import KMeans
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import calinski_harabasz_score, silhouette_score
from tables import header, row

from kgcore import Encoder, Floats, Ints, Task
from kgcore.stats import concordance, logrank

SPLITS = 10
TOP = 10
FEWEST = 5
"""Training patients on each side of a marker."""


def communities(train: Task, test: Task, use: str, supervised: bool) -> tuple[Ints, Ints]:
    fitted = fit(train, use, {"supervised": supervised})
    return np.asarray(fitted.result.groups), np.asarray(fitted.model.apply(test).groups)


def k_means(train: Floats, test: Floats) -> tuple[Ints, Ints]:
    """With the k of the best Calinski-Harabasz score, as in the paper."""
    models = [KMeans(k, n_init=10, random_state=0).fit(train) for k in range(2, 10)]
    best = max(models, key=lambda model: calinski_harabasz_score(train, model.labels_))
    return best.labels_, best.predict(test)


def on_table(train: Task, test: Task) -> tuple[Ints, Ints]:
    return k_means(*map(Encoder.fit(train).transform, (train, test)))


def on_factors(train: Task, test: Task) -> tuple[Ints, Ints]:
    """MOFA+ with a view for each modality. It places no new patients, so both halves are regressed on its weights."""
    encoder, modality = Encoder.fit(train), {column.name: column.modality for column in train.columns}
    views = list(pd.Series(encoder.features).groupby([modality[name] for name in encoder.features]).indices.values())
    with contextlib.redirect_stdout(io.StringIO()):
        mofa = entry_point()
        mofa.set_data_options(scale_views=False)
        mofa.set_data_matrix([[encoder.transform(train)[:, view]] for view in views], ["gaussian"] * len(views))
        mofa.set_model_options(factors=10)
        mofa.set_train_options(seed=1, quiet=True)
        mofa.build()
        mofa.run()
    weights = np.vstack(mofa.model.nodes["W"].getExpectation())
    precision = np.concatenate([tau.mean(axis=0) for tau in mofa.model.nodes["Tau"].getExpectation()])
    scaled = precision[:, None] * weights
    projection = scaled @ np.linalg.inv(weights.T @ scaled + np.eye(weights.shape[1]))
    return k_means(*(encoder.transform(task)[:, np.concatenate(views)] @ projection for task in (train, test)))


GROUPS: dict[str, Callable[[Task, Task], tuple[Ints, Ints]]] = {
    "`louvain`": partial(communities, use="louvain", supervised=True),
    "`louvain`, unsupervised": partial(communities, use="louvain", supervised=False),
    "`metacluster`": partial(communities, use="metacluster", supervised=True),
    "`metacluster`, unsupervised": partial(communities, use="metacluster", supervised=False),
    "k-means": on_table,
    "MOFA+, then k-means": on_factors,
}


def judge_groups(train: Task, test: Task, fitted: Ints, placed: Ints) -> list[float]:
    """A group's risk is its training patients' observed over expected deaths. Those in no group are left out."""
    assert train.outcome is not None and test.outcome is not None
    grouped, fitted = train.outcome.take(fitted >= 0), fitted[fitted >= 0]
    risk = np.bincount(fitted, grouped.event) / np.maximum(np.bincount(fitted, grouped.expected()), 1e-9)
    several = len(np.unique(placed)) > 1
    return [
        len(risk),
        concordance(grouped, risk[fitted]),
        concordance(test.outcome, risk[placed]),
        several and logrank(test.outcome, placed).p < 0.05,
        silhouette_score(Encoder.fit(train).transform(test), placed) if several else 0.0,
    ]


def judge_markers(train: Task, test: Task) -> dict[str, list[float]]:
    """Of each ranking's best features, how many separate the other half in the same direction, and their mean z."""
    assert train.outcome is not None and test.outcome is not None
    ranked = fit(train, "pagerank")
    markers = ranked.task.markers
    assert markers is not None and ranked.result.scores is not None
    present, measured = markers.evaluate(train)
    markers = markers.take((present.sum(axis=0) >= FEWEST) & ((measured & ~present).sum(axis=0) >= FEWEST))
    seen, unseen = (np.where(*markers.evaluate(task)[::-1], np.nan) for task in (train, test))
    z, held_out = np.nan_to_num(train.outcome.score(seen)), np.nan_to_num(test.outcome.score(unseen))
    forest = RandomForestClassifier(500, random_state=0).fit(seen == 1, train.outcome.event)
    proposed = fit(replace(train, markers=markers), "louvain", top=50).result.signatures
    order = {each.name: len(proposed) - k for k, each in enumerate(proposed)}
    rankings: dict[str, Any] = {
        "`pagerank`": ranked.result.scores.reindex(markers.index).abs().fillna(0).to_numpy(),
        "`louvain`": [order.get(name, 0) for name in markers.names],
        "Random-forest importance": forest.feature_importances_,
        "Each marker's own test": np.abs(z),
    }
    judged = {}
    for name, ranking in rankings.items():
        table = pd.DataFrame({"feature": markers.features, "rank": ranking, "z": np.sign(z) * held_out})
        best = table.sort_values("rank", ascending=False, kind="stable").drop_duplicates("feature")["z"][:TOP]
        judged[name] = [(best > 1.96).sum(), best.mean()]
    return judged


def main() -> None:
    splits = list(halves(example("lung_luad"), SPLITS))
    header("Groups", "How many", "C, training", "C, held out (± SD)", "Splits with p < 0.05", "Silhouette, held out")
    for name, method in GROUPS.items():
        rows = np.array([judge_groups(train, test, *method(train, test)) for train, test in splits])
        count, seen, unseen, separated, silhouette = rows.mean(axis=0)
        spread = f"{unseen:.3f} ± {rows[:, 2].std(ddof=1):.3f}"
        row(name, f"{count:.1f}", f"{seen:.3f}", spread, f"{separated:.0%}", f"{silhouette:.2f}")
    header(f"Best {TOP} markers by", "Replicate at p < 0.05", "Mean held-out z")
    judged = [judge_markers(train, test) for train, test in splits]
    for name in judged[0]:
        count, z = np.mean([each[name] for each in judged], axis=0)
        row(name, f"{count:.1f}", f"{z:.2f}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main()
