"""What a theorem says about one model."""

from dataclasses import dataclass, field, replace
from typing import Literal

from paperlib.reporting.baseline import INDEPENDENT, NO_BETTER
from paperlib.reporting.rounding import outward, round_down, round_up

_DECIMALS = 4


@dataclass(frozen=True)
class Bound:
    """What a theorem says about one model.

    Attributes:
        quantity: What is bounded: the ``accuracy`` from below, or the ``error`` or ``delta_f``
            from above.
        value: The bound, or ``None`` if the theorem does not apply.
        status: ``holds``; ``vacuous`` if it is true but says nothing; or ``does not apply``.
        reason: Why it does not apply, or what it rests on.
        majority_error: That of always answering the largest class, if it is known.
    """

    name: str
    quantity: Literal["accuracy", "error", "delta_f"] | None
    value: float | None
    status: Literal["holds", "vacuous", "does not apply"]
    reason: str = ""
    majority_error: float | None = field(default=None, compare=False)

    @classmethod
    def refused(cls, name: str, reason: str) -> "Bound":
        """A bound whose conditions fail."""
        return cls(name, None, None, "does not apply", reason)

    @classmethod
    def on_accuracy(cls, name: str, value: float, reason: str = "", chance: float = 0.0) -> "Bound":
        """A lower bound on the accuracy. Vacuous unless, as printed, it exceeds ``chance``."""
        says_something = value > 0 and round_down(value, _DECIMALS) > chance
        return cls(name, "accuracy", value, "holds" if says_something else "vacuous", reason)

    @classmethod
    def on_error(cls, name: str, value: float, reason: str = "") -> "Bound":
        """An upper bound on the error of a two-class model, which a coin holds to 1/2."""
        says_something = value < 0.5 and round_up(value, _DECIMALS) < 0.5
        return cls(name, "error", value, "holds" if says_something else "vacuous", reason)

    @property
    def accuracy(self) -> float | None:
        """The accuracy that it guarantees, if it is a bound on the accuracy or the error."""
        if self.value is None or self.quantity == "delta_f":
            return None
        return self.value if self.quantity == "accuracy" else 1 - self.value

    def judged(self, test_accuracy: float, chance: float, majority_error: float) -> "Bound":
        """Withdrawn if a test set does worse than it promises; vacuous if guessing does as well."""
        if self.accuracy is None:
            return self
        if self.accuracy > test_accuracy:
            why = f"the test error, {1 - test_accuracy:.2%}, is above what it would promise"
            return Bound.refused(self.name, why)
        bound = self
        if self.quantity == "accuracy":
            bound = Bound.on_accuracy(self.name, self.accuracy, self.reason, chance)
        return replace(bound, majority_error=majority_error)

    @property
    def claim(self) -> str:
        """The inequality up to its value, such as ``accuracy >=``."""
        if self.quantity is None:
            return ""
        return "accuracy >=" if self.quantity == "accuracy" else f"{self.quantity} <="

    @property
    def outcome(self) -> str:
        """All but the name, in words."""
        if self.value is None:
            return f"does not apply, because {self.reason}"
        is_upper = self.quantity != "accuracy"
        rounded = (round_up if is_upper else round_down)(self.value, _DECIMALS)
        number = f"{rounded:z.4f}" if abs(rounded) < 1e4 else outward(self.value, is_upper)
        text = f"{self.status}, {self.claim} {number}"
        if self.reason:
            text += f" ({self.reason})"
        if (
            self.status == "holds"
            and self.majority_error is not None
            and round_down(self.accuracy, _DECIMALS) <= 1 - self.majority_error
        ):
            text += f", but {NO_BETTER}"
        return text

    def __str__(self) -> str:
        from_a_sample = self.majority_error is not None
        return f"{self.name}: {self.outcome}" + (f", if {INDEPENDENT}" if from_a_sample else "")
