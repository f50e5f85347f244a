"""What the community methods share: a fixed node order, the merging of small communities, and batched bootstraps."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from pydantic import Field
from scipy import sparse

from kgcore import Bools, Context, Draw, Floats, Graph, InputError, Ints, Result, Task, patient_nodes
from kgcore.stats import by_size

from .co_occurrence import ProposalParams, proposals
from .consensus import consensus
from .dense import DenseLevel
from .modularity import Level, renumber

Method = Callable[[Level, Bools, Any, np.random.Generator], Ints]
"""From a graph, which of its nodes are patients, the method's parameters and a generator to each node's community."""
LARGE = 100_000
"""The edges above which a draw gets one start."""
ONE_IN = 20
"""By default a community, and a marker that shapes one, need one in so many patients, within the bounds below."""
CARRIERS_AT_MOST = 5
PATIENTS_BETWEEN = (2, 50)


class CommunityParams(ProposalParams):
    """The size of communities, and which markers shape them."""

    resolution: float = Field(1.0, gt=0)
    """Higher values give more and smaller communities."""
    min_patients: int | None = Field(None, ge=1)
    """A community with fewer patients joins the one it is most tied to. By default 5% of them, from 2 to 50."""
    min_carriers: int | None = Field(None, ge=0)
    """A marker with fewer patients, and no prior knowledge, only follows them into a community: each such marker would
    hold a tiny one together. By default 5% of the patients, at most 5."""
    max_share: float = Field(0.9, gt=0, le=1)
    """So does a marker that more than this share of patients have: it would pull them all into one community."""


class SearchParams(CommunityParams):
    """With the number of starts, and the consensus."""

    dense: ClassVar[bool] = False
    """Whether the method can work on a `DenseLevel`."""

    starts: int = Field(3, ge=1, le=1000)
    """The best of so many starts is kept. Past 100,000 edges a draw of patients gets one, to save time."""
    draws: int = Field(10, ge=0, le=1000)
    """The subsamples of patients that vote on each patient's group; half as many past 100,000 edges. With 0, the
    groups are the communities of one run."""
    min_votes: float = Field(0.6, ge=0, le=1)
    """A patient is in a group only if this share of the votes is for it."""


@dataclass(frozen=True, eq=False)
class Network:
    """A graph made ready for many runs. They see its nodes in the order of their ids, however it was built."""

    level: Level
    patient: Bools
    by_id: Ints
    """The nodes that shape communities."""

    @classmethod
    def of(cls, graph: Graph, params: CommunityParams, dense: bool = False) -> Network:
        """With rare and nearly universal markers set aside. `dense` says that the method can work on a `DenseLevel`."""
        loose, (rows, columns) = graph.beside_block(), graph.block.shape
        if (loose.weight < 0).any():
            raise InputError("Modularity is not defined for edges of negative weight. Give the graph positive weights.")
        patient, marker = graph.node_types == "patient", graph.node_types == "marker"
        fewest = min(CARRIERS_AT_MOST, patient.sum() // ONE_IN) if params.min_carriers is None else params.min_carriers
        carriers = np.diff(loose.adjacency.indptr)
        carriers[rows : rows + columns] += graph.block.sum(axis=0, dtype=np.int32)
        to_patients, to_others = graph.times(np.column_stack([patient, ~patient])).T
        aside = marker & (((carriers < fewest) & (to_others == 0)) | (to_patients > params.max_share * patient.sum()))
        by_id = np.argsort(graph.nodes, kind="stable")
        dense &= rows > 0 and graph.edge_count > LARGE and params.resolution <= 1
        return cls(DenseLevel.of_graph(graph) if dense else Level.of(graph.adjacency), patient, by_id[~aside[by_id]])

    def communities(
        self, method: Method, params: CommunityParams, rng: np.random.Generator, copies: Floats | None = None
    ) -> Ints:
        """Each node stands for `copies` alike ones; with none, or if it is set aside, its community is -1."""
        copies = np.ones(len(self.patient)) if copies is None else copies
        kept = self.by_id[copies[self.by_id] > 0]
        label = np.full(len(copies), -1)
        drawn, patient = self.level.among(kept, copies), self.patient[kept]
        # Patients with no edge are alike, in having no marker.
        found = renumber(np.where((drawn.degree == 0) & patient, -1, method(drawn, patient, params, rng)))
        label[kept] = tidy(drawn, found, copies[kept] * patient, params.min_patients)
        return label


def detect(method: Method, graph: Graph, task: Task, params: SearchParams, context: Context) -> Result:
    """A method's `run`. Communities are numbered from 1. A patient who stays with none is in no group."""
    network, own = Network.of(graph, params, params.dense), graph.index.get_indexer(patient_nodes(task.samples))
    label = attach(graph, network.communities(method, params, context.rng))
    groups, metrics, patients = None, {}, own[own >= 0]
    if params.draws and len(patients):
        count = (params.draws + 1) // 2 if graph.edge_count > LARGE else params.draws
        once = params.model_copy(update={"starts": 1})
        drawn = (copies_in(draw, own, graph) for draw in context.draws("subsample", task, count))
        runs = (network.communities(method, once, context.rng, copies)[patients] for copies in drawn)
        likeliest, votes = consensus(label[patients], runs)
        stays = votes >= params.min_votes
        label[patients[stays]] = likeliest[stays]
        groups = np.full(len(task), -1)
        groups[own >= 0] = np.where(stays, likeliest, -1)
        groups, metrics = by_size(groups), {"share_in_no_group": float(np.mean(~stays))}
        label = _groups_first(label, patients[stays])
    modularity = round(network.level.modularity(label, params.resolution), 9)
    return Result(
        communities=pd.Series(label + 1, graph.index),
        groups=groups,
        signatures=proposals(graph, task, label[None], params),
        metrics={"modularity": modularity, "communities": len(np.unique(label)), **metrics},
    )


