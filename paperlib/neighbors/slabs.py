"""Distances between blocks of rows, a slab of columns at a time, so that width costs no memory."""

import math
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from paperlib.inputs.tensors import chunks
from paperlib.neighbors.job import Job
from paperlib.neighbors.products import dots, product

TOLERANCE = 5e-10  # a squared distance from a product stands if its rounding is below this share
# Columns summed at a time. Short sums keep the rounding bound small; and this many products of
# centred bytes add up to at most 2^24, which float32 holds exactly.
_SLAB = 1024
_Slabs = Iterator[tuple[Tensor, Tensor]]


def roots(squares: Tensor) -> np.ndarray:
    """On the host. NumPy rounds a square root correctly; torch may be off in the last bit."""
    return np.asarray(np.sqrt(squares.cpu().numpy()))


def _squared_norms(x: Tensor, exact: bool = True) -> Tensor:
    """Of each row. ``exact`` keeps whole numbers whole, but is slower and overwrites ``x``."""
    return x.square_().sum(1) if exact else torch.linalg.vector_norm(x, dim=1).square_()


class Slabs:
    """Three ways to a distance, each slower than the last for one pair, and more accurate.

    Attributes:
        side: The most queries, and the most training rows, in one block.
        of_bytes: Whether the values are bytes, whose products over a slab are exact in float32.
    """

    def __init__(self, job: Job) -> None:
        self.job, d = job, job.dimension
        # A pair of rows takes up to 128 bytes, if it is a candidate; a value in a slab, up to 20.
        self.side = math.isqrt(job.workspace // 256)
        if job.device.type == "cpu":  # small blocks fit the cache; large ones load rows less often
            self.side = min(self.side, 1408 if d < 4 * _SLAB else 2048)
        kind = np.result_type(job.train.data.dtype, job.query.data.dtype)
        self.of_bytes = kind.itemsize == 1
        self.width = min(_SLAB, d, job.workspace // 128 // self.side)
        if self.of_bytes:
            centre = np.full(d, 128.0 if kind == np.uint8 else 0.0)
        else:  # a median is one of the values, so whole numbers stay whole, and their ties exact
            size = min(len(job.train), 15, job.workspace // 64 // d + 1)
            sample = job.train.values(np.linspace(0, len(job.train) - 1, size).astype(int))
            centre = np.sort(sample, axis=0)[size // 2]
        self.centre = job.send(centre)
        self._room = self.centre.new_empty(self.side**2)  # fresh memory is slow to touch

    def slack(self, squares: Tensor, norms: Tensor, precision: torch.dtype) -> Tensor:
        """Bounds the rounding of ``|a|^2 + |b|^2 - 2 a . b``, given its value and ``|a|^2``.

        That is at most ``error (|a|^2 + |b|^2)``, and ``|b|^2 <= 2 |a|^2 + 2 |a - b|^2``.
        """
        if self.of_bytes:
            return torch.zeros_like(squares)
        kind, d = torch.finfo(precision), self.job.dimension
        terms = d if precision == torch.float64 else self.width + d / self.width
        error = (terms + 16) * kind.eps
        if error > 0.01:  # the factor 1.1 below no longer covers the terms in error^2
            return torch.full_like(squares, kind.max)
        return 1.1 * error * (3 * norms + 2 * squares.abs()) + 8 * d * kind.tiny

    def squares(
        self, queries: np.ndarray, rows: np.ndarray, precision: torch.dtype
    ) -> tuple[Tensor, Tensor, Tensor]:
        """All squared distances, rows by queries, and the squared norms along both axes.

        The index -1 is padding, and lies infinitely far. The next call overwrites the result.
        """
        down, across = (self.centre.new_zeros(len(index)) for index in (rows, queries))
        total = self._room.view(precision)[: len(rows) * len(queries)].view(len(rows), -1).zero_()
        for a, b in self._slabs(queries, rows, torch.float32 if self.of_bytes else precision):
            if a.dtype == torch.float64:
                total.addmm_(b, a.T, alpha=-2)
            else:  # summed apart, so that the sum is short
                total.sub_(product(b, a), alpha=2)
            exact = self.of_bytes or precision == torch.float64
            across += _squared_norms(a, exact)
            down += _squared_norms(b, exact)
        total += across.to(precision).masked_fill(self.job.send(queries < 0), math.inf)
        total += down.to(precision).masked_fill(self.job.send(rows < 0), math.inf)[:, None]
        return total, down, across

    def by_products(self, queries: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """The distances of these pairs, from float64 products wherever those are accurate."""
        out = np.empty(len(rows))
        for places, i, j, slabs in self._groups(queries, rows, torch.float64):
            total = self.centre.new_zeros(len(i))
            across, down = self.centre.new_zeros(2, self.side)
            for a, b in slabs:
                total += dots(b, j, a, i)
                across[: len(a)] += _squared_norms(a)
                down[: len(b)] += _squared_norms(b)
            norms = across[i]
            squares = norms + down[j] - 2 * total
            sure = self.slack(squares, norms, torch.float64) <= TOLERANCE * squares
            out[places] = roots(torch.where(sure, squares, math.nan))
        doubtful = np.isnan(out)
        out[doubtful] = self.by_differences(queries[doubtful], rows[doubtful])
        return out

    def by_differences(self, queries: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """The distances of these pairs, from their differences."""
        out = np.empty(len(rows))
        for places, i, j, slabs in self._groups(queries, rows, None):
            squares = self.centre.new_zeros(len(places))
            for a, b in slabs:
                for part, difference in self.job.differences(a, i, b, j):
                    squares[part] += difference.square_().sum(1)
            out[places] = roots(squares)
        return out

    def _slabs(self, queries: np.ndarray, rows: np.ndarray, centred: torch.dtype | None) -> _Slabs:
        """Both sets of rows: as they are, or centred and in the given precision."""
        job, width = self.job, self.width if centred == torch.float32 else min(self.width, 512)
        for columns in chunks(job.dimension, width):
            a, b = job.load(job.query, queries, columns), job.load(job.train, rows, columns)
            if centred is not None:
                wider = torch.promote_types(a.dtype, centred)
                centre = self.centre[columns].to(wider)
                a, b = (x.to(wider).sub_(centre).to(centred) for x in (a, b))
            yield a, b

    def _groups(
        self, queries: np.ndarray, rows: np.ndarray, centred: torch.dtype | None
    ) -> Iterator[tuple[np.ndarray, Tensor, Tensor, _Slabs]]:
        """Sort pairs into blocks. For each: the pairs' places, their rows in it, and its slabs."""
        if not len(rows):
            return
        across, down = (np.unique(x, return_inverse=True)[1] // self.side for x in (queries, rows))
        block = down * len(queries) + across
        order = np.lexsort((queries, rows, block))
        for places in np.split(order, np.flatnonzero(np.diff(block[order])) + 1):
            (a, i), (b, j) = (np.unique(x[places], return_inverse=True) for x in (queries, rows))
            yield places, self.job.send(i), self.job.send(j), self._slabs(a, b, centred)
