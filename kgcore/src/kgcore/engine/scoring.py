"""The framework's test of signatures, and the terms that stand for them in a model."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import ndtr, ndtri

from ..contracts.arrays import Floats
from ..contracts.markers import Markers
from ..contracts.signature import Signature, carriers, measurements
from ..contracts.task import Task
from ..stats import for_blocks, in_threads, natural_spline, normal_scores, rank_shares, signed_root
from ..stats.threads import LARGE_BLOCK
from .score_test import Draws, ScoreTest, beyond

if TYPE_CHECKING:
    from .baseline import Baseline

FEWEST_IN_BLOCK = 64
"""Rules are prepared in blocks, which bounds the memory; but in none so narrow that its products would be slow."""
TAILS, FEWEST_IN_TAIL = (0.1, 0.2), 10
"""A measurement's tails are its highest and its lowest tenth and fifth, of those that hold enough samples."""
TAIL_WEIGHT = 1 / 12
"""Each tail's share of a measurement's chances, against the trend's. Trends are far commoner."""
TAIL_FLOOR = 3.0
"""A tail whose plain z² is smaller cannot make up for its weight, so its skew is not worked out."""
FEWEST_FOR_CURVE = 6
MOST_LEVELS = 8
"""A category's rarer levels share a term."""


def allowed_for(rules: Sequence[Signature], task: Task) -> Iterator[tuple[Floats, list[int]]]:
    """The terms of each score that some rules are `given`, and those rules' positions."""
    sharing = defaultdict(list)
    for j, rule in enumerate(rules):
        if rule.given is not None:
            sharing[rule.given.members.tobytes()].append(j)
    for positions in sharing.values():
        score = rules[positions[0]].given
        assert score is not None
        if (terms := curve_terms(normal_scores(score.evaluate(task)[:, None], task.cohort)[:, 0])).size:
            yield terms, positions


class RuleTest:
    """The framework's test of some signatures: a group by who is in it, and a measurement by its ranks.

    A measurement is tested for a trend in its normal scores and, at a discount, for an effect in one tail alone.

    >>> from kgcore import Baseline, threshold
    >>> from kgcore.testing import simulate
    >>> task = simulate(300, effect=lambda values: values[:, 0])
    >>> rule = threshold(task).signature(threshold(task).names[1])
    >>> baseline = Baseline.of(task)
    >>> bool(RuleTest([rule], task, baseline)([baseline])[0, 0] > 5)
    True
    """

    def __init__(self, rules: Sequence[Signature], task: Task, baseline: Baseline) -> None:
        size = max(LARGE_BLOCK, FEWEST_IN_BLOCK * len(task))
        self._blocks = for_blocks(lambda some: _Block(rules[some], task, baseline), max(len(rules), 1), len(task), size)

    def __call__(self, baselines: Sequence[Baseline]) -> Floats:
        """Baselines × rules: z-scores, positive where carriers, or those nearer them, have higher residuals."""
        draws = Draws(baselines)
        return np.hstack(list(in_threads(lambda block: block.z(draws), self._blocks)))

    def trends(self, baselines: Sequence[Baseline]) -> Floats:
        """The same without the tails."""
        draws = Draws(baselines)
        return np.hstack([block.trend.z(draws) for block in self._blocks])

    def p(self, z: Floats) -> Floats:
        """The rules' two-sided nominal p-values, which allow for the tails; NaN where a rule does not vary."""
        looks = np.concatenate([block.looks() for block in self._blocks])
        return np.minimum(looks * 2 * ndtr(-np.abs(z.astype(float))), 1)


