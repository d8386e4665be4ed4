"""What users ask of their data: how well can a model do, which labels are wrong, would more help?

The chapter "How hard is your data?" explains the answers.
"""

from typing import Any

from paperlib.diagnostics.estimates import Estimates
from paperlib.reporting.baseline import largest_class
from paperlib.reporting.summary import Line, Lines, listed


def _in_words(error: float, low: float, high: float) -> str:
    return f"about {error:.1%} for a dense network, likely {low:.1%} to {high:.1%}"


class Answers(Estimates):
    """The estimates in words, and for JSON."""

    @property
    def warnings(self) -> list[str]:
        """What to know before any answer."""
        if not self.giveaway:
            return []
        columns, error = self.giveaway
        which = f"Column {listed(columns)} alone gives the label away. Without it"
        if len(columns) > 1:
            which = (
                f"Each of the columns {listed(columns)} alone gives the label away. Without them"
            )
        return [
            f"{which}, a small network's error is {error:.1%}. Drop a column that would not be "
            "known for a new row."
        ]

    def majority_line(self) -> Line:
        """The error that takes no learning."""
        label = largest_class(self._labels(0)).item()
        return "Majority error", f"{self.majority_error:.1%}, by always answering {label}"

    def error_lines(self) -> Lines:
        """The expected error with what it counts on, and the error of boosting."""
        usual = "on the test set" if self._mode == "test" else "in cross-validation"
        network, boosting = f"no estimate: {self.withheld}", self._shuffled_boosting_error
        if self._estimate:
            network = _in_words(*self._estimate) + self._conditions
        lines = [("Expected error", network)]
        if self._consecutive:
            how = f"in folds of consecutive {self._plural}"
            usual = "on the test set" if self._mode == "test" else "in shuffled folds"
            if self._estimate:
                why = f"Neighbours are alike, so that holds only for new {self._plural} among these"
                worse = f"{_in_words(*self._consecutive[1])}, {how}"
                lines = [("Expected error", worse), (usual.capitalize(), f"{network}. {why}")]
        if boosting is not None:
            first = f"{self.boosting_error:.1%} {how}, and " if self._consecutive else ""
            lines.append(("Boosting's error", f"{first}{boosting:.1%} {usual}"))
        return lines

    @property
    def _conditions(self) -> str:
        learned, judged, rows = self._trial.learned, len(self._data.judged.x), self._plural
        text = ""
        if self.sample.groups:
            text += f", for a new {self.sample.group_column!r}"
        if learned < len(self.sample.kept[0]):
            text += f", if it learns from {learned:,} of the {rows}"
        if judged < len(self.sample.kept[-1]):
            text += f" (judged on a sample of {judged:,})"
        if self.copied > 0.05 and not self.sample.groups:
            text += f". This counts on new {rows} repeating training {rows} as often as these do"
        return text

    def suspects_line(self) -> Line:
        """How many labels look wrong."""
        text = "none can be told: the features predict the labels no better than guessing"
        if self.informed or self.n_suspects:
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
        ahead, shuffled = self.curve.forecast, None
        if self._consecutive:
            boosting_error = self._shuffled_boosting_error
            shuffled = {"expected_error": self._estimate, "boosting_error": boosting_error}
        giveaway = self.giveaway and dict(zip(("columns", "error"), self.giveaway, strict=True))
        return {
            "majority_error": self.majority_error,
            "expected_error": self.expected_error,
            "n_suspects": self.n_suspects,
            "learning_curve": vars(self.curve) | {"forecast": ahead and ahead._asdict()},
            "boosting_error": self.boosting_error,
            "shuffled": shuffled,
            "giveaway": giveaway,
            "group": self.sample.group_column,
        }
