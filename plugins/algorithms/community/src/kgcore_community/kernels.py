"""The compiled loops of modularity optimisation, over a symmetric graph in compressed rows.

With `scale` the resolution over the total weight, moving a node into a community is worth the weight of its links to
that community less `scale` × its degree × the community's volume. A tie goes to staying, and then to the
lowest label.

Adding or multiplying by a condition spares the hottest loops a branch that cannot be predicted. Unsigned indices
spare them numba's test for negative ones.
"""

import numpy as np
from numba import njit

from kgcore import Bools, Floats, Ints

Rows = tuple[Ints, Ints, Floats]
"""`indptr` (int64), `indices` (int32) and `data` (float32)."""
Block = tuple[Bools, Bools]
"""Further edges of weight 1, from the first nodes to the next: a matrix and its transpose, both in C order."""


@njit(cache=True, nogil=True)
def sweep(rows: Rows, degree: Floats, label: Ints, volume: Floats, order: Ints, scale: float) -> float:
    """Move each node in turn to the best community among its neighbours'. Gives the gain."""
    indptr, indices, data = rows
    links, seen = np.zeros(len(label)), np.empty(len(label) + 1, np.int32)
    gain = 0.0
    for i in order:
        count = 0
        for e in range(np.uint64(indptr[i]), np.uint64(indptr[i + 1])):
            if indices[e] != i:
                near = np.uint32(label[np.uint32(indices[e])])
                seen[count] = near
                count += links[near] == 0
                links[near] += data[e]
        own, cost = label[i], scale * degree[i]
        volume[own] -= degree[i]
        stay = links[own] - cost * volume[own]
        best, most = own, stay
        for k in range(count):
            worth = links[seen[k]] - cost * volume[seen[k]]
            links[seen[k]] = 0
            if worth > most or (worth == most and best != own and seen[k] < best):
                best, most = seen[k], worth
        volume[best] += degree[i]
        label[i] = best
        gain += most - stay
    return gain


@njit(cache=True, nogil=True)
def _link(rows: Rows, block: Block, i: int, copies: float, links: Floats) -> None:
    """Add so many copies of a node's edges to each other node's links."""
    indptr, indices, data = rows
    for e in range(np.uint64(indptr[i]), np.uint64(indptr[i + 1])):
        if indices[e] != i:
            links[np.uint32(indices[e])] += copies * data[e]
    height, width = block[0].shape
    if i < height + width:
        edges, others = (block[0][i], links[height:]) if i < height else (block[1][i - height], links)
        for j in range(len(edges)):
            others[j] += copies * edges[j]


@njit(cache=True, nogil=True)
def tabulate(rows: Rows, block: Block, copies: Floats, label: Ints, links: Floats) -> None:
    """Fill communities × nodes with the weight of one copy of each node's links to the others in each community."""
    for i in range(len(label)):
        if copies[i]:
            _link(rows, block, i, copies[i], links[label[i]])


@njit(cache=True, nogil=True)
def sweep_table(
    edges: tuple[Rows, Block, Floats],
    degree: Floats,
    label: Ints,
    volume: Floats,
    order: Ints,
    scale: float,
    links: Floats,
) -> float:
    """`sweep`, from a table that it keeps up to date, so that it reads the edges only of the nodes that move."""
    rows, block, copies = edges
    gain, occupied = 0.0, np.flatnonzero(volume > 0)
    for i in order:
        own, cost = label[i], scale * degree[i]
        volume[own] -= degree[i]
        stay = copies[i] * links[own, i] - cost * volume[own]
        best, most = own, stay
        for near in occupied:
            worth = copies[i] * links[near, i] - cost * volume[near]
            if worth > most and links[near, i] > 1e-9 * degree[i]:
                best, most = near, worth
        volume[best] += degree[i]
        if best != own:
            label[i] = best
            gain += most - stay
            _link(rows, block, i, -copies[i], links[own])
            _link(rows, block, i, copies[i], links[best])
    return gain


@njit(cache=True, nogil=True)
def collapse(rows: Rows, label: Ints, members: Ints, copies: Floats, size: int) -> tuple[Rows, Floats]:
    """The graph of the communities, and its degrees. `members` are the nodes that count, in order of `label`."""
    indptr, indices, data = rows
    room = min(len(indices), size * size)
    starts, ends, weights = np.zeros(size + 1, np.int64), np.empty(room + 1, np.int32), np.empty(room, np.float32)
    links, degree = np.zeros(size), np.zeros(size)
    count = 0
    for position, i in enumerate(members):
        for e in range(np.uint64(indptr[i]), np.uint64(indptr[i + 1])):
            j = np.uint32(indices[e])
            near, weight = np.uint32(label[j]), data[e] * copies[j] * copies[i]
            ends[count] = near
            count += (links[near] == 0) & (weight > 0)
            links[near] += weight
        own = label[i]
        if position + 1 == len(members) or label[members[position + 1]] != own:
            for k in range(starts[own], count):
                weights[k] = links[ends[k]]
                degree[own] += links[ends[k]]
                links[ends[k]] = 0
            starts[own + 1] = count
    return (starts, ends[:count], weights[:count]), degree


@njit(cache=True, nogil=True)
def refine(rows: Rows, degree: Floats, label: Ints, volume: Floats, order: Ints, scale: float) -> Ints:
    """Leiden's refinement: within each community, lone nodes join the best well-connected part that they touch."""
    indptr, indices, data = rows
    part, part_volume = np.arange(len(label)).astype(np.int32), degree.copy()
    alone, outward, links = np.ones(len(label), np.bool_), np.zeros(len(label)), np.zeros(len(label))
    for i in order:
        for e in range(indptr[i], indptr[i + 1]):
            outward[i] += data[e] * (indices[e] != i and label[indices[e]] == label[i])
    for i in order:
        whole = volume[label[i]]
        if not alone[i] or outward[i] < scale * degree[i] * (whole - degree[i]):
            continue
        for e in range(indptr[i], indptr[i + 1]):
            links[part[indices[e]]] += data[e] * (indices[e] != i and label[indices[e]] == label[i])
        best, most, joined = i, 0.0, 0.0
        for e in range(indptr[i], indptr[i + 1]):
            near = part[indices[e]]
            worth = links[near] - scale * degree[i] * part_volume[near]
            better = worth > most or (worth == most and near < best and best != i)
            if better and outward[near] >= scale * part_volume[near] * (whole - part_volume[near]):
                best, most, joined = near, worth, links[near]
            links[near] = 0
        if best != i:
            part[i], alone[best] = best, False
            part_volume[best] += degree[i]
            outward[best] += outward[i] - 2 * joined
    return part
