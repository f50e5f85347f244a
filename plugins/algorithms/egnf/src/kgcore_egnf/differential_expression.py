"""Genes that differ between two classes, within patients where patients have both."""

from typing import Literal

import numpy as np
import pandas as pd
from pydantic import Field

from kgcore import Context, Graph, InputError, Ints, Result, Settings, Task
from kgcore.stats import benjamini_hochberg

from .deseq2 import deseq2
from .log_expression import reference, size_factors
from .moderated_t import moderated_t

MOST_ZEROS = 0.8
"""A gene with more zero counts than this share is not tested, as in EGNF."""


class Params(Settings):
    test: Literal["auto", "deseq2", "moderated-t"] = "auto"
    """`auto` is DESeq2 where every gene has raw counts, and otherwise the moderated t-test."""
    fdr: float = Field(0.05, gt=0, le=1)
    """Keep the genes that pass this false discovery rate."""
    most: int = Field(1000, ge=1)
    """Keep no more than this many."""
    fewest: int = Field(32, ge=1)
    """Keep at least this many, the best first, whether or not they pass."""
    shortlist: int = Field(1000, ge=1)
    """DESeq2 fits only this many genes, the best by the moderated t-test."""
    within_patient: bool | None = None
    """Compare each patient's own samples. By default, where half the samples are from patients with both classes."""


def run(graph: Graph, task: Task, params: Params, context: Context) -> Result:
    assert task.outcome is not None
    genes = task.select(column.name for column in task.columns if column.kind == "numeric")
    if not genes.columns:
        raise InputError("differential-expression needs numeric columns, such as expression, and the data has none.")
    rows, block = _design(task, params.within_patient)
    positive, values = task.outcome.event[rows], genes.values[rows].astype(float)
    # An earlier step may have taken logs; the counts are still in the chain's source.
    library = context.source.select(column.name for column in context.source.columns if column.scale == "counts")
    if library.depth is not None:
        library = library.with_features(np.rint(library.values * library.depth[:, None]), library.columns)
    counted = genes.names.isin(library.names)
    test = params.test if params.test != "auto" else "deseq2" if counted.all() else "moderated-t"
    if test == "deseq2" and not counted.all():
        raise InputError(f'DESeq2 needs raw counts, and {genes.names[~counted][0]} has none. Use test = "auto".')
    counts = library.matrix(genes.names)[rows]
    depth = size_factors(library.values[rows], reference(library.values[rows]))
    values[:, counted] = np.log2(counts[:, counted] / depth[:, None] + 1)
    tested = np.flatnonzero((counts == 0).mean(axis=0) <= MOST_ZEROS)
    effect, statistic, p = np.zeros(len(counted)), np.zeros(len(counted)), np.ones(len(counted))
    effect[tested], statistic[tested], p[tested] = moderated_t(values[:, tested], positive, block)
    if test == "deseq2":
        best = np.argsort(-np.abs(statistic), kind="stable")
        best = best[(statistic[best] != 0) & ~np.isnan(counts[:, best]).any(axis=0)][: params.shortlist]
        if not len(best):
            raise InputError(
                'DESeq2 found no gene that varies and has a count in every sample. Try test = "moderated-t".'
            )
        p[:] = 1
        effect[best], statistic[best], p[best] = deseq2(counts[:, best], depth, positive, block)
    passed = int((benjamini_hochberg(p[tested]) <= params.fdr).sum())
    kept = np.lexsort((-np.abs(statistic), p))[: min(max(passed, params.fewest), params.most)]
    table = pd.DataFrame({"feature": genes.names, "log2_fold_change": effect, "statistic": statistic}).iloc[kept]
    notes = (f"{passed} genes differ at a false discovery rate of {params.fdr:g}; the best {len(kept)} are kept.",)
    return Result(
        selected=tuple(table["feature"]),
        metrics={"differential_test": test, "differential_genes": passed, "within_patient": bool(block.any())},
        tables={"differential": table},
        notes=notes if passed < len(kept) else (),
    )


def _design(task: Task, within_patient: bool | None) -> tuple[Ints, Ints]:
    """The rows to compare, and each one's block: its patient, or one for all."""
    assert task.outcome is not None
    classes = pd.Series(task.outcome.event).groupby(task.patients).transform("nunique").to_numpy()
    rows = np.flatnonzero(classes == 2)
    patients, block = np.unique(task.patients[rows], return_inverse=True)
    if within_patient and len(patients) < 3:
        raise InputError(
            f"within_patient = true needs patients with a sample of each class, and there are {len(patients)}. "
            "Name the patient column in [cohort] patient."
        )
    if within_patient or (within_patient is None and len(patients) >= 3 and 2 * len(rows) >= len(task)):
        return rows, block
    return np.arange(len(task)), np.zeros(len(task), int)
