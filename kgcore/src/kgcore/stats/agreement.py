"""Agreement between two groupings."""

from ..contracts.arrays import Floats


def adjusted_rand(table: Floats) -> float:
    """The adjusted Rand index of a contingency table (Hubert and Arabie 1985)."""
    both, first, second, pairs = ((n * (n - 1)).sum() for n in (table, table.sum(0), table.sum(1), table.sum()))
    chance = first * second / (pairs or 1)
    most = (first + second) / 2
    return 1.0 if most == chance else float((both - chance) / (most - chance))
