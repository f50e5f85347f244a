"""Score tests of groups against the outcome, within strata and after covariates."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import chdtrc

from kgcore import Bools, Floats, Ints, Outcome, Task
from kgcore.stats import design, logrank, regress


@dataclass(frozen=True, eq=False)
class Sample:
    """The outcomes of some samples, with everything that a test of them allows for."""

    outcome: Outcome
    blocks: Ints
    """The user's strata and, for held-out samples, the fold."""
    treated: Bools | None
    covariates: Floats | None
    patients: Ints

    @classmethod
    def of(cls, task: Task, outcome: Outcome) -> "Sample":
        blocks = np.zeros(len(task), int) if task.strata is None else pd.factorize(task.strata)[0]
        return cls(outcome, blocks, task.treatment, design(task.covariates), pd.factorize(task.patients)[0])

    def take(self, rows: Ints | Bools) -> "Sample":
        treated = None if self.treated is None else self.treated[rows]
        covariates = None if self.covariates is None else self.covariates[rows]
        return Sample(self.outcome.take(rows), self.blocks[rows], treated, covariates, self.patients[rows])

    def stratified(self, factor: Ints) -> "Sample":
        return replace(self, blocks=factor * (self.blocks.max(initial=0) + 1) + self.blocks)

    @cached_property
    def strata(self) -> Ints:
        """The arm is one too, so that a group is not credited with the treatment that its patients got."""
        return np.asarray(pd.factorize(self.blocks if self.treated is None else 2 * self.blocks + self.treated)[0])

    @cached_property
    def repeated(self) -> bool:
        """Whether a patient has several samples."""
        return bool(np.bincount(self.patients).max(initial=0) > 1)

    @property
    def plain(self) -> bool:
        """Whether the log-rank or Mantel-Haenszel test applies as it is."""
        return self.covariates is None and not self.repeated

    @cached_property
    def expected(self) -> Floats:
        if self.covariates is None:
            return self.outcome.expected(self.strata)
        return regress(self.outcome, self.covariates, self.strata).expected

    def score(self, group: Ints) -> tuple[Floats, Floats]:
        """Observed less expected events of each group that occurs, in rising order, and their covariance."""
        if self.plain:
            test = logrank(self.outcome, group, self.strata)
            return test.u, test.v
        member = (group[:, None] == np.unique(group)).astype(float)
        weight = self.expected * (1 - self.expected) if self.outcome.kind == "label" else self.expected
        terms = member if self.covariates is None else np.column_stack([member, self.covariates])
        means = (
            _sums(terms * weight[:, None], self.strata) / np.maximum(np.bincount(self.strata, weight), 1e-12)[:, None]
        )
        member, others = np.hsplit(terms - means[self.strata], [member.shape[1]])
        root = np.sqrt(weight)[:, None]
        member = member - others @ np.linalg.lstsq(others * root, member * root, rcond=1e-9)[0]
        shares = member * (self.outcome.event - self.expected)[:, None]
        if self.repeated:  # patients are the independent units; for pairs this is McNemar's test
            spread = _sums(shares, self.patients)
            return shares.sum(axis=0), spread.T @ spread
        freedom = len(group) - others.shape[1] - len(np.unique(self.strata))
        return shares.sum(axis=0), (member.T * weight) @ member * len(group) / max(freedom, 1)


def overall_p(u: Floats, v: Floats) -> float:
    """That all groups fare alike; NaN if nothing can be compared."""
    variances, directions = np.linalg.eigh(v)
    informative = variances > 1e-9 * variances.max(initial=1)
    chi2 = ((u @ directions)[informative] ** 2 / variances[informative]).sum()
    return float(chdtrc(informative.sum(), chi2)) if informative.any() else np.nan


def trend_p(sample: Sample, place: Floats) -> float:
    """That events do not rise with `place`, an order fixed beforehand; a NaN is left out.

    It is the two-sided p where they rise, and 1 where they fall: groups that swap places have not held.
    """
    known = ~np.isnan(place)
    places, group = np.unique(place[known], return_inverse=True)
    if len(places) < 2:
        return np.nan
    u, v = sample.take(known).score(group)
    variance = places @ v @ places
    return float(chdtrc(1, np.maximum(places @ u, 0) ** 2 / variance)) if variance > 1e-9 else np.nan


def _sums(values: Floats, by: Ints) -> Floats:
    return np.asarray(sparse.csr_array((np.ones(len(by)), (by, np.arange(len(by))))) @ values)
