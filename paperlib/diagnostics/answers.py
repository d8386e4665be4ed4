"""What users ask of their data: how well can a model do, which labels are wrong, would more help?

Each answer is computed on first use, so that the cover alone costs no more for them. The chapter
"How hard is your data?" explains them.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from paperlib.diagnostics.curve import LearningCurve, sizes_up_to
from paperlib.diagnostics.predictor import load_predictor
from paperlib.diagnostics.probe_data import ProbeData
from paperlib.diagnostics.probes import Errors, Probes
from paperlib.diagnostics.suspects import least_suspicious_score, rank_rows
from paperlib.inputs.sample import Sample
from paperlib.reporting.baseline import largest_class, majority_error
from paperlib.reporting.summary import Line
from paperlib.system.devices import Device


@dataclass(eq=False, repr=False)
class Answers:
    """The answers for one sample.

    Attributes:
        resolved: Whether its cover difference is surely positive.
        copied: The share of the measured rows that have a copy among the training rows.
    """

    sample: Sample
    resolved: bool
    copied: float
    device: Device = None

    @cached_property
    def majority_error(self) -> float:
        """The error of always answering the training set's largest class."""
        return majority_error(self._labels(0), self._labels(-1))

    def _labels(self, part: int) -> np.ndarray:
        return self.sample.labels[part][self.sample.kept[part]]

    @cached_property
    def _data(self) -> ProbeData:
        return ProbeData(self.sample, self.device)

    @cached_property
    def _probes(self) -> Probes:
        return Probes(self._data)

    @cached_property
    def probe_errors(self) -> Errors:
        """What the expected error is made from."""
        return self._probes.errors(self._data.judged)

    @property
    def _mode(self) -> str:
        return "alone" if len(self.sample.sets) == 1 else "test"

    @property
    def _plural(self) -> str:
        return f"{self.sample.noun()}s"

    @cached_property
    def withheld(self) -> str:
        """Why there is no expected error; empty if there is one."""
        if self.sample.dominated:
            return "one column dominates the distances"
        kept, classes = self.sample.kept, len(self.sample.classes)
        if outside := load_predictor().outside(len(kept[0]), len(kept[-1]), classes, self._plural):
            return outside
        if not self.resolved and not self._probes.informed:
            return "nothing was found in the features that predicts the labels"
        return ""

    @cached_property
    def expected_error(self) -> tuple[float, float, float] | None:
        """(error, low, high) for a dense network."""
        return None if self.withheld else load_predictor().predict(self.probe_errors, self._mode)

    @cached_property
    def ranking(self) -> pd.DataFrame:
        """All rows, the most suspicious first."""
        return rank_rows(self._data, self._probes)

    @cached_property
    def n_suspects(self) -> int:
        """How many of them count as suspicious."""
        if not self._probes.informed:
            return 0
        return int((self.ranking.score > least_suspicious_score(self._data.classes)).sum())

    @cached_property
    def curve(self) -> LearningCurve:
        """The estimate at each size, and the forecast."""
        if self.withheld:
            return LearningCurve((), (), None)
        data, predictor = self._data, load_predictor()
        smaller = sizes_up_to(len(data.pool), data.classes)[:-1]
        points = [*(Probes(data, size).errors(data.judged) for size in smaller), self.probe_errors]
        return LearningCurve(
            tuple(point.learned for point in points),
            tuple(float(predictor.estimate(point)) for point in points),
            None if self._no_forecast else predictor.forecast(points, self._mode),
        )

    @property
    def _no_forecast(self) -> str:
        if self.withheld:
            return "there is no estimate to start from"
        if len(self._data.pool) < len(self.sample.kept[0]):
            return f"the estimate uses only {len(self._data.pool):,} of the {self._plural}"
        return ""

    def majority_line(self) -> Line:
        """The error that takes no learning."""
        label = largest_class(self._labels(0)).item()
        return "Majority error", f"{self.majority_error:.1%}, by always answering {label}"

    def error_line(self) -> Line:
        """The expected error, with what it counts on."""
        if not self.expected_error:
            return "Expected error", f"no estimate: {self.withheld}"
        error, low, high = self.expected_error
        text = f"about {error:.1%} for a dense network, likely {low:.1%} to {high:.1%}"
        learned, judged, rows = self.probe_errors.learned, self.probe_errors.judged, self._plural
        if learned < len(self.sample.kept[0]):
            text += f", if it learns from {learned:,} of the {rows}"
        if judged < len(self.sample.kept[-1]):
            text += f" (judged on a sample of {judged:,})"
        if self.copied > 0.05:
            text += f". This counts on new {rows} repeating training {rows} as often as these do"
        return "Expected error", text

    def suspects_line(self) -> Line:
        """How many labels look wrong."""
        text = "none can be told: the features predict the labels no better than guessing"
        if self._probes.informed:
            text = f"{self.n_suspects:,} of {len(self.ranking):,} {self._plural}"
        if self.n_suspects:
            if self._mode == "test":
                in_test = int((self.ranking["set"].head(self.n_suspects) == "test").sum())
                text += f" ({self.n_suspects - in_test:,} training, {in_test:,} test)"
            text += ": their labels may be wrong, or the cases just hard"
        return "Suspect labels", text

    def more_data_line(self) -> Line:
        """The forecast, or why there is none."""
        if self._no_forecast or not (ahead := self.curve.forecast):
            why = self._no_forecast or f"too few {self._plural} for each class"
            return "More data", f"no forecast: {why}"
        text = f"about {ahead.error:.1%} with {ahead.size:,} training {self._plural}"
        return "More data", f"{text}, likely {ahead.low:.1%} to {ahead.high:.1%}"

    def to_dict(self) -> dict[str, Any]:
        """The answers by name."""
        ahead = self.curve.forecast
        return {
            "majority_error": self.majority_error,
            "expected_error": self.expected_error,
            "n_suspects": self.n_suspects,
            "learning_curve": vars(self.curve) | {"forecast": ahead and ahead._asdict()},
        }
