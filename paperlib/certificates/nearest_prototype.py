"""A bound on the error of the nearest-prototype rule, from the number of its prototypes."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from paperlib.certificates.compression import (
    Grid,
    Prototypes,
    compression_bound,
    pick_prototypes,
    walking_order,
)
from paperlib.errors import ContradictionError, UnsupportedModelError, check_delta
from paperlib.inputs.arrays import as_labelled
from paperlib.inputs.copies import distinct_examples
from paperlib.inputs.counting import countings
from paperlib.inputs.limits import check_classes
from paperlib.inputs.tensors import array_on, chunks
from paperlib.models.features import NO_FIXED_FUNCTION, Features, FrozenFeatures
from paperlib.reporting.baseline import caveat_lines, error_lines, majority_error
from paperlib.reporting.summary import Lines, Summary
from paperlib.system.devices import Device, pick_device

_BATCH = 512


@dataclass(frozen=True, eq=False)
class _NearestPrototype:
    """The classifier. Its distances are exact, so they are the same on any device."""

    features: FrozenFeatures
    grid: Grid
    on_grid: np.ndarray
    device: Device

    def __call__(self, x: Any) -> np.ndarray:
        """The place of each point's nearest prototype."""
        values, device = self.features.of(self.features.points(x)), pick_device(self.device)
        grid, prototypes = self.grid.on(device), Prototypes.at(array_on(self.on_grid, device))
        batches = (values[part] for part in chunks(len(values), _BATCH))
        return np.concatenate([prototypes.nearest(grid(array_on(b, device)))[0] for b in batches])


@dataclass(frozen=True, eq=False, repr=False)
class CoverCertificate(Summary):
    """With probability 1 - ``delta``, the error of :meth:`predict` is at most ``bound``.

    Attributes:
        prototypes: The picked points, ``x[rows]``, in the order of their picking.
        rows: Their row numbers.
        labels: Their labels.
        bounds: One for each counting of the rows. The first takes every row for an independent
            draw. If some are copies, the last takes only the distinct ones.
        examples: The number of draws in each counting.
        counted: How many of them count as picked. A copy counts if it is answered wrongly.
        by_column: Distances take each column in units of its own range, and not all alike.
        majority_error: That of always answering the largest class, on the training set.
    """

    prototypes: np.ndarray
    rows: np.ndarray
    labels: np.ndarray
    bounds: tuple[float, ...]
    examples: tuple[int, ...]
    counted: tuple[int, ...]
    by_column: bool
    majority_error: float
    delta: float
    _nearest: _NearestPrototype

    @property
    def bound(self) -> float:
        """The worst of ``bounds``."""
        return max(self.bounds)

    def predict(self, x: Any) -> np.ndarray:
        """The label of each point's nearest prototype; of the earliest, if several are as near."""
        return self.labels[self._nearest(x)]

    def lines(self) -> Lines:
        chance = 1 - 1 / max(2, len(set(self.labels)))
        lines = [
            *error_lines(self.bound, self.delta, self.majority_error, chance),
            ("Prototypes", f"{len(self.rows):,} of {self.examples[0]:,} examples"),
            ("Distance", "each column by its range" if self.by_column else "all columns alike"),
        ]
        return lines + caveat_lines(self.bounds, self._nearest.features.map is not None)


def cover_certificate(
    x: Any, y: Any, delta: float = 0.05, features: Features | None = None, *, device: Device = None
) -> CoverCertificate:
    """Cover the training set by prototypes, and bound their error from their number alone.

    An example becomes a prototype if the nearest one so far has another label. That is done
    twice, with the columns scaled alike and one by one, each with half of ``delta``, and the better
    result is kept. The order of the rows plays no part. The time grows as rows x prototypes x
    columns. The chapter "A cover that certifies" proves the bound.

    The rows must be independent draws. They may have been copied, but where equal draws occur by
    chance, only all alike. There may be any number of classes, even some that no row shows. If you
    call this several times and keep the best, divide ``delta`` by their number.

    Args:
        x: Points of any shape, in any units. Do not standardise them by their own statistics.
        delta: The share of training sets on which the bound may be wrong.
        features: A torch module that was fixed without these examples, between whose outputs the
            distances are taken. It is copied and frozen. A function of a batch of tensors will do
            too, if it never changes.
        device: Where the distances are taken. If it is given, ``features`` runs there too.

    Raises:
        InputError: The data is malformed, or ``features`` is random or mixes the rows.

    >>> x = np.r_[0:1:500j, 5:6:500j]
    >>> result = cover_certificate(x, ["low"] * 500 + ["high"] * 500)
    >>> len(result.prototypes), result.bound < 0.02, result.predict([0.5, 7]).tolist()
    (2, True, ['low', 'high'])
    """
    check_delta(delta)
    points, labels = as_labelled(x, y)
    classes, codes = np.unique(labels, return_inverse=True)
    check_classes(len(classes), 1)
    first, _, counts = distinct_examples(points, codes)
    order = walking_order(points[first], codes[first])
    first, counts = first[order], counts[order]
    frozen = FrozenFeatures(features, x, points, device)
    values = frozen.checked(points[first])
    all_draws = countings(counts)
    examples = tuple(int(draws.sum()) for draws in all_draws)
    majority = majority_error(codes, codes)

    def attempt(by_column: bool) -> tuple[CoverCertificate, np.ndarray]:
        """A certificate, and which examples its walk leaves wrong."""
        picked, grid, wrong = pick_prototypes(values, codes[first], by_column, pick_device(device))
        counted = tuple(len(picked) + int((draws[wrong] - 1).sum()) for draws in all_draws)
        rows = first[picked]
        certificate = CoverCertificate(
            prototypes=points[rows],
            rows=rows,
            labels=labels[rows],
            bounds=tuple(
                compression_bound(k, n, delta / 2) for k, n in zip(counted, examples, strict=True)
            ),
            examples=examples,
            counted=counted,
            by_column=by_column,
            majority_error=majority,
            delta=delta,
            _nearest=_NearestPrototype(frozen, grid, grid(values[picked]), device),
        )
        return certificate, wrong

    result, wrong = min(attempt(False), attempt(True), key=lambda pair: pair[0].bound)
    if not np.array_equal((result.predict(points) != labels)[first], wrong):
        if features is not None:
            raise UnsupportedModelError(NO_FIXED_FUNCTION)
        raise ContradictionError("the classifier makes other mistakes than the bound has counted")
    return result
