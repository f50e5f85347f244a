"""Losses, as means over samples or events."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from kgcore import Ints, Strings, Survival, Task

Loss = Callable[[Tensor], Tensor]


def loss_on(task: Task, rows: Ints, device: str) -> Loss:
    """The loss of some rows, as a function of all the task's outputs."""
    assert task.outcome is not None
    outcome, index = task.outcome.take(rows), torch.tensor(rows, device=device)
    if isinstance(outcome, Survival):
        cox = cox_loss(outcome, None if task.strata is None else task.strata[rows], device)
        return lambda outputs: cox(outputs[index])
    label = torch.tensor(outcome.event, dtype=torch.float32, device=device)
    return lambda outputs: functional.binary_cross_entropy_with_logits(outputs[index], label)


def cox_loss(outcome: Survival, strata: Strings | None, device: str = "cpu") -> Loss:
    """The negative log partial likelihood per event, with Breslow's ties.

    The strata are laid end to end on one axis of ranks. Those at risk at t are then all who leave at or after t, less
    all who enter at or after it, which removes the later strata too.
    """
    size = len(outcome.time)
    entry = np.full(size, -np.inf) if outcome.entry is None else outcome.entry
    ranks = np.unique([outcome.time, entry], return_inverse=True)[1].reshape(2, size)
    if strata is not None:
        ranks = ranks + 2 * size * np.unique(strata, return_inverse=True)[1]
    points, place = np.unique(-ranks, return_inverse=True)  # latest first
    leaves, enters = torch.tensor(place.reshape(2, size), device=device)
    event = torch.tensor(outcome.event, device=device)

    def loss(risk: Tensor) -> Tensor:
        risk = (risk - risk.max().detach()).double()
        change = risk.new_zeros(len(points)).index_add(0, leaves, risk.exp()).index_add(0, enters, -risk.exp())
        at_risk = torch.maximum(change.cumsum(0)[leaves[event]], risk[event].exp().clamp(min=1e-300))
        return (at_risk.log() - risk[event]).sum() / max(len(at_risk), 1)

    return loss
