"""Louvain: move nodes to the community that adds most modularity, collapse the communities, and repeat."""

from collections.abc import Sequence

import numpy as np

from kgcore import Bools, Context, Draw, Graph, Ints, Result, Task

from .modularity import Level, optimise
from .partition import SearchParams, detect, detect_in_draws


class Params(SearchParams):
    """The starts, and the consensus."""

    dense = True


def run(graph: Graph, task: Task, params: Params, context: Context) -> Result:
    """Each node's community, and the markers that share one with an outcome."""
    return detect(louvain, graph, task, params, context)


def run_batch(graph: Graph, task: Task, params: Params, context: Context, draws: Sequence[Draw]) -> list[Result] | None:
    """The communities in each draw of patients, on the graph as it is."""
    return detect_in_draws(louvain, graph, task, params, context.rng, draws)


def louvain(level: Level, patient: Bools, params: Params, rng: np.random.Generator) -> Ints:
    """Each node's community."""
    return optimise(level, params.resolution, params.starts, rng)
