"""Louvain, Leiden and PageRank against networkx and the fastest peers, on a graph of the size of PRESSnet's largest.

Needs `pip install igraph scikit-network graspologic-native rustworkx`. Times are CPU seconds on one thread, and
igraph works out every method's modularity.
"""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import graspologic_native
import igraph
import networkx as nx
import numpy as np
import rustworkx
from scipy import sparse
from sknetwork.clustering import Leiden, Louvain
from sknetwork.ranking import PageRank
from tables import header, row
from threadpoolctl import threadpool_limits

from kgcore import Floats, Graph, Ints, Step, Task
from kgcore.engine.chain import Fitter
from kgcore.engine.setup import Setup
from kgcore.stats import personalised_pagerank
from kgcore.testing import simulate

SEEDS = 3
DRAWS = 100
BUILD = Step(use="patient-feature", supervised=False)


def cohort(factors: int) -> Task:
    """615 patients and 1,050 genes, which share so many hidden factors: 646,000 edges."""
    task, rng = simulate(615, 1050, 0), np.random.default_rng(0)
    return replace(task, values=task.values + 0.5 * rng.normal(size=(615, factors)) @ rng.normal(size=(factors, 1050)))


def build(task: Task) -> Graph:
    return Fitter(task, Setup()).fit([BUILD]).result.graph or Graph.union([])


def edges(graph: Graph) -> list[tuple[int, int]]:
    return list(zip(graph.source.tolist(), graph.target.tolist(), strict=True))


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.process_time()
    value = work()
    return time.process_time() - start, value


def ours(task: Task, seed: int, **step: Any) -> Any:
    """All that a run does for the step, with its proposals and its rule for new patients."""
    return Fitter(task, Setup(seed)).fit([BUILD, Step(**step)]).result.communities


def with_networkx(task: Task, seed: int) -> Ints:
    graph = build(task)
    label = np.zeros(len(graph.nodes), int)
    for k, members in enumerate(nx.community.louvain_communities(nx.Graph(edges(graph)), seed=seed)):
        label[list(members)] = k
    return label


def with_sknetwork(task: Task, seed: int, method: Any) -> Any:
    return method(shuffle_nodes=True, random_state=seed).fit_predict(sparse.csr_matrix(build(task).adjacency))


def with_graspologic(task: Task, seed: int) -> list[int]:
    found = graspologic_native.leiden([(str(a), str(b), 1.0) for a, b in edges(build(task))], seed=seed + 1)[1]
    return [found[str(node)] for node in range(len(found))]


COMMUNITIES: dict[str, Callable[[Task, int], Any]] = {
    "networkx Louvain": with_networkx,
    "igraph Louvain": lambda task, seed: igraph.Graph(edges(build(task))).community_multilevel().membership,
    "scikit-network Louvain": partial(with_sknetwork, method=Louvain),
    "kgrun `louvain`, one start": partial(ours, use="louvain", starts=1, draws=0),
    "kgrun `louvain`": partial(ours, use="louvain", draws=0),
    "scikit-network Leiden": partial(with_sknetwork, method=Leiden),
    "graspologic-native Leiden": with_graspologic,
    "kgrun `leiden`": partial(ours, use="leiden"),
}


def seconds_and_modularity(method: Callable[[Task, int], Any], task: Task) -> tuple[str, str]:
    judge = igraph.Graph(edges(build(task)))
    runs = [timed(partial(method, task, seed)) for seed in range(SEEDS)]
    seconds = np.mean([each for each, _ in runs])
    quality = np.mean([judge.modularity(np.asarray(label).tolist()) for _, label in runs])
    return f"{seconds:.2f}", f"{quality:.3f}"


def communities() -> None:
    header(
        "From the table to communities",
        "Correlated genes: seconds",
        "Modularity",
        "Independent genes: seconds",
        "Modularity",
    )
    correlated, independent = cohort(5), cohort(0)
    for name, method in COMMUNITIES.items():
        method(simulate(100, 100, 0), 0)  # imports and compilation
        row(name, *seconds_and_modularity(method, correlated), *seconds_and_modularity(method, independent))


def pagerank() -> None:
    """Peers are timed on one draw of their ready graph and scaled; each draw is a walk from either outcome."""
    task = cohort(5)
    assert task.outcome is not None
    graph, residuals = build(task), task.outcome.residuals()
    seeds = np.pad(-2 * residuals / np.abs(residuals).sum(), (0, len(graph.nodes) - len(task)))
    rng = np.random.default_rng(0)
    drawn, copies = np.tile(seeds[:, None], DRAWS), np.ones((len(seeds), DRAWS))
    copies[: len(task), 1:] = rng.multinomial(len(task), np.full(len(task), 1 / len(task)), DRAWS - 1).T
    matrix = sparse.csr_matrix(graph.adjacency)
    exact = np.linalg.solve(np.eye(len(seeds)) - 0.85 * matrix.toarray() / graph.adjacency.sum(axis=0), 0.15 * seeds)
    in_networkx, in_igraph, in_rustworkx = nx.Graph(edges(graph)), igraph.Graph(edges(graph)), rustworkx.PyDiGraph()
    in_rustworkx.extend_from_edge_list([pair for a, b in edges(graph) for pair in ((a, b), (b, a))])
    peers: dict[str, Callable[[Floats], Any]] = {
        "networkx": lambda start: nx.pagerank(in_networkx, personalization=dict(enumerate(start))),
        "rustworkx": lambda start: rustworkx.pagerank(in_rustworkx, personalization=dict(enumerate(start))),
        "igraph": lambda start: in_igraph.personalized_pagerank(reset=start.tolist()),
        "scikit-network": lambda start: PageRank().fit_predict(matrix, start),
    }
    rows = {}
    for name, walk in peers.items():
        seconds, (good, bad) = timed(lambda walk=walk: [walk(np.maximum(sign * seeds, 0)) for sign in (1, -1)])  # type: ignore[misc]
        rows[name] = DRAWS * seconds, np.array([good[node] - bad[node] for node in range(len(seeds))])
    others = graph.beside_block().adjacency
    seconds, scores = timed(lambda: personalised_pagerank(others, drawn, 0.85, copies, block=graph.block))
    rows["kgrun `pagerank`"] = seconds, scores[:, 0]
    header(
        f"Signed PageRank, {DRAWS} draws", "Seconds", "Times faster than networkx", "Largest error over largest score"
    )
    for name, (seconds, scores) in rows.items():
        error = np.abs(scores - exact).max() / np.abs(exact).max()
        row(name, f"{seconds:.2f}", f"{rows['networkx'][0] / seconds:,.0f}", f"{error:.0e}")


if __name__ == "__main__":
    with threadpool_limits(1):
        communities()
        pagerank()
