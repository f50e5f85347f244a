"""What a target-to-readout ranking follows, which routes it lies on, and which pathways it holds."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field

from kgcore import Evidence, Graph, Settings, Study, Task
from kgcore.stats import benjamini_hochberg

FOLLOWS_DEGREE = 0.8


class Params(Settings):
    top: int = Field(100, ge=1)
    """How many of the ranked genes the paths and the enrichment use."""
    sources: int = Field(128, ge=1, le=2048)
    """Betweenness is estimated from the shortest paths of so many random nodes."""


def run(study: Study, params: Params) -> Evidence:
    metrics, tables, notes = {}, {}, []
    for name, result in study.results.items():
        if all(step.use != "rank-product" for step in study.chains[name].active) or result.graph is None:
            continue
        ranking = result.tables["ranking"]
        agreement = _agreement(result.graph, ranking, params.sources, study.rng("betweenness"))
        tables[f"{name}.agreement"] = agreement
        tables[f"{name}.paths"] = pd.DataFrame(_paths(result.graph, ranking, params.top))
        if len(enrichment := _enrichment(study.task, ranking["gene"], params.top)):
            tables[f"{name}.enrichment"] = enrichment
        metrics[name] = {"degree_spearman": (rho := agreement["spearman"][0])}
        if rho > FOLLOWS_DEGREE:
            notes.append(
                f"{name}: the ranking mostly follows how many neighbours a gene has (Spearman {rho:.2f}). "
                "The ranking table also has a degree-corrected rank."
            )
    return Evidence(metrics, tables=tables, notes=tuple(notes))


def _agreement(network: Graph, ranking: pd.DataFrame, sources: int, rng: np.random.Generator) -> pd.DataFrame:
    from .walks import betweenness, pagerank

    nodes, genes = np.arange(len(network.nodes)), network.index.get_indexer(ranking["gene"])
    centralities = {
        "degree": ranking["degree"],
        "betweenness": pd.Series(betweenness(network.adjacency, rng.permutation(nodes)[:sources])[genes]),
        "PageRank": pd.Series(pagerank(network.adjacency, nodes, 0.85)[genes].astype(np.float32)),
    }
    rows = [
        {"ranking": name, "centrality": measure}
        | {method: _correlation(-ranking[column], values, method) for method in ("spearman", "kendall")}
        for name, column in (("rank product", "rank_product"), ("degree-corrected", "corrected_rank_product"))
        for measure, values in centralities.items()
    ]
    return pd.DataFrame(rows)


def _correlation(first: pd.Series, second: pd.Series, method: str) -> float:
    return float(first.corr(second, method)) if min(first.nunique(), second.nunique()) > 1 else np.nan


def _paths(network: Graph, ranking: pd.DataFrame, top: int) -> Iterator[dict[str, Any]]:
    """From each target to each readout, the shortest path through top genes alone; blank where there is none."""
    from scipy.sparse.csgraph import shortest_path

    kept = ranking[(ranking["rank"] <= top) | ranking["target"] | ranking["readout"]]
    inner = network.subgraph(network.index.get_indexer(kept["gene"]))
    for target in np.flatnonzero(kept["target"]):
        steps, before = shortest_path(inner.adjacency, unweighted=True, indices=target, return_predecessors=True)
        for readout in np.flatnonzero(kept["readout"]):
            path = [readout]
            while before[path[0]] >= 0:
                path.insert(0, before[path[0]])
            found = {"steps": steps[readout], "path": " > ".join(inner.nodes[path])} if path[0] == target else {}
            yield {
                "target": inner.nodes[target],
                "readout": inner.nodes[readout],
                "steps": np.nan,
                "path": None,
            } | found


def _enrichment(task: Task, genes: pd.Series, top: int) -> pd.DataFrame:
    """Hypergeometric tests of the top genes against the ranked genes that are in any gene set."""
    from scipy.stats import hypergeom

    prior = Graph.union(each for each in task.priors.values() if len(each.of_type("pathway")))
    pathways, genes = prior.of_type("pathway"), genes[genes.isin(prior.index)]
    members = prior.adjacency[pathways][:, prior.index.get_indexer(genes)] > 0
    annotated, listed = members.sum(axis=0) > 0, genes.index < top
    size, hits = members.sum(axis=1), members[:, listed]
    p = hypergeom.sf(hits.sum(axis=1) - 1, annotated.sum(), size, (annotated & listed).sum())
    names = genes[listed].to_numpy()
    table = pd.DataFrame({"pathway": prior.nodes[pathways], "size": size, "hits": hits.sum(axis=1), "p": p})
    table["genes"] = ["|".join(names[row]) for row in hits.toarray()]
    table = table[size > 0]
    table.insert(4, "q", benjamini_hochberg(table["p"].to_numpy()))
    return table[table["hits"] > 0].sort_values(["p", "pathway"], ignore_index=True)
