"""Leiden: as Louvain, but only the well-connected parts of each community are collapsed, so they can still leave it."""

from collections.abc import Sequence
from functools import partial

from kgcore import Context, Draw, Graph, Result, Task

from .modularity import optimise
from .partition import CommunityParams as Params
from .partition import detect, detect_in_draws

leiden = partial(optimise, refine=True)


def run(graph: Graph, task: Task, params: Params, context: Context) -> Result:
    return detect(leiden, graph, task, params, context.rng)


def run_batch(graph: Graph, task: Task, params: Params, context: Context, draws: Sequence[Draw]) -> list[Result] | None:
    return detect_in_draws(leiden, graph, task, params, context.rng, draws)
