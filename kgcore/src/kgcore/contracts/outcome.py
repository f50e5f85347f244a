"""What happened to the patients. Each kind of outcome is a plugin, and all other code asks it through this class."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .arrays import Bools, Floats, Ints
from .likelihood import Likelihood, Regression
from .pictures import Estimate, Steps

if TYPE_CHECKING:
    from ..reading import Candidate, Records
    from .settings import Settings

Strata = NDArray[Any] | None
TINY = 1e-9


@dataclass(frozen=True)
class Wording:
    """What a kind of outcome and its figures are called."""

    outcome: str
    """With its keys, to end a sentence such as "cox needs ...": `a survival outcome: [outcome] time and event`."""
    effect: str
    """Such as `hazard ratio`."""
    effect_short: str
    score: str
    """The held-out score, such as `C-index`."""
    score_key: str
    """Its key among the metrics."""
    prediction: str
    """The ending of a prediction's column in `patients.csv`, such as `risk`."""
    above_cutoff: str
    """The ending of the column that says whether a prediction is above its cut-off."""
    events: str = ""
    """What a count of `event` is called; nothing if the outcome has no events to count."""
    model: str = "regression"
    """The model behind an effect, for a methods section."""
    test: str = "Wald test"
    """The test of two groups, for the same."""


class Outcome(ABC):
    """One value for each sample. A kind is a frozen dataclass whose array fields all have a row for each sample.

    A kind must give the abstract methods. The others have defaults that serve any outcome whose residuals are roughly
    normal. docs/plugin-kinds.md has a worked example.
    """

    kind: ClassVar[str]
    """The plugin's name."""
    wording: ClassVar[Wording]
    Params: ClassVar[type[Settings]]
    """Its keys of `[outcome]`. They have a property `columns`, which lists the columns that they name."""
    higher_is_worse: bool
    """Whether a positive residual is bad for the patient."""
    direction_known: bool = True
    """Whether the config or the data settle that. If not, it may choose a colour or a side, but not who gains."""
    ratio: ClassVar[bool] = False
    """Whether an effect is the exponential of a coefficient, so that 1 means none."""
    by_sample: ClassVar[bool] = False
    """Whether a patient's samples may each have their own outcome, as tumour and normal do."""
    known_variance: ClassVar[bool] = False
    """Whether `cumulants` come from a model. If not, tests allow for a variance that differs between groups."""
    checks: ClassVar[Mapping[str, str]] = {}
    """Each p-value that `check_effect` gives → the flag of a finding that fails it."""

    event: Bools
    """Who had the event. An outcome that has none marks its upper half, so that folds can still be balanced."""

    # Reading and storing

    @classmethod
    @abstractmethod
    def read(cls, records: Records, params: Any) -> Self:
        """The outcome of every row of the joined files. It excludes the rows that lack one."""

    @classmethod
    def candidates(cls, records: Records) -> Iterable[Candidate]:
        """The `[outcome]` tables that `kgrun init` may offer, the likeliest first."""
        return ()

    @classmethod
    def simulate(cls, effect: Floats, events: float, rng: np.random.Generator) -> Self:
        """Outcomes for `kgcore.testing.simulate`, from each patient's true score and a wished share of events."""
        raise NotImplementedError(f"The outcome {cls.kind} cannot be simulated.")

    def columns(self) -> dict[str, NDArray[Any]]:
        """The columns of `outcomes.csv`; by default the array fields."""
        own = {field.name: getattr(self, field.name) for field in fields(self)}  # type: ignore[arg-type]
        return {name: value for name, value in own.items() if isinstance(value, np.ndarray)}

    def facts(self) -> dict[str, Any]:
        """Whatever else must be kept, as keys of `run.json`."""
        return {}

    @classmethod
    def restore(cls, table: pd.DataFrame, facts: Mapping[str, Any]) -> Self:
        """The outcome from `outcomes.csv` and `run.json`."""
        names = [field.name for field in fields(cls) if field.name in table]  # type: ignore[arg-type]
        return cls(**{name: table[name].to_numpy() for name in names})

    def take(self, rows: Ints | Bools) -> Self:
        """The outcome of some rows."""
        own = {field.name: getattr(self, field.name) for field in fields(self)}  # type: ignore[arg-type]
        taken = {name: value[rows] for name, value in own.items() if isinstance(value, np.ndarray)}
        return replace(self, **taken)  # type: ignore[type-var]

    def obstacle(self) -> str:
        """Why nothing can be learnt from these patients; or nothing."""
        return ""

    def ask_direction(self) -> str:
        """What to tell the user if a result depends on `higher_is_worse` and nothing settles it; or nothing."""
        if self.direction_known:
            return ""
        return "Say whether more of the outcome is good for the patient: higher_is_better = true, or false."

    def unlike(self, facts: Mapping[str, Any]) -> str:
        """Why it cannot validate a run with these `facts`; or nothing."""
        if facts.get("higher_is_worse", self.higher_is_worse) != self.higher_is_worse:
            before = "better" if self.higher_is_worse else "worse"
            return f"A higher outcome was {before} in the run, and is not here. Give it the run's `higher_is_better`."
        return ""

    # The null model

    @abstractmethod
    def expected(self, strata: Strata = None, covariates: pd.DataFrame | None = None) -> Floats:
        """What each sample's `observed` would be if only its stratum and its covariates mattered."""

    def fitted(self, terms: Floats, strata: Strata = None) -> Floats:
        """`expected`, given a samples × terms matrix."""
        return np.asarray(self.regress(terms.T[None].astype(float), strata).expected[0])

    @property
    def observed(self) -> Floats:
        """The side of a residual that the sample gives; by default its event."""
        return self.event.astype(float)

    def residuals(self, strata: Strata = None, covariates: pd.DataFrame | None = None) -> Floats:
        """Observed less expected."""
        return self.observed - self.expected(strata, covariates)

    def cumulants(self, expected: Floats) -> tuple[Floats, Floats]:
        """The variance and the third central moment of each residual. The default assumes no model of either."""
        return (self.observed - expected) ** 2, np.zeros(len(expected))

    def sensitivity(self, expected: Floats) -> Floats:
        """How much each sample's expected value rises with its linear predictor."""
        return np.ones(len(expected))

    def tallies(self, expected: Floats) -> Floats:
        """The tallies × samples matrix whose sums over a group are all that `deviance` needs."""
        return np.array([self.observed - expected, self.cumulants(expected)[0]])

    @staticmethod
    def deviance(inside: Floats, measured: Floats) -> Floats:
        """z² of groups, from their tallies and those of all who could have been in them."""
        share = inside[1] / (measured[1] + TINY)
        return (inside[0] - share * measured[0]) ** 2 / (np.abs(inside[1] * (1 - share)) + TINY)

    def score(self, groups: NDArray[Any], expected: Floats | None = None) -> Floats:
        """A z-score for each column of a samples × groups matrix: its ones against its zeros, NaN on neither side.

        It is the signed root of the deviance, positive where the ones have higher residuals.
        """
        tallies = self.tallies(self.expected() if expected is None else expected)
        inside, measured = tallies @ (groups == 1), tallies @ ~np.isnan(groups)
        excess = inside[0] * measured[1] - inside[1] * measured[0]
        return np.copysign(np.sqrt(np.maximum(self.deviance(inside, measured), 0)), excess)

    def unranked(self) -> Self | None:
        """If its residuals are ranks, the same outcome with plain ones, on the scale of its effects.

        Ranks can differ where means do not, so a finding must then show on both.
        """
        return None

    # Effects

    @abstractmethod
    def regress(self, x: Floats, strata: Strata = None, offset: Floats | None = None) -> Regression:
        """Many regressions at once, on a models × terms × samples array. Each leaves out its samples with a NaN."""

    def effect(self, coefficient: Floats) -> Floats:
        """A coefficient on the scale that users read."""
        return np.exp(np.minimum(coefficient, 700)) if self.ratio else coefficient

    def coefficient(self, effect: Floats) -> Floats:
        """The inverse of `effect`: zero where there is none, and positive where residuals rise."""
        return np.log(effect) if self.ratio else effect

    def test_each(self, groups: NDArray[Any], strata: Strata = None) -> Floats | None:
        """The p-values of the field's usual test of 0/1/NaN columns, if that is not the regression's."""
        return None

    def compare(self, group: Ints, strata: Strata = None) -> tuple[Floats, Floats] | None:
        """The same test of several groups: each one's score, in rising order of label, and their covariance."""
        return None

    def other_comparisons(self, group: Ints, strata: Strata, options: Any) -> dict[str, tuple[Floats, Floats]]:
        """Further tests like `compare`, by name. `options` are the parameters of the assessor that asks."""
        return {}

    def check_effect(self, group: Floats, strata: Strata, covariates: Floats | None) -> dict[str, float]:
        """The `checks` of a finding's 0/1/NaN group, and any further figures, as columns of `biomarkers.csv`."""
        return {}

    def model(self, x: Floats, strata: Strata = None) -> pd.DataFrame:
        """One regression on a complete samples × terms matrix: each term's `coefficient` and `se`, and any checks."""
        fit = self.regress(x.T[None], strata)
        return pd.DataFrame({"coefficient": fit.coefficients[0], "se": fit.se[0]})

    # Predictions

    @abstractmethod
    def likelihood(self, strata: Strata = None) -> Likelihood:
        """The loss that models are fitted by."""

    @abstractmethod
    def concordant_pairs(self, prediction: Floats, strata: Strata = None) -> tuple[Floats, Floats]:
        """For the held-out score: each sample's concordant pairs, ties counting half, and its comparable ones."""

    @property
    def information(self) -> int:
        """The number of samples that a model can learn from, such as the events."""
        return len(self.event)

    def cases_and_controls(self, horizon: float | None = None) -> tuple[Floats, Floats]:
        """Each sample's weight as a case and as a control, for a sensitivity and a specificity."""
        return self.event * 1.0, ~self.event * 1.0

    def accuracy(self, prediction: Floats, called: Bools, fold: Ints) -> dict[str, float]:
        """Further metrics of held-out predictions, and of the calls at their cut-offs."""
        return {}

    def horizon(self) -> float | None:
        """The time at which predictions are calibrated by default, if the outcome has times."""
        return None

    def calibrate(self, prediction: Floats, on_scale: bool, horizon: float | None) -> dict[str, float] | None:
        """From training patients, what `on_own_scale` needs; None if these predictions cannot be calibrated.

        `on_scale` says that they were fitted by `likelihood`, and are not a mere ranking.
        """
        return {}

    def on_own_scale(self, prediction: Floats, calibration: Mapping[str, float]) -> Floats:
        """Predictions as what `average` measures, such as the chance of an event by the horizon."""
        return prediction

    @abstractmethod
    def average(self, horizon: float | None = None) -> Estimate:
        """What these patients' outcomes come to, with its 95% interval."""

    # Showing it

    @abstractmethod
    def describe(self) -> str:
        """Its counts, for `kgrun check`."""

    def summary(self) -> dict[str, float]:
        """Figures that describe a group of patients, such as their median."""
        return {}

    def side_by_side(self, groups: list[Bools]) -> list[list[Estimate]]:
        """For each figure by which groups such as a trial's arms are compared, its estimate in each of them."""
        return [[self.take(rows).average(self.horizon()) for rows in groups]]

    def picture(self) -> Steps | Estimate:
        """What is drawn for a group of patients."""
        return self.average()
