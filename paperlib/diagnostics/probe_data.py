"""A sample as the probes see it: shuffled, centred, in folds, of bounded size and width."""

import copy
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from paperlib.inputs.copies import place_in_group
from paperlib.inputs.sample import Sample
from paperlib.inputs.tensors import own_generator
from paperlib.system.devices import Device

FOLDS = 5
MOST_LEARNED, MOST_JUDGED = 60_000, 4000  # rows; larger sets are sampled

_AXES = 128  # wider data is projected on its principal axes


class Rows(NamedTuple):
    """Rows to learn from or to judge.

    Attributes:
        number: Each one's number in its set, as given.
        place: Its place among the rows learned from, or -1.
        group: Its group. Without groups, each row is one.
        fold: It is judged by the classifier that did not learn from this fold.
    """

    x: np.ndarray
    codes: np.ndarray
    part: np.ndarray  # 0 for the training set, and 1 for the test set
    number: np.ndarray
    place: np.ndarray
    group: np.ndarray
    fold: np.ndarray

    def at(self, which: np.ndarray | slice) -> "Rows":
        """Some of the rows."""
        return Rows(*(column[which] for column in self))


@dataclass
class ProbeData:
    """The rows of a sample, ready for the probes.

    Attributes:
        learned: The training rows, as many as the probes learn from.
        held_out: Those of them that cross-validation judges.
        judged: The test rows, or without a test set ``held_out``.
        axes: The principal axes of wide data.
    """

    sample: Sample
    device: Device = None

    def __post_init__(self) -> None:
        sample, rng = self.sample, own_generator()
        self.classes, kept = len(sample.classes), sample.kept[0]
        self.most_judged = min(MOST_JUDGED, 2**22 // self.classes)
        # Each class is spread evenly over the order, so that every stretch of it is a fair share.
        order = rng.permutation(kept)
        codes = sample.codes(0, order)
        rank = place_in_group(codes) + rng.random(self.classes)[codes]
        position = rank / np.bincount(codes)[codes]
        pool = order[np.argsort(position, kind="stable")[:MOST_LEARNED]]
        self._places = np.full(len(sample.labels[0]), -1)
        self._places[pool] = np.arange(len(pool))

        ends = np.cumsum([len(y) for y in sample.labels])
        self._groups = sample.groups or np.split(np.arange(ends[-1]), ends[:-1])
        self._turns = np.arange(ends[-1])  # in which each group is dealt to a fold
        first = pool[place_in_group(self._groups[0][pool]) == 0]
        by_class = first[np.argsort(sample.codes(0, first), kind="stable")]
        self._turns[self._groups[0][by_class]] = np.arange(len(first))

        some = sample.sets[0][pool[: max(_AXES, min(2000, 2**24 // sample.sets[0][0].size))]]
        self._centre, self.axes = some.mean(0, dtype=float), None
        self._unit = float(np.abs(some - self._centre).max()) or 1.0
        if some.shape[1] > _AXES:
            self.axes = _principal_axes((some - self._centre) / self._unit, rng)
        self.learned = self.rows(0, pool)
        self.judged = self.held_out
        if len(sample.sets) > 1:
            self.judged = self.rows(1, rng.permutation(sample.kept[1])[: self.most_judged])

    @property
    def held_out(self) -> Rows:
        return self.learned.at(slice(self.most_judged))

    def rows(self, part: int, numbers: np.ndarray) -> Rows:
        """Rows of the training set (part 0) or the test set (1), by their numbers as given."""
        x, blocks = self.sample.sets[part], []
        for block in np.array_split(numbers, 1 + len(numbers) * x.shape[1] // 2**18):
            centred = (x[block] - self._centre) / self._unit
            blocks.append(centred if self.axes is None else centred.astype(np.float32) @ self.axes)
        groups = self._groups[part][numbers]
        return Rows(
            x=np.concatenate(blocks),
            codes=self.sample.codes(part, numbers),
            part=np.full(len(numbers), part),
            number=numbers,
            place=np.full(len(numbers), -1) if part else self._places[numbers],
            group=groups,
            fold=self._turns[groups] % FOLDS,
        )

    def redealt(self, rows: Rows) -> Rows:
        """In other folds, each of which has a fifth of each earlier one."""
        turns = self._turns[rows.group]
        return rows._replace(fold=(turns + turns // FOLDS) % FOLDS)

    def cells(self, rows: Rows) -> np.ndarray:
        """Their columns as in the table, with each text as one number. The texts come last."""
        x, texts = self.sample.sets[rows.part[0]][rows.number], self.sample.texts
        codes = [x[:, text].argmax(1) for text in texts]
        return np.column_stack([np.delete(x, np.r_[*texts], axis=1), *codes]) if texts else x

    def learning_from(self, rows: Rows) -> "ProbeData":
        """The same, with other rows to learn from."""
        other = copy.copy(self)
        other.learned = rows
        return other

    def last(self, size: int) -> "ProbeData":
        """With only the last rows to learn from: whole groups, if that leaves several folds."""
        rows = self.learned
        _, earliest, group = np.unique(rows.group, return_index=True, return_inverse=True)
        whole = np.sort(np.argsort(earliest[group], kind="stable")[-size:])
        return self.learning_from(
            rows.at(whole if np.ptp(rows.fold[whole]) else slice(-size, None))
        )


def _principal_axes(centred: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The leading principal axes, as columns, by two rounds of subspace iteration."""
    x = centred.astype(np.float32)
    basis = rng.standard_normal((len(x), min(_AXES, len(x))), np.float32)
    for _ in range(2):
        basis = np.linalg.qr(x @ (x.T @ basis)).Q
    return np.asarray(np.linalg.svd(basis.T @ x, full_matrices=False).Vh.T)
