import json
import subprocess
import sys
import time

import pandas as pd
import pytest

import kgcore

distributed = pytest.importorskip("distributed")


@pytest.fixture
def cluster(tmp_path):
    """A real scheduler and two workers on loopback."""
    file, dask = tmp_path / "scheduler.json", [sys.executable, "-m", "dask"]
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--scheduler-file", file]
    processes = [subprocess.Popen([*dask, "scheduler", "--port", "0", *local])]
    processes += [subprocess.Popen([*dask, "worker", "--nthreads", "1", "--no-nanny", *local]) for _ in range(2)]
    try:
        for _ in range(600):
            if file.exists() and file.read_text().endswith("}"):
                break
            time.sleep(0.1)
        address = json.loads(file.read_text())["address"]
        with distributed.Client(address) as client:
            client.wait_for_workers(2, timeout=60)
        yield address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_gives_the_same_results_even_when_a_worker_is_killed(cluster, config):
    address, workers = cluster

    def kill_midway(label, done, total):
        if label == "Permutations" and 0 < done < total:
            workers[0].kill()

    keys = {"robustness": {"bootstrap": 20}}
    expected = kgcore.run(config, jobs=1, **keys)
    for options in ({"jobs": 2}, {"scheduler": address}, {"scheduler": address, "progress": kill_midway}):
        run = kgcore.run(config, **options, **keys)
        assert run.info == expected.info
        for name, table in expected.tables.items():
            pd.testing.assert_frame_equal(run.tables[name], table, check_exact=True)
    assert workers[0].poll() is not None
