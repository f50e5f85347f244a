"""DeePaN on planted subtypes and on two real cohorts, and the time and memory of whole default runs.

Name `planted`, `real` or `speed` to run only some. The real cohorts need KGRUN_DATA.
"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from measure import KGRUN, measure
from sklearn.metrics import adjusted_rand_score
from tables import header, row

import kgcore
from kgcore.testing import simulate

EXAMPLES = Path(__file__).parent.parent / "examples"


def subtypes(patients: int, k: int, shift: float, seed: int) -> tuple[kgcore.Task, np.ndarray]:
    """Like the paper's cohort, 50 clinical values (a tenth of them missing) and 50 genes."""
    rng = np.random.default_rng(seed)
    truth = rng.integers(k, size=patients)
    task = simulate(patients, 50, 50, effect=lambda x: np.linspace(-0.5, 0.5, k)[truth], seed=seed)
    task.values[:, :50] += shift * rng.standard_normal((k, 50))[truth]
    task.values[:, :50][rng.random((patients, 50)) < 0.1] = np.nan
    task.values[:, 50:] = rng.random((patients, 50)) < np.where(np.arange(50) // 5 == truth[:, None], 0.45, 0.05)
    columns = [replace(c, modality="clinical") if c.kind == "numeric" else c for c in task.columns]
    return task.with_features(task.values, columns), truth


def planted() -> None:
    variants = {
        "default": {},
        "cosine": {"similarity": {"method": "cosine"}},
        "fusion": {"similarity": {"method": "fusion"}},
        "transductive": {"mgae": {"transductive": True}},
        "no graph": {"similarity": {"neighbours": 0}},
    }
    header("Patients", "Subtypes", "Shift", *variants)
    for patients, k, shift in [(200, 3, 0.8), (1000, 5, 0.8), (200, 3, 0.4), (1000, 5, 0.4)]:
        scores = np.zeros((5, len(variants)))
        for seed, j in np.ndindex(scores.shape):
            task, truth = subtypes(patients, k, shift, seed)
            tables = {"deepan": {"controls": False}, **list(variants.values())[j]}
            run = kgcore.analyse(task, kgcore.Config(plugins=["deepan"], plugin=tables, output={"assessors": []}))
            scores[seed, j] = adjusted_rand_score(truth, run.patients["deepan_group"])
        row(patients, k, shift, *(f"{ari:.2f}" for ari in scores.mean(axis=0)))


def real() -> None:
    for cohort, changes in [("tmb", []), ("tmb", ["plugin.deepan.k=5"]), ("metabric", [])]:
        changes = [*changes, 'output.assessors=["groups", "stability"]']
        config = kgcore.load_config(EXAMPLES / f"deepan_{cohort}.toml", changes)
        run = kgcore.analyse(kgcore.load_cohort(config), config)
        leads = run.tables["group_comparison"].set_index("against")
        print(f"\n{cohort} {' '.join(changes[:-1])}: subsample ARI {run.metrics['deepan']['stability']:.2f}\n")
        header("Chain", "Groups", "`group_p`", "Called", "Held-out C", "Lead of `deepan`")
        for name in ("deepan", *leads.index):
            own = run.metrics[name]
            lead = "" if name == "deepan" else "{difference:+.3f} ({low:+.3f} to {high:+.3f})".format(**leads.loc[name])
            row(
                name.removeprefix("deepan."),
                len(own["group_order"]),
                f"{own['group_p'] or np.nan:.1g}",
                f"{own['share_called']:.0%}",
                f"{own['group_c_index']:.3f}",
                lead,
            )


def speed() -> None:
    header("Patients", "Seconds", "Peak GB, all processes", "ARI")
    for patients in (2000, 50_000):
        task, truth = subtypes(patients, 5, 0.8, 0)
        with tempfile.TemporaryDirectory() as folder:
            table = task.to_frame().round(3).assign(months=task.outcome.time, dead=task.outcome.event.astype(int))
            table.to_csv(f"{folder}/cohort.csv")
            config = '[[data]]\npath = "cohort.csv"\nid = "sample"\n[outcome]\ntime = "months"\nevent = "dead"\n'
            Path(folder, "kgrun.toml").write_text(config)
            seconds, peak = measure(*KGRUN, "--config=kgrun.toml", "--plugin=deepan", "--out=run", cwd=Path(folder))
            ari = adjusted_rand_score(truth, pd.read_csv(f"{folder}/run/patients.csv")["deepan_group"])
        row(f"{patients:,}", f"{seconds:.1f}", f"{peak:.2f}", f"{ari:.2f}")


if __name__ == "__main__":
    for part in (planted, real, speed):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
            print()
