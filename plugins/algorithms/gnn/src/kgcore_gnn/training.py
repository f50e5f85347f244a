"""Training on the whole batch at once, with early stopping.

The optimiser is Adam with one second moment for each array, and a group lasso on the inputs. Plain Adam moves every
weight about equally fast, so on a few hundred patients it learns the noise features as soon as the real ones.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from kgcore import Floats, InputError

from .losses import Loss
from .network import Tensors, forward
from .params import GCN

MOMENTUM, MEMORY = 0.8, 0.999
INPUT_RATE = 25
"""How much faster the inputs learn than the layers above them, which overfit first."""
FEWEST_EPOCHS = 3
"""Before this the network is still its random start."""
LEAST_GAIN = 0.003
"""A smaller fall in the held-back loss is no reason to train for longer."""


@dataclass(frozen=True, eq=False)
class Trained:
    """What training gives."""

    weights: dict[str, Floats]
    """After the last epoch."""
    best_epoch: int
    best_loss: float
    """Of the held-back samples."""


def train(
    graph: Tensors, start: Mapping[str, Floats], params: GCN, epochs: int, loss: Loss, held_back: Loss | None = None
) -> Trained:
    """Descend `loss` for so many epochs, or until the `held_back` loss stops falling."""
    weights = {name: each.requires_grad_() for name, each in graph.place(start).items()}
    moments = {name: (torch.zeros_like(each), each.new_zeros(())) for name, each in weights.items()}
    best_epoch, best_loss = epochs, np.inf
    for epoch in range(epochs + 1):
        outputs = forward(params.layer, weights, graph)[0]
        if not outputs.isfinite().all():
            raise InputError(f"{params.layer} diverged in epoch {epoch}. Lower learning_rate.")
        if held_back is not None and epoch >= min(FEWEST_EPOCHS, epochs):
            current = held_back.value(outputs)
            if current < best_loss - LEAST_GAIN:
                best_epoch, best_loss = epoch, current
            elif params.patience and epoch - best_epoch >= params.patience:
                break
        if epoch == epochs:
            break
        gradients = torch.autograd.grad(outputs @ loss.gradient(outputs), list(weights.values()))
        with torch.no_grad():
            for (name, weight), gradient in zip(weights.items(), gradients, strict=True):
                rate = params.learning_rate * (INPUT_RATE if name == "input" else 1)
                weight -= rate * _direction(gradient, *moments[name], epoch + 1)
            _shrink(weights["input"], graph.owner, params.learning_rate * INPUT_RATE * params.sparsity)
    return Trained({name: each.detach().cpu().numpy() for name, each in weights.items()}, best_epoch, best_loss)


def _direction(gradient: Tensor, mean: Tensor, square: Tensor, step: int) -> Tensor:
    """Update the moments in place, and give the step before its learning rate."""
    mean.lerp_(gradient, 1 - MOMENTUM)
    square.lerp_(gradient.square().mean(), 1 - MEMORY)
    return mean / (1 - MOMENTUM**step) / ((square / (1 - MEMORY**step)).sqrt() + 1e-8)


def _shrink(inputs: Tensor, owner: Tensor, amount: float) -> None:
    """The group lasso's proximal step: take `amount` off the root mean square of each owner's rows."""
    rows = torch.bincount(owner)
    size = (inputs.new_zeros(len(rows)).index_add(0, owner, inputs.square().mean(dim=1)) / rows).sqrt()
    inputs *= (1 - amount / size.clamp(min=1e-12)).clamp(min=0)[owner, None]
