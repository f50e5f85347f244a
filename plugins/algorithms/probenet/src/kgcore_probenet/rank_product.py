"""Genes ranked by how near they are to both a drug's targets and a disease's readouts."""

import numpy as np
import pandas as pd
from pydantic import Field
from scipy.sparse.csgraph import connected_components

from kgcore import Bools, Context, Floats, Graph, InputError, Result, Settings, Task, nearest

from .walks import pagerank


class Params(Settings):
    targets: list[str] = Field(min_length=1)
    """The genes that the drug acts on."""
    readouts: list[str] = Field(min_length=1)
    """The genes that mark the disease's activity, such as cytokines."""
    damping: float = Field(0.85, gt=0, le=0.999)
    """The chance that a walk goes on at each step."""


def run(graph: Graph, task: Task, params: Params, context: Context) -> Result:
    targets, readouts = (_symbols(getattr(params, key), key, graph, task) for key in ("targets", "readouts"))
    graph, main = _main_component(graph)
    network = graph.subgraph(main)
    for gene in (gene for gene in targets if gene not in network.index):
        raise InputError(
            f"The target {gene} is outside the network's main component ({len(network.nodes):,} nodes), so no walk "
            "from it reaches the rest. Use a fuller network or a looser tissue cut, or name a gene that it acts on."
        )
    lost = [gene for gene in readouts if gene not in network.index]
    if lost == readouts:
        raise InputError(f"No readout ({', '.join(lost)}) is in the network's main component. Use a fuller network.")
    # Walks never leave the component that they start in, so the whole graph's matrix serves, and is made only once.
    genes = main & (graph.node_types == "gene")
    from_targets, from_readouts = (
        pagerank(graph.adjacency, np.flatnonzero(main & graph.index.isin(starts)), params.damping)[genes]
        for starts in (targets, readouts)
    )
    degree = graph.adjacency.sum(axis=1)[genes]
    names = graph.index[genes]
    ranking = pd.DataFrame(
        {
            "gene": names,
            "rank_product": _ranks(from_targets) * _ranks(from_readouts),
            # A walk's long-run share of a node follows its degree, so dividing by it leaves the nearness to the starts.
            "corrected_rank_product": _ranks(from_targets / degree) * _ranks(from_readouts / degree),
            "from_targets": from_targets,
            "from_readouts": from_readouts,
            "degree": degree,
            "target": names.isin(targets),
            "readout": names.isin(readouts),
        }
    )
    ranking = ranking.take(np.lexsort((graph.nodes[genes], ranking["rank_product"]))).reset_index(drop=True)
    ranking.insert(1, "rank", ranking.index + 1)
    ranking.insert(2, "corrected_rank", ranking["corrected_rank_product"].rank(method="first").astype(int))
    return Result(
        scores=ranking.set_index("gene")["rank_product"] ** -0.5,
        graph=network,
        tables={"ranking": ranking},
        metrics={"network_nodes": len(network.nodes), "network_edges": len(network.source)},
        notes=(f"Readouts outside the network's main component were left out: {', '.join(lost)}.",) * bool(lost),
    )


def _symbols(given: list[str], key: str, graph: Graph, task: Task) -> list[str]:
    """The genes as the network spells them."""
    known = [graph.index, *(prior.index for prior in task.priors.values())]
    found = []
    for gene in given:
        spellings = [form for form in (gene, gene.strip().upper()) if any(form in index for index in known)]
        if not spellings:
            raise InputError(f"{key}: the network has no gene {gene}.{nearest(gene, graph.nodes, 5)}")
        found.append(spellings[0])
    return found


def _main_component(graph: Graph) -> tuple[Graph, Bools]:
    """The graph without self-loops, and which nodes are in its largest component."""
    if (graph.weight < 0).any():
        raise InputError("rank-product cannot walk along edges of negative weight. Give the network positive weights.")
    if not (walkable := (graph.source != graph.target) & (graph.weight > 0)).any():
        raise InputError("rank-product needs a network with edges.")
    graph = graph if walkable.all() else graph.take_edges(walkable)
    # Strong components of a symmetric matrix are its components, found without transposing it.
    component = connected_components(graph.adjacency, connection="strong")[1]
    return graph, component == np.bincount(component).argmax()


def _ranks(scores: Floats) -> Floats:
    """From 1 for the highest. Scores that differ only by the solver's error share a rank."""
    return np.asarray(pd.Series(scores.astype(np.float32)).rank(ascending=False))
