"""The fat-shattering dimension of a small class, by exhaustive search.

A finite class is a matrix ``values``, with one row for each function and one column for each point.
See the chapter "Margins and fat-shattering".
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from paperlib.errors import InputError

MAX_POINTS = 64
MAX_TRIALS = 2_000_000


@dataclass(frozen=True)
class Shattering:
    """A largest shattered set, with its witnesses.

    ``functions[b]`` lies above ``levels[i]`` at ``points[i]`` if bit i of b is set, else below.
    """

    points: tuple[int, ...]
    levels: tuple[float, ...]
    functions: tuple[int, ...]

    @property
    def dimension(self) -> int:
        """The number of points."""
        return len(self.points)


class _Cut(NamedTuple):
    """A level at one point, and the sets of functions that lie a margin below and above it."""

    level: float
    below: int
    above: int


def _bits(members: np.ndarray) -> int:
    """A set of functions as an integer, whose bit i says that function i belongs to it."""
    return int.from_bytes(np.packbits(members, bitorder="little").tobytes(), "little")


def _cuts(column: np.ndarray, margin: float) -> list[_Cut]:
    """The levels that are worth trying at a point where the functions take these values."""
    # A level can sink until it is `margin` above some value. Of levels with the same
    # functions above them, the highest has the most below, and so replaces the others.
    cuts = {}
    for low in np.unique(column):
        if above := _bits(column - low >= 2 * margin):
            cuts[above] = _Cut(float(low + margin), _bits(column <= low), above)
    return list(cuts.values())


def _largest_shattered(cuts: list[list[_Cut]], functions: int) -> Shattering:
    """A depth-first search, given the cuts at each point and the number of functions."""
    best = Shattering((), (), (0,))
    trials = 0

    def extend(points: tuple[int, ...], levels: tuple[float, ...], cells: list[int]) -> None:
        """``cells`` holds, for each pattern of below and above, the functions that show it."""
        nonlocal best, trials
        if len(points) > best.dimension:
            witnesses = tuple(cell.bit_length() - 1 for cell in cells)
            best = Shattering(points, levels, witnesses)
        # Each further point splits every cell in two, so the smallest cell limits their number.
        smallest = min(cell.bit_count() for cell in cells)
        halvings = smallest.bit_length() - 1
        start = points[-1] + 1 if points else 0
        for point in range(start, len(cuts)):
            for level, below, above in cuts[point]:
                if len(points) + min(halvings, len(cuts) - point) <= best.dimension:
                    return
                trials += 1
                if trials > MAX_TRIALS:
                    raise InputError(f"the class is too rich for {MAX_TRIALS:,} trials")
                if all(cell & below and cell & above for cell in cells):
                    halves = [cell & side for side in (below, above) for cell in cells]
                    extend((*points, point), (*levels, level), halves)

    every_function = 2**functions - 1
    extend((), (), [every_function])
    return best


def fat_shattering(values: np.ndarray, margin: float) -> Shattering:
    """The fat-shattering dimension at ``margin``.

    >>> corners = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
    >>> fat_shattering(corners, 0.5).dimension, fat_shattering(corners, 0.51).dimension
    (2, 0)
    """
    if not margin > 0:
        raise InputError(f"the margin must be positive, not {margin}")
    values = np.asarray(values, dtype=float)
    if values.ndim != 2 or not values.size or not np.isfinite(values).all():
        raise InputError("a class is a finite matrix: one row a function, one column a point")
    if values.shape[1] > MAX_POINTS:
        raise InputError(f"the search takes at most {MAX_POINTS} points, not {values.shape[1]}")
    cuts = [_cuts(column, margin) for column in values.T]
    return _largest_shattered(cuts, len(values))
