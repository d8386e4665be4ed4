"""The one way into the search: it leaves out repeated rows, and picks the method from the data."""

import copy
import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from paperlib.errors import InputError
from paperlib.inputs.tensors import magnitude
from paperlib.neighbors.flat import Flat
from paperlib.neighbors.job import Index, Job, Nearest, Progress, Rows, Shortlist
from paperlib.neighbors.pruned import Pruned
from paperlib.neighbors.thinning import first_copies
from paperlib.neighbors.tree import Tree
from paperlib.system.devices import Device, pick_device
from paperlib.system.precision import true_float32

WORKSPACE = 2**30  # bytes
_SMALL = 2**24  # pairs times columns that any method goes through in a moment
_LARGE_CLASS = 250  # rows, from which pruning saves more than it costs
_GPU_SPEED = 20  # of a product, in cores: a guess, which affects only the choice of method


def choose_by_class(job: Job, codes: np.ndarray, k: int, ceiling: float) -> Tree | Pruned | Flat:
    """The method that should be quickest. Costs are in nanoseconds on one core."""
    size, d = len(codes) / (codes.max() + 1), job.dimension
    small = len(job.query) * len(codes) * d <= _SMALL
    prune = Pruned.suits(job) and (small or size >= _LARGE_CLASS)
    cost = 2.5 + 0.03 * d + 800 / size if prune else 5 + 0.07 * d
    return _tree_if_cheaper(job, codes, k, ceiling, cost) or (Pruned if prune else Flat)(job)


def choose_shortlists(job: Job, size: int) -> Tree | Flat:
    """As :func:`choose_by_class`, for the nearest points of any class."""
    codes = np.zeros(len(job.train), int)
    return _tree_if_cheaper(job, codes, size, math.inf, 5 + 0.03 * job.dimension) or Flat(job)


def _tree_if_cheaper(
    job: Job, codes: np.ndarray, k: int, ceiling: float, pair_cost: float
) -> Tree | None:
    """A tree, if it beats a product that costs this much for each query and training row."""
    n, queries, d = len(codes), len(job.query), job.dimension
    budget = n * queries * pair_cost / (1 if job.device.type == "cpu" else _GPU_SPEED)
    growing = (n + queries) * (500 + 50 * d)
    # The trial grows one tree, so it must be cheap beside the product; and so must the import.
    if d > 128 or budget < max(4 * growing, 2e8):
        return None
    tree = Tree(job, codes)
    left = budget - growing - queries * len(tree.pieces) * (400 + 100 * k)
    share = left / (n * queries * (8 + d))  # of its points, which the tree may look at
    return tree if share > 0 and tree.visits_fewer(share, k, ceiling) else None


class Search:
    """Searches ``train`` for the rows of ``query``. Both stay in place, in their own type.

    Beside the workspace and the result, it takes a few numbers for each row. A GPU also gets a
    copy of the data, if that fits.
    """

    def __init__(
        self, train: np.ndarray, query: np.ndarray, device: Device, workspace: int
    ) -> None:
        if workspace < 2**16:
            raise InputError(f"the workspace is in bytes and must be at least {2**16:,}")
        largest = max(map(magnitude, [train] if query is train else [train, query]))
        usual = largest == 0 or 1e-10 < largest < 1e10
        self.unit = 1.0 if usual else 2.0 ** (math.frexp(largest)[1] - 1)
        fits_float32 = usual and np.result_type(train.dtype, query.dtype, np.float32) == np.float32
        self.job = Job(
            Rows(train, np.arange(len(train)), self.unit),
            Rows(query, np.arange(len(query)), self.unit),
            pick_device(device),
            int(workspace),
            np.float32 if fits_float32 else np.float64,
        )

    def only(self, train: Index = slice(None), query: Index = slice(None)) -> "Search":
        """The search among some of the rows, which are then counted anew. It copies none."""
        part, job = copy.copy(self), self.job
        part.job = replace(job, train=job.train.only(train), query=job.query.only(query))
        return part

    def by_class(
        self,
        codes: np.ndarray,
        *,
        skip_self: bool = False,
        ceiling: float = math.inf,
        progress: Progress | None = None,
    ) -> Nearest:
        """Find the nearest point of each class 0..K-1.

        Args:
            skip_self: The queries are the training points, and none may find itself.
            ceiling: Only distances below this matter; the others are reported as it, with row -1.
        """
        search, kept, spread = self._distinct(1, skip_self, codes)
        job, codes, ceiling = search.job, codes[kept], ceiling / self.unit
        shape = (len(job.query), int(codes.max()) + 1)
        found = Nearest(np.full(shape, ceiling), np.full(shape, -1, np.int32))
        with true_float32(job.device):
            method = choose_by_class(job, codes, 1 + skip_self, ceiling)
            method.by_class(found, codes, skip_self, progress or (lambda share: None))
        return self._restored(found, kept, spread)

    def k_nearest(self, k: int) -> Nearest:
        """Find the ``k`` nearest points, nearest first, and of equally near ones the earlier."""
        search, kept, spread = self._distinct(k, False, None)
        job, size = search.job, k + 2
        left = np.arange(len(job.query))
        found = Nearest(np.empty((len(left), k)), np.empty((len(left), k), np.int32))
        while len(left):
            unsure = []
            for block, rows, near, radius in search.only(query=left)._shortlists(size):
                order = np.lexsort((rows, near))[:, :k]
                found.distance[left[block]] = np.take_along_axis(near, order, 1)
                found.row[left[block]] = np.take_along_axis(rows, order, 1)
                # A point that was left out may tie with the last.
                unsure.append((found.distance[left[block], -1] >= radius) & (size < len(job.train)))
            left, size = left[np.concatenate(unsure)], 4 * size
        return self._restored(found, kept, spread)

    def shortlists(self, size: int) -> Iterator[Shortlist]:
        """For blocks of queries: the rows of ``size`` near points, their distances, and a radius
        within which no point is left out."""
        for block, rows, near, radius in self._shortlists(size):
            yield block, rows, near * self.unit, radius * self.unit

    def _shortlists(self, size: int) -> Iterator[Shortlist]:
        size = min(size, len(self.job.train))
        blocks = choose_shortlists(self.job, size).shortlists(size)
        while True:
            with true_float32(self.job.device):  # torch's flags are the caller's between blocks
                block = next(blocks, None)
            if block is None:
                return
            yield block

    def _distinct(
        self, k: int, skip_self: bool, codes: np.ndarray | None
    ) -> tuple["Search", np.ndarray, Index]:
        """The search without the copies that cannot be among the ``k`` nearest; the training rows
        that it keeps; and for each query, the one that stands in for it."""
        job = self.job
        train = query = None
        if len(job.train) * len(job.query) * (job.dimension + 32) > _SMALL:
            train = first_copies(job.train, k + skip_self, job.workspace, codes)
            query = train if skip_self else first_copies(job.query, 1, job.workspace)
        kept = train[0] if train else np.arange(len(job.train))
        asked, spread = query or (slice(None), slice(None))
        return self.only(kept, asked), kept, spread

    def _restored(self, found: Nearest, kept: np.ndarray, spread: Index) -> Nearest:
        if self.unit != 1:
            np.multiply(found.distance, self.unit, out=found.distance)
        row = found.row
        if len(kept) < len(self.job.train):
            row = np.append(kept, -1).astype(np.int32)[row]
        return Nearest(found.distance[spread], row[spread])
