"""A plugin's declaration, which can be read without importing its implementation."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from ..contracts.errors import nearest

API = 1
NEEDS = ("graph", "markers", "outcome", "treatment", "prior")
RESULTS = (
    *("communities", "scores", "embedding", "groups", "predictions", "cutoff", "vectors", "selected", "task", "graph"),
    *("signatures", "metrics", "tables", "notes", "state", "patients", "held_out"),
)
GIVES = {"reader": ("tables", "network", "download"), "builder": RESULTS, "algorithm": RESULTS, "recipe": RESULTS}


@dataclass(frozen=True)
class Spec:
    """What a hook returns for each plugin.

    >>> Spec("excess", "Excess events by marker", "my_package.excess", needs=("markers", "outcome")).name
    'excess'
    """

    name: str
    summary: str
    implementation: Any
    """`"package.module"` or `"package.module:object"`, imported on first use; or the object itself. It follows the
    Protocol of its kind. A plain function is taken as `run`."""
    citation: str = ""
    params: Any = None
    """The `Params` class or its import string, where the implementation does not hold it or needs an extra."""
    needs: tuple[str, ...] | None = None
    """Any of `graph`, `markers`, `outcome`, `treatment` and `prior`, and the kinds of outcome that it is limited to. An
    algorithm needs a graph by default, and a builder markers."""
    gives: tuple[str, ...] = ()
    """The Result fields that it fills. For a reader: `tables`, `network` or `download`. For an assessor: the names of
    its tables, which no other plugin can then take."""
    uses_outcome: bool | str = True
    """False hides the outcome from it. A string names the parameter that decides."""
    claims: int = 0
    """How many claims an assessor makes about its chain, beyond those about groups, predictions and node scores. They
    are counted when the 5% is divided."""
    builder: Mapping[str, Any] | None = None
    """The step that builds its graph when it is named on its own, if not the default builder."""
    default_for: str = ""
    """A role that it fills unless the config names another: `recipe`, `loader`, `builder`, `own-graph`, `thresholder`,
    `fixed-cutoff`, `bootstrap`, `permutation`, `folds`, `genes`, `nomenclature`, `gene-sets`, `pooler`, `standard`, the
    model of the covariates alone, or `earlier`, the step that follows each model when a prior is an earlier run. A
    Result field, like `embedding`, makes it follow any algorithm that gives that field and is named on its own.

    `run` adds an algorithm to every run that names no plugin."""
    draws: int | None = None
    """For a costly plugin, the most bootstraps or permutations that it gets unless the config sets `bootstrap`."""
    order: int = 50
    """Readers are tried, and families, assessors, sections, reporters and followers run, from the lowest."""
    requires: tuple[str, ...] = ()
    """Modules that it imports from an optional install."""
    extra: str = ""
    """The extra that installs them."""
    formerly: tuple[str, ...] = ()
    """Each `package:name` under which saved runs know it, if it has moved."""
    api: int = API
    threads: bool = False
    """For a step, a thresholder or a family: several threads may call it at once, and it does most of its work outside
    the interpreter's lock. Its draws then need no other processes, and a thresholder gets its columns in blocks."""

    def fault(self, kind: str, outcomes: Collection[str]) -> str:
        """What is misspelt in it, given its kind and the installed kinds of outcome; or nothing."""
        allowed: dict[str, tuple[str, ...] | None] = {"needs": (*NEEDS, *outcomes), "gives": GIVES.get(kind)}
        for key, known in allowed.items():
            words = getattr(self, key) or ()
            if isinstance(words, str):
                return f'{key} must be a tuple, such as ("{words}",)'
            if known is not None and (unknown := [word for word in words if word not in known]):
                hint = nearest(unknown[0], known, 1) or f" It may hold {', '.join(known)}."
                return f"{key} holds '{unknown[0]}', which is unknown.{hint}"
        return ""
