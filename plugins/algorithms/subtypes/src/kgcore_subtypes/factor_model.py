"""Group factor analysis with sparse loadings, by variational Bayes (Argelaguet et al. 2018).

A z-score is the sum over factors of score × loading, plus noise whose variance is its feature's own. Scores are
standard normal. A loading is zero, or else normal; the chance of zero and that variance are learnt for each factor in
each assay, so a factor can be absent from an assay. Blanks are left out of every sum. The fit starts from rotated
principal components, which is why a few dozen steps are enough.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from kgcore import Floats, Ints
from kgcore.stats import group_sums

from .assays import Assay
from .components import (
    FEWEST_BEARERS,
    above_noise,
    components_of,
    has_assay,
    patterns_of,
    regress,
    side_by_side,
    summed_products,
    without_blanks,
)

DISTINCT = 0.3
"""Two assays' copies of one factor differ by noise, whose variance is at most a quarter of the factor's."""
MOST_STEPS, CONVERGED = 40, 5e-3
"""The fit ends when no factor's scores move by more than this root mean square, far less than their error."""
ROTATIONS = 30
LEAST_NOISE, LEAST_NOISE_OF_CALLS = 0.05, 0.7
"""Of a feature's variance, so that no feature becomes a factor by itself, as a common mutation readily would."""
EXACT = 1e4
"""The precision of an embedding, which has no noise, against its first component's variance."""
LEAST_RELIABLE = 0.1
"""A factor whose scores have less variance has faded away."""


@dataclass(frozen=True, eq=False)
class FactorModel:
    """Its fields can be kept in a Result's state."""

    loadings: Floats
    """Features × factors, with the assays' features one after another."""
    precision: Floats
    """Of each feature's noise."""

    @property
    def weighted(self) -> Floats:
        """Each loading times its feature's precision."""
        return self.loadings * self.precision[:, None]

    def scores(self, values: Floats) -> Floats:
        """Each sample's expected scores, given whichever features it has."""
        return regress(values, self.loadings, self.weighted, 1.0)

    def known(self, values: Floats, axes: Floats) -> Floats:
        """How much each sample's features tell of its place on some axes, as a share of what all features would."""
        patterns, pattern = patterns_of(np.vstack([~np.isnan(values), np.ones(values.shape[1], bool)]))
        identity = np.eye(len(axes))
        told = identity - np.linalg.inv(summed_products(patterns, self.loadings, self.weighted) + identity)
        share = np.einsum("pkl,kl->p", told, axes @ axes.T)[pattern]
        return np.asarray(share[:-1] / max(share[-1], 1e-12))


def fit_model(
    assays: Sequence[tuple[Assay, Floats]], most: int, rng: np.random.Generator, sparse_below: float = np.inf
) -> FactorModel:
    """As many factors as stand above the noise, up to `most`.

    From `sparse_below` factors, they are left as principal components. So are an embedding's.
    """
    values = side_by_side([own for _, own in assays])
    if [assay.modality for assay, _ in assays] == ["embedding"]:
        found = components_of(*assays[0], rng)
        loadings = (found.loadings * np.sqrt(found.strength))[:, :most]
        return FactorModel(loadings, np.full(len(loadings), EXACT / found.strength.max(initial=1e-12)))
    scores = _starting_scores(assays, most, rng)
    if not 0 < scores.shape[1] < sparse_below:
        return FactorModel(regress(values.T, scores, scores, 1.0), np.ones(values.shape[1]))
    assay = np.repeat(np.arange(len(assays)), [own.shape[1] for _, own in assays])
    least_noise = np.array([LEAST_NOISE if each.numeric else LEAST_NOISE_OF_CALLS for each, _ in assays])[assay]
    fit = _Fit(values, assay, least_noise, scores @ _varimax(without_blanks(values).T @ scores.astype(np.float32)))
    for _ in range(MOST_STEPS):
        fit.update_loadings()
        if fit.update_scores() < CONVERGED:
            break
    squares = fit.loadings**2
    borne = squares.sum(axis=0) ** 2 > FEWEST_BEARERS * (squares**2).sum(axis=0)
    return FactorModel(fit.loadings[:, borne & (fit.scores.var(axis=0) > LEAST_RELIABLE)], fit.precision)


def _starting_scores(assays: Sequence[tuple[Assay, Floats]], most: int, rng: np.random.Generator) -> Floats:
    """Each assay's own components, so that a small one keeps its say; then any in what those leave unexplained."""
    found = [components_of(assay, own, rng) for assay, own in assays]
    scores = np.hstack([without_blanks(each.scores(own)) for each, (_, own) in zip(found, assays, strict=True)])
    scores *= np.sqrt(np.concatenate([each.reliability for each in found])) / np.linalg.norm(scores, axis=0)
    left, singular, _ = np.linalg.svd(scores, full_matrices=False)
    basis = left[:, singular**2 > DISTINCT]
    if basis.shape[1] > most:
        relative = np.concatenate([each.strength / each.strength.max(initial=0) for each in found])
        basis = basis @ np.linalg.svd(basis.T @ scores * np.sqrt(relative))[0][:, :most]
    blocks = [own for assay, own in assays if assay.numeric]
    searched = [*blocks] if basis.shape[1] else []
    if len(blocks) > 1:  # a factor may be too faint in each assay, and plain in all together
        searched.append(np.hstack(blocks))
    for block in searched:
        if basis.shape[1] < min(most, block.shape[1] / 2, has_assay(block).sum() / 2):
            basis = np.linalg.qr(np.hstack([basis, _in_residuals(block, basis, rng)]))[0][:, :most]
    return np.asarray(basis * np.sqrt(len(basis)))


