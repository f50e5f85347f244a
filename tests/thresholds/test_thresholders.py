from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_curve

from kgcore import InputError, Settings, Survival, stats
from kgcore.testing import simulate
from kgcore_thresholds import fixed, logrank, mean, median, quantile, youden


def candidates(column, share=0.1):
    known = column[~np.isnan(column)]
    return [cut for cut in np.unique(known) if min((known > cut).mean(), (known <= cut).mean()) >= share]


def test_plain_cutoffs_ignore_missing_values():
    values, task = np.array([[1.0, 2, 3, 10, np.nan], [0, 5, 5, 5, 5]]).T, simulate(5)
    assert median.run(values, task, Settings()).tolist() == [2.5, 0]
    assert mean.run(values, task, Settings()).tolist() == [4, 4]
    assert quantile.run(values, task, quantile.Params())[0].tolist() == [1.75, 4.75]
    assert fixed.run(values, task, fixed.Params(cutoffs=[7])).tolist() == [[7], [7]]


@pytest.mark.parametrize("kind", ["survival", "delayed", "label"])
def test_logrank_is_the_best_of_trying_each_cut(kind):
    rng = np.random.default_rng(1)
    task = simulate(70, 6, 0, outcome="label" if kind == "label" else "survival")
    if kind != "label":
        time = np.ceil(task.outcome.time)
        entry = np.floor(time * rng.random(70)) if kind == "delayed" else None
        task = replace(task, outcome=Survival(time, task.outcome.event, entry))
    task = replace(task, strata=rng.choice(["a", "b"], 70))
    values = np.where(rng.random((70, 6)) < 0.15, np.nan, task.values.round(1))
    for column, found in zip(values.T, logrank.run(values, task, logrank.Params()), strict=True):
        rows, cuts = ~np.isnan(column), candidates(column)
        chi2 = [stats.logrank(task.outcome.take(rows), column[rows] > cut, task.strata[rows]).chi2 for cut in cuts]
        assert found == cuts[np.argmax(chi2)]


def test_youden_on_a_label_is_the_corner_of_the_roc_curve():
    task = simulate(200, 1, 0, outcome="label", effect=lambda x: 2 * x[:, 0])
    false, true, thresholds = roc_curve(task.outcome.event, task.values[:, 0], drop_intermediate=False)
    assert youden.run(task.values, task, youden.Params())[0] == thresholds[np.argmax(true - false) + 1]


@pytest.mark.parametrize("method", [youden, logrank])
def test_a_planted_step_is_found_and_hopeless_columns_get_no_cut(method):
    task = simulate(2000, 1, 0, effect=lambda x: 1.5 * (x[:, 0] > 0.6))
    values = np.column_stack([task.values, -task.values, np.ones(2000), np.arange(2000) < 50])
    assert method.run(values, task, method.Params()) == pytest.approx([0.6, -0.6, np.nan, np.nan], abs=0.1, nan_ok=True)


def test_the_fast_window_lands_within_a_step_of_its_grid():
    task = simulate(2000, 1, 0, effect=lambda x: 1.5 * (x[:, 0] > 0.6))
    exact, fast = (logrank.run(task.values, task, logrank.Params(fast=fast))[0] for fast in (False, True))
    assert abs(exact - fast) < np.ptp(candidates(task.values[:, 0])) / 9


def test_youden_does_not_take_short_follow_up_for_survival():
    """Those below -0.5 are followed briefly and seldom seen to die; the true step is at 0.5."""
    rng = np.random.default_rng(0)
    task = simulate(4000, 1, 0)
    x = task.values[:, 0]
    death, loss = rng.exponential(np.where(x > 0.5, 0.3, 1)), rng.exponential(np.where(x < -0.5, 0.6, 20))
    task = replace(task, outcome=Survival(np.minimum(death, loss), death <= loss))
    assert youden.run(task.values, task, youden.Params())[0] == pytest.approx(0.5, abs=0.1)
    with pytest.raises(InputError, match="horizon"):
        youden.run(task.values, task, youden.Params(horizon=1e6))
