from dataclasses import replace

import networkx
import numpy as np
import pytest
from sklearn import cluster, datasets
from sklearn.metrics import adjusted_rand_score

from kgcore import Column, Config, InputError, analyse, apply_run, load_cohort
from kgcore.testing import simulate


def embedded(points):
    columns = [Column(f"dim{j:02}", modality="embedding") for j in range(points.shape[1])]
    return simulate(len(points), 1, 0).with_features(points, columns)


def grouped(task, plugin, assessors=(), **params):
    run = analyse(task, Config(plugins=[plugin], plugin={plugin: params}, output={"assessors": list(assessors)}))
    return run, run.patients[f"{plugin}_group"].fillna(0).to_numpy(int)


def blobs(patients, k, width=20, seed=0):
    points, truth = datasets.make_blobs(patients, width, centers=k, center_box=(-3, 3), random_state=seed)
    return embedded(points), truth


@pytest.mark.parametrize("plugin", ["kmeans", "spectral"])
@pytest.mark.parametrize("k, width", [(2, 20), (3, 400), (6, 20)])
def test_k_is_found_and_new_patients_are_placed(plugin, k, width):
    task, truth = blobs(480, k, width)
    old = np.arange(480) < 360
    run, groups = grouped(task.take(old), plugin)
    assert adjusted_rand_score(truth[old], groups) > 0.97 and f"{k} groups" in str(run)
    assert adjusted_rand_score(truth, apply_run(run, task).patients[f"{plugin}_group"]) > 0.97


@pytest.mark.parametrize("plugin", ["kmeans", "spectral"])
def test_noise_is_said_to_have_no_stable_groups(plugin):
    assert "no stable grouping (prediction strength" in str(grouped(simulate(300, 30, 0), plugin)[0])


def test_kmeans_is_as_tight_as_scikit_learns():
    points = np.random.default_rng(0).standard_normal((600, 8))
    groups = grouped(embedded(points), "kmeans", k=7)[1]
    inertia = sum(points[groups == g].var(axis=0).sum() * (groups == g).sum() for g in range(1, 8))
    assert inertia < 1.01 * cluster.KMeans(7, n_init=10, random_state=0).fit(points).inertia_


def test_dbscan_agrees_with_scikit_learn():
    points = datasets.make_moons(400, noise=0.07, random_state=0)[0]
    theirs = cluster.DBSCAN(eps=0.13, min_samples=10).fit(points)
    groups, core = grouped(embedded(points), "dbscan", radius=0.13)[1], theirs.core_sample_indices_
    assert ((groups == 0) == (theirs.labels_ == -1)).all() and (groups == 0).any()
    assert adjusted_rand_score(groups[core], theirs.labels_[core]) == 1


def test_spectral_follows_curved_shapes():
    points, truth = datasets.make_circles(1000, noise=0.03, factor=0.3, random_state=0)
    assert adjusted_rand_score(truth, grouped(embedded(points), "spectral", k=2)[1]) > 0.95


def test_the_linear_affinity_agrees_with_the_full_matrix():
    points = blobs(300, 4, 6)[0].values + 8
    affinity = np.abs(points @ points.T)
    scale = affinity.sum(axis=1) ** -0.5
    vectors = np.linalg.eigh(affinity * np.outer(scale, scale))[1][:, -4:]
    theirs = cluster.KMeans(4, n_init=10, random_state=0).fit_predict(
        vectors / np.linalg.norm(vectors, axis=1)[:, None]
    )
    assert adjusted_rand_score(theirs, grouped(embedded(points), "spectral", k=4, affinity="linear")[1]) > 0.98


@pytest.mark.parametrize("plugin", ["kmeans", "spectral", "dbscan"])
@pytest.mark.parametrize("value", [1.0, np.nan])
def test_identical_patients_are_one_group(plugin, value):
    task = replace(simulate(30, 3, 0), values=np.full((30, 3), value))
    assert set(grouped(task, plugin)[1]) == {1}


def test_cluster_stands_for_the_named_method():
    task = blobs(200, 3)[0]
    assert "radius" in grouped(task, "cluster", method="dbscan")[0].metrics["cluster"]
    assert grouped(task, "cluster", method="spectral", k=4)[1].max() == 4
    with pytest.raises(InputError, match="kmeans"):
        grouped(task, "cluster", method="kmean")


@pytest.mark.parametrize("method", ["pca", "tsne"])
def test_the_map_keeps_groups_apart(method):
    task, truth = blobs(90, 3)
    config = Config(plugins=["kmeans"], plugin={"map": {"method": method}}, output={"assessors": ["map"]})
    table = analyse(task, config).tables["kmeans.map"]
    assert table["sample"].tolist() == task.samples.tolist()
    assert adjusted_rand_score(truth, cluster.KMeans(3, n_init=5, random_state=0).fit_predict(table[["x", "y"]])) == 1


def test_an_embedding_with_no_patients_has_no_groups():
    config = Config(plugins=["sociodim"], prior=[{"graph": networkx.karate_club_graph(), "name": "graph"}])
    run = analyse(load_cohort(config), config)
    assert len(run.tables["sociodim.embedding"]) == 34 and "sociodim_group" not in run.patients
