"""TransE: source + relation should lie near target."""

import numpy as np

from kgcore import Context, Floats, Graph, Result, Task

from .frame import embed
from .triples import Triples, fit


class Params(Triples):
    pass


def run(graph: Graph, task: Task, params: Params, context: Context) -> Result:
    return embed(graph, params, context, _vectors)


def _vectors(graph: Graph, params: Params, rng: np.random.Generator) -> Floats:
    vectors = fit("TransE", params.dimensions, graph, params, rng).node_emb.weight.numpy()
    # The model scores vectors after scaling them to a unit sum, so their stored length means nothing.
    return vectors / np.linalg.norm(vectors, 1, axis=1, keepdims=True)
