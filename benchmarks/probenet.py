"""The TNF ranking from an edge table in memory, against networkx. Needs KGRUN_DATA."""

import os
import tomllib
from dataclasses import replace
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
from measure import seconds
from tables import header, row

from kgcore import Graph, Step, Task, fit
from kgcore.engine.threads import one_thread

EXAMPLE = Path(__file__).parents[1] / "examples" / "probenet_tnf.toml"
ENDS = tomllib.loads(EXAMPLE.read_text())["plugin"]["probenet"]
NOBODY = Task(np.empty((0, 0)), (), np.array([], str), np.array([], str))


def ours(edges: pd.DataFrame) -> list[str]:
    ends, genes = pd.factorize(edges.to_numpy().ravel("F"))
    graph = Graph.from_edges(genes, "gene", *ends.reshape(2, -1))
    ranked = fit(Step(use="rank-product", **ENDS), replace(NOBODY, priors={"network": graph}), graph)
    return list(ranked.result.scores.index[:15])


@one_thread()
def networkx(edges: pd.DataFrame) -> list[str]:
    graph = nx.from_pandas_edgelist(edges, *edges.columns)
    graph.remove_edges_from(list(nx.selfloop_edges(graph)))
    graph.remove_nodes_from(set(graph) - max(nx.connected_components(graph), key=len))
    walks = (nx.pagerank(graph, personalization=dict.fromkeys(genes, 1), tol=1e-10) for genes in ENDS.values())
    first, second = (pd.Series(walk).rank(ascending=False) for walk in walks)
    return list((first * second).nsmallest(15).index)


if __name__ == "__main__":
    table = pd.read_csv(Path(os.environ["KGRUN_DATA"], "interactome_barabasi_2017", "edges_symbols.tsv.gz"), sep="\t")
    assert ours(table) == networkx(table)
    mine, theirs = seconds(ours, table), seconds(networkx, table)
    header("Edges", "kgrun", "networkx", "Times faster")
    row(f"{len(table):,}", f"{mine:.3f} s", f"{theirs:.2f} s", f"{theirs / mine:.0f}")
