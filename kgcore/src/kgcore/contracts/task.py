"""A cohort, ready for analysis."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from .arrays import Bools, Floats, Ints, Strings, crossed
from .graph import Graph
from .markers import Markers
from .outcome import Outcome


@dataclass(frozen=True)
class Column:
    """One feature. A binary column holds 0 and 1, and a categorical one positions in `levels`."""

    name: str
    kind: Literal["numeric", "binary", "categorical"] = "numeric"
    modality: str = "clinical"
    """`clinical`, `mutation`, `cna`, `expression`, `embedding`, or the user's own word."""
    scale: Literal["linear", "log", "counts"] = "linear"
    gene: str | None = None
    levels: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Task:
    """Samples × features, with NaN wherever a value was not measured. It may have no rows."""

    values: Floats
    columns: tuple[Column, ...]
    samples: Strings
    """Unique ids; the patient's own id where each patient has one sample."""
    patients: Strings
    outcome: Outcome | None = None
    treatment: Bools | None = None
    """True in the experimental arm."""
    arms: tuple[str, str] = ("control", "treated")
    strata: Strings | None = None
    """The user's strata crossed with the cohort."""
    covariates: pd.DataFrame | None = None
    """Raw values to adjust for, numeric or text. Only patients who are merely predicted may lack some."""
    cohort: Strings | None = None
    batch: Strings | None = None
    panel: Strings | None = None
    depth: Floats | None = None
    """What each sample's `counts` columns were divided by; multiply by it for the raw counts."""
    priors: Mapping[str, Graph] = field(default_factory=dict)
    strata_columns: pd.DataFrame | None = None
    """The columns that `strata` crosses, if they are known."""
    earlier: pd.DataFrame | None = None
    """What earlier runs, of other patients, found for each feature. The pooler makes it, and its plugins read it."""
    markers: Markers | None = None
    """Set by the runner, from the training patients alone."""

    def __len__(self) -> int:
        return len(self.samples)

    @cached_property
    def names(self) -> pd.Index:
        """The columns' names."""
        return pd.Index([column.name for column in self.columns], dtype=object)

    @cached_property
    def paired(self) -> bool:
        """Whether most patients have samples on both sides of the outcome, and so are each compared with themselves."""
        if self.outcome is None or not self.outcome.by_sample or not len(self):
            return False
        patient = pd.factorize(self.patients)[0]
        events = np.bincount(patient, self.outcome.event)
        return bool(np.mean((events > 0) & (events < np.bincount(patient))) >= 0.5)

    @property
    def declared(self) -> Ints:
        """Each sample's stratum crossed with its batch, numbered. Every effect is estimated within these."""
        return crossed(len(self), self.patients) if self.paired else crossed(len(self), self.strata, self.batch)

    @property
    def blocks(self) -> Ints:
        """The same, crossed with its gene panel too. Samples are compared, and shuffled, only within these."""
        return self.declared if self.paired else crossed(len(self), self.declared, self.panel)

    def take(self, rows: Ints | Bools) -> Task:
        """Some rows. A row taken again, as in a bootstrap, keeps its patient and gets the sample id `<id>#2`."""
        arrays: dict[str, Any] = {
            name: array[rows]
            for name in ("values", "samples", "patients", "treatment", "strata", "cohort", "batch", "panel", "depth")
            if (array := getattr(self, name)) is not None
        }
        if rows.dtype != bool and len(np.unique(rows)) < len(rows):
            arrays["samples"] = np.char.add(arrays["samples"], self._copy_marks(rows))
        return replace(
            self,
            outcome=None if self.outcome is None else self.outcome.take(rows),
            covariates=None if self.covariates is None else self.covariates.iloc[rows].reset_index(drop=True),
            strata_columns=None if self.strata_columns is None else self.strata_columns.iloc[rows],
            **arrays,
        )

    def _copy_marks(self, rows: Ints | Bools) -> Strings:
        copy = pd.Series(rows).groupby(rows).cumcount().to_numpy() + 1
        mark = "#" * (1 + np.char.count(self.samples, "#").max())  # stays unique in a bootstrap of a bootstrap
        return np.where(copy > 1, np.char.add(mark, copy.astype(f"U{len(str(copy.max()))}")), "")

    def select(self, names: Iterable[str]) -> Task:
        """The named columns that the task has, in the task's order, with their markers."""
        keep = self.names.isin(list(names))
        markers = self.markers
        if markers is not None:
            markers = markers.take(pd.Index(markers.features).isin(self.names[keep]))
        columns = tuple(self.columns[j] for j in np.flatnonzero(keep).tolist())
        return replace(self, values=self.values[:, keep], columns=columns, markers=markers)

    def with_features(self, values: Floats, columns: Iterable[Column]) -> Task:
        """The same samples described by other features."""
        return replace(self, values=values, columns=tuple(columns), markers=None)

    @property
    def covariate_columns(self) -> tuple[Column, ...]:
        """The covariates, described as features are. A model keeps these, to give to `with_covariates`."""
        covariates = {} if self.covariates is None else dict(self.covariates.items())
        return tuple(_described(covariates[name]) for name in sorted(covariates, key=str))

    def with_covariates(self, columns: Sequence[Column]) -> Task:
        """The same samples with some covariates before their features. An absent one, or a new level, is missing."""
        if not columns:
            return self
        given = pd.DataFrame(self.covariates, range(len(self)) if self.covariates is None else None)
        given = given.reindex(columns=[column.name for column in columns])
        rest = self.select(self.names.difference(given.columns))
        values = np.column_stack([*(_coded(given[column.name], column) for column in columns), rest.values])
        return self.with_features(values, (*columns, *rest.columns))

    def positions(self, names: Iterable[str]) -> Ints:
        """Where the named columns are; -1 for one that the task lacks."""
        names = names.tolist() if isinstance(names, np.ndarray) else names
        return np.array([self._position.get(name, -1) for name in names], int)

    @cached_property
    def _position(self) -> dict[str, int]:
        return {column.name: j for j, column in enumerate(self.columns)}

    def matrix(self, names: Iterable[str]) -> Floats:
        """The values of the named columns, in that order; a column that the task lacks is all missing."""
        where = self.positions(names)
        if (where >= 0).all():
            return self.values[:, where]
        matrix = np.full((len(self), len(where)), np.nan)
        matrix[:, where >= 0] = self.values[:, where[where >= 0]]
        return matrix

    def to_frame(self) -> pd.DataFrame:
        """The features as a table indexed by sample, with categories spelt out."""
        frame = pd.DataFrame(self.values, index=pd.Index(self.samples, name="sample"), columns=self.names)
        for column in self.columns:
            if column.kind == "categorical":
                frame[column.name] = frame[column.name].map(dict(enumerate(column.levels)))
        return frame


def _described(cells: pd.Series) -> Column:
    if pd.api.types.is_numeric_dtype(cells):
        return Column(str(cells.name), "binary" if cells.isin([0, 1]).all() else "numeric")
    return Column(str(cells.name), "categorical", levels=tuple(sorted(set(cells.dropna().astype(str)))))


def _coded(cells: pd.Series, column: Column) -> Floats:
    if column.kind == "categorical":
        cells = cells.astype(str).map({level: code for code, level in enumerate(column.levels)})
    return np.asarray(pd.to_numeric(cells, errors="coerce"), float)
