"""Cover and cover complexity (Jin et al., Eq. 2, Definition 2.5, Remark 2.6).

All of it follows from one table: each test point's distance to each class.
"""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from torch.utils.data import DataLoader, Dataset

from paperlib.devices import Device
from paperlib.errors import InputError
from paperlib.limits import check_classes
from paperlib.measures.inputs import as_labelled, as_rows, in_same_order
from paperlib.measures.scaling import Scale, dominant_column, to_cube
from paperlib.measures.search import WORKSPACE, Progress, Search

RESAMPLES = 1000
UNRESOLVED = "Cover difference cannot be told from 0"


class CoverValues(NamedTuple):
    """The three numbers of a row of Table 1. The last is negative where the second is."""

    total_cover: float
    cover_difference: float
    cover_complexity: float


def _weights(codes: np.ndarray, weighted: bool) -> np.ndarray:
    """``W[j, i]``: the weight in CD of the mean distance from class j to class i."""
    counts = np.bincount(codes)
    shares = counts / len(codes) if weighted else np.full(len(counts), 1 / len(counts))
    return np.asarray(
        (np.outer(shares, shares) - np.diag(shares**2)) / (1 - shares @ shares) - np.diag(shares)
    )


def _class_means(distances: np.ndarray, codes: np.ndarray) -> np.ndarray:
    sums = np.zeros((distances.shape[1],) * 2)
    np.add.at(sums, codes, distances)
    return np.asarray(sums / np.bincount(codes)[:, None])


def cover_values(
    distances: np.ndarray, codes: np.ndarray, dimension: int, *, weighted: bool = False
) -> CoverValues:
    """Definition 2.5 in closed form, from distances to each class and the queries' classes 0..K-1.

    >>> cover_values(np.array([[0.125, 0.625], [0.625, 0.125]]), np.array([0, 1]), dimension=1)
    CoverValues(total_cover=0.875, cover_difference=0.5, cover_complexity=0.25)
    """
    uncovered = float(distances.min(1).mean()) / math.sqrt(dimension)
    weighed = _weights(codes, weighted) * _class_means(distances, codes)
    difference = float(weighed.sum()) / math.sqrt(dimension)
    return CoverValues(
        1 - uncovered, difference, uncovered / difference if difference else math.inf
    )


@dataclass(frozen=True, eq=False)
class Cover:
    """How well a training set covers its distribution, overall and class by class.

    Attributes:
        total_cover: rho, the mean height of h(r) on [0, sqrt(d)].
        self_cover: The mean cover of a class by its own training points.
        mutual_cover: The mean cover of a class by another's training points.
        cover_difference: CD, self cover less mutual cover.
        cover_complexity: CC = (1 - rho) / CD; infinite where CD is not positive.
        interval: A 95% bootstrap interval for CC over the test points, given the training set.
        resolved: Whether CD lies three standard errors above 0. If not, CC ranks nothing, and
            the interval has no upper end.
        nearest_neighbor_error: The share of test points nearest to another class. A tie counts
            as a fair draw among the tied classes.
        classes: The labels, sorted: the order of every axis over classes.
        duplicates: Test rows that are also training rows; in leave-one-out, rows with a twin.
        scaling: The rule that mapped the data into the unit cube.
        notes: What a reader of these numbers should know.
        cover_matrix: ``[j, i]`` is the cover of class j by the training points of class i.
        distances: From each test point to each class, in the unit cube.
        neighbors: The training row that attains each of those distances.
        codes: Each test point's class, as a place in ``classes``.
        rows: Each test point's row in the data as given.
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
    dimension: int
    leave_one_out: bool
    weighted: bool
    duplicates: int
    scaling: str
    notes: tuple[str, ...]
    cover_matrix: np.ndarray = field(repr=False)
    distances: np.ndarray = field(repr=False)
    neighbors: np.ndarray = field(repr=False)
    codes: np.ndarray = field(repr=False)
    rows: np.ndarray = field(repr=False)

    def h(self, radius: Any) -> np.ndarray:
        """Eq. 2: the share of test points closer than ``radius`` to a training point."""
        return np.asarray(np.searchsorted(np.sort(self.distances.min(1)), radius) / self.n_test)

    def authors_sum(self, steps: int = 1000) -> CoverValues:
        """The values by the authors' left Riemann sum of h(r), which Table 1 prints."""
        step = math.sqrt(self.dimension) / steps
        # Summing [r < k step] over k is the same as moving r up to the next grid point.
        moved = np.minimum(np.floor(self.distances / step) + 1, steps) * step
        return cover_values(moved, self.codes, self.dimension, weighted=self.weighted)

    def hardest_pairs(self, count: int = 3) -> list[tuple[Any, Any, float]]:
        """The pairs of classes with the least cover difference between them, and its value."""
        own = np.diag(self.cover_matrix)
        difference = (own[:, None] + own - self.cover_matrix - self.cover_matrix.T) / 2
        first, second = np.triu_indices(len(own), 1)
        return [
            (
                self.classes[first[k]],
                self.classes[second[k]],
                float(difference[first[k], second[k]]),
            )
            for k in np.argsort(difference[first, second], kind="stable")[:count]
        ]


