"""GCN, GAT and GATv2 as functions of a dictionary of weights, the same on every back end."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn import functional

from kgcore import Floats, Ints

from .backends import BACKENDS, Edges
from .batch import Batch
from .params import GAT, GCN
from .products import Matrix

Weights = Mapping[str, Tensor]
SLOPE = 0.2
"""Of the leaky ReLU in attention, as in both papers."""
INPUT_SPREAD, ATTENTION_SPREAD = 0.001, 0.02
"""Of the first weights: see `initial_weights`."""


@contextmanager
def repeatable(device: str) -> Iterator[None]:
    """Sums in a fixed order, and torch as it was afterwards. All randomness comes from NumPy generators."""
    threads, strict = torch.get_num_threads(), torch.are_deterministic_algorithms_enabled()
    torch.set_num_threads(1)
    switched = device != "cpu" and not strict
    if switched:
        torch.use_deterministic_algorithms(True, warn_only=True)
    try:
        with torch.enable_grad():
            yield
    finally:
        torch.set_num_threads(threads)
        if switched:
            torch.use_deterministic_algorithms(False)


@dataclass(frozen=True, eq=False)
class Tensors:
    """A batch on a device, with a self-loop added to every node."""

    edges: Edges
    source: Tensor
    target: Tensor
    weight: Tensor
    normalised: Tensor
    """Kipf and Welling's weights, by the degree of the edges into each end."""
    inputs: Matrix
    readout: Matrix
    owner: Tensor
    """For each input, the position of its name among the sorted distinct ones."""

    @classmethod
    def of(cls, batch: Batch, backend: str, device: str = "cpu", dtype: torch.dtype = torch.float32) -> Tensors:
        """For a back end, in some precision."""
        loops = np.arange(batch.inputs.shape[0])
        source, target = np.concatenate([batch.source, loops]), np.concatenate([batch.target, loops])
        weight = np.concatenate([batch.weight, np.ones(len(loops))])
        ordered = sparse.csr_array((weight, (target, source)), shape=(len(loops),) * 2).tocoo()
        source, target, weight = ordered.col, ordered.row, ordered.data
        degree = np.bincount(target, weight)

        def tensor(array: Floats | Ints) -> Tensor:
            return torch.tensor(array, dtype=dtype if array.dtype.kind == "f" else torch.long, device=device)

        ends = tensor(source), tensor(target)
        plain = tensor(weight)[:, None, None]
        normalised = tensor(weight / np.sqrt(degree[source] * degree[target]))[:, None, None]
        edges, owner = BACKENDS[backend](*ends, len(loops)), np.unique(batch.input_names, return_inverse=True)[1]
        inputs, readout = Matrix.of(batch.inputs, plain), Matrix.of(batch.readout, plain)
        return cls(edges, *ends, plain, normalised, inputs, readout, tensor(owner))

    def place(self, weights: Mapping[str, Floats]) -> dict[str, Tensor]:
        """Weights as tensors on the same device, in the same precision."""
        return {name: self.weight.new_tensor(array) for name, array in weights.items()}


def initial_weights(inputs: int, params: GCN, rng: np.random.Generator) -> dict[str, Floats]:
    """Inputs start near zero and attention near even, so that a network holds little but what it has learnt."""
    width = params.width
    weights: dict[str, Floats] = {"input": rng.normal(0, INPUT_SPREAD, (inputs, width)), "bias": np.zeros(1)}
    weights["output"] = rng.normal(0, width**-0.5, width)
    for i in range(params.layers):
        weights[f"{i}.message"] = rng.normal(0, width**-0.5, (width, width))
        weights[f"{i}.bias"] = np.zeros(width)
        if isinstance(params, GAT):
            weights[f"{i}.attention"] = rng.normal(0, ATTENTION_SPREAD, (params.heads, width // params.heads))
            if params.layer == "gat":
                weights[f"{i}.query"] = rng.normal(0, ATTENTION_SPREAD, weights[f"{i}.attention"].shape)
            else:
                weights[f"{i}.query"] = rng.normal(0, width**-0.5, (width, width))
    return weights


def convolve(layer: str, weights: Weights, i: int, x: Tensor, graph: Tensors) -> tuple[Tensor, Tensor]:
    """Layer i's output, and each edge's coefficient. An edge's weight scales its message after attention."""
    edges, messages = graph.edges, (x @ weights[f"{i}.message"])[:, None]
    if layer == "gcn":
        coefficients = graph.normalised
    else:
        attention, query = weights[f"{i}.attention"], weights[f"{i}.query"]
        messages = messages.view(len(x), *attention.shape)
        if layer == "gat":
            ends = (_dot(messages, each) for each in (attention, query))
            logits = functional.leaky_relu(edges.add_ends(*ends), SLOPE)
        else:
            joint = functional.leaky_relu(edges.add_ends(messages, (x @ query).view_as(messages)), SLOPE)
            logits = _dot(joint, attention)
        coefficients = edges.softmax(logits) * graph.weight
    return edges.propagate(messages, coefficients).flatten(1) + weights[f"{i}.bias"], coefficients


def _dot(vectors: Tensor, by_head: Tensor) -> Tensor:
    """Each head's vectors times that head's own, as one matrix product: a sum over a short last axis is slow."""
    return (torch.block_diag(*by_head) @ vectors.flatten(1).T).T[:, :, None]


def forward(layer: str, weights: Weights, graph: Tensors) -> tuple[Tensor, Tensor]:
    """Each sample's score, such as its log odds, and the last layer's coefficients.

    Each layer adds to a node's vector: on a dense graph, replacing it would make all nodes alike.
    """
    x = graph.inputs.times(weights["input"])
    for i in range(sum(name.endswith(".message") for name in weights)):
        update, coefficients = convolve(layer, weights, i, x, graph)
        x = x + functional.elu(update)
    return graph.readout.times(x @ weights["output"][:, None])[:, 0] + weights["bias"], coefficients
