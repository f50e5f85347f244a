"""DistMult: an edge scores the sum of source × relation × target."""

import numpy as np

from kgcore import Context, Floats, Graph, Result, Task

from .frame import embed
from .triples import Triples, fit


class Params(Triples):
    pass


def run(graph: Graph, task: Task, params: Params, context: Context) -> Result:
    return embed(graph, params, context, _vectors)


def _vectors(graph: Graph, params: Params, rng: np.random.Generator) -> Floats:
    return fit("DistMult", params.dimensions, graph, params, rng).node_emb.weight.numpy()