def measure_cover(
    x_train: Any,
    y_train: Any = None,
    x_test: Any = None,
    y_test: Any = None,
    *,
    scale: Scale = "auto",
    weighted: bool = False,
    device: Device = None,
    workspace: int = WORKSPACE,
    progress: Progress | None = None,
) -> Cover:
    """The computation behind :func:`paperlib.cover_complexity`, which documents the arguments."""
    if isinstance(y_train, Dataset | DataLoader) and x_test is None:
        y_train, x_test = None, y_train
    if x_test is None and y_test is not None:
        raise InputError("y_test was given without x_test")
    alone = x_test is None
    train, train_labels = as_labelled(x_train, y_train, "_train")
    test, test_labels = train, train_labels
    if not alone:
        test, test_labels = as_labelled(in_same_order(x_test, x_train), y_test, "_test")
    train, test = as_rows(train, test)

    classes, notes = _estimable_classes(train_labels, None if alone else test_labels)
    kept, rows = (np.flatnonzero(np.isin(y, classes)) for y in (train_labels, test_labels))
    check_classes(len(classes), len(rows))
    if len(kept) < len(train):
        train = train[kept]
    if (train.min(0) == train.max(0)).all():
        raise InputError("all training points are equal, so nothing tells the classes apart")
    scaled = to_cube((train,) if alone else (train, test), scale)
    if dominant := dominant_column(scaled.sets[0]):
        name = x_train.columns[dominant[0]] if isinstance(x_train, pd.DataFrame) else dominant[0]
        notes.append(
            f"Column {name!r} holds {dominant[1]:.0%} of the variance and dominates the distances."
            + ("" if scale == "columns" else " Scaling by columns would even that out.")
        )

    search = Search(scaled.sets[0], scaled.sets[-1], device, workspace)
    train_codes = np.searchsorted(classes, train_labels[kept])
    nearest = search.by_class(train_codes, skip_self=alone, progress=progress)
    distances = np.divide(nearest.distance, scaled.divisor, out=nearest.distance)
    codes, d = np.searchsorted(classes, test_labels[rows]), train.shape[1]

    values = cover_values(distances, codes, d, weighted=weighted)
    matrix = 1 - _class_means(distances, codes) / math.sqrt(d)
    weights = _weights(codes, weighted)
    self_cover = float(-np.diag(weights) @ np.diag(matrix))
    interval, resolved = _bootstrap(distances, codes, weights, alone)
    least, own = distances.min(1), distances[np.arange(len(codes)), codes]
    tied = (distances == least[:, None]).sum(1)
    duplicates = int((least == 0).sum())
    if duplicates:
        which = "rows have an exact twin" if alone else "test rows are also in the training set"
        notes.insert(0, f"{duplicates:,} of {len(rows):,} {which}: they make the set look easy.")
    if conflicts := int(((distances == 0).sum(1) > (own == 0)).sum()):
        notes.append(f"{conflicts:,} rows also occur under another label, so the gap is 0.")
    if not resolved:
        notes.insert(0, f"{UNRESOLVED}: distances say nothing sure about these labels.")
    return Cover(
        total_cover=values.total_cover,
        self_cover=self_cover,
        mutual_cover=self_cover - values.cover_difference,
        cover_difference=values.cover_difference,
        cover_complexity=values.cover_complexity if values.cover_difference > 0 else math.inf,
        interval=interval,
        resolved=resolved,
        nearest_neighbor_error=float(1 - ((own == least) / tied).mean()),
        classes=tuple(classes.tolist()),
        n_train=len(kept),
        n_test=len(rows),
        dimension=d,
        leave_one_out=alone,
        weighted=weighted,
        duplicates=duplicates,
        scaling=scaled.rule,
        notes=tuple(notes),
        cover_matrix=matrix,
        distances=distances,
        neighbors=kept.astype(np.int32)[nearest.row],
        codes=codes,
        rows=rows,
    )


