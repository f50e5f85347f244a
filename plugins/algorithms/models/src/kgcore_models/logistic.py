"""Logistic regression with an L1 or elastic-net penalty."""

from functools import partial

from pydantic import Field

from kgcore import Context, Graph, Result, Task

from . import elastic_net
from .predictor import predict, train


class Params(elastic_net.NetParams):
    l1_ratio: float = Field(1.0, ge=0, le=1)
    """1 is the lasso, which keeps few features, and 0 is ridge regression, which keeps all."""


def run(graph: Graph, task: Task, params: Params, context: Context) -> Result:
    return train(elastic_net.fit, elastic_net.score, task, params, context)


apply = partial(predict, elastic_net.score)
