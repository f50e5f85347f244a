"""Louvain: move nodes to the community that adds most modularity, collapse the communities, and repeat."""

from collections.abc import Sequence

import numpy as np

from kgcore import Bools, Context, Draw, Graph, Ints, Result, Task

from .modularity import Level, optimise
from .partition import SearchParams as Params
from .partition import detect, detect_in_draws


def run(graph: Graph, task: Task, params: Params, context: Context) -> Result:
    return detect(louvain, graph, task, params, context.rng)


def run_batch(graph: Graph, task: Task, params: Params, context: Context, draws: Sequence[Draw]) -> list[Result] | None:
    return detect_in_draws(louvain, graph, task, params, context.rng, draws)


def louvain(level: Level, patient: Bools, params: Params, rng: np.random.Generator) -> Ints:
    return optimise(level, params.resolution, params.starts, rng)