def _listed(labels: np.ndarray) -> str:
    more = f" and {len(labels) - 5:,} more" if len(labels) > 5 else ""
    return ", ".join(map(repr, labels[:5].tolist())) + more


def _estimable_classes(train: np.ndarray, test: np.ndarray | None) -> tuple[np.ndarray, list[str]]:
    """The classes that have a point to measure from and one to measure to."""
    present, counts = np.unique(train, return_counts=True)
    if len(present) < 2:
        raise InputError(f"cover complexity needs two classes; every label is {_listed(present)}")
    if test is None:
        usable, why = counts > 1, "with a single point, which leave-one-out cannot measure"
        if usable.sum() < len(present) / 2:
            raise InputError(
                f"{(~usable).sum():,} of the {len(present):,} labels occur only once. "
                "Are they measurements or row names rather than classes?"
            )
    else:
        if len(unknown := np.unique(test[~np.isin(test, present)])):
            raise InputError(
                f"the test set has the class {_listed(unknown)}, "
                f"but the training set has only {_listed(present)}"
            )
        usable, why = np.isin(present, test), "without test points"
    if usable.sum() < 2:
        raise InputError(f"one class is left after those {why}: {_listed(present[~usable])}")
    notes = [] if usable.all() else [f"Left out, as classes {why}: {_listed(present[~usable])}."]
    return present[usable], notes


def _bootstrap(
    distances: np.ndarray, codes: np.ndarray, weights: np.ndarray, paired: bool
) -> tuple[tuple[float, float], bool]:
    """Resample the test points within each class, for CC's interval and CD's standard error."""
    counts, shares = np.bincount(codes), -np.diag(weights)
    # Per point: its distance, its part in CD, and its weight. Since each point's own class
    # cancels against the others, the parts have mean 0 where labels carry no information.
    least, weight = distances.min(1), (shares / counts)[codes]
    part = np.empty(len(codes))
    for code, rows in enumerate(np.split(np.argsort(codes, kind="stable"), counts.cumsum()[:-1])):
        part[rows] = distances[rows] @ weights[code] / counts[code]
    terms = np.stack([least / len(codes), part, weight], axis=1)
    strata = np.where(counts[codes] >= 10, codes, -1)  # tiny classes are resampled together
    rng, sums = np.random.default_rng(0), np.zeros((RESAMPLES, 3))
    for stratum in np.unique(strata):
        members = terms[strata == stratum]
        members = members[np.lexsort(members.T)]  # so that the order of the rows does not matter
        for batch in np.array_split(sums, min(RESAMPLES, 1 + len(members) // 2000)):
            draws = rng.integers(len(members), size=(len(batch), len(members)))
            batch += np.einsum("bnt->bt", members.take(draws, axis=0))
    estimate = terms.sum(0)[:2]
    # In leave-one-out, mutual neighbours share a distance, which can double the variance.
    spread = (np.c_[sums[:, 0], sums[:, 1] / sums[:, 2]] - estimate) * (2**0.5 if paired else 1)
    radius, gap = (estimate + spread).T
    ratios = np.where(gap > 0, radius.clip(0) / np.where(gap > 0, gap, 1), math.inf)
    low, high = np.quantile(ratios, [0.025, 0.975], method="inverted_cdf")
    resolved = bool(estimate[1] > 3 * gap.std() + 1e-12 * distances.max())
    return (float(low), float(high) if resolved else math.inf), resolved
