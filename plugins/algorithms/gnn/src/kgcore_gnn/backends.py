"""The three operations on edges that the layers are written in: in plain torch, from PyG or from DGL."""

import os
from collections.abc import Callable
from functools import cached_property
from importlib.util import find_spec
from typing import Protocol

import torch
from torch import Tensor

from kgcore import InputError

from .products import Matrix, Pattern

SAFE_LOGIT = 20
"""Up to this size a softmax needs no shift: nothing overflows, even when its gradient squares a sum."""


class Edges(Protocol):
    """Node values are nodes × heads × channels, and edge values edges × heads × channels or edges × heads × 1.

    Edges are in the order of their targets.
    """

    def add_ends(self, sender: Tensor, receiver: Tensor) -> Tensor:
        """For each edge, its source's `sender` plus its target's `receiver`."""

    def softmax(self, logits: Tensor) -> Tensor:
        """Over the edges into each node."""

    def propagate(self, values: Tensor, coefficients: Tensor) -> Tensor:
        """For each node, the sum over the edges into it of the source's values times the edge's coefficient."""


class Torch:
    """`Edges` by products with sparse matrices, which hold no copy of a message for each edge."""

    def __init__(self, source: Tensor, target: Tensor, size: int) -> None:
        self.source, self.target, self.size = source, target, size
        offsets = torch.searchsorted(target, torch.arange(size + 1, device=target.device))
        self.adjacency = Pattern(source.int(), offsets.int(), size)
        self.coefficients: Tensor | None = None
        self.heads: list[Matrix] = []

    @cached_property
    def ends(self) -> Matrix:
        """Edges × the nodes as sources, and then as targets."""
        ends = torch.stack([self.source, self.size + self.target], 1).flatten().int()
        return Matrix(Pattern(ends, torch.arange(0, len(ends) + 1, 2, device=ends.device).int(), 2 * self.size))

    def add_ends(self, sender: Tensor, receiver: Tensor) -> Tensor:
        """See `Edges`."""
        if sender.shape[2] == 1:  # single numbers are gathered far sooner with each head's side by side
            ends = _at(sender[:, :, 0].T, self.source) + _at(receiver[:, :, 0].T, self.target)
            return ends.T[:, :, None]
        return self.ends.times(torch.cat([sender, receiver]).flatten(1)).unflatten(1, sender.shape[1:])

    def softmax(self, logits: Tensor) -> Tensor:
        """See `Edges`."""
        by_head = logits[:, :, 0].T.contiguous()
        targets, zeros = self.target.expand_as(by_head), by_head.new_zeros(len(by_head), self.size)
        if by_head.numel() and by_head.detach().abs().max() > SAFE_LOGIT:
            largest = zeros.scatter_reduce(1, targets, by_head.detach(), "amax", include_self=False)
            by_head = by_head - _at(largest, self.target)
        powers = by_head.exp()
        return (powers * _at(1 / zeros.scatter_add(1, targets, powers), self.target)).T[:, :, None]

    def propagate(self, values: Tensor, coefficients: Tensor) -> Tensor:
        """See `Edges`."""
        if coefficients is not self.coefficients:  # a GCN's never change, so they are transposed only once
            self.coefficients = coefficients
            self.heads = [Matrix(self.adjacency, each) for each in coefficients[:, :, 0].T.contiguous()]
        return torch.stack([head.times(own) for head, own in zip(self.heads, values.unbind(1), strict=True)], 1)


def _at(by_head: Tensor, nodes: Tensor) -> Tensor:
    return by_head.gather(1, nodes.expand(len(by_head), -1))


class PyG:
    """`Edges` by PyTorch Geometric's scatter operations."""

    def __init__(self, source: Tensor, target: Tensor, size: int) -> None:
        from torch_geometric import utils

        self.source, self.target, self.size, self.utils = source, target, size, utils

    def add_ends(self, sender: Tensor, receiver: Tensor) -> Tensor:
        """See `Edges`."""
        return sender.index_select(0, self.source) + receiver.index_select(0, self.target)

    def softmax(self, logits: Tensor) -> Tensor:
        """See `Edges`."""
        return self.utils.softmax(logits, self.target, num_nodes=self.size)

    def propagate(self, values: Tensor, coefficients: Tensor) -> Tensor:
        """See `Edges`."""
        messages = (values.index_select(0, self.source) * coefficients).flatten(1)
        return self.utils.scatter(messages, self.target, dim_size=self.size).view_as(values)


class DGL:
    """`Edges` by DGL's fused kernels."""

    def __init__(self, source: Tensor, target: Tensor, size: int) -> None:
        if find_spec("dgl") is None:
            raise InputError(
                'backend = "dgl" needs an extra: in the kgrun checkout, run pip install ".[dgl]". '
                "DGL is only to be had for Python 3.11 on Linux and macOS; elsewhere keep the default back end."
            )
        os.environ.setdefault("DGLBACKEND", "pytorch")  # or DGL writes a file in the home folder and says so on stdout
        import dgl

        self.graph, self.ops = dgl.graph((source, target), num_nodes=size), dgl.ops

    def add_ends(self, sender: Tensor, receiver: Tensor) -> Tensor:
        """See `Edges`."""
        return self.ops.u_add_v(self.graph, sender.contiguous(), receiver.contiguous())

    def softmax(self, logits: Tensor) -> Tensor:
        """See `Edges`."""
        return self.ops.edge_softmax(self.graph, logits.contiguous())

    def propagate(self, values: Tensor, coefficients: Tensor) -> Tensor:
        """See `Edges`."""
        return self.ops.u_mul_e_sum(self.graph, values, coefficients)


BACKENDS: dict[str, Callable[[Tensor, Tensor, int], Edges]] = {"torch": Torch, "pyg": PyG, "dgl": DGL}


def choose_device(device: str, backend: str) -> str:
    """The device that `auto` stands for. One that the machine lacks is refused."""
    if device == "auto":
        return "cuda" if backend != "dgl" and torch.cuda.is_available() else "cpu"  # DGL's wheel on PyPI has no CUDA
    if device != "cpu" and int(device.partition(":")[2] or 0) >= torch.cuda.device_count():
        raise InputError(f'device = "{device}", but torch finds {torch.cuda.device_count()} GPUs. Use "auto" or "cpu".')
    return device
