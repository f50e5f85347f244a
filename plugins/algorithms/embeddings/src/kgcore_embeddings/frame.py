"""What every embedding shares: the graph that it is shown, and the Result that it gives."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd
from pydantic import Field

from kgcore import Floats, Graph, Result, Settings


class Dimensions(Settings):
    dimensions: int = Field(32, ge=1, le=4096)
    """The length of each node's vector. Columns that a small graph cannot fill are zero."""


def embed(graph: Graph, dimensions: int, method: Callable[[Graph], Floats]) -> Result:
    """Run a method on the nodes that have an edge, in the order of their ids. The others get zero vectors.

    The method may count on at least one node, on positive weights whose mean is 1, and on no node being isolated.
    """
    notes = ("Negative edge weights count by their size.",) if (graph.weight < 0).any() else ()
    graph = graph.take_edges(graph.weight != 0)
    vectors = np.zeros((len(graph.nodes), dimensions))
    if len(graph.weight):
        linked = np.flatnonzero(np.bincount(np.concatenate([graph.source, graph.target])))
        linked = linked[np.argsort(graph.nodes[linked])]
        strength = np.abs(graph.weight)
        found = method(replace(graph, weight=strength / strength.mean(), membership=None).subgraph(linked))
        vectors[linked, : found.shape[1]] = found
    return Result(embedding=pd.DataFrame(vectors, graph.index), notes=notes)
