"""What every classifier that comes with a bound can do, such as passing its bound on."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from paperlib.certificates.compression import compression_bound
from paperlib.certificates.disagreement import answers_of, disagreement_limit, point_keys
from paperlib.errors import InputError
from paperlib.inputs.encoding import TableRule
from paperlib.models.classifier import Outputs
from paperlib.models.features import FrozenFeatures
from paperlib.reporting.baseline import INDEPENDENT, copies_lines, error_lines
from paperlib.reporting.summary import Lines, Summary


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CertifiedClassifier(Summary):
    """With probability 1 - ``delta``, the error of :meth:`predict` is at most :attr:`bound`.

    Attributes:
        classes: The labels that it can give, in sorted order.
        examples: The number of draws in each counting of the rows. The first takes every row for
            an independent draw. If some are copies, the last takes only the distinct ones.
        majority_error: That of always answering the largest class, on the training set.
    """

    classes: np.ndarray
    examples: tuple[int, ...]
    majority_error: float
    delta: float
    _features: FrozenFeatures  # what a point goes through first
    _training_keys: np.ndarray
    _rule: TableRule = TableRule()  # and before that, a row of a table
    _notes: tuple[str, ...] = ()

    def __setstate__(self, state: dict[str, Any]) -> None:
        # In a file without a rule, the features hold the order of a table's columns.
        if (columns := vars(state["_features"]).pop("columns", None)) is not None:
            state["_rule"] = TableRule(tuple(columns))
        vars(self).update(state)

    def _bounds_at(self, delta: float) -> tuple[float, ...]:
        raise NotImplementedError

    def _answers(self, points: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def predict(self, x: Any) -> np.ndarray:
        """The label that the classifier gives each point, whatever other points come with it."""
        return self._answers(self._rule.points(x))

    @cached_property
    def bounds(self) -> tuple[float, ...]:
        """One for each counting of the rows."""
        return self._bounds_at(self.delta)

    @property
    def bound(self) -> float:
        """The worst of :attr:`bounds`."""
        return max(self.bounds)

    def bound_for(self, other_model: Any, x_unlabelled: Any, *, outputs: Outputs = "auto") -> float:
        """A bound on another classifier's error, which holds with probability 1 - ``delta``.

        It is this classifier's bound, plus the Clopper-Pearson limit on how often the two
        disagree. Each of the two gets half of ``delta``. The chapter "A network that certifies"
        proves it. The other classifier may have been trained in any way, on any data but
        ``x_unlabelled``.

        Args:
            other_model: A torch module, whose outputs stand for ``classes`` or are numbered
                by the labels. Or anything with a method ``predict``, or a function, that gives a
                label for each point without regard to the other points.
            x_unlabelled: Independent points from the source of the training set, which played no
                part in making or choosing either classifier. Any that this classifier had in its
                training set are recognized, and never lower the bound. Of a table's groups, each
                new one counts once.
            outputs: What a torch module returns, as for :func:`certify`.

        Raises:
            InputError: All the points are training points, or the answers are not labels.
        """
        points = self._rule.points(x_unlabelled)
        own = self._answers(points)
        differ = own != answers_of(other_model, x_unlabelled, points, self.classes, outputs)
        rows = self._rule.independent_rows(x_unlabelled)
        if not len(keys := point_keys(points)[rows]):
            raise InputError(
                "x_unlabelled holds only groups of the training set; it needs new ones"
            )
        limit = disagreement_limit(differ[rows], keys, self._training_keys, self.delta / 2)
        return min(1.0, max(self._bounds_at(self.delta / 2)) + limit)

    def _lines_around(self, own: Lines, assumed: str) -> Lines:
        chance = 1 - 1 / max(2, len(self.classes))
        lines = error_lines(self.bound, self.delta, self.majority_error, chance)
        lines += own + copies_lines(self.bounds)
        fixed = f", and {assumed} were fixed without them" if assumed else ""
        return [
            *lines,
            *(("Reading", note) for note in self._notes),
            ("Assumed", INDEPENDENT + fixed),
        ]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CompressedClassifier(CertifiedClassifier):
    """A classifier that was made from a few picked examples, and whose bound counts them.

    Attributes:
        rows: The row numbers of the picks, in the order of their picking.
        counted: In each counting, the picks and the other draws that are answered wrongly.
    """

    rows: np.ndarray
    counted: tuple[int, ...]
    _choices: ClassVar[int]  # it is the best of at most so many, which share delta

    @classmethod
    def bounds_of(
        cls, counted: tuple[int, ...], examples: tuple[int, ...], delta: float
    ) -> tuple[float, ...]:
        """The bound in each counting, for a classifier of this kind with these counts."""
        pairs = zip(counted, examples, strict=True)
        return tuple(compression_bound(k, n, delta / cls._choices) for k, n in pairs)

    def _bounds_at(self, delta: float) -> tuple[float, ...]:
        return self.bounds_of(self.counted, self.examples, delta)
