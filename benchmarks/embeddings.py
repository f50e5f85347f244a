"""Our embeddings beside karateclub's at its default settings: CPU time on one thread, and downstream quality.

Needs KGRUN_DATA and the karateclub adapter (docs/embeddings.md). Name methods as arguments to run only those:
karateclub's node2vec takes over three minutes, more than all the rest.
Quality is the mean cross-validated AUC of a ridge regression on labels that are not in the graph.
"""

import os
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import networkx
import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.linear_model import RidgeCV
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.preprocessing import OneHotEncoder
from tables import header, row
from threadpoolctl import threadpool_limits

from kgcore import Context, Floats, Graph, Result
from kgcore.engine.setup import Setup
from kgcore.plugins.registry import registry
from kgcore.testing import simulate

DATA = Path(os.environ["KGRUN_DATA"])
WALKS = {"dimensions": 128, "walks": 10, "length": 80, "learning_rate": 0.05}
SETTINGS: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {  # ours, and where karateclub's leave its defaults
    "deepwalk": (WALKS, {}),
    "node2vec": ({**WALKS, "p": 1, "q": 0.5}, {"q": 0.5}),
    "walklets": ({**WALKS, "scales": 4}, {}),
    "sociodim": ({"dimensions": 128}, {}),
    "glee": ({"dimensions": 128}, {}),
    "netmf": ({"dimensions": 32}, {}),
    "randne": ({"dimensions": 128, "weights": [0, 0.5, 0.5]}, {}),
    "nodesketch": ({"dimensions": 32, "length": 32, "order": 3, "decay": 0.01}, {}),
    "boostne": ({"dimensions": 32, "levels": 4}, {"iterations": 3}),  # 4 levels of 8; its default 17 take minutes
}


@dataclass(frozen=True)
class Case:
    name: str
    graph: Graph
    rows: sparse.csr_array
    """Labelled items × nodes: each item is a mean of nodes."""
    labels: Floats


def leukaemia() -> Case:
    """Patients joined to their high and low genes, of the 100 most variable; the labels are the commonest mutations."""
    expression = pd.read_table(DATA / "laml_expression_500/expression.tsv", index_col=0)
    expression = expression[np.log1p(expression).var().nlargest(100).index]
    mutations = pd.read_table(DATA / "laml_expression_500/mutations.tsv", index_col=0).reindex(expression.index)
    high = (expression > expression.median()).to_numpy()
    has = np.hstack([high, ~high])
    has = has[:, has.any(axis=0)]
    patient, marker = np.nonzero(has)
    graph = Graph.from_edges([f"{i:05}" for i in range(sum(has.shape))], "node", patient, len(has) + marker)
    rows = sparse.csr_array(np.hstack([np.zeros((len(has), len(has))), has / has.sum(axis=1, keepdims=True)]))
    return Case("AML patients", graph, rows, mutations.loc[:, mutations.sum() >= 14].fillna(0).to_numpy())


def interactome(genes: pd.Index | None = None) -> Graph:
    edges = pd.read_table(DATA / "interactome_barabasi_2017/edges_symbols.tsv.gz", keep_default_na=False)
    if genes is not None:
        edges = edges[edges.isin(set(genes)).all(axis=1) & (edges["gene_a"] != edges["gene_b"])]
    position, nodes = pd.factorize(edges.to_numpy().ravel())
    return Graph.from_edges(nodes, "gene", position[::2], position[1::2])


def hallmarks() -> Case:
    """The interactome among the genes of every third hallmark set; the labels are the sets."""
    sets = [line.split("\t")[2:] for line in (DATA / "gene_sets/h.all.v7.0.symbols.gmt").read_text().splitlines()]
    sets = sets[::3]
    graph = interactome(pd.Index(np.concatenate(sets)))
    labels = np.column_stack([graph.index.isin(genes) for genes in sets])
    return Case("Hallmark genes", graph, sparse.eye_array(len(graph.nodes), format="csr"), labels)


def cpu_seconds(work: Callable[[], Any]) -> tuple[Any, float]:
    """Quick work is repeated, and its least time taken."""
    times: list[float] = []
    while sum(times) < 0.1:
        start = time.process_time()
        value = work()
        times.append(time.process_time() - start)
    return value, min(times)


def embed(name: str, given: dict[str, Any], graph: Graph, seed: int = 0) -> tuple[Floats, float]:
    plugin, task = registry().get(name), simulate()
    run, params = plugin.load().run, plugin.params(given)
    result, seconds = cpu_seconds(
        lambda: run(graph, task, params, Context(np.random.default_rng(seed), Result(), task, Setup()))
    )
    if name.startswith("karateclub"):  # making its networkx graph is not held against it
        seconds -= cpu_seconds(lambda: networkx.from_scipy_sparse_array(graph.adjacency))[1]
    return result.embedding.to_numpy(), seconds


def quality(case: Case, vectors: Any) -> float:
    features = case.rows @ vectors
    if sparse.issparse(features):  # the same ridge regression in fewer columns
        values, directions = np.linalg.eigh((features @ features.T).toarray())
        features = directions * np.sqrt(np.maximum(values, 0))
    features = features - features.mean(axis=0)
    ridge = RidgeCV(np.logspace(-4, 4, 9))
    folds = KFold(5, shuffle=True, random_state=0)
    predicted = cross_val_predict(ridge, features / features.std(), case.labels.astype(float), cv=folds)
    return float(np.mean([roc_auc_score(case.labels[test], predicted[test]) for _, test in folds.split(features)]))


def measure(name: str, given: dict[str, Any], case: Case) -> tuple[float, float]:
    """Mean seconds and AUC of three seeds, fewer if slow. karateclub's sketches are scored as categories."""
    runs: list[tuple[Floats, float]] = []
    while len(runs) < 3 and sum(seconds for _, seconds in runs) < 3:
        runs.append(embed(name, given, case.graph, len(runs)))
    read = OneHotEncoder().fit_transform if name == "karateclub-nodesketch" else np.asarray
    seconds, auc = np.mean([(seconds, quality(case, read(vectors))) for vectors, seconds in runs], axis=0)
    return seconds, auc


def main() -> None:
    import karateclub  # noqa: F401  (its import is not timed)

    header("Graph", "Method", "Times faster", "AUC", "karateclub's", "At kgrun's own defaults")
    for case in (leukaemia(), hallmarks()):
        for name in sys.argv[1:] or SETTINGS:
            embed(name, SETTINGS[name][0], case.graph.take_edges(np.arange(20)))  # loads compiled code
            ours, our_auc = measure(name, SETTINGS[name][0], case)
            theirs, their_auc = measure(f"karateclub-{name}", SETTINGS[name][1], case)
            scores = (f"{auc:.3f}" for auc in (our_auc, their_auc, measure(name, {}, case)[1]))
            row(case.name, f"`{name}`", f"{theirs / ours:.0f}", *scores)
    whole = interactome()
    header("Method, default settings", f"Whole interactome ({len(whole.nodes):,} genes), seconds")
    for name in sys.argv[1:] or SETTINGS:
        row(f"`{name}`", f"{embed(name, {}, whole)[1]:.2f}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
