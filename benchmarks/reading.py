"""How long large inputs take to become a cohort, beside pandas parsing the same file and doing nothing else.

Run: python benchmarks/reading.py
"""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from kgcore import Config, load_cohort

OUTCOME = {"time": "months", "event": "died"}
rng = np.random.default_rng(0)


def names(prefix: str, count: int) -> np.ndarray:
    return np.array([f"{prefix}{i}" for i in range(count)])


def patients(count: int) -> dict[str, np.ndarray]:
    return {"id": names("S", count), "months": rng.exponential(20, count).round(1), "died": rng.integers(0, 2, count)}


def numbers(columns: np.ndarray, rows: int) -> dict[str, np.ndarray]:
    return dict(zip(columns, rng.normal(8, 2, (len(columns), rows)).round(4), strict=True))


def mutations(samples: int, rows: int) -> dict[str, np.ndarray]:
    return {
        "Hugo_Symbol": rng.choice(names("G", 500), rows),
        "Tumor_Sample_Barcode": rng.choice(names("S", samples), rows),
        "Variant_Classification": rng.choice(["Silent", "Missense_Mutation"], rows),
    }


def edges(rows: int) -> dict[str, np.ndarray]:
    return {"gene_a": rng.choice(names("G", 20_000), rows), "gene_b": rng.choice(names("G", 20_000), rows)}


CASES = {  # the table, and how many patients a separate clinical file holds
    "20,000 genes × 1,000 samples": (lambda: {"gene": names("G", 20_000), **numbers(names("S", 1000), 20_000)}, 1000),
    "1,000 samples × 20,000 genes": (lambda: {"id": names("S", 1000), **numbers(names("G", 20_000), 1000)}, 1000),
    "The same, with the outcome inside": (lambda: {**patients(1000), **numbers(names("f_", 20_000), 1000)}, 0),
    "100,000 patients × 200 columns": (lambda: {**patients(100_000), **numbers(names("f_", 200), 100_000)}, 0),
    "MAF: 1,000,000 rows, 50,000 samples": (lambda: mutations(50_000, 1_000_000), 50_000),
    "Network: 2,000,000 edges": (lambda: edges(2_000_000), None),
}


def write(table: dict[str, np.ndarray], path: Path) -> str:
    csv.write_csv(pa.table(table), path, csv.WriteOptions(quoting_style="none", batch_size=100_000))
    return str(path)


def prepare(case: str, folder: Path) -> tuple[str, Config]:
    make, count = CASES[case]
    path = write(make(), folder / "input.csv")
    if count is None:
        return path, Config(prior=[{"path": path}])
    clinical = [{"path": write(patients(count), folder / "clinical.csv"), "id": "id"}] if count else []
    return path, Config(data=[*clinical, {"path": path}], outcome=OUTCOME)


def seconds(function, argument) -> float:
    start = time.process_time()
    function(argument)
    return time.process_time() - start


if __name__ == "__main__":
    print("| Input | MB | `load_cohort`, CPU s | `pandas.read_csv` alone, CPU s |\n|---|---|---|---|")
    for case in CASES:
        with TemporaryDirectory() as folder:
            path, config = prepare(case, Path(folder))
            ours, theirs = seconds(load_cohort, config), seconds(pd.read_csv, path)
            print(f"| {case} | {Path(path).stat().st_size / 1e6:.0f} | {ours:.1f} | {theirs:.1f} |", flush=True)
