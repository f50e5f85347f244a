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
from .partition import CommunityParams, Method, Network, attach, copies_in, one_hot, tidy

METHODS: dict[str, Method] = {"louvain": louvain, "leiden": leiden, "edmot": edmot}
TREE = 2000
"""The most patients in Ward's tree, whose memory grows with their square. Others join the nearest cluster."""
FEWEST_PATIENTS = 3
"""Two groups of fewer have no variance within them to be scored by."""


class Params(CommunityParams):
    """The runs, and how the number of groups is chosen."""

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
    """The best of Ward's cuts, and each patient's confidence in their group."""
    own = graph.index.get_indexer(patient_nodes(task.samples))
    patients = own[own >= 0]
    if len(patients) < FEWEST_PATIENTS:
        raise InputError("metacluster groups patients, and the graph has under three. Use the patient-feature graph.")
    network = Network.of(graph, params)
    settings = EdmotParams(**params.model_dump(include=set(CommunityParams.model_fields)), starts=1)
    whole = [np.ones(len(graph.nodes))] * params.runs
    drawn = [copies_in(draw, own, graph) for draw in context.draws("patient-bootstrap", task, params.runs)]
    runs = (network.communities(METHODS[params.method], settings, context.rng, copies) for copies in whole + drawn)
    labels = np.array([attach(graph, label) for label in runs])
    votes = sparse.hstack([one_hot(renumber(label[patients])) for label in labels], format="csr")
    markers = graph.adjacency[patients][:, graph.node_types != "outcome"]

    def score(groups: Ints) -> float:
        weight = params.data_weight
        return weight * calinski_harabasz(markers, groups) + (1 - weight) * calinski_harabasz(votes, groups)

    label = np.full(len(graph.nodes), -1)
    label[patients] = max(_cuts(votes, params.max_groups, context.rng), key=score)
    label = tidy(network.level, attach(graph, label), network.patient.astype(float), params.min_patients)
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


def _centres(values: sparse.csr_array, groups: Ints) -> Floats:
    return np.asarray((one_hot(groups).T @ values).toarray() / np.bincount(groups)[:, None])
