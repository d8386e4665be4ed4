"""The result of ``cover_complexity``, with its summary and its plots."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from paperlib.cover.definition import CoverValues, cover_values
from paperlib.cover.interval import FEWEST
from paperlib.diagnostics.answers import Answers
from paperlib.diagnostics.curve import LearningCurve
from paperlib.reporting.summary import Lines, Summary, for_json

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Cover(Summary):
    """How well a training set covers its distribution, overall and class by class.

    Attributes:
        total_cover: rho, the mean height of h(r) on [0, sqrt(d)].
        self_cover: The mean cover of a class by its own training points.
        mutual_cover: The mean cover of a class by another's training points.
        cover_difference: CD, self cover less mutual cover.
        cover_complexity: CC = (1 - rho) / CD; infinite where CD is not positive.
        interval: A 95% bootstrap interval for CC over the test points, given the training set.
            Copies count as one draw, and so does a group, if there are 30.
            With fewer than 30 distinct points it is (0, inf).
        resolved: Whether CD lies three standard errors above 0. If not, CC ranks nothing, and
            the interval has no upper end.
        nearest_neighbor_error: The share of test points nearest to another class. A tie counts
            as a fair draw among the tied classes.
        classes: The labels, sorted: the order of every axis over classes.
        n_train: The number of training points.
        n_test: The number of test points; in leave-one-out, these are the training points.
        dimension: d, the number of columns that were measured.
        leave_one_out: Whether there was no test set, so each point was measured against the rest.
        weighted: Whether the classes were weighted by their size.
        n_measured: The test points that were measured: all, unless the command took a sample.
        n_distinct: Those, with all copies under one label counted once.
        duplicates: Test rows that are also training rows; in leave-one-out, rows with a twin.
        scaling: The rule that mapped the data into the unit cube.
        notes: What a reader of these numbers should know, and how a table became numbers.
        warnings: The first kind of notes alone.
        cover_matrix: ``[j, i]`` is the cover of class j by the training points of class i.
        distances: From each test point to each class, in the unit cube.
        neighbors: The training row that attains each of those distances.
        codes: Each test point's class, as a place in ``classes``.
        rows: Each test point's row in the data as given.
        weights: How many test points each one stands for: 1, unless they are a sample.
        answers: Computes the errors, suspects and curve on first use. It reads the data then.
    """

    total_cover: float
    self_cover: float
    mutual_cover: float
    cover_difference: float
    cover_complexity: float
    interval: tuple[float, float]
    resolved: bool
    nearest_neighbor_error: float
    classes: tuple[Any, ...]
    n_train: int
    n_test: int
    n_measured: int
    n_distinct: int
    dimension: int
    leave_one_out: bool
    weighted: bool
    duplicates: int
    scaling: str
    notes: tuple[str, ...]
    warnings: tuple[str, ...]
    cover_matrix: np.ndarray
    distances: np.ndarray
    neighbors: np.ndarray
    codes: np.ndarray
    rows: np.ndarray
    weights: np.ndarray
    answers: Answers

    def h(self, radius: Any) -> np.ndarray:
        """Eq. 2: the share of test points closer than ``radius`` to a training point."""
        least = self.distances.min(1)
        order = least.argsort()
        covered = np.r_[0, self.weights[order].cumsum()] / self.weights.sum()
        return np.asarray(covered[np.searchsorted(least[order], radius)])

    def authors_sum(self, steps: int = 1000) -> CoverValues:
        """The values by the authors' left Riemann sum of h(r), which Table 1 prints."""
        step = math.sqrt(self.dimension) / steps
        # Summing [r < k step] over k is the same as moving r up to the next grid point.
        moved = np.minimum(np.floor(self.distances / step) + 1, steps) * step
        return cover_values(
            moved, self.codes, self.dimension, weighted=self.weighted, weights=self.weights
        )

    def hardest_pairs(self, count: int = 3) -> list[tuple[Any, Any, float]]:
        """The pairs of classes with the least cover difference between them, and its value."""
        own = np.diag(self.cover_matrix)
        difference = (own[:, None] + own - self.cover_matrix - self.cover_matrix.T) / 2
        first, second = np.triu_indices(len(own), 1)
        least = np.argsort(difference[first, second], kind="stable")[:count]
        pairs = zip(first[least], second[least], strict=True)
        return [(self.classes[i], self.classes[j], float(difference[i, j])) for i, j in pairs]

    @property
    def majority_error(self) -> float:
        """The error of always answering the largest class of the training set."""
        return self.answers.majority_error

    @property
    def expected_error(self) -> tuple[float, float, float] | None:
        """(error, low, high) for a dense network; ``None`` outside the range that was tested.

        Where folds of consecutive rows do clearly worse than shuffled ones, it is theirs.
        """
        return self.answers.expected_error

    @property
    def boosting_error(self) -> float | None:
        """That of gradient boosting, on the same folds.

        It is ``None`` unless the data is a table of at most 128 columns and 20 classes.
        """
        return self.answers.boosting_error

    def suspects(self) -> pd.DataFrame:
        """Every measured row of both sets, the one whose label is likeliest to be wrong first.

        The columns are ``set`` ("train" or "test"), ``row`` (from 0, in the data as given),
        ``label``, ``nearest_label`` (the likeliest other class), ``score`` and ``suspect``, which
        marks the first :attr:`n_suspects` rows. The score is the probability, by classifiers that
        never saw the row, of a label other than its own. It is 1 for a misspelt label. A label
        that is improbable only because its class is rare scores below every suspect.
        """
        return self.answers.ranking.copy()

    @property
    def n_suspects(self) -> int:
        """How many labels get less than half the probability of a blind guess.

        Where the features predict no better than the classes' shares do, only misspelt ones count.
        """
        return self.answers.n_suspects

    def learning_curve(self) -> LearningCurve:
        """The expected error against the number of training rows, and its extrapolation."""
        return self.answers.curve

    def lines(self) -> Lines:
        return [
            *(("Note", note) for note in (*self.answers.warnings, *self.notes)),
            ("Data", self.data_text),
            ("Scaling", self.scaling),
            self.answers.majority_line(),
            *self.answers.error_lines(),
            self.answers.suspects_line(),
            self.answers.more_data_line(),
            *self.measure_lines(),
        ]

    def measure_lines(self) -> Lines:
        """The paper's measures, and what else the distances show."""
        complexity = "no value: see the note"
        if self.resolved:
            complexity = (
                f"{self.cover_complexity:.4g} ({self.interval_text}). Compare it only between "
                "samples with the same features and classes"
            )
        difference = f"{self.cover_difference:z.4g}"
        pairs = "; ".join(f"{a} and {b} ({value:z.3g})" for a, b, value in self.hardest_pairs())
        twins = f"{self._noun('row')}s with a twin" if self.leave_one_out else "across the split"
        return [
            ("Cover complexity", complexity),
            ("Total cover", f"{self.total_cover:.4f}"),
            ("Cover difference", f"{difference}, weighted" if self.weighted else difference),
            ("1-NN error", f"{self.nearest_neighbor_error:.2%}"),
            ("Hardest pairs", f"{pairs}, by cover difference"),
            ("Duplicates", f"{self.duplicates:,} {twins}"),
        ]

    def _noun(self, usual: str = "point") -> str:
        return self.answers.sample.noun(usual)

    @property
    def data_text(self) -> str:
        """The sizes of the data, in words."""
        test = "leave-one-out" if self.leave_one_out else f"{self.n_test:,} test {self._noun()}s"
        shape = f"{self.dimension:,} features, {len(self.classes):,} classes"
        return f"{self.n_train:,} training {self._noun()}s, {test}, {shape}"

    @property
    def interval_text(self) -> str:
        """The interval in words, or why there is none."""
        if self.n_distinct < FEWEST:
            return f"no interval from {self.n_distinct} distinct {self._noun()}s: it takes {FEWEST}"
        return "95% interval {:.4g} to {:.4g}".format(*self.interval)

    def to_dict(self) -> dict[str, Any]:
        """The answers and the fields, less those with an entry for each point, ready for JSON."""
        left_out = ("distances", "neighbors", "codes", "rows", "weights", "answers", "warnings")
        content = {name: value for name, value in vars(self).items() if name not in left_out}
        content["notes"] = (*self.answers.warnings, *self.notes)
        content["hardest_pairs"] = self.hardest_pairs()
        return dict(for_json(self.answers.to_dict() | content))

    def plot(self) -> "Figure":
        """h(r) beside the class-by-class cover."""
        from paperlib.reporting.style import figure_of

        return figure_of(self.draw_curve, self.draw_matrix)

    def draw_curve(self, axes: "Axes") -> None:
        """h(r), between the same curve for a point's own class and for the others."""
        own = np.arange(len(self.classes)) == self.codes[:, None]
        shares = np.linspace(0, 1, 201)
        for distances, style, label in (
            (self.distances.min(1), "-", "any class: h(r)"),
            (self.distances[own], "--", "own class"),
            (self.distances[~own], ":", "each other class"),
        ):
            weights = np.repeat(self.weights, len(distances) // self.n_measured)
            radii = np.quantile(distances, shares, weights=weights, method="inverted_cdf")
            axes.plot(radii, shares, style, label=label)
        axes.set(xlabel="radius r", ylabel=f"share of {self._noun()}s covered", xlim=(0, None))
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1))

    def draw_matrix(self, axes: "Axes") -> None:
        """How well each class is covered by the training points of each class."""
        axes.figure.colorbar(axes.imshow(self.cover_matrix, interpolation="nearest"), label="cover")
        ticks = range(0, len(self.classes), math.ceil(len(self.classes) / 20))
        names = [str(self.classes[tick]) for tick in ticks]
        names = [name if len(name) <= 14 else name[:13] + "…" for name in names]
        text: dict[str, Any] = {"parse_math": False, "usetex": False, "fontsize": 8}
        axes.set_xticks(ticks, names, rotation=90 if max(map(len, names)) > 2 else 0, **text)
        axes.set_yticks(ticks, names, **text)
        axes.set_xlabel(f"training {self._noun()}s of class")
        axes.set_ylabel(f"test {self._noun()}s of class")
