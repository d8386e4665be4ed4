"""The search for points that fill few dimensions: SciPy's k-d tree, on the CPU."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import torch

from paperlib.inputs.tensors import chunks
from paperlib.neighbors.job import Job, Nearest, Progress, Shortlist, pieces

_TRIAL_QUERIES = 32
_CACHE = 2**21  # bytes of points that stay in the cache in any order


def _kd_tree(points: np.ndarray, leaf: int = 16) -> Any:
    from scipy.spatial import cKDTree  # its import takes longer than a small search

    return cKDTree(points, leaf)


def _near_together(points: np.ndarray) -> np.ndarray:
    """An order in which near points mostly follow one another."""
    return np.asarray(_kd_tree(points, leaf=128).indices)


class Tree:
    """One tree for each class, or for each piece of a class too large for the workspace."""

    def __init__(self, job: Job, codes: np.ndarray) -> None:
        self.job, self.workers = job, torch.get_num_threads()
        # Half of the workspace for the trees, of which two may be held, and half for the queries.
        self.capacity = max(1, job.workspace // 4 // (12 * job.dimension + 64))
        self.pieces = pieces(codes, self.capacity)

    def _tree_of(self, code: int, rows: np.ndarray) -> tuple[int, np.ndarray, Any]:
        points = self.job.train.values(rows)
        if points.nbytes > _CACHE:  # SciPy leaves them in place, scattered over the memory
            order = _near_together(points)
            rows, points = rows[order], points[order]
        return code, rows, _kd_tree(points)

    @cached_property
    def _largest(self) -> tuple[int, np.ndarray, Any]:
        return self._tree_of(*self.pieces[-1])

    def _trees(self) -> Iterator[tuple[int, np.ndarray, Any]]:
        yield from (self._tree_of(*piece) for piece in self.pieces[:-1])
        yield self._largest

    def visits_fewer(self, share: float, k: int, ceiling: float) -> bool:
        """Whether the largest tree looks at less than this share of its points, for some queries.

        Points are counted, not timed, so that the same data always takes the same method.
        """
        tree, query = self._largest[2], self.job.query
        tried = query.values(np.random.default_rng(0).integers(len(query), size=_TRIAL_QUERIES))
        radii = np.minimum(tree.query(tried, [min(k, tree.n)])[0][:, 0], ceiling)
        left = share * tree.n * _TRIAL_QUERIES
        for point, radius in zip(tried, radii, strict=True):
            outside = np.maximum(tree.mins - point, point - tree.maxes).clip(0)
            at, stack = point.tolist(), [(tree.tree, outside.tolist())]
            while stack and left > 0:
                node, offsets = stack.pop()  # from the point to the node's box, axis by axis
                if (axis := node.split_dim) < 0:
                    left -= node.children
                    continue
                beyond = [*offsets[:axis], at[axis] - node.split, *offsets[axis + 1 :]]
                near, far = node.lesser, node.greater
                if beyond[axis] >= 0:
                    near, far = far, near
                stack.append((near, offsets))
                if math.hypot(*beyond) <= radius:
                    stack.append((far, beyond))
        return left > 0

    def _in_order(self, block: slice) -> tuple[np.ndarray, np.ndarray]:
        """Queries with near ones together: they then find their leaves in the cache."""
        points = self.job.query.values(block)
        order = _near_together(points)
        return order, points[order]

    def by_class(
        self, found: Nearest, codes: np.ndarray, skip_self: bool, progress: Progress
    ) -> None:
        """Lower ``found`` to each query's distance from each class."""
        for block in chunks(len(self.job.query), self.capacity):
            order, points = self._in_order(block)
            queries = block.start + order
            limit = found.distance[block].max() * (1 + 1e-12)
            own = codes[queries] if skip_self else np.full(len(queries), -1)
            for code, rows, tree in self._trees():
                rows = np.append(rows, -1)  # where the tree finds nothing
                for among, k in ((own != code, 1), (own == code, 2)):
                    asker = queries[among]
                    near, place = tree.query(
                        points[among],
                        range(1, k + 1),
                        distance_upper_bound=limit,
                        workers=self.workers,
                    )
                    distance, row = near[:, 0], rows[place[:, 0]]
                    if k == 2:
                        itself = row == asker
                        distance[itself], row[itself] = near[itself, 1], rows[place[itself, 1]]
                    wins = distance < found.distance[asker, code]
                    found.distance[asker[wins], code] = distance[wins]
                    found.row[asker[wins], code] = row[wins]
                progress(len(queries) / len(self.job.query) * tree.n / len(codes))

    def shortlists(self, size: int) -> Iterator[Shortlist]:
        """The ``size`` nearest points, for blocks of queries."""
        step = min(self.capacity, self.job.workspace // 256 // size + 1)
        for block in chunks(len(self.job.query), step):
            order, points = self._in_order(block)
            near, row = np.empty((len(order), 0)), np.empty((len(order), 0), int)
            for _, rows, tree in self._trees():
                distance, place = tree.query(
                    points, range(1, min(size, tree.n) + 1), workers=self.workers
                )
                near, row = np.c_[near, distance], np.c_[row, rows[place]]
                if near.shape[1] > size:
                    keep = near.argpartition(size - 1)[:, :size]
                    near, row = (np.take_along_axis(x, keep, 1) for x in (near, row))
            back = order.argsort()
            yield block, row[back], near[back], near.max(1)[back]
