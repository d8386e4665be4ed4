"""A bound on the error of the nearest-prototype rule, from the number of its prototypes."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
from torch import Tensor

from paperlib.certificates.certified import CompressedClassifier
from paperlib.certificates.compression import Grid, Lineup, Prototypes, pick_prototypes
from paperlib.certificates.intake import take_in
from paperlib.errors import ContradictionError, check_delta
from paperlib.inputs.limits import check_classes
from paperlib.inputs.tensors import array_on, as_tensor, chunks
from paperlib.models.features import Features, FrozenFeatures
from paperlib.reporting.baseline import majority_error
from paperlib.reporting.summary import Lines
from paperlib.system.devices import Device, pick_device

_BATCH = 512


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CoverCertificate(CompressedClassifier):
    """A :class:`CertifiedClassifier` that answers with the label of the nearest prototype.

    Attributes:
        prototypes: The picked points, in the order of their picking.
        rows: Their row numbers.
        labels: Their labels.
        counted: In each counting, how many draws count as picked. A copy counts if it is answered
            wrongly.
        by_column: Distances take each column in units of its own range, and not all alike.
    """

    prototypes: np.ndarray
    labels: np.ndarray
    by_column: bool
    _grid: Grid
    _on_grid: Tensor  # the prototypes, on the device that takes the distances
    _choices = 2

    def _answers(self, points: np.ndarray) -> np.ndarray:
        """The label of each point's nearest prototype; of the earliest, if several are as near."""
        values, device = self._features.of(self._features.points(points)), self._on_grid.device
        grid = self._grid.on(device)
        prototypes = Prototypes.at(self._on_grid.numpy() if device.type == "cpu" else self._on_grid)
        batches = (values[part] for part in chunks(len(values), _BATCH))
        nearest = [prototypes.nearest(grid(array_on(batch, device)))[0] for batch in batches]
        return self.labels[np.concatenate(nearest)]

    def lines(self) -> Lines:
        own = [
            ("Prototypes", f"{len(self.rows):,} of {self.examples[0]:,} examples"),
            ("Distance", "each column by its range" if self.by_column else "all columns alike"),
        ]
        return self._lines_around(own, "" if self._features.map is None else "the features")


def cover_certificate(
    x: Any,
    y: Any,
    delta: float = 0.05,
    features: Features | str | None = None,
    *,
    keep: Collection[Any] = (),
    group: Any = None,
    device: Device = None,
) -> CoverCertificate:
    """Cover the training set by prototypes, and bound their error from their number alone.

    An example becomes a prototype if the nearest one so far has another label. That is done
    twice, with the columns scaled alike and one by one, each with half of ``delta``, and the better
    result is kept. The order of the rows plays no part, except in a frame with groups, text, dates
    or gaps. The time grows as rows x prototypes x columns. The chapter "A cover that certifies"
    proves the bound.

    The rows must be independent draws. They may have been copied; but if equal rows also occur by
    chance, all rows must have been copied equally often. There may be any number of classes, even
    some that no row shows. If you call this several times and keep the best, divide ``delta`` by
    their number.

    Args:
        x: Points of any shape, in any units. Do not standardise them by their own statistics.
        delta: The share of training sets on which the bound may be wrong.
        features: A torch module that was fixed without these examples, between whose outputs the
            distances are taken. It is copied and frozen. A function of a batch of tensors will do
            too, if it never changes. A name such as ``resnet18`` stands for that backbone.
        keep, group: For a data frame, as for :func:`cover_complexity`.
        device: Where the distances are taken. If it is given, ``features`` runs there too.

    Raises:
        InputError: The data is malformed, or ``features`` is random or mixes the rows.

    >>> x = np.r_[0:1:500j, 5:6:500j]
    >>> result = cover_certificate(x, ["low"] * 500 + ["high"] * 500)
    >>> len(result.prototypes), result.bound < 0.02, result.predict([0.5, 7]).tolist()
    (2, True, ['low', 'high'])
    """
    check_delta(delta)
    intake = take_in(x, y, keep, group)
    points, labels, classes = intake.points, intake.labels, intake.classes
    codes = np.searchsorted(classes, labels)
    check_classes(len(classes), 1)
    lineup = Lineup.of(points, codes)
    frozen = FrozenFeatures(features, points, device)
    values = frozen.checked(points[lineup.rows])
    device, majority = pick_device(device), majority_error(codes, codes)

    def attempt(by_column: bool) -> tuple[CoverCertificate, np.ndarray]:
        """A certificate, and which examples its walk leaves wrong."""
        picked, grid, wrong = pick_prototypes(values, codes[lineup.rows], by_column, device)
        rows = lineup.rows[picked]
        certificate = CoverCertificate(
            prototypes=points[rows],
            rows=intake.rows[rows],
            labels=labels[rows],
            classes=classes,
            examples=lineup.examples,
            counted=lineup.counted(picked, wrong),
            by_column=by_column,
            majority_error=majority,
            delta=delta,
            _features=frozen,
            _training_keys=intake.keys,
            _rule=intake.rule,
            _notes=intake.notes,
            _grid=grid,
            _on_grid=as_tensor(grid(values[picked]), device),
        )
        return certificate, wrong

    result, wrong = min(attempt(False), attempt(True), key=lambda pair: pair[0].bound)
    if not np.array_equal((result._answers(points) != labels)[lineup.rows], wrong):
        if features is not None:
            raise frozen.no_fixed_function()
        raise ContradictionError("the classifier makes other mistakes than the bound has counted")
    return result
