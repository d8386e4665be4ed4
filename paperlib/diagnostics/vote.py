"""A vote among the nearest training points, in which the order of the rows plays no part."""

from collections.abc import Iterator, Sequence

import numpy as np

from paperlib.diagnostics.probe_data import ProbeData, Rows
from paperlib.diagnostics.probes import loss
from paperlib.inputs.copies import distinct_examples
from paperlib.neighbors.search import WORKSPACE, Search
from paperlib.system.devices import Device

SIZES = (1, 2, 4, 8, 16, 32)
_AXES = 48  # of the principal axes, those that the vote looks at


class Voters:
    """Training points, with all copies under one label merged into one voter of greater weight."""

    def __init__(self, x: np.ndarray, codes: np.ndarray, classes: int, device: Device) -> None:
        first, example, counts = distinct_examples(x, codes)
        # Of very many tied voters only the earliest are seen, so their values decide their order.
        as_bytes = np.ascontiguousarray(x[first] + 0).view(f"S{x[0].nbytes}").ravel()
        order = np.lexsort((codes[first], as_bytes))
        first, self.weights, self.voter_of = first[order], counts[order], order.argsort()[example]
        self.x, self.codes, self.classes, self.device = x[first], codes[first], classes, device

    def shares(self, x: np.ndarray, own: np.ndarray, sizes: Sequence[int]) -> Iterator[np.ndarray]:
        """For each size k, the class shares among the k nearest rows and those tied with them.

        At most 16 distinct points beyond the largest k are seen, however many are tied.

        Args:
            own: For each query, its own row among the training points, which gets no vote; or -1.
        """
        k = min(len(self.x), max(sizes) + 16)
        found = Search(self.x, x, self.device, WORKSPACE).k_nearest(k)
        itself = (found.row == self.voter_of[own, None]) & (own >= 0)[:, None]
        weights = self.weights[found.row] - itself
        cells = np.arange(len(x))[:, None] * self.classes + self.codes[found.row]
        for size in sizes:
            last = (weights.cumsum(1) < size).sum(1, keepdims=True).clip(max=weights.shape[1] - 1)
            within = found.distance <= np.take_along_axis(found.distance, last, 1) * (1 + 1e-7)
            votes = np.bincount(cells.ravel(), (weights * within).ravel(), len(x) * self.classes)
            votes = votes.reshape(len(x), -1)
            yield votes / votes.sum(1, keepdims=True)


class Vote:
    """The vote as a probe, of the size that does best. It leaves out a row, but not its group."""

    def __init__(self, data: ProbeData) -> None:
        self.axes, rows = slice(None if data.axes is None else _AXES), data.held_out
        learned = data.learned
        self.voters = Voters(learned.x[:, self.axes], learned.codes, data.classes, data.device)
        votes = zip(SIZES, self.voters.shares(rows.x[:, self.axes], rows.place, SIZES), strict=True)
        self.size, self.held_out = min(votes, key=lambda pair: loss(pair[1], rows.codes))

    def __call__(self, rows: Rows) -> np.ndarray:
        return next(self.voters.shares(rows.x[:, self.axes], rows.place, [self.size]))
