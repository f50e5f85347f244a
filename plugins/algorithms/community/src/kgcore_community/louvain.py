"""Louvain: move nodes to the community that adds most modularity, collapse the communities, and repeat."""

from collections.abc import Sequence

from kgcore import Context, Draw, Graph, Result, Task

from .modularity import optimise
from .partition import CommunityParams as Params
from .partition import detect, detect_in_draws


def run(graph: Graph, task: Task, params: Params, context: Context) -> Result:
    return detect(optimise, graph, task, params, context.rng)


def run_batch(graph: Graph, task: Task, params: Params, context: Context, draws: Sequence[Draw]) -> list[Result] | None:
    return detect_in_draws(optimise, graph, task, params, context.rng, draws)
