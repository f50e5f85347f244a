"""The patient-feature graph of PRESSnet: patients, their markers, their outcomes and what is known of their genes."""

from dataclasses import replace

import numpy as np
from pydantic import Field

from kgcore import Bools, Column, Context, Graph, InputError, Markers, Task, nearest, patient_nodes

from .outcome_nodes import OutcomeParams, outcome_graph

UNALTERED = {"false", "wt", "wildtype", "wild type", "wild-type", "not mutated", "not detected", "neutral", "diploid"}
"""Levels that stand for an absence. "Negative" is not one: for a receptor it is the finding."""
DENSE = 0.1
"""Below this share of filled cells, a list of the patients' edges is quicker to work with than their matrix."""


class Params(OutcomeParams):
    """Which markers are nodes, and what prior knowledge joins them."""

    wild_type: bool = False
    """Also make nodes of absences: `NOT TP53_mut`, neutral copy number. The paper does, but these join nearly everyone,
    and communities then follow the sequencing panel."""
    priors: list[str] | None = None
    """The `[[prior]]` tables to join, by name; by default all."""
    neighbours: bool = False
    """Also take from a prior network the unmeasured genes that touch a measured one."""
    prior_weight: float = Field(1.0, gt=0)
    """The priors' edges together weigh this much for each marker that they reach. At full weight a large collection
    outweighs the cohort, and all patients become one community."""


def run(graph: Graph, task: Task, params: Params, context: Context) -> Graph:
    """The patients come first, in the task's order, and then the markers."""
    assert task.markers is not None
    columns = [task.columns[j] for j in task.names.get_indexer(task.markers.features)]
    absent = _absences(task.markers, columns)
    markers = task.markers if params.wild_type else task.markers.take(~absent)
    ids = np.concatenate([patient_nodes(task.samples), markers.names])
    nodes = Graph.from_edges(ids, np.repeat(["patient", "marker"], [len(task), len(markers)]), [], [], 1.0, "has")
    parts = [nodes, outcome_graph(task, params)]
    if priors := _chosen(task, params):
        parts += _knowledge(_gene_links(task.markers, columns, absent), priors, params)
    rest = Graph.union(parts)
    graph = replace(rest, weight=rest.weight.astype(np.float32)).with_block(markers.evaluate(task)[0])
    return graph if graph.edge_count >= DENSE * graph.block.size else replace(graph)


def _unaltered(column: Column) -> float:
    """The value that says "nothing found here", if the column has one."""
    if column.kind == "categorical":
        return next((code for code, level in enumerate(column.levels) if level.lower() in UNALTERED), np.nan)
    return 0.0 if column.kind == "binary" or column.modality == "cna" else np.nan


def _absences(markers: Markers, columns: list[Column]) -> Bools:
    """Chosen by meaning and not by frequency, so that every fold and bootstrap has the same nodes."""
    unaltered = np.array([_unaltered(column) for column in columns])
    return np.asarray((markers.low[-1] < unaltered) & (unaltered <= markers.high[-1]))


def _chosen(task: Task, params: Params) -> list[Graph]:
    names = sorted(task.priors.keys() - {"graph"}) if params.priors is None else params.priors
    for name in names:
        if name not in task.priors:
            raise InputError(f"patient-feature: priors: no [[prior]] is called {name}.{nearest(name, task.priors)}")
    return [task.priors[name] for name in names]


def _gene_links(markers: Markers, columns: list[Column], absent: Bools) -> Graph:
    """Altered and highly expressed markers, joined to their genes. Low ones would only cancel the high ones."""
    genes = np.array([column.gene or "" for column in columns], str)
    numeric = np.array([column.kind == "numeric" for column in columns], bool)
    linked = (genes != "") & ~absent & (~numeric | np.isposinf(markers.high[-1]))
    symbols, gene = np.unique(genes[linked], return_inverse=True)
    types = np.repeat(["marker", "gene"], [len(gene), len(symbols)])
    ids = np.concatenate([markers.names[linked], symbols])
    return Graph.from_edges(ids, types, np.arange(len(gene)), len(gene) + gene, 1.0, "of gene")


def _knowledge(links: Graph, priors: list[Graph], params: Params) -> list[Graph]:
    """The priors' measured genes and their pathways, and the links that lead to them."""
    measured = links.index[links.of_type("gene")]
    parts = []
    for prior in priors:
        known = prior.index.isin(measured)
        touched = (abs(prior.adjacency) @ known > 0) & (params.neighbours | (prior.node_types != "gene"))
        parts.append(prior.subgraph(known | (touched & ~np.isin(prior.node_types, ["outcome", "patient"]))))
    used = links.index.isin(np.concatenate([part.nodes for part in parts]))
    used[links.source] = used[links.target]
    # A 0/1 column that is named after its gene is that gene's node already.
    links = links.take_edges(links.nodes[links.source] != links.nodes[links.target])
    knowledge, reached = Graph.union(parts), np.count_nonzero(used[links.of_type("marker")])
    scale = params.prior_weight * reached / (np.abs(knowledge.weight).sum() or 1.0)
    return [links.subgraph(used), replace(knowledge, weight=scale * knowledge.weight)]
