"""Cox regression with an elastic-net penalty, a baseline hazard for each stratum, and delayed entry."""

from functools import partial

from kgcore import Context, Graph, Result, Task

from . import elastic_net
from .predictor import predict, train

Params = elastic_net.NetParams


def run(graph: Graph, task: Task, params: Params, context: Context) -> Result:
    return train(elastic_net.fit, elastic_net.score, task, params, context)


apply = partial(predict, elastic_net.score)
