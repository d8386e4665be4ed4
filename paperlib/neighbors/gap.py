"""The closest pair of points with different labels."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from paperlib.errors import InputError
from paperlib.inputs.arrays import as_labelled
from paperlib.inputs.tensors import chunks, magnitude
from paperlib.neighbors.job import Progress
from paperlib.neighbors.search import WORKSPACE, Search
from paperlib.system.devices import Device

_WIDE = 2048  # columns, from which a first look at blurred points pays
_BLUR = 32  # neighbouring columns that blurring merges, at least
_TRIALS = 16  # of the closest blurred pairs, which give a first true distance


@dataclass(frozen=True)
class Gap:
    """The closest two points with different labels.

    Attributes:
        distance: In the data's own units. At 0, one point has two labels.
        pair: Their rows, counted from 0.
    """

    distance: float
    pair: tuple[int, int]


def separation_gap(
    x: Any,
    y: Any = None,
    *,
    device: Device = None,
    workspace: int = WORKSPACE,
    progress: Progress | None = None,
) -> Gap:
    r"""The empirical separation gap :math:`\delta_T` of Theorem 3.3, with the pair that sets it.

    It is the least :math:`\|x_i - x_j\|_2` over the rows with :math:`y_i \ne y_j`.
    It bounds the true gap :math:`\delta_0` from above only, so it cannot stand in for it.
    See the chapter "Label sets and the separation gap".

    >>> separation_gap([0.0, 0.25, 0.75, 1.0], ["a", "a", "b", "b"])
    Gap(distance=0.5, pair=(1, 2))
    """
    points, labels = as_labelled(x, y)
    points = points.reshape(len(points), -1)
    classes, codes = np.unique(labels, return_inverse=True)
    if len(classes) < 2:
        raise InputError(f"a separation gap needs two classes; every label is {classes[0]}")
    pairs = (len(codes) ** 2 - (np.bincount(codes) ** 2).sum()) / 2
    search, best = Search(points, points, device, workspace), Gap(math.inf, (0, 0))
    blurred = _Blurred(search) if points.shape[1] >= _WIDE else None
    for left, right in _halves(codes):

        def report(share: float, whole: float = len(left) * len(right) / pairs) -> None:
            if progress:
                progress(share * whole)

        if blurred:
            left, right = blurred.sift(left, right, best.distance)
        if not len(left):
            report(1)
            continue
        distance, row = _across(search, left, right, best.distance, report)
        if distance[place := distance.argmin()] < best.distance:
            one, other = sorted((int(row[place]), int(right[place])))
            best = Gap(float(distance[place]), (one, other))
        if best.distance == 0:
            break
    return best


def _halves(codes: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Halve the classes again and again, which parts each pair of them exactly once."""
    groups = [np.arange(len(codes))]
    while groups:
        rows = groups.pop()
        low, high = codes[rows].min(), codes[rows].max()
        if low < high:
            lower = codes[rows] <= (low + high) // 2
            groups += [rows[lower], rows[~lower]]
            yield groups[-2], groups[-1]


def _across(
    search: Search,
    left: np.ndarray,
    right: np.ndarray,
    ceiling: float,
    progress: Progress | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """For each row of ``right``, its distance up to the ceiling, and its row of ``left``."""
    part = search.only(left, right)
    found = part.by_class(np.zeros(len(left), int), ceiling=ceiling, progress=progress)
    return found.distance[:, 0], left[found.row[:, 0]]


class _Blurred:
    """The points with runs of neighbouring columns merged.

    That is an orthogonal projection, so it lengthens no distance. It keeps most of the distance
    between two pictures, and rules out most of them at a small share of the cost.
    """

    def __init__(self, search: Search) -> None:
        job, self.sharp = search.job, search
        n, d = len(job.train), job.dimension
        run = min(d, max(_BLUR, math.ceil(8 * n * d / (job.workspace / 4))))
        points, largest = np.empty((n, d // run)), 0.0
        for part in chunks(n, min(job.workspace // 64, 2**18) // d + 1):
            values = job.train.values(part, job.dtype, slice(d - d % run))
            points[part] = np.einsum("ijk->ij", values.reshape(len(values), -1, run), dtype=float)
            largest = max(largest, magnitude(values))
        self.search = Search(points, points, job.device, max(2**16, job.workspace // 2))
        self.scale = math.sqrt(run) / search.unit
        # A sum is off by at most run^2 * largest * 2^-53, in each of d / run columns of two points.
        self.rounding = run**2 * largest * 2.0**-51 * math.sqrt(d / run)

    def sift(
        self, left: np.ndarray, right: np.ndarray, ceiling: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """The rows that the closest pair across may have, if it is closer than the ceiling."""
        distance, row = _across(self.search, left, right, self._reach(ceiling))
        hopeful = np.flatnonzero(distance < self._reach(ceiling))
        if len(trials := hopeful[distance[hopeful].argsort()[:_TRIALS]]):
            ceiling = _across(self.sharp, row[trials], right[trials], ceiling)[0].min()
        reach = self._reach(ceiling)
        if not len(right := right[distance < reach]):
            return right, right
        return left[_across(self.search, right, left, reach)[0] < reach], right

    def _reach(self, distance: float) -> float:
        """Points within this distance lie closer than the result when blurred."""
        return (distance * self.scale + self.rounding) * (1 + 1e-8) + 1e-150