def _in_residuals(values: Floats, basis: Floats, rng: np.random.Generator) -> Floats:
    """Scores that stronger factors hid, by taking up the variance that the noise edge counts on."""
    count, basis = basis.shape[1], basis.astype(np.float32)
    residuals = basis @ regress(values.T, basis, basis, 1e-3).T.astype(np.float32)
    np.subtract(values, residuals, out=residuals)
    blank = np.isnan(residuals)
    residuals[blank] = 0
    freedom = np.maximum(len(values) - blank.sum(axis=0) - count, 1)
    variance = np.einsum("ij,ij->j", residuals, residuals) / freedom
    residuals /= np.sqrt(np.maximum(variance, LEAST_NOISE)).astype(np.float32)
    crowding = values.shape[1] / (values.shape[1] - count)  # the same variance, in fewer dimensions
    searched = residuals[has_assay(values)] if blank.any() else residuals
    return residuals @ above_noise(searched, rng, noise=crowding).loadings


def _varimax(loadings: Floats) -> Floats:
    """The rotation that makes loadings most nearly large or zero (Kaiser 1958)."""
    loadings, rotation = loadings / np.abs(loadings).max(), np.eye(loadings.shape[1], dtype=np.float32)
    for _ in range(ROTATIONS):
        turned = loadings @ rotation
        squares = turned * turned
        left, _, right = np.linalg.svd(loadings.T @ (turned * (squares - squares.mean(axis=0))))
        rotation = left @ right
    return rotation


class _Fit:
    """The approximate posterior, as it is improved."""

    def __init__(self, values: Floats, assay: Ints, least_noise: Floats, scores: Floats) -> None:
        self.patterns, self.pattern = patterns_of(~np.isnan(values))
        self.values, self.assay, self.scores = without_blanks(values), assay, scores
        self.sizes, self.least_noise = np.bincount(self.pattern), least_noise
        self.count = self.sizes @ self.patterns
        self.squares = np.einsum("ij,ij->j", self.values, self.values).astype(float)
        count = scores.shape[1]
        self.covariance = np.zeros((len(self.patterns), count, count))
        self.loadings = self.values.T @ scores.astype(np.float32) / self.count[:, None]
        self.variance = np.zeros_like(self.loadings)
        self.precision = 1 / np.maximum(1 - (self.loadings**2).sum(axis=1), least_noise)
        self.active = np.full((assay.max() + 1, count), 0.5)
        self.slab = 2 * group_sums(self.loadings**2, assay) / np.bincount(assay)[:, None] + 1e-6

    def update_loadings(self) -> None:
        """One factor at a time, with its priors; then each feature's noise."""
        count, assay = self.scores.shape[1], self.assay
        outer = (self.scores[:, :, None] * self.scores[:, None, :]).reshape(len(self.scores), -1)
        moments = (
            group_sums(outer, self.pattern).reshape(-1, count, count) + self.sizes[:, None, None] * self.covariance
        )
        crossed = self.values.T @ self.scores.astype(np.float32)
        explained = np.zeros(len(assay))
        for k in range(count):
            gram = self.patterns.T @ moments[:, k].astype(np.float32)
            own, slab = gram[:, k], self.slab[assay, k]
            left = crossed[:, k] - np.einsum("jk,jk->j", gram, self.loadings) + own * self.loadings[:, k]
            sharpness = self.precision * own + 1 / slab
            mean = self.precision * left / sharpness
            active = expit(logit(self.active[:, k])[assay] + (mean**2 * sharpness - np.log(slab * sharpness)) / 2)
            second = active * (mean**2 + 1 / sharpness)
            self.loadings[:, k] = active * mean
            self.variance[:, k] = second - self.loadings[:, k] ** 2
            total = np.bincount(assay, active)
            self.active[:, k] = (total + 1) / (np.bincount(assay) + 2)
            self.slab[:, k] = np.bincount(assay, second) / (total + 1e-12) + 1e-9
            earlier = np.einsum("jk,jk->j", gram[:, :k], self.loadings[:, :k])
            explained += 2 * self.loadings[:, k] * (crossed[:, k] - earlier) - second * own
        self.precision = 1 / np.maximum((self.squares - explained) / self.count, self.least_noise)

    def update_scores(self) -> float:
        """All at once. Returns how far the factor that moved most did so."""
        weighted, identity = self.loadings * self.precision[:, None], np.eye(self.scores.shape[1])
        doubt = self.patterns @ (self.variance * self.precision[:, None])
        sharpness = summed_products(self.patterns, self.loadings, weighted) + (1 + doubt[:, :, None]) * identity
        self.covariance, before = np.linalg.inv(sharpness), self.scores
        self.scores = np.einsum("ikl,il->ik", self.covariance[self.pattern], self.values @ weighted.astype(np.float32))
        return float(np.sqrt(((self.scores - before) ** 2).mean(axis=0)).max())
