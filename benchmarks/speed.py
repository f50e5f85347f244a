"""Whole runs, from file to report, beside the PRESSnet paper's own tools.

Name jobs to run only those. The example configs need KGRUN_DATA.
"""

import sys
import tempfile
import time
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
from lifelines import CoxPHFitter
from lifelines.statistics import logrank_test
from measure import KGRUN, measure, write_cohort
from tables import header, row

PAPER_SIZE = (615, 834, 216)
"""1,050 features, so 646,000 edges."""
GENES_SIZE = (500, 20_000, 0)
DRAWS, SIGNATURES, SUBSAMPLES = 50, 2450, 50
PAPER_JOB = [
    "--plugin=pagerank",
    "--set=graph.wild_type=true",
    "--set=plugin.pagerank.top=50",  # 2 × (50 choose 2) pairs
    "--set=plugin.search.subsample=0.8",
    f"--set=robustness.permutations={DRAWS}",
]
JOBS = {
    "paper": ("PRESSnet's largest job, with the search-wide null at 50 shuffles", PAPER_SIZE, PAPER_JOB),
    "default": ("Defaults on that cohort", PAPER_SIZE, []),
    "genes": ("Defaults, 500 patients × 20,000 genes", GENES_SIZE, []),
    "cuts": (
        "`logrank` cut-offs, 800 × 250",
        (800, 200, 50),
        ["--plugin=pair-search", "--set=thresholds.default=logrank"],
    ),
    "wide": ("Defaults, 1,000 patients × 20,000 genes", (1000, 20_000, 0), []),
    "tall": ("Defaults, 100,000 patients × 200 features", (100_000, 150, 50), []),
}
EXAMPLES = {
    "lung_msk_mind_2020": "Defaults on a real lung cohort, `examples/lung_msk_mind_2020.toml`",
    "egnf_breast": "EGNF with its controls, `examples/egnf_breast.toml`",
}
TRIES = 2
"""The quickest counts, for the baselines too. A job's first run also compiles its loops."""


def baseline(file: Path, draws: int = 2, tests: int = 500) -> float:
    """Seconds for the paper's job in networkx and lifelines. A few draws and tests are timed, and scaled to all."""
    rng, start = np.random.default_rng(0), time.perf_counter()
    table = pd.read_csv(file, index_col="id")
    features = table.drop(columns=["months", "died"])
    high = features > features.median()
    edges = high.rename_axis(columns="feature").stack().reset_index(name="high")
    edges["marker"] = edges["feature"] + edges["high"].astype(str)
    loaded = time.perf_counter()
    for draw in range(2 * draws):
        if draw < draws:
            drawn, died = edges[edges["id"].isin(rng.choice(table.index, len(table)))], table["died"]
        else:
            drawn, died = edges, pd.Series(rng.permutation(table["died"]), table.index)
        graph = nx.from_pandas_edgelist(drawn, "id", "marker")
        graph.add_edges_from((patient, f"died={value}") for patient, value in died.items() if patient in graph)
        for outcome in ("died=0", "died=1"):
            nx.pagerank(graph, personalization={outcome: 1})
    walked = time.perf_counter()
    for _ in range(tests):
        rows, (first, second) = rng.random(len(table)) < 0.8, rng.choice(features.columns, 2, replace=False)
        inside = high[first] & high[second]
        a, b = table.loc[rows & inside, ["months", "died"]], table.loc[rows & ~inside, ["months", "died"]]
        logrank_test(a["months"], b["months"], a["died"], b["died"])
    tested = time.perf_counter()
    return loaded - start + (walked - loaded) * DRAWS / draws + (tested - walked) * SIGNATURES * SUBSAMPLES / tests


def gene_by_gene(file: Path, genes: int = 100) -> float:
    """Seconds for a Cox fit of each gene in lifelines. A few are timed, and scaled to all."""
    table = pd.read_csv(file, index_col="id", usecols=range(3 + genes))
    start = time.perf_counter()
    for gene in table.columns.drop(["months", "died"]):
        CoxPHFitter().fit(table[["months", "died", gene]], "months", "died")
    return (time.perf_counter() - start) * GENES_SIZE[1] / genes


BASELINES = {PAPER_SIZE: baseline, GENES_SIZE: gene_by_gene}


def main(names: list[str]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        baselines: dict[tuple[int, int, int], float] = {}
        header("Job", "Seconds", "GB", "Baseline, seconds", "Times faster")
        for name in names:
            if name in EXAMPLES:
                title, size, options = EXAMPLES[name], None, []
                config = Path(__file__).parent.parent / "examples" / f"{name}.toml"
            else:
                title, size, options = JOBS[name]
                config = write_cohort(folder, *size)
            if size in BASELINES and size not in baselines:
                baselines[size] = min(BASELINES[size](config.with_suffix(".csv")) for _ in range(TRIES))
            command = [*KGRUN, "--config", config, *options, "--out", folder / name, "--force"]
            seconds, memory = min(measure(*command) for _ in range(TRIES))
            against = (f"{baselines[size]:,.0f}", f"{baselines[size] / seconds:.0f}") if size in baselines else ("", "")
            row(title, f"{seconds:.1f}", f"{memory:.1f}", *against)


if __name__ == "__main__":
    main(sys.argv[1:] or [*JOBS, *EXAMPLES])
