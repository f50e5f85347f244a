import numpy as np
import pytest

from kgcore import Context, Graph, Result
from kgcore.engine.setup import Setup
from kgcore.plugins.registry import registry
from kgcore.testing import simulate

METHODS = (
    *("deepwalk", "node2vec", "walklets", "metapath2vec", "sociodim", "glee", "netmf", "randne", "nodesketch"),
    *("boostne", "transe", "distmult", "complex"),
)


@pytest.fixture(params=METHODS)
def method(request):
    for module in registry().get(request.param).spec.requires:
        pytest.importorskip(module)
    return request.param


@pytest.fixture(scope="session")
def fit():
    """One plugin's Result on a graph."""
    task = simulate()

    def fit(name, graph, seed=0, **given):
        plugin, context = registry().get(name), Context(np.random.default_rng(seed), Result(), task, Setup())
        return plugin.load().run(graph, task, plugin.params(given), context)

    return fit


@pytest.fixture(scope="session")
def planted():
    """A network of three communities, and each node's community."""

    def planted(size, inside=12, outside=3, seed=0):
        community = np.arange(size) % 3
        chance = np.where(community[:, None] == community, inside * 3 / size, outside * 1.5 / size)
        source, target = np.nonzero(np.triu(np.random.default_rng(seed).random((size, size)) < chance, 1))
        return Graph.from_edges([f"n{i:05}" for i in range(size)], "gene", source, target), community

    return planted
