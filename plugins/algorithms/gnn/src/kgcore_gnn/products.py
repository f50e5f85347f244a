"""A sparse matrix times a dense one. Torch's own gradient of that sorts the entries anew at every step."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn import functional


@dataclass(frozen=True, eq=False)
class Pattern:
    """Where a sparse matrix has entries, row by row. A place may come twice."""

    columns: Tensor
    offsets: Tensor
    width: int

    @classmethod
    def of(cls, matrix: sparse.csr_array, device: torch.device) -> Pattern:
        """In the order in which the matrix holds them."""
        columns, offsets = (torch.tensor(each, device=device).int() for each in (matrix.indices, matrix.indptr))
        return cls(columns, offsets, matrix.shape[1])

    @cached_property
    def transposed(self) -> tuple[Pattern, Tensor]:
        """The transpose's, and for each of its entries the place among these."""
        places = np.arange(len(self.columns), dtype=np.int32), self.columns.cpu().numpy(), self.offsets.cpu().numpy()
        flipped = sparse.csr_array(places, shape=(len(self.offsets) - 1, self.width)).T.tocsr()
        return Pattern.of(flipped, self.columns.device), torch.tensor(flipped.data, device=self.columns.device)


@dataclass(frozen=True, eq=False)
class Matrix:
    """A pattern and its entries, which are all 1 if there are none."""

    pattern: Pattern
    entries: Tensor | None = None

    @classmethod
    def of(cls, matrix: sparse.csr_array, like: Tensor) -> Matrix:
        """On the device, and in the precision, of a tensor."""
        return cls(Pattern.of(matrix, like.device), like.new_tensor(matrix.data))

    @cached_property
    def transposed(self) -> Matrix:
        """Kept, since each step of training multiplies a gradient by it."""
        pattern, order = self.pattern.transposed
        return Matrix(pattern, None if self.entries is None else self.entries.detach().index_select(0, order))

    def times(self, dense: Tensor) -> Tensor:
        """The product. Gradients reach both the dense factor and the entries."""
        product = functional.embedding_bag(
            self.pattern.columns,
            dense.detach().contiguous(),
            self.pattern.offsets,
            mode="sum",
            per_sample_weights=self.entries,
            include_last_offset=True,
        )
        return _ThroughTranspose.apply(product, dense, self) if dense.requires_grad else product


class _ThroughTranspose(torch.autograd.Function):
    """Passes a product on, and gives the dense factor its gradient."""

    @staticmethod
    def forward(ctx: Any, product: Tensor, dense: Tensor, matrix: Matrix) -> Tensor:
        ctx.matrix = matrix
        return product.view_as(product)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        gradient = gradient.contiguous()
        return gradient, ctx.matrix.transposed.times(gradient), None
