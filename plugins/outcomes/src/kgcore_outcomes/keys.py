"""Each kind's keys of `[outcome]`."""

from pydantic import Field

from kgcore import Settings
from kgcore.reading import Several, Value


class Interval(Settings):
    """The time between two columns of numbers, or the days between two columns of dates."""

    model_config = {**Settings.model_config, "populate_by_name": True}

    start: str = Field(alias="from")
    """The earlier column."""
    to: Several[str]
    """The later column; of several, the first that is filled."""


def names_of(span: Interval | list[str] | None) -> list[str]:
    """The columns of a time, with the earlier one of an interval first."""
    return [span.start, *span.to] if isinstance(span, Interval) else list(span or ())


class SurvivalKeys(Settings):
    """A time to an event."""

    time: Interval | Several[str]
    """The column of follow-up times (of several, the first that is filled), or `{ from, to }`."""
    event: str
    """The column that tells events from censorings."""
    event_values: Several[Value] = []
    """The values that mean an event; needed unless they are plain, such as `1`, `1:DECEASED` or `Dead`."""
    censored_values: Several[Value] = []
    """The values that mean a censoring; by default the rest. Patients with neither are left out."""
    entry: Interval | Several[str] | None = None
    """When each patient came under observation, on the scale of `time`."""
    landmark: float | None = Field(None, ge=0)
    """Analyse only those still at risk at this time, and count time from then. A marker that was measured before it can
    then be used without immortal time; name it in `[[data]] include`."""
    date_format: str | None = None
    """How dates are written, such as `%d/%m/%Y`, where they do not settle it themselves."""
    confirmed: bool = False
    """Run although the data seem to contradict these keys, as when the events bunch at the end of follow-up."""

    @property
    def columns(self) -> list[str]:
        """The columns that hold the outcome."""
        return [*names_of(self.time), *names_of(self.entry), self.event]

    @property
    def title(self) -> str:
        """The endpoint's name by default. Neither of two dates would say what happened."""
        return self.event if isinstance(self.time, Interval) else self.time[0]


class CompetingKeys(SurvivalKeys):
    """A time to an event that other events can preclude."""

    event_values: Several[Value] = Field(min_length=1)
    """The values that mean the event of interest."""
    competing_values: Several[Value] = Field(min_length=1)
    """The values that mean an event after which it cannot happen, such as death from another cause."""


class ContinuousKeys(Settings):
    """A number."""

    value: str
    """The column of the numbers."""
    higher_is_better: bool | None = None
    """Whether a higher value is good for the patient. It is needed to say who gains from a treatment."""

    @property
    def columns(self) -> list[str]:
        """The column that holds the outcome."""
        return [self.value]


class LabelKeys(Settings):
    """Two classes."""

    label: str
    """The column of the classes."""
    positive: Several[Value] = []
    """The values of the positive class."""
    negative: Several[Value] = []
    """The values of the negative class; by default the rest. Patients with neither are left out."""
    higher_is_better: bool | None = None
    """Whether the positive class is the good one; false for a toxicity. It is needed to say who gains from a treatment,
    unless one class is plainly a response."""
    confirmed: bool = False
    """Run although the column is named like a censoring flag."""

    @property
    def columns(self) -> list[str]:
        """The column that holds the outcome."""
        return [self.label]
