"""What the probes find in a sample. Each figure is computed on first use."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from paperlib.diagnostics.boosting import Boosting, suits_boosting
from paperlib.diagnostics.curve import LearningCurve
from paperlib.diagnostics.dependence import giveaways, in_consecutive_folds, without
from paperlib.diagnostics.predictor import load_predictor
from paperlib.diagnostics.probe_data import ProbeData
from paperlib.diagnostics.probes import Blend, Probe, Redealt, Trial, trial
from paperlib.diagnostics.small_network import SmallNetwork, smaller_networks
from paperlib.diagnostics.suspects import rank_rows
from paperlib.diagnostics.vote import Vote
from paperlib.inputs.sample import Sample
from paperlib.reporting.baseline import majority_error
from paperlib.system.devices import Device

_WIDE = 32  # columns, from which the neighbours may know more than boosting does
_FEW = 2500  # rows of a table, up to which the suspects come from two deals of the folds
_CLEARLY = 0.05  # the least rise in error for which the order of the rows is reported


@dataclass(eq=False, repr=False)
class Estimates:
    """The errors, the suspects and the learning curve of one sample.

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
    def _network(self) -> SmallNetwork:
        return SmallNetwork(self._data)

    @cached_property
    def _boosting(self) -> Boosting | None:
        return Boosting(self._data) if suits_boosting(self.sample) else None

    @cached_property
    def _blend(self) -> Blend:
        probes: list[Probe] = [self._network, self._boosting] if self._boosting else [self._network]
        if self._boosting and len(self._data.learned.x) <= _FEW:
            probes = [Redealt(probe, self._data) for probe in probes]
        network, *others = probes
        wide = len(self.sample.columns or self.sample.sets[0][0]) >= _WIDE
        if (wide or not others) and not self.sample.groups:
            others.append(Vote(self._data))
        return Blend(self._data, network, others)

    @cached_property
    def _trial(self) -> Trial:
        return trial(self._network, self._data, self._data.judged)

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
        if not self.resolved and not self._blend.informed:
            return "nothing was found in the features that predicts the labels"
        return ""

    @cached_property
    def _estimate(self) -> tuple[float, float, float] | None:
        return None if self.withheld else load_predictor().predict(self._trial, self._mode)

    @cached_property
    def _consecutive(self) -> tuple[ProbeData, tuple[float, float, float]] | None:
        """Folds of consecutive rows and their estimate, if that is clearly worse."""
        if self._mode == "test" and not self.sample.is_table:  # the split is the user's own
            return None
        if not (data := in_consecutive_folds(self._data)):
            return None
        predict = load_predictor().predict
        error, _, high = predict(self._trial, self._mode)
        worse = predict(trial(SmallNetwork(data), data, data.held_out), "alone")
        is_clear = worse[1] > error and worse[0] > max(high, error + _CLEARLY)
        return (data, worse) if is_clear else None

    @property
    def expected_error(self) -> tuple[float, float, float] | None:
        """(error, low, high) for a dense network: the worse, if the order of the rows matters."""
        return self._consecutive[1] if self._estimate and self._consecutive else self._estimate

    @cached_property
    def _shuffled_boosting_error(self) -> float | None:
        rows = self._data.learned if self._mode == "alone" else self._data.judged
        return trial(self._boosting, self._data, rows).error if self._boosting else None

    @cached_property
    def boosting_error(self) -> float | None:
        """That of boosting, on the same folds as the expected error."""
        if not (self._boosting and self._consecutive):
            return self._shuffled_boosting_error
        data = self._consecutive[0]
        return trial(Boosting(data), data, data.learned).error

    @cached_property
    def giveaway(self) -> tuple[tuple[Any, ...], float] | None:
        """The columns that each give the label away, and a small network's error without them."""
        if not (columns := giveaways(self._data)):
            return None
        data = ProbeData(without(self.sample, columns))
        judged = data.judged
        if self._consecutive:  # both have their rows in the same order
            data = data.learning_from(self._consecutive[0].learned._replace(x=data.learned.x))
            judged = data.held_out
        return columns, trial(SmallNetwork(data), data, judged).error

    @cached_property
    def ranking(self) -> pd.DataFrame:
        """All rows, the most suspicious first."""
        return rank_rows(self._data, self._blend)

    @property
    def n_suspects(self) -> int:
        """How many of them count as suspicious."""
        return int(self.ranking.suspect.sum())

    @property
    def informed(self) -> bool:
        """Whether the scores of the rows mean anything."""
        return self._blend.informed

    @cached_property
    def curve(self) -> LearningCurve:
        """The estimate at each size, and the forecast."""
        if self.withheld or self._consecutive:
            return LearningCurve((), (), None)
        predictor, judged = load_predictor(), self._data.judged
        points = [trial(network, part, judged) for part, network in smaller_networks(self._data)]
        points.append(self._trial)
        return LearningCurve(
            tuple(point.learned for point in points),
            tuple(float(predictor.estimate(point)) for point in points),
            None if self._no_forecast else predictor.forecast(points, self._mode),
        )

    @property
    def _no_forecast(self) -> str:
        if self.withheld:
            return "there is no estimate to start from"
        if self._consecutive:
            return f"neighbouring {self._plural} are alike, so their number says little"
        if self._trial.learned < len(self.sample.kept[0]):
            return f"the estimate uses only {self._trial.learned:,} of the {self._plural}"
        return ""
