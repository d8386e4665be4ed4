"""A sample as the probes see it: shuffled, centred, of bounded size and of bounded width."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from paperlib.inputs.copies import place_in_group
from paperlib.inputs.sample import Sample
from paperlib.system.devices import Device

MOST_LEARNED, MOST_JUDGED = 60_000, 4000  # rows; larger sets are sampled

_AXES = 128  # wider data is projected on its principal axes

_SEED = 1_905_114  # not 0: a user's own permutation with that seed would be the same as ours


class Queries(NamedTuple):
    """Rows to judge. ``place`` is each one's place among the rows learned from, or -1."""

    x: np.ndarray
    codes: np.ndarray
    place: np.ndarray

    def at(self, which: np.ndarray | slice) -> "Queries":
        """Some of the rows."""
        return Queries(*(part[which] for part in self))


def most_judged(classes: int) -> int:
    """How many rows the probes are tuned on, and judged on."""
    return min(MOST_JUDGED, 2**22 // classes)


@dataclass
class ProbeData:
    """The rows of a sample, ready for the probes.

    Attributes:
        pool: The numbers of the rows in ``learned``.
        learned: The training rows, as many as the probes learn from.
        held_out: Those of them that cross-validation judges.
        judged: The test rows, or without a test set ``held_out``.
    """

    sample: Sample
    device: Device = None

    def __post_init__(self) -> None:
        sample, rng = self.sample, np.random.default_rng(_SEED)
        self.classes, kept = len(sample.classes), sample.kept[0]
        # Each class is spread evenly over the order, so that every beginning of it is a fair share.
        order = rng.permutation(kept)
        codes = sample.codes(0, order)
        rank = place_in_group(codes) + rng.random(self.classes)[codes]
        position = rank / np.bincount(codes)[codes]
        self.pool = order[np.argsort(position, kind="stable")[:MOST_LEARNED]]
        self.places = np.full(len(sample.labels[0]), -1)
        self.places[self.pool] = np.arange(len(self.pool))

        some = sample.sets[0][self.pool[: max(_AXES, min(2000, 2**24 // sample.sets[0][0].size))]]
        self.centre, self.axes = some.mean(0, dtype=float), None
        self.unit = float(np.abs(some - self.centre).max()) or 1.0
        if some.shape[1] > _AXES:
            self.axes = _principal_axes((some - self.centre) / self.unit, rng)
        self.learned = self.rows(0, self.pool)
        most = most_judged(self.classes)
        self.judged = self.held_out = self.learned.at(slice(most))
        if len(sample.sets) > 1:
            self.judged = self.rows(1, rng.permutation(sample.kept[1])[:most])

    def rows(self, part: int, rows: np.ndarray) -> Queries:
        """Rows of the training set (part 0) or the test set (1), by their numbers as given."""
        x, blocks = self.sample.sets[part], []
        for block in np.array_split(rows, 1 + len(rows) * x.shape[1] // 2**18):
            centred = (x[block] - self.centre) / self.unit
            blocks.append(centred if self.axes is None else centred.astype(np.float32) @ self.axes)
        places = np.full(len(rows), -1) if part else self.places[rows]
        return Queries(np.concatenate(blocks), self.sample.codes(part, rows), places)


def _principal_axes(centred: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The leading principal axes, as columns, by two rounds of subspace iteration."""
    x = centred.astype(np.float32)
    basis = rng.standard_normal((len(x), min(_AXES, len(x))), np.float32)
    for _ in range(2):
        basis = np.linalg.qr(x @ (x.T @ basis)).Q
    return np.asarray(np.linalg.svd(basis.T @ x, full_matrices=False).Vh.T)
