"""What a module is called: the pathway that it overlaps most, and its hubs."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from kgcore import ALPHA, Ints, Task, installed

from .membership import Membership

HUBS, FEWEST_SHARED, LARGEST_SET, LONGEST_NAME = 3, 3, 500, 50
COLLECTION = "gene-sets"
"""The role of the knowledge plugins that hold pathways."""


def pathways_of(modules: Sequence[Ints], task: Task) -> list[str]:
    """Each module's most enriched pathway, of the user's and the shipped ones, if one passes Bonferroni's level."""
    from scipy.stats import hypergeom  # slow to import

    shipped = [plugin.load().run() for plugin in installed("knowledge") if plugin.spec.default_for == COLLECTION]
    sets = Membership.of([*task.priors.values(), *shipped], task.columns)
    sets = sets.take((sets.sizes >= FEWEST_SHARED) & (sets.sizes <= LARGEST_SET))
    annotated = sets.matrix.sum(axis=0) > 0
    found = []
    for members in modules:
        inside = np.isin(np.arange(len(annotated)), members) & annotated
        shared = sets.matrix @ inside
        likely = np.flatnonzero(
            shared >= np.maximum(FEWEST_SHARED, 2 * sets.sizes * inside.sum() / max(annotated.sum(), 1))
        )
        p = (
            hypergeom.sf(shared[likely] - 1, annotated.sum(), sets.sizes[likely], inside.sum())
            if len(likely)
            else np.ones(1)
        )
        found.append(sets.names[likely[p.argmin()]] if p.min() * len(sets.names) <= ALPHA and len(likely) else "")
    return found


def title(pathway: str, members: Sequence[str]) -> str:
    """Such as `Mitotic Prometaphase module (CDK1, TOP2A, BUB1)`."""
    if len(pathway) > LONGEST_NAME:
        pathway = pathway[:LONGEST_NAME].rpartition(" ")[0] + "…"
    return f"{pathway} module ({', '.join(members[:HUBS])})".lstrip()
