"""PRESSnet's metaclustering: cluster the patients by their communities in many runs, over seeds and bootstraps."""

from typing import Literal

import numpy as np
import pandas as pd
from pydantic import Field
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, ward

from kgcore import Context, Floats, Graph, InputError, Ints, Result, Task, patient_nodes

from .co_occurrence import proposals
from .edmot import Params as EdmotParams
from .edmot import edmot
from .leiden import leiden
from .louvain import louvain
from .modularity import renumber
from .partition import CommunityParams, Network, copies_in, tidy

METHODS = {"louvain": louvain, "leiden": leiden, "edmot": edmot}
TREE = 2000
"""The most patients in Ward's tree, whose memory grows with their square. Others join the nearest cluster."""


class Params(CommunityParams):
    method: Literal["louvain", "leiden", "edmot"] = "louvain"
    """What finds the communities of each run."""
    runs: int = Field(25, ge=1, le=1000)
    """So many seeds on the whole graph, and so many bootstraps of patients."""
    max_groups: int = Field(8, ge=2, le=100)
    """The most groups that are tried."""
    data_weight: float = Field(0.7, ge=0, le=1)
    """The number of groups maximises this × the Calinski-Harabasz score on patients' markers, plus the rest × that on
    their communities."""


def run(graph: Graph, task: Task, params: Params, context: Context) -> Result:
    own = graph.index.get_indexer(patient_nodes(task.samples))
    if len(patients := own[own >= 0]) < 3:
        raise InputError("metacluster groups patients, and the graph has under three. Use the patient-feature graph.")
    network = Network.of(graph)
    settings = EdmotParams(resolution=params.resolution, min_patients=params.min_patients, starts=1)
    draws = [copies_in(draw, own, graph) for draw in context.draws("patient-bootstrap", task, params.runs)]
    runs = (network.communities(METHODS[params.method], settings, context.rng, c) for c in [None] * params.runs + draws)
    labels = np.array([_attach(graph.adjacency, label) for label in runs])
    votes = sparse.hstack([_one_hot(renumber(label[patients])) for label in labels], format="csr")
    markers = graph.adjacency[patients][:, graph.node_types != "outcome"]

    def score(groups: Ints) -> float:
        weight = params.data_weight
        return weight * calinski_harabasz(markers, groups) + (1 - weight) * calinski_harabasz(votes, groups)

    label = np.full(len(graph.nodes), -1)
    label[patients] = max(_cuts(votes, params.max_groups, context.rng), key=score)
    label = tidy(network.level, _attach(graph.adjacency, label), 1.0 * network.patient, params.min_patients)
    groups = renumber(label[patients])
    # A patient's confidence is the share of their group that is in their community, on average over the runs.
    confidence = np.full(len(task), np.nan)
    confidence[own >= 0] = (votes @ _centres(votes, groups).T)[np.arange(len(groups)), groups] / len(labels)
    return Result(
        communities=pd.Series(label + 1, graph.index),
        signatures=proposals(graph, task, labels, params),
        metrics={"weighted_score": score(groups), "runs": len(labels)},
        tables={"confidence": pd.DataFrame({"sample": task.samples, "confidence": confidence})},
    )


def calinski_harabasz(values: sparse.csr_array, groups: Ints) -> float:
    """Variance between groups over that within. It is capped where groups have none within, to stay finite."""
    size = np.bincount(groups)
    total = (values.data**2).sum() - len(groups) * (values.mean(axis=0) ** 2).sum()
    within = (values.data**2).sum() - size @ (_centres(values, groups) ** 2).sum(axis=1)
    if len(size) < 2 or total <= 0:
        return 0.0
    return float((total - within) * (len(groups) - len(size)) / (max(within, 1e-9 * total) * (len(size) - 1)))


def _cuts(votes: sparse.csr_array, most: int, rng: np.random.Generator) -> list[Ints]:
    """Ward's clusters, from two to `most` of them."""
    sample = np.sort(rng.permutation(votes.shape[0])[:TREE])
    tree, cuts = ward(votes[sample].toarray()), []
    for count in range(2, most + 1):
        clusters = renumber(fcluster(tree, count, "maxclust"))
        centres = _centres(votes[sample], clusters)
        groups = ((centres**2).sum(axis=1) - 2 * votes @ centres.T).argmin(axis=1)
        groups[sample] = clusters
        cuts.append(groups)
    return cuts


def _one_hot(label: Ints) -> sparse.csr_array:
    placed = np.flatnonzero(label >= 0)
    return sparse.csr_array((np.ones(len(placed)), (placed, label[placed])), shape=(len(label), label.max() + 1))


def _centres(values: sparse.csr_array, groups: Ints) -> Floats:
    return np.asarray((_one_hot(groups).T @ values).toarray() / np.bincount(groups)[:, None])


def _attach(adjacency: sparse.csr_array, label: Ints) -> Ints:
    """Nodes with no community join the one they are most tied to for its volume, or else make one together."""
    if (label >= 0).all():
        return label
    links = adjacency @ _one_hot(label)
    ties = sparse.csr_array(links[label < 0] / np.maximum(links.sum(axis=0), 1e-300))
    attached = label.copy()
    attached[label < 0] = np.where(ties.sum(axis=1) > 0, ties.argmax(axis=1), label.max() + 1)
    return renumber(attached)