class _Block:
    """Some rules' trends and tails."""

    def __init__(self, rules: Sequence[Signature], task: Task, baseline: Baseline) -> None:
        whole = np.flatnonzero([rule.whole for rule in rules])
        groups = np.flatnonzero([not rule.whole for rule in rules])
        shares = rank_shares(measurements([rules[j] for j in whole.tolist()], task), task.cohort)
        values = np.empty((len(task), len(rules)), np.float32)
        values[:, whole], values[:, groups] = ndtri(shares), carriers([rules[j] for j in groups.tolist()], task)
        for terms, columns in allowed_for(rules, task):
            values[:, columns] = beyond(values[:, columns], terms, baseline.strata)
        self.trend = ScoreTest(values, baseline)
        self.tails = []
        for sign, size in product((1, -1), TAILS):
            inside = shares > 1 - size if sign > 0 else shares < size
            enough = inside.sum(axis=0) >= FEWEST_IN_TAIL
            tail = np.where(np.isnan(shares[:, enough]), np.float32("nan"), inside[:, enough])
            self.tails.append((sign, whole[enough], ScoreTest(tail, baseline)))

    def z(self, draws: Draws) -> Floats:
        z = self.trend.z(draws)
        for sign, columns, test in self.tails:
            tail = test.z(draws, TAIL_FLOOR)
            squares = tail * tail + np.float32(2 * np.log(TAIL_WEIGHT))
            draw, own = np.nonzero(squares > 0)
            stronger = squares[draw, own] > z[draw, columns[own]] ** 2
            draw, own = draw[stronger], own[stronger]
            z[draw, columns[own]] = signed_root(squares[draw, own], sign * tail[draw, own])
        return z

    def looks(self) -> Floats:
        looks = np.where(self.trend.varies, 1.0, np.nan)
        for _, columns, _ in self.tails:
            looks[columns] += TAIL_WEIGHT
        return looks


def at_its_tail(rule: Signature, task: Task, baseline: Baseline) -> Signature:
    """A whole measurement's rule, on the same side, cut where the tail with the larger effect starts."""
    values, feature = measurements([rule], task, turned=False)[:, 0], rule.parts.features[0]
    cuts = [float(f"{cut:.6g}") for cut in np.nanquantile(values, [*TAILS, *(1 - size for size in TAILS)])]
    above = np.where(np.isnan(values[:, None]), np.nan, values[:, None] > cuts)
    cut = cuts[np.abs(baseline.score(above)).argmax()]
    if rule.side > 0:
        return replace(rule, parts=Markers.of([(f"{feature} > {cut:g}", feature, cut, np.inf)]))
    return replace(rule, parts=Markers.of([(f"{feature} <= {cut:g}", feature, -np.inf, cut)]))


def curve_terms(values: Floats) -> Floats:
    """Samples × terms that let one column's effect take any smooth shape, and set its blanks apart."""
    known = ~np.isnan(values)
    levels = np.unique(values[known])
    if len(levels) < FEWEST_FOR_CURVE:
        terms = [values == level for level in levels[1:]]
    else:
        curve = np.zeros((len(basis := natural_spline(values[known].astype(float))), len(values)))
        curve[:, known] = basis
        terms = list(curve)
    if not known.all():
        terms.append(~known)
    return np.array(terms, float).reshape(len(terms), len(values)).T


def column_terms(task: Task, name: str) -> Floats:
    """The terms of a whole feature: a curve in a number's normal scores, or each of a category's levels."""
    values = task.matrix([name])
    if name not in task.names or task.columns[task.names.get_loc(name)].kind == "numeric":
        return curve_terms(normal_scores(values, task.cohort)[:, 0])
    codes = np.nan_to_num(values, nan=-1)
    levels, sizes = np.unique(codes, return_counts=True)
    commonest = levels[np.argsort(-sizes, kind="stable")]
    return (codes == commonest[1:] if len(levels) <= MOST_LEVELS else codes == commonest[:MOST_LEVELS]).astype(float)


def rule_terms(task: Task, rule: Signature) -> Floats:
    """The terms that hold all that a signature could say: who carries it, and each whole measurement behind it."""
    group = curve_terms(rule.evaluate(task))
    if rule.score is not None:
        return np.hstack([group, curve_terms(normal_scores(rule.score.evaluate(task)[:, None], task.cohort)[:, 0])])
    return np.hstack([group, *(column_terms(task, name) for name in rule.features)])
