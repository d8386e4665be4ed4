"""The search for small classes and for very wide rows: the full product, with a rounding bound.

A value of the product stands only where its rounding is proved small. Elsewhere, every point that
may be the nearest is measured again, more accurately.
"""

import math
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from paperlib.inputs.tensors import chunks
from paperlib.neighbors.job import Job, Nearest, Progress, Shortlist, Tile, tiles
from paperlib.neighbors.slabs import TOLERANCE, Slabs, roots

_CROWDED = 1 / 16  # beyond this share of candidates, float64 is cheaper than checking them


class Flat:
    """Compares block with block: in float32 while that leaves few candidates, then in float64."""

    def __init__(self, job: Job) -> None:
        self.job, self.slabs = job, Slabs(job)
        self.precision = torch.float64 if self.slabs.of_bytes else torch.float32

    def by_class(
        self, found: Nearest, codes: np.ndarray, skip_self: bool, progress: Progress
    ) -> None:
        """Lower ``found`` to each query's distance from each class."""
        if found.row.shape[1] > len(codes) * _CROWDED / 2 or self.job.dimension < 256:
            self.precision = torch.float64
        side, everyone = self.slabs.side, np.arange(len(self.job.query))
        packed = list(tiles(codes, side))
        for place, tile in enumerate(packed):
            if skip_self:  # a product of two tiles serves both
                blocks = [(other.rows.ravel(), other) for other in packed[: place + 1]]
            else:
                blocks = [(everyone[part], tile) for part in chunks(len(everyone), side)]
            for queries, other in blocks:
                while not self._visit(found, queries, tile, other, skip_self):
                    self.precision = torch.float64
                pairs = (queries >= 0).sum() * (tile.rows >= 0).sum() * (1 if other is tile else 2)
                progress(pairs / len(everyone) / len(codes))
        self._settle_ties(found)

    def _visit(
        self, found: Nearest, queries: np.ndarray, tile: Tile, other: Tile, skip_self: bool
    ) -> bool:
        squares, down, across = self.slabs.squares(queries, tile.rows.ravel(), self.precision)
        if skip_self and other is tile:
            squares.fill_diagonal_(math.inf)
        return self._improve(found, squares, queries, across, tile) and (
            other is tile or self._improve(found, squares.T, tile.rows.ravel(), down, other)
        )

    def _improve(
        self, found: Nearest, squares: Tensor, queries: np.ndarray, norms: Tensor, tile: Tile
    ) -> bool:
        """Improve ``found`` from one product. Give up, with False, if float32 is too coarse."""
        rows, length, coarse = tile.rows.ravel(), tile.rows.shape[1], squares.itemsize < 8
        least, nearest = _least(squares, length)  # for each query and class
        slack = self.slabs.slack(least, norms[:, None], self.precision)
        cells = queries[:, None] * found.row.shape[1] + tile.classes
        known = found.distance.take(cells)
        hopeful, sure = least - slack < self.job.send(known**2), slack <= TOLERANCE * least

        # Where rounding leaves doubt, any point within it of the least may be the nearest.
        query, line = (hopeful & ~sure).nonzero(as_tuple=True)
        limit = least[query, line] + 2 * slack[query, line]
        close = squares.unflatten(0, (-1, length))[line, :, query] <= limit[:, None]
        hit, lane = close.nonzero(as_tuple=True)
        if coarse and len(hit) > _CROWDED * squares.numel() + len(line):
            return False

        if not coarse:
            distance = roots(torch.where(hopeful & sure, least, math.inf))
            wins = distance < known
            found.distance.put(cells[wins], distance[wins])
            found.row.put(cells[wins], rows[nearest.cpu().numpy()[wins]])
        asker, place = torch.stack([query[hit], line[hit] * length + lane]).cpu().numpy()
        measure = self.slabs.by_products if coarse else self.slabs.by_differences
        exact = measure(queries[asker], rows[place])
        found.offer(queries[asker], tile.classes[place // length], exact, rows[place])
        return True

    def _settle_ties(self, found: Nearest) -> None:
        """Take each query's least distances from the differences, so that equal ones are equal."""
        for part in chunks(len(found.row), self.slabs.side**2 // found.row.shape[1] + 1):
            distance, row = found.distance[part], found.row[part]
            close = distance <= distance.min(1, keepdims=True) * (1 + 2 * TOLERANCE)
            query, code = (close & (row >= 0)).nonzero()
            distance[query, code] = self.slabs.by_differences(part.start + query, row[query, code])

    def shortlists(self, size: int) -> Iterator[Shortlist]:
        """The ``size`` points that the product puts nearest, for blocks of queries."""
        side, everyone = self.slabs.side, np.arange(len(self.job.query))
        for block in chunks(len(everyone), max(1, min(side, side**2 // size))):
            rows, near, radius = self._shortlist(everyone[block], size)
            if self.precision == torch.float32 and (radius < np.median(near, 1)).mean() > 0.25:
                self.precision = torch.float64
                rows, near, radius = self._shortlist(everyone[block], size)
            yield block, rows, near, radius

    def _shortlist(
        self, queries: np.ndarray, size: int
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        train = np.arange(len(self.job.train))
        value = self.slabs.centre.new_full((len(queries), size), math.inf)
        row = torch.zeros_like(value, dtype=torch.long)
        for part in chunks(len(train), self.slabs.side):
            squares, _, norms = self.slabs.squares(queries, train[part], self.precision)
            if part.start < size:
                new, place = squares.T.topk(min(size, len(squares)), largest=False, sorted=False)
            else:
                new, place = _below(squares, value.amax(1))
            value, keep = torch.cat([value, new], 1).topk(size, largest=False, sorted=False)
            row = torch.cat([row, place + part.start], 1).gather(1, keep)
        last, rows = value.amax(1), row.cpu().numpy()
        radius = roots((last - self.slabs.slack(last, norms, self.precision)).clamp_min(0))
        near = self.slabs.by_differences(queries.repeat(size), rows.ravel())
        return rows, near.reshape(rows.shape), radius


def _below(squares: Tensor, limit: Tensor) -> tuple[Tensor, Tensor]:
    """For each column, the values below its limit, padded with infinity, and their rows."""
    row, column = (squares < limit.to(squares.dtype)).nonzero(as_tuple=True)
    column, order = column.sort(stable=True)
    slot = torch.arange(len(row), device=row.device) - torch.searchsorted(column, column)
    values = squares.new_full((len(limit), int(slot.max()) + 1 if len(slot) else 0), math.inf)
    rows = torch.zeros_like(values, dtype=torch.long)
    values[column, slot], rows[column, slot] = squares[row[order], column], row[order]
    return values, rows


def _least(squares: Tensor, length: int) -> tuple[Tensor, Tensor]:
    """For each column, the least of each ``length`` successive rows, in float64, and its row."""
    if not squares.is_cpu:  # CUDA's pooling faults on a single column of float64
        value, place = squares.unflatten(0, (-1, length)).min(1)
        starts = torch.arange(0, len(squares), length, device=place.device)
        return value.T.double(), place.T + starts
    # Pooling is three times as fast as `min` with indices.
    image = squares.neg_()[None, :, None].permute(0, 3, 1, 2)
    value, row = torch.nn.functional.max_pool2d(image, (length, 1), return_indices=True)
    squares.neg_()
    return -value[0, :, :, 0].double(), row[0, :, :, 0]
