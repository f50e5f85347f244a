"""EGNF's gene selection: rank genes by their place in draws from the cluster network, and sum the ranks."""

from collections.abc import Iterator
from itertools import cycle

import numpy as np
import pandas as pd
from pydantic import Field
from scipy import sparse

from kgcore import Context, Floats, Graph, InputError, Ints, Result, Settings, Strings, Task

from .draws import Rows, even_draws, tally

SMALLEST_PATHWAY = 3
"""Genes of the network that a pathway must hold to be tested."""
MOST_DRAWS = 10_000
"""As many as the paper made."""
ROUND = 250
"""The draws that each half gains before the halves are compared again."""
SETTLED = 0.95
"""The draws stop when the sums of ranks from two halves of them correlate so well. More draws would then change the
chosen genes far less than another sample of patients would."""


class Params(Settings):
    """The draws, and how many genes are kept."""

    keep: int = Field(32, ge=1)
    """Genes to keep. The classes take turns to add their best remaining one."""
    draws: int | None = Field(None, ge=1, le=10_000_000)
    """Draws of one cluster for each gene, from each class's network. By default they go on until the genes' order has
    settled, up to 10,000."""
    min_community: int = Field(5, ge=2)
    """The smallest community that counts."""
    pathways: bool | None = None
    """Also rank by enriched pathways. By default, where a `[[prior]]` has gene sets that cover the genes."""
    max_correlation: float = Field(1, gt=0, le=1)
    """Pass over a gene that correlates more than this with one already kept, while there are others. The `egnf` recipe
    sets 0.8: the best-connected genes otherwise all come from one or two modules."""


def run(graph: Graph, task: Task, params: Params, context: Context) -> Result:
    """Select the genes that rank best in each class's network."""
    if "cluster_of" not in graph.edge_types:
        raise InputError("network-selection needs the graph of the expression-clusters builder.")
    sets = _gene_sets(task)
    if params.pathways and not sets.nnz:
        raise InputError("network-selection: pathways = true needs a [[prior]] of gene sets that names these genes.")
    pathways = bool(sets.nnz) and params.pathways is not False
    earlier = pd.Index(context.previous.selected or task.names)
    tables, draws = [], {}
    for name, clusters, features in _networks(graph):
        genes, first = np.unique(features, return_index=True)
        listed = sets[task.names.get_indexer(genes)] if pathways else None
        criteria, draws[name] = _criteria(graph.adjacency[clusters][:, clusters], first, listed, params, context.rng)
        rank_sum = _rank_sum(criteria)
        table = pd.DataFrame({"feature": genes, "network": name}).join(criteria).assign(rank_sum=rank_sum)
        # Ties, as in a network with few edges, go to the gene that the step before ranked higher.
        tables.append(table.iloc[np.lexsort((earlier.get_indexer(genes), rank_sum))])
    if not tables:
        raise InputError("network-selection: no gene varies, so there are no clusters to draw.")
    ranks = pd.concat(tables, ignore_index=True)
    selected = _in_turns([table["feature"].tolist() for table in tables], task, params)
    expected = params.pathways is None and any(len(prior.of_type("pathway")) for prior in task.priors.values())
    note = "No gene set names any of these genes, so pathways were not used. Check the gene ids."
    return Result(
        selected=selected,
        metrics={"pathways_used": pathways, "draws": sum(draws.values())},
        tables={"gene_ranks": ranks.assign(selected=ranks["feature"].isin(selected))},
        notes=(note,) if expected and not pathways else (),
    )


