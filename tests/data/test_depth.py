import numpy as np
import pandas as pd

import kgcore
from kgcore.cohort.cohort import Schema


def read(counts, like=None):
    data = [{"frame": counts.reset_index(names="id"), "id": "id", "modality": "expression"}]
    return kgcore.load_cohort(kgcore.Config(data=data), like)


def test_sequencing_depth_makes_no_marker_and_the_raw_counts_can_be_had_back():
    rng = np.random.default_rng(0)
    deep = np.arange(40) % 2 == 0
    counts = pd.DataFrame(rng.poisson(np.where(deep, 2000, 500)[:, None], (40, 300)), [f"p{i:02}" for i in range(40)])
    counts.columns = [f"G{j:03}" for j in range(300)]
    cohort = read(counts)
    high = kgcore.threshold(cohort.task).evaluate(cohort.task)[0][:, 1::2]
    assert abs(high[deep].mean() - 0.5) < 0.05
    assert np.allclose(cohort.task.values * cohort.task.depth[:, None], counts)
    alone = read(counts.head(1), Schema(cohort.task.columns, cohort.reading))
    assert np.allclose(alone.task.values, cohort.task.values[:1])
