"""The search for large classes: cheap lower bounds prune, and true differences decide."""

import math
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from paperlib.inputs.tensors import chunks
from paperlib.neighbors.job import Job, Nearest, Progress, Tile, tiles
from paperlib.neighbors.products import product
from paperlib.neighbors.sketch import Sketch, Sketcher, sketchers

_WIDEST = 16_000  # beyond this many columns, tiles are too short and float32 sums too long
_NEVER = 1e37  # the bound of padding: infinity could turn into NaN in a product
_INTEGERS = {2: torch.int16, 4: torch.int32, 8: torch.int64}
_GROUP = 64  # bounds are first reduced to the minimum of each group of this many
_CROWDED = 1 / 25  # beyond this share of candidates, a tighter bound is cheaper than checking


class Pruned:
    """Goes through the training set tile by tile, for a block of queries at a time."""

    def __init__(self, job: Job) -> None:
        self.job, d, workspace = job, job.dimension, job.workspace
        # Of the workspace, a half goes to queries, and a quarter each to training rows and bounds.
        bytes_each = 12 if job.dtype == np.float32 else 24
        self.query_rows = max(1, workspace // 2 // (bytes_each * d + 600))
        self.tile_rows = max(_GROUP, min(8192, workspace // 4 // (24 * d)) // _GROUP * _GROUP)

    @staticmethod
    def suits(job: Job) -> bool:
        """Whether the rows are short enough, and the workspace holds the least tile of them."""
        return job.dimension <= min(_WIDEST, job.workspace // 4 // (24 * _GROUP))

    def sketchers(self) -> Iterator[Sketcher]:
        """Bounds to try in turn, cheapest first."""
        job = self.job
        size = min(len(job.train), 2048, min(2**24, job.workspace // 64) // job.dimension + 1)
        sample = np.sort(np.random.default_rng(0).choice(len(job.train), size, replace=False))
        fitted = list(sketchers(job.load(job.train, sample), len(job.query)))  # frees the sample
        return iter(fitted)

    def by_class(
        self, found: Nearest, codes: np.ndarray, skip_self: bool, progress: Progress
    ) -> None:
        """Lower ``found`` to each query's distance from each class."""
        job, bounds = self.job, self.sketchers()
        sketcher, packed = next(bounds), list(tiles(codes, self.tile_rows, _GROUP))
        for block in chunks(len(job.query), self.query_rows):
            queries = job.load(job.query, block)
            sketch = _ahead(sketcher, queries)
            for tile in packed:
                while not self._visit(found, block, queries, sketch, tile, sketcher, skip_self):
                    sketcher = next(bounds)
                    del sketch
                    sketch = _ahead(sketcher, queries)
                progress(len(queries) / len(job.query) * (tile.rows >= 0).sum() / len(codes))
            del queries, sketch

    def _bound_bytes(self, tile: Tile, sketcher: Sketcher) -> int:
        """The size of one product: large on a GPU, and within the cache on a CPU."""
        if self.job.device.type == "cpu":
            return min(self.job.workspace // 64, 2**24)
        # Short lines and the last sketcher can make a candidate of every pair.
        sparse = tile.rows.shape[1] >= _GROUP and sketcher.dtype != torch.float64
        return self.job.workspace // (8 if sparse else 64)

    def _visit(
        self,
        found: Nearest,
        block: slice,
        queries: Tensor,
        query_sketch: Sketch | None,
        tile: Tile,
        sketcher: Sketcher,
        skip_self: bool,
    ) -> bool:
        """Improve ``found`` from one tile. Give up, with False, if the bounds are too loose."""
        job, rows = self.job, tile.rows.ravel()
        points = job.load(job.train, rows.clip(0))
        sketch = sketcher(points)
        weights = sketch.weights()
        weights[:, -1].masked_fill_(job.send(rows < 0), _NEVER)
        step = max(1, self._bound_bytes(tile, sketcher) // weights.itemsize // len(points))
        if query_sketch is None:
            step = min(step, self.query_rows // 4 + 1)
        checked = 0
        for part in chunks(len(queries), step):
            first = block.start + part.start
            asked = query_sketch[part] if query_sketch else sketcher(queries[part])
            bound = product(asked.short, weights)
            if skip_self:
                own = np.flatnonzero((rows >= first) & (rows < first + len(bound)))
                itself = job.send((rows[own] - first) * len(rows) + own)
                bound.view(-1).index_fill_(0, itself, _NEVER)
            upper = job.send(found.distance[first : first + len(bound), tile.classes].ravel() ** 2)
            allowed = min(part.stop * len(rows) * _CROWDED + 1000 - checked, job.workspace / 1024)
            if sketcher.dtype == torch.float64:
                allowed = math.inf
            outcome = _contenders(bound, asked, sketch, upper, allowed)
            if outcome is None:
                return False
            query, column, count = outcome
            checked += count
            distance = upper.new_empty(len(query))
            for pairs, difference in job.differences(queries[part], query, points, column):
                torch.linalg.vector_norm(difference, dim=1, out=distance[pairs])
            asker, place = torch.stack([query, column]).cpu().numpy()
            code = tile.classes[place // tile.rows.shape[1]]
            found.offer(first + asker, code, distance.cpu().numpy(), rows[place])
        return True


def _ahead(sketcher: Sketcher, queries: Tensor) -> Sketch | None:
    """One sketch of the queries for all tiles. In float64 it would outgrow the workspace."""
    return None if sketcher.dtype == torch.float64 else sketcher(queries)


def _contenders(
    bound: Tensor, queries: Sketch, points: Sketch, upper: Tensor, allowed: float
) -> tuple[Tensor, Tensor, int] | None:
    """The (query, column) pairs that may be nearest in their class, and how many were checked.

    A "cell" is one query with one class. ``upper`` holds each cell's best squared distance so
    far, and ``bound`` the lower bounds. A pair's "place" is query * columns + column, and its
    "lane" its place within its group of columns.
    """
    columns, classes = bound.shape[1], len(upper) // len(bound)
    length = columns // classes
    group_size = _GROUP if length % _GROUP == 0 else 1
    # As integers, floats from 0 up keep their order and negative ones stay below: that is all
    # that is needed here, and integers compare faster. Rounding to `precision` keeps order too.
    precision, integer = bound.dtype, _INTEGERS[bound.itemsize]
    bound = bound.reshape(-1, group_size).view(integer)
    least = bound.amin(1).view(len(upper), -1)

    def limits() -> Tensor:
        return (upper * (1 + 1e-6)).clamp(0, _NEVER / 2).to(precision).view(integer)

    def tighten(place: Tensor) -> Tensor:
        low, high = queries.bracket(place // columns, points, place % columns)
        upper.scatter_reduce_(0, place // length, high, "amin")
        return low

    # In each cell, the point with the least bound gives an upper bound on the answer.
    group = least.argmin(1) + torch.arange(len(upper), device=bound.device) * least.shape[1]
    value, lane = bound.index_select(0, group).min(1)
    guesses = (group * group_size + lane)[value <= limits()]
    guesses_low = tighten(guesses)
    bound.view(-1).index_fill_(0, group * group_size + lane, torch.iinfo(integer).max)

    # Only points whose lower bound lies below that need a closer look.
    limit = limits()[:, None]
    group = (least <= limit).flatten().nonzero()[:, 0]
    below = bound.index_select(0, group) <= limit[group // least.shape[1]]
    if below.count_nonzero() > allowed:
        return None
    hit, lane = below.nonzero(as_tuple=True)
    rivals = group[hit] * group_size + lane
    place, low = torch.cat([guesses, rivals]), torch.cat([guesses_low, tighten(rivals)])
    place = place[low <= upper[place // length]]
    return place // columns, place % columns, len(rivals)
