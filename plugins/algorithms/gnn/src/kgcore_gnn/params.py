"""The networks' parameters, which can be read without torch."""

from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from kgcore import Settings


class GCN(Settings):
    """What all three networks have."""

    layer: ClassVar[str] = "gcn"

    layers: int = Field(2, ge=1, le=8)
    """Rounds of message passing."""
    width: int = Field(16, ge=1, le=1024)
    """The length of each node's vector."""
    features: int = Field(100, ge=1)
    """With more features than this, only those that follow the training outcome most closely are read."""
    neighbours: int = Field(5, ge=0)
    """In a sample's own graph of clusters, each node listens to this many others: those it overlaps most."""
    epochs: int = Field(100, ge=1)
    """The most passes over the training samples."""
    patience: int = Field(10, ge=0)
    """Stop when a held-back fifth of the patients has not improved for this many epochs, then train on everyone for
    the best number. With 0, train once for all `epochs`."""
    learning_rate: float = Field(0.002, gt=0, le=1)
    """The step size of the layers. The inputs' is 25 times as large."""
    sparsity: float = Field(0.7, ge=0, lt=1)
    """The group lasso on the inputs: a feature stays out while its gradient is below this share of the typical one."""
    trials: int = Field(0, ge=0)
    """Optuna trials, inside the training patients, for the layers, width, heads, learning rate and sparsity. Those
    that you set stay as they are."""
    tuning_folds: int = Field(3, ge=2)
    """Folds that score each trial."""
    backend: Literal["torch", "pyg", "dgl"] = "torch"
    """The library that passes the messages. All give the same network, and plain `torch` is the quickest."""
    device: str = Field("auto", pattern=r"^(auto|cpu|cuda(:\d+)?)$")
    """`auto` is `cuda` where torch finds a GPU and the back end is not DGL, and otherwise `cpu`."""


class GAT(GCN):
    """With attention."""

    layer: ClassVar[str] = "gat"

    heads: int = Field(2, ge=1)
    """Attention heads, which divide the width between them."""
    attribution: Literal["explainer", "attention"] = "explainer"
    """Score nodes by GNNExplainer's mask, or by the attention that the last layer pays them."""

    @model_validator(mode="after")
    def _heads_divide_width(self) -> Self:
        if self.width % self.heads:
            raise ValueError(f"width must be a multiple of heads; found {self.width} and {self.heads}.")
        return self


class GATv2(GAT):
    """The same, for attention that depends on both ends of an edge together."""

    layer: ClassVar[str] = "gatv2"
