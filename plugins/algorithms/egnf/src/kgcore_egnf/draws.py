"""Draws of one cluster for each gene: tens of thousands in a run. Plain loops are the quickest to compile."""

import math

import numpy as np
from numba import njit

from kgcore import Floats, Ints

Rows = tuple[Ints, Ints]
"""The pointers and indices of a sparse matrix's rows. Unsigned ones spare the compiled loops a test at each look-up."""

MOST_SWEEPS = 10
"""Of modularity optimisation, as in Neo4j, which the paper used."""
ENRICHED = 0.05
"""The chance that any pathway is called enriched in a random community (Bonferroni)."""
FEWEST_HITS = 2
"""One gene is no enrichment, however small its pathway."""


def even_draws(first: Ints, count: int, rng: np.random.Generator) -> Ints:
    """Draws × genes: a cluster of each gene, whose clusters are `first[g]` to `first[g + 1]`.

    Each draw is uniform, but a gene's clusters come up equally often (a Latin hypercube), which steadies the means.
    """
    sizes = np.diff(first)
    turns = (np.arange(count) + rng.random((len(sizes), 1))) * sizes[:, None] / count
    return np.ascontiguousarray((first[:-1, None] + rng.permuted(turns.astype(np.int64), axis=1)).T, np.uint32)


def tally(
    edges: Rows,
    drawn: Ints,
    pathways: Rows,
    pathway_size: Ints,
    needed: Ints,
    min_community: int,
    rng: np.random.Generator,
) -> Floats:
    """Two counts of draws for each gene: those in which it lies in a large community, and in a pathway enriched there.

    `edges` is clusters × clusters, `drawn` draws × genes, and `pathways` genes × pathways. `needed` starts as zeros,
    and remembers the overlap that is enrichment for each size of community and of pathway.
    """
    genes = drawn.shape[1]
    totals, gene_of = np.zeros((2, genes)), np.full(len(edges[0]) - 1, genes, np.uint32)
    start, linked = np.zeros(genes + 1, np.uint32), np.empty(min(len(edges[1]), genes * genes) + 1, np.uint32)
    for clusters in drawn:
        _link(*edges, clusters, gene_of, start, linked)
        community = optimise_modularity(start, linked, rng.permutation(genes).astype(np.uint32))
        size = np.bincount(community)
        totals[0] += size[community] >= min_community
        if len(pathway_size):
            _credit_enriched(community, size, min_community, *pathways, pathway_size, needed, totals[1])
    return totals


@njit(cache=True)
def _link(pointer: Ints, neighbour: Ints, clusters: Ints, gene_of: Ints, start: Ints, linked: Ints) -> None:
    """Write the edges among the drawn clusters as rows of genes. `gene_of` is past the last gene, before and after."""
    genes, count = len(clusters), np.uint64(0)
    for gene in range(genes):
        gene_of[clusters[gene]] = gene
    for gene in range(genes):
        for edge in range(pointer[clusters[gene]], pointer[clusters[gene] + 1]):
            other = linked[count] = gene_of[neighbour[edge]]
            count += np.uint64(other < genes)  # no branch to mispredict in the hottest loop
        start[gene + 1] = count
    for cluster in clusters:
        gene_of[cluster] = genes


@njit(cache=True)
def optimise_modularity(start: Ints, linked: Ints, order: Ints) -> Ints:
    """Move each node in turn to the neighbouring community that adds most modularity: Louvain's first phase."""
    nodes, ends = len(order), np.int64(start[-1])
    community, volume, ties = np.empty(nodes, np.uint32), np.zeros(nodes, np.int64), np.zeros(nodes, np.int64)
    for node in range(nodes):
        community[node], volume[node] = node, start[node + 1] - start[node]
    for _ in range(MOST_SWEEPS):
        moved = False
        for node in order:
            degree = np.int64(start[node + 1] - start[node])
            for edge in range(start[node], start[node + 1]):
                ties[community[linked[edge]]] += 1
            own = best = community[node]
            volume[own] -= degree
            most = ties[own] * ends - degree * volume[own]
            if ties[own] < degree:
                for edge in range(start[node], start[node + 1]):
                    other = community[linked[edge]]
                    gain = ties[other] * ends - degree * volume[other]
                    ties[other] = 0  # so a community that comes up again gains less than it did
                    best, most = other if gain > most else best, max(gain, most)
            ties[own] = 0
            moved |= best != own
            community[node] = best
            volume[best] += degree
        if not moved:
            break
    return community


@njit(cache=True)
def _credit_enriched(
    community: Ints,
    size: Ints,
    min_community: int,
    pointer: Ints,
    pathway: Ints,
    pathway_size: Ints,
    needed: Ints,
    credit: Floats,
) -> None:
    """Add one for each gene of a large community that is in a pathway enriched there."""
    genes, row, large = len(community), np.zeros(len(size), np.int64), 0
    for each in range(len(size)):
        row[each] = large
        large += size[each] >= min_community
    hits = np.zeros((large, len(pathway_size)), np.int32)
    members = [gene for gene in range(genes) if size[community[gene]] >= min_community]
    for gene in members:
        own = hits[row[community[gene]]]
        for i in range(pointer[gene], pointer[gene + 1]):
            own[pathway[i]] += 1
    level = ENRICHED / len(pathway_size)
    for gene in members:
        own, known = hits[row[community[gene]]], needed[size[community[gene]]]
        for i in range(pointer[gene], pointer[gene + 1]):
            listed = pathway_size[pathway[i]]
            if not known[listed]:
                known[listed] = max(FEWEST_HITS, hits_needed(genes, np.int64(listed), size[community[gene]], level))
            if own[pathway[i]] >= known[listed]:
                credit[gene] += 1
                break


@njit(cache=True)
def hits_needed(genes: int, listed: int, members: int, level: float) -> int:
    """The smallest overlap of a pathway and a community whose hypergeometric tail is at most `level`."""
    tail, hits = 0.0, min(listed, members)
    log_chance = _log_choose(listed, hits) + _log_choose(genes - listed, members - hits) - _log_choose(genes, members)
    while hits >= max(0, listed + members - genes):
        tail += math.exp(log_chance)
        if tail > level:
            break
        log_chance += np.log(hits * (genes - listed - members + hits) / ((listed - hits + 1) * (members - hits + 1)))
        hits -= 1
    return hits + 1


@njit(cache=True)
def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
