import numpy as np
import pytest
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.neighbors import kneighbors_graph

from kgcore import Column, Context, InputError, Result
from kgcore.testing import conformance, simulate
from kgcore_graphs import similarity

test_fusion = conformance("similarity", {"method": "fusion"})


def joined(task, **params):
    context = Context(np.random.default_rng(0), Result(), task, None)
    return similarity.run(None, task, similarity.Params(**params), context).adjacency


def standard(values):
    return (values - values.mean(axis=0)) / values.std(axis=0)


def test_the_cosine_cut_agrees_with_scikit_learn(monkeypatch):
    monkeypatch.setattr(similarity, "BLOCK_CELLS", 5000)
    task = simulate(200, 0, 20)
    expected = (cosine_similarity(task.values) >= 0.5 - 1e-9) & ~np.eye(200, dtype=bool)
    np.testing.assert_array_equal(joined(task, method="cosine").toarray(), expected)
    monkeypatch.setattr(similarity, "MOST_EDGES", 10)
    with pytest.raises(InputError, match="neighbours"):
        joined(task, method="cosine")


def test_neighbours_agree_with_scikit_learn(monkeypatch):
    monkeypatch.setattr(similarity, "BLOCK_CELLS", 5000)
    task = simulate(200, 12, 0)
    chosen = kneighbors_graph(standard(task.values), 15, metric="cosine").toarray()
    np.testing.assert_array_equal(joined(task).toarray(), np.maximum(chosen, chosen.T))


def test_approximate_neighbours_are_mostly_the_true_ones():
    task = simulate(6000, 20, 0)
    exact = joined(task, exact_up_to=6000)
    assert (joined(task) * exact).sum() / exact.sum() > 0.85


def test_fusion_gives_a_small_modality_an_equal_say():
    rng, truth = np.random.default_rng(0), np.arange(240) % 3
    values = np.hstack([4 * np.eye(3)[truth], np.zeros((240, 300))]) + rng.standard_normal((240, 303))
    columns = [Column(f"F{j}", modality="clinical" if j < 3 else "expression") for j in range(303)]
    task = simulate(240, 1, 0).with_features(values, columns)
    values[:20, 3:] = np.nan

    def purity(method):
        source, target = joined(task, method=method).nonzero()
        return (truth[source] == truth[target]).mean()

    assert purity("fusion") > purity("neighbours") + 0.2
