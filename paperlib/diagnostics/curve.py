"""Would more data help? The error against the number of training rows, and a step beyond."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

GROWTH = 4  # the forecast is for this many times the rows
FEWEST_SIZES = 3


def sizes_up_to(rows: int, classes: int) -> list[int]:
    """An eighth, a quarter, a half and all of the rows, as far as they can be learned from.

    >>> sizes_up_to(100, classes=2)
    [25, 50, 100]
    """
    return [rows // k for k in (8, 4, 2) if rows // k >= max(16, 2 * classes)] + [rows]


def exponent(sizes: Sequence[int], errors: Sequence[float], judged: int) -> float:
    """The b of the best fit of error = a / n^b, kept within 0 and 1.

    >>> round(exponent([100, 400, 1600], [0.4, 0.2, 0.1], judged=10**6), 3)
    0.5
    """
    slope = np.polyfit(np.log(sizes), np.log(np.add(errors, 1 / judged)), 1)[0]
    return float(np.clip(-slope, 0, 1))


class Forecast(NamedTuple):
    """The error to expect from ``size`` training rows, with its range."""

    size: int
    error: float
    low: float
    high: float


@dataclass(frozen=True)
class LearningCurve:
    """The expected error of a dense network, estimated afresh on nested parts of the training set.

    Attributes:
        sizes: Numbers of training rows, ascending; none where there is no expected error.
        errors: The estimate at each size.
        forecast: For four times the largest size; ``None`` outside the range that was tested.
    """

    sizes: tuple[int, ...]
    errors: tuple[float, ...]
    forecast: Forecast | None

    def plot(self) -> "Figure":
        """The curve, with the forecast and its range."""
        from paperlib.reporting.style import figure_of

        return figure_of(self.draw)

    def draw(self, axes: "Axes", noun: str = "row") -> None:
        """The same on these axes."""
        from matplotlib.ticker import PercentFormatter

        sizes = [*self.sizes]
        (line,) = axes.plot(sizes, self.errors, "o-", label="estimated", clip_on=False)
        if self.forecast:
            size, error, low, high = self.forecast
            sizes.append(size)
            colour = line.get_color()
            axes.plot(sizes[-2:], [self.errors[-1], error], "--", c=colour, label="extrapolated")
            axes.vlines(size, low, high, colour, lw=6, alpha=0.35, label="its range")
            axes.legend()
        axes.set(xlabel=f"training {noun}s", ylabel="expected error", xscale="log", ylim=(0, None))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.set_xticks(sizes, [f"{size:,}" for size in sizes])
        axes.set_xticks([], minor=True)
