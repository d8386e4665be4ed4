"""From the small network's error to a dense network's, by constants that an experiment fitted.

The chapter "How far to trust `paperlib cover`" fits and tests them.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from paperlib.diagnostics.curve import FEWEST_SIZES, GROWTH, Forecast, exponent
from paperlib.diagnostics.probes import Trial
from paperlib.system.files import check_format, results_dir

COVERAGE = 0.9
FORM = "small network"  # as predictor.json names what the estimate starts from


def rate(error: Any, judged: Any) -> Any:
    """An error with half a mistake added: none in a few rows does not mean a rate of 0."""
    return (error * judged + 0.5) / (judged + 1)


def uncertainty(*counts: Any) -> Any:
    """The shape of a range's half width, on the scale of square roots, for these numbers of rows.

    The square root of an error rate measured on n rows varies by about 1 / sqrt(4n) at most,
    whatever the rate. The constant stands for what no number of rows removes.
    """
    return np.sqrt(sum(1 / count for count in counts) + 1 / 1000)


def _around(error: float, half_width: float) -> tuple[float, float, float]:
    root = error**0.5
    return error, float(max(root - half_width, 0) ** 2), float(min(root + half_width, 1) ** 2)


@dataclass(frozen=True)
class Predictor:
    """``slope`` times its rate, with ranges that cover ``COVERAGE`` of its tasks.

    Attributes:
        spread: The factor on :func:`uncertainty`, for errors judged on a ``test`` set or on a
            training set ``alone``.
        damping: The share of a learning curve's exponent that lasts beyond its end.
        curve_spread: As ``spread``, for the forecast.
        tested: The fewest rows ``learned`` from and ``judged``, and the most ``classes``.
    """

    slope: float
    spread: dict[str, float]
    damping: float
    curve_spread: dict[str, float]
    tested: dict[str, int]

    def outside(self, learned: int, judged: int, classes: int, plural: str = "rows") -> str:
        """In which respect a task lies outside those tested, if in any."""
        if learned < self.tested["learned"]:
            return f"it was tested on {self.tested['learned']} training {plural} or more"
        if judged < self.tested["judged"]:
            return f"it was tested on {self.tested['judged']} test {plural} or more"
        if classes > self.tested["classes"]:
            return f"it was tested on at most {self.tested['classes']} classes"
        return ""

    def estimate(self, trial: Any) -> Any:
        """The expected error, for one :class:`Trial` or a table of them."""
        return np.minimum(self.slope * rate(trial.error, trial.judged), 1)

    def predict(self, trial: Trial, mode: str) -> tuple[float, float, float]:
        """(expected error, low, high)."""
        half_width = self.spread[mode] * uncertainty(trial.judged)
        return _around(float(self.estimate(trial)), half_width)

    def forecast(self, curve: Sequence[Trial], mode: str) -> Forecast | None:
        """The error with four times the rows of the curve's last point."""
        if len(curve) < FEWEST_SIZES:
            return None
        last, errors = curve[-1], [float(self.estimate(point)) for point in curve]
        fall = self.damping * exponent([point.learned for point in curve], errors, last.judged)
        half_width = self.curve_spread[mode] * uncertainty(last.judged, last.learned)
        return Forecast(GROWTH * last.learned, *_around(errors[-1] / GROWTH**fall, half_width))


def _read(path: Path) -> dict[str, Any]:
    return check_format(json.loads(path.read_text("utf-8")), path.name)


def load_predictor() -> Predictor:
    """Your own, if ``paperlib run`` has fitted one to the probes, and else the library's."""
    own = results_dir() / "predictor.json"
    content = _read(own) if own.exists() else {}
    if "damping" not in content or content["fit"]["form"] != FORM:  # it is of another kind
        content = _read(Path(__file__).with_name("predictor.json"))
    fit = content.pop("fit")
    del content["format"]
    return Predictor(fit["slope"], **content)
