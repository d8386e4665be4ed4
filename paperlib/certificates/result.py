"""The result of ``certify``: what a person can use first, and the rest folded."""

from collections import Counter
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from paperlib.neighbors.gap import Gap
from paperlib.reporting.baseline import INDEPENDENT
from paperlib.reporting.bound import Bound
from paperlib.reporting.rounding import outward, round_down
from paperlib.reporting.summary import Lines, Summary
from paperlib.smoothness.modulus import Bracket

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

RESOLUTION = 1e-6  # a length below this share of the data's range protects against nothing


class _Details(Summary):
    def __init__(self, lines: Lines) -> None:
        self._lines = lines

    def lines(self) -> Lines:
        return self._lines


@dataclass(frozen=True, eq=False, repr=False)
class Certificate(Summary):
    """Measurements of a classifier, and each bound with its status. Lengths are in input units.

    Attributes:
        train_error: The share of training points that the model gets wrong.
        test_error: The same for the test points.
        train_loss: The mean cross-entropy on the training set.
        max_train_loss: The largest there.
        test_loss: The mean cross-entropy on the test set.
        majority_error: The test error of always answering the training set's largest class.
        lipschitz: A true l2 bound for the logits; ``None`` if a part of the model has none.
        smoothness: The bracket of delta_f(``eps``), or ``None`` likewise. It is for the unit cube
            or, if the data lies outside that, for a cube around the training set.
        eps: exp(-largest training loss) - 1/2 where that is positive, else 1/4.
        gap: The closest two training points with different labels.
        bounds: By name. Each holds with probability 1 - ``delta`` on its own.
        held_out_accuracy: The Clopper-Pearson limit from the test labels.
        radii: For each test point, an l2 radius within which the answer stays right.
        head: The softmax or sigmoid that follows the logits in the model, if any.
        resolution: Lengths below it, a millionth of a typical column's range, are shown as vacuous.
    """

    train_loss: float
    max_train_loss: float
    train_error: float
    test_loss: float
    test_error: float
    majority_error: float
    lipschitz: float | None
    eps: float
    smoothness: Bracket | None
    gap: Gap
    bounds: dict[str, Bound]
    held_out_accuracy: float
    delta: float
    notes: tuple[str, ...]
    radii: np.ndarray = field(repr=False)
    head: str = ""
    resolution: float = RESOLUTION
    gap_rows: str = ""

    @property
    def best(self) -> Bound | None:
        """Of the bounds that hold, the one that guarantees the highest accuracy."""
        held = [b for b in reversed(self.bounds.values()) if b.status == "holds" and b.accuracy]
        return max(held, key=lambda bound: bound.accuracy or 0, default=None)

    def robust_accuracy(self, radius: Any) -> np.ndarray:
        """The share of test points that stay right under every change shorter than ``radius``."""
        radii = np.sort(self.radii[self.radii > 0])
        return np.asarray((len(radii) - np.searchsorted(radii, radius)) / len(self.radii))

    def _robustness(self) -> str:
        useful = self.radii[self.radii >= self.resolution]
        if not len(useful):
            return "vacuous: no test point has a radius of even a millionth of the data's range"
        radii = sorted({float(outward(r, False)) for r in np.quantile(useful, [0.1, 0.5, 0.9])})
        shares = [f"{round_down(100 * self.robust_accuracy(r), 0):.0f}% at {r:g}" for r in radii]
        return f"{', '.join(shares)} (l2 radius, test set)"

    def _majority_line(self) -> tuple[str, str]:
        answer = "by always answering the training set's largest class"
        return "Majority error", f"{self.majority_error:.2%} on the test set, {answer}"

    def lines(self) -> Lines:
        lines = [("Test", f"error {self.test_error:.2%}, on {len(self.radii):,} points")]
        if self.lipschitz is not None:
            lines.append(("Robust accuracy", self._robustness()))
        lines += [
            ("Best bound", str(self.best or "none holds")),
            self._majority_line(),
            ("Confidence", f"{1 - self.delta:.4g} for each bound on its own"),
        ]
        if self.lipschitz is not None:
            of = f"logits, before the final {self.head}" if self.head else "model's outputs"
            lines.append(("Lipschitz bound", f"{outward(self.lipschitz, up=True)}, for the {of}"))
        counts = Counter(bound.status for bound in self.bounds.values())
        tally = ", ".join(f"{status}: {count}" for status, count in counts.items())
        lines += [("Note", note) for note in self.notes]
        return [*lines, ("All bounds", f"{tally}; see details()")]

    def details(self) -> Summary:
        """The other measurements, and every bound. Those that fail for one reason share a line."""
        loss = f"mean loss {self.train_loss:.3g}, largest loss {self.max_train_loss:.3g}"
        lines = [
            ("Training", f"error {self.train_error:.2%}, {loss}"),
            ("Test", f"error {self.test_error:.2%}, mean loss {self.test_loss:.3g}"),
            self._majority_line(),
            ("Separation gap", f"{self.gap.distance:.4g}, between {self.gap_rows}"),
        ]
        if self.smoothness is not None:
            bracket = f"delta_f({self.eps:.3g}) <= {outward(self.smoothness.upper, up=True)}"
            if self.smoothness.lower < self.resolution:
                bracket += "; the lower bound is vacuous"
            else:
                bracket = f"{outward(self.smoothness.lower, up=False)} <= {bracket}"
            lines.append(("Smoothness", bracket))
        unmet: dict[str, list[str]] = {}
        for name, bound in self.bounds.items():
            if bound.value is None:
                unmet.setdefault(bound.reason, []).append(name)
            else:
                lines.append((name, bound.outcome))
        lines += [("Does not apply", f"{', '.join(ns)}: {why}") for why, ns in unmet.items()]
        return _Details([*lines, ("Assumed", INDEPENDENT)])

    def _repr_html_(self) -> str:
        folded = f"<summary>Details</summary>{self.details()._repr_html_()}"
        return f"{super()._repr_html_()}<details>{folded}</details>"

    def plot(self) -> "Figure":
        """The certified robust accuracy by radius."""
        from paperlib.reporting.style import figure_of

        return figure_of(self._draw)

    def _draw(self, axes: "Axes") -> None:
        radii = np.linspace(0, self.radii.max() or 1, 300)
        axes.step(radii, self.robust_accuracy(radii), where="pre")
        axes.set(xlabel="l2 radius", ylabel="certified robust accuracy", ylim=(0, 1.02))