def _criteria(
    edges: sparse.csr_array, first: Ints, sets: sparse.csr_array | None, params: Params, rng: np.random.Generator
) -> tuple[pd.DataFrame, int]:
    """Each gene's means over the draws, and how many were made. `first` is each gene's first cluster, and `sets` is
    genes × pathways if they count.
    """
    tested = sparse.csr_array((len(first), 0)) if sets is None else sets[:, sets.sum(axis=0) >= SMALLEST_PATHWAY]
    bounds, sizes = np.append(first, edges.shape[0]), tested.sum(axis=0).astype(np.uint32)
    degree, links, pathways = mean_degree(edges, bounds), _rows(edges), _rows(tested)
    needed = np.zeros((len(first) + 1, sizes.max(initial=0) + 1), np.int32)

    def criteria(shares: Floats) -> pd.DataFrame:
        table = pd.DataFrame({"degree": degree, "frequency": shares[0], "pathway": shares[1]})
        return table.drop(columns="pathway") if sets is None else table

    halves, done, most = np.zeros((2, 2, len(first))), 0, params.draws or MOST_DRAWS
    while done < most:
        for half in halves:
            drawn = even_draws(bounds, min(ROUND, most - done), rng)
            half += tally(links, drawn, pathways, sizes, needed, params.min_community, rng)
            done += len(drawn)
        if params.draws is None and _agree(*(_rank_sum(criteria(half)) for half in halves)):
            break
    return criteria(halves.sum(axis=0) / done), done


def mean_degree(edges: sparse.csr_array, first: Ints) -> Floats:
    """Each gene's mean number of neighbours over all possible draws: an edge is drawn when both its ends are."""
    sizes = np.diff(first)
    chance = np.repeat(1 / sizes, sizes)
    return np.asarray(np.add.reduceat(chance * (edges.astype(bool) @ chance), first[:-1]).round(12))


def _rank_sum(criteria: pd.DataFrame) -> pd.Series:
    return criteria.rank(ascending=False).sum(axis=1)


def _agree(one: pd.Series, other: pd.Series) -> bool:
    if min(one.nunique(), other.nunique()) == 1:
        return one.equals(other)
    return bool(one.rank().corr(other.rank()) >= SETTLED)


def _networks(graph: Graph) -> Iterator[tuple[str, Ints, Strings]]:
    """Each class's clusters, sorted by feature, with those features; or all clusters, if the classes were not apart."""

    def target(edge_type: str) -> Strings:
        edges = graph.take_edges((np.array(graph.edge_types) == edge_type)[graph.edge_type])
        found = np.zeros(len(graph.nodes), graph.nodes.dtype)
        found[edges.source] = graph.nodes[edges.target]
        return found

    feature, network = target("cluster_of"), target("class")
    for name in np.unique(network[feature != ""]).tolist():
        clusters = np.flatnonzero((network == name) & (feature != ""))
        clusters = clusters[np.argsort(feature[clusters], kind="stable")]
        yield {"outcome:good": "positive", "outcome:bad": "negative"}.get(name, "all"), clusters, feature[clusters]


def _gene_sets(task: Task) -> sparse.csr_array:
    """Columns × pathways, from all the priors."""
    prior = Graph.union(task.priors.values())
    node = prior.index.get_indexer(pd.Index([column.gene or column.name for column in task.columns], dtype=object))
    known = np.flatnonzero(node >= 0)
    choose = sparse.csr_array((np.ones(len(known)), (known, node[known])), shape=(len(node), len(prior.nodes)))
    return sparse.csr_array((choose @ prior.adjacency[:, prior.of_type("pathway")]) != 0)


def _rows(matrix: sparse.csr_array) -> Rows:
    """In fixed types, so that one compiled version serves all."""
    return matrix.indptr.astype(np.uint32), matrix.indices.astype(np.uint32)


def _in_turns(rankings: list[list[str]], task: Task, params: Params) -> tuple[str, ...]:
    values = task.to_frame()[sorted(set().union(*rankings))]
    standard = ((values - values.mean()) / values.std(ddof=0)).fillna(0)
    chosen: list[str] = []
    copies: set[str] = set()
    for ranking in cycle(rankings):
        if len(chosen) == min(params.keep, values.shape[1]):
            break
        if rest := [gene for gene in ranking if gene not in chosen]:
            chosen.append(next((gene for gene in rest if gene not in copies), rest[0]))
            correlation = (standard[chosen[-1]] @ standard / len(task)).abs().round(9)
            copies.update(standard.columns[correlation > params.max_correlation])
    return tuple(chosen)
