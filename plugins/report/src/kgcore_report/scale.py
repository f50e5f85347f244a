"""How the effects on one outcome are named, drawn and read."""

from __future__ import annotations

from dataclasses import dataclass

from kgcore import Outcome

from .palette import BETTER, GREY, INK, WORSE
from .wording import known, sentence


@dataclass(frozen=True)
class Scale:
    """Of a kind of outcome. Without one, an effect has no name and no better side."""

    kind: Outcome | type[Outcome] | None
    higher_is_worse: bool = False
    """The config may say so, and the kind alone does not know."""
    up: str = "higher outcome"
    """What an effect above none means, in words."""
    down: str = "lower outcome"
    interaction: bool = False
    """The effect compares the treatment's effect with a signature and without it."""
    direction_known: bool = True

    @property
    def ratio(self) -> bool:
        """Whether it is read on a log scale."""
        return self.kind is not None and self.kind.ratio

    @property
    def none(self) -> float:
        """The effect that is no effect."""
        return 1.0 if self.ratio else 0.0

    @property
    def name(self) -> str:
        """Such as `hazard ratio`."""
        if self.interaction:
            return "interaction ratio" if self.ratio else "interaction"
        return "effect" if self.kind is None else self.kind.wording.effect

    @property
    def short(self) -> str:
        """Of the outcome's own effect, such as `HR`."""
        return "effect" if self.kind is None else self.kind.wording.effect_short

    @property
    def heading(self) -> str:
        """Of a column of effects."""
        return f"{sentence(self.name)} (95%\u00a0CI)"

    @property
    def axis(self) -> str:
        """The name of an axis of effects."""
        return f"{sentence(self.name)} (log scale)" if self.ratio else sentence(self.name)

    @property
    def key(self) -> str:
        """What the colours mean."""
        if self.kind is None:
            return ""
        better, worse = self.sides
        return f"Blue: {better}. Orange: {worse}."

    @property
    def sides(self) -> tuple[str, str]:
        """The better direction and the worse, in words."""
        return (self.down, self.up) if self.higher_is_worse else (self.up, self.down)

    @property
    def colours(self) -> tuple[str, str]:
        """Of a higher outcome, and of a lower."""
        if self.kind is None:
            return INK, GREY
        return (WORSE, BETTER) if self.higher_is_worse else (BETTER, WORSE)

    def colour(self, effect: float) -> str:
        """Blue for better and orange for worse."""
        if self.kind is None or not known(effect):
            return GREY
        return self.colours[0] if effect > self.none else self.colours[1]

    def meaning(self, effect: float) -> str:
        """Its direction, in words."""
        if self.kind is None or not known(effect):
            return "no clear direction"
        return self.up if effect > self.none else self.down

    def turned(self, effect: float) -> float:
        """The effect of the other side."""
        return 1 / effect if self.ratio else -effect
