"""Picking prototypes until the nearest one answers every example, and the bound on their number.

The book's chapter "A cover that certifies" proves the bound. It needs each pick to depend only on
the picks before it and on how the remaining examples compare, two at a time. So the order comes
from the examples' own values, the scale comes from the prototypes, and distances are exact.
Points are arrays on the CPU, and tensors on a GPU.
"""

import hashlib
import math
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np
import torch
from scipy.optimize import brentq
from scipy.special import gammaln, logsumexp

from paperlib.inputs.arrays import as_array
from paperlib.inputs.limits import HUGE
from paperlib.inputs.tensors import array_on, chunks
from paperlib.system.devices import CPU

_BLOCK = 256
_LAST_RESCALING = 256  # prototypes
_REACH = 16  # in spans of the prototypes; what lies farther out is clipped


def compression_bound(picked: int, examples: int, delta: float) -> float:
    """The root e of (delta / N) sum_{m=k}^{N-1} C(m, k) / C(N, k) (1 - e)^(m - N) = 1, rounded up.

    Here k examples were picked out of N. The bound is Campi and Garatti's (2023).

    >>> round(compression_bound(50, 1000, 0.05), 4)
    0.0732
    """
    if picked >= examples:
        return 1.0
    m = np.arange(picked, examples + 1)
    log_ways = gammaln(m + 1) - gammaln(m - picked + 1)
    log_ratios, missing = log_ways[:-1] - log_ways[-1], examples - m[:-1]
    target = math.log(examples) - math.log(delta) + 1e-6  # more than gammaln's rounding

    def excess(rate: float) -> float:  # rate = -ln(1 - e)
        return float(logsumexp(log_ratios + missing * rate)) - target

    return min(1.0, -math.expm1(-brentq(excess, 0, target + math.log(examples) + 1)) + 1e-11)


def walking_order(points: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """The rows sorted by a hash of their values, then by label. Row numbers play no part."""
    digests = [
        hashlib.sha256((point.astype("<f8") + 0.0).tobytes()).digest()  # -0.0 becomes 0.0
        for point in points
    ]
    return np.lexsort((codes, np.array(digests, "S32")))


class Grid(NamedTuple):
    """Rounds points to whole numbers so small that float64 holds their squared distances exactly.

    The nearest prototype, ties included, then depends neither on how a product is summed nor on
    the device.
    """

    origin: Any
    span: Any

    @classmethod
    def around(cls, prototypes: np.ndarray, by_column: bool) -> "Grid":
        """With the prototypes' range as the unit: that of each column, or the widest for all."""
        clipped = prototypes.astype(float).clip(-HUGE, HUGE)
        span = np.ptp(clipped, axis=0)
        return cls(clipped.min(0), np.where(by_column & (span > 0), span, span.max() or 1.0))

    def on(self, device: torch.device) -> "Grid":
        """The same grid, for points on this device."""
        return Grid(array_on(self.origin, device), array_on(self.span, device))

    def __call__(self, values: Any) -> Any:
        steps = math.isqrt(2**53 // (4 * len(self.origin))) // _REACH
        with np.errstate(over="ignore"):
            scaled = (values - self.origin) / self.span
        return (scaled.clip(-_REACH, _REACH) * steps).round()


class Prototypes(NamedTuple):
    """Points on a grid, and their squared lengths."""

    points: Any
    squares: Any

    @classmethod
    def at(cls, points: Any) -> "Prototypes":
        """From the points alone."""
        return cls(points, (points**2).sum(1))

    def nearest(self, points: Any, among: slice = slice(None)) -> tuple[np.ndarray, np.ndarray]:
        """For each point the first nearest prototype, and its squared distance less |point|^2."""
        scores = -2 * points @ self.points[among].T
        scores += self.squares[among]
        which = scores.argmin(1)
        return as_array(which, "rows"), as_array(scores[np.arange(len(points)), which], "scores")


class Picks(NamedTuple):
    """The picked rows in their order, the final grid, and which rows are still answered wrongly."""

    rows: np.ndarray
    grid: Grid
    wrong: np.ndarray


def pick_prototypes(
    values: np.ndarray, codes: np.ndarray, by_column: bool, device: torch.device = CPU
) -> Picks:
    """Walk round and round the rows, and pick each that the nearest prototype so far gets wrong.

    No row is picked twice. The grid is fitted anew to the first 1, 2, 4, ..., 256 prototypes.
    """
    rows = [0]  # without a prototype, every answer is wrong
    grid, loaded = Grid.around(values[rows], by_column), array_on(values, device)
    to_grid = grid.on(device)
    prototypes = Prototypes.at(to_grid(loaded[[0, 0]]))  # with room for the next
    blocks = chunks(len(values), _BLOCK)
    compared = np.zeros(len(blocks), int)  # how many prototypes each block has met
    # For each row, the score and the label of the nearest prototype that its block has met.
    least, answers = np.full(len(values), np.inf), np.full(len(values), -1)
    free = np.arange(len(values)) > 0  # not yet picked
    picked_codes = np.full(len(values), codes[0])
    quiet = 0  # blocks in a row without a pick
    for number, block in cycle(enumerate(blocks)):
        points, place = to_grid(loaded[block]), 0
        while True:
            if (met := compared[number]) < len(rows):
                which, score = prototypes.nearest(points, slice(met, len(rows)))
                closer = score < least[block]
                least[block][closer] = score[closer]
                answers[block][closer] = picked_codes[met + which[closer]]
                compared[number] = len(rows)
            wrong = np.flatnonzero(((answers[block] != codes[block]) & free[block])[place:])
            if not len(wrong):
                break
            place += int(wrong[0]) + 1
            row, point = block.start + place - 1, points[place - 1]
            prototypes.points[len(rows)], prototypes.squares[len(rows)] = point, point @ point
            picked_codes[len(rows)], free[row] = codes[row], False
            rows.append(row)
            if len(rows) == len(prototypes.points):
                if len(rows) <= _LAST_RESCALING:
                    grid = Grid.around(values[rows], by_column)
                    to_grid = grid.on(device)
                    points = to_grid(loaded[block])
                    compared[:], least[:] = 0, np.inf
                prototypes = Prototypes.at(to_grid(loaded[rows + rows]))  # with room for as many
        quiet = 0 if place else quiet + 1
        if quiet == len(blocks):
            break
    return Picks(np.array(rows), grid, answers != codes)