def _groups_first(label: Ints, members: Ints) -> Ints:
    """Communities numbered as their groups are, from the one with most members."""
    order = np.argsort(-np.bincount(label[members], minlength=label.max() + 1), kind="stable")
    return np.unique(np.argsort(order)[label], return_inverse=True)[1]


def detect_in_draws(
    method: Method, graph: Graph, task: Task, params: SearchParams, rng: np.random.Generator, draws: Sequence[Draw]
) -> list[Result] | None:
    """A draw of patients reweights the cohort's graph, which need not be built again.

    Not so if outcomes are shuffled, or if patients are joined to each other: who is whose neighbour then changes.
    """
    network, own = Network.of(graph, params, params.dense), graph.index.get_indexer(patient_nodes(task.samples))
    if any(draw.outcome_rows is not None for draw in draws) or not (own >= 0).any():
        return None
    if graph.joins("patient"):
        return None
    if graph.edge_count > LARGE:
        params = params.model_copy(update={"starts": 1})
    pairs = zip(draws, rng.spawn(len(draws)), strict=True)
    runs = (network.communities(method, params, seeded, copies_in(draw, own, graph)) for draw, seeded in pairs)
    return [Result(communities=pd.Series(np.where(label >= 0, label + 1, -1), graph.index)) for label in runs]


def copies_in(draw: Draw, own: Ints, graph: Graph) -> Floats:
    """How often a draw holds each node, given each sample's node or -1."""
    copies = np.ones(len(graph.nodes))
    copies[own[own >= 0]] = np.bincount(draw.rows, minlength=len(own))[own >= 0]
    return copies


def attach(graph: Graph, label: Ints) -> Ints:
    """Nodes with no community join the one they are most tied to for its volume, or else make one together."""
    if (label >= 0).all():
        return label
    links = (
        sparse.csr_array(graph.times(one_hot(label).toarray()))
        if graph.block.size
        else graph.adjacency @ one_hot(label)
    )
    ties = sparse.csr_array(links[label < 0] / np.maximum(links.sum(axis=0), 1e-300))
    attached = label.copy()
    attached[label < 0] = np.where(ties.sum(axis=1) > 0, ties.argmax(axis=1), label.max() + 1)
    return attached


def one_hot(label: Ints) -> sparse.csr_array:
    """Nodes × labels; a negative label has an empty row."""
    placed = np.flatnonzero(label >= 0)
    return sparse.csr_array((np.ones(len(placed)), (placed, label[placed])), shape=(len(label), label.max() + 1))


def tidy(level: Level, label: Ints, patients: Floats, fewest: int | None) -> Ints:
    """Communities with the small ones merged away, numbered from the one with most patients."""
    fewest = fewest or int(np.clip(patients.sum() // ONE_IN, *PATIENTS_BETWEEN))
    label = renumber(_merge_small(level, label, patients, fewest))
    first = np.unique(label, return_index=True)[1]
    return np.argsort(np.lexsort((first, -np.bincount(label), -np.bincount(label, patients))))[label]


def _merge_small(level: Level, label: Ints, patients: Floats, fewest: int) -> Ints:
    """The smallest first, each into the community with patients to which it has most weight for that one's volume."""
    size = np.bincount(label, patients)
    if not ((size > 0) & (size < fewest)).any():
        return label
    top = level.collapse(label)
    starts, ends, weights = top.rows
    volume, into = top.degree.copy(), np.arange(len(size))
    while np.count_nonzero(size) > 1:
        small = np.argmin(np.where(size > 0, size, np.inf))
        if size[small] >= fewest:
            break
        edges = np.concatenate([np.arange(starts[part], starts[part + 1]) for part in np.flatnonzero(into == small)])
        tie = np.bincount(into[ends[edges]], weights[edges], len(size)) / np.maximum(volume, 1e-300)
        others = np.flatnonzero((size > 0) & (np.arange(len(size)) != small))
        best = others[np.lexsort((size[others], -tie[others]))[0]]
        into[into == small] = best
        size[best], volume[best], size[small] = size[best] + size[small], volume[best] + volume[small], 0
    return into[label]
