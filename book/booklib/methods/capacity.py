"""The fat-shattering dimension of a small class, by exhaustive search.

A finite class is a matrix ``values``, with one row for each function and one column for each point.
"""

from dataclasses import dataclass

import numpy as np

from paperlib.errors import InputError

MAX_POINTS, MAX_TRIALS = 64, 2_000_000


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


def _bits(members: np.ndarray) -> int:
    return int.from_bytes(np.packbits(members, bitorder="little").tobytes(), "little")


def _largest_shattered(cuts: list[list[tuple[float, int, int]]], functions: int) -> Shattering:
    """Each point offers cuts (level, functions below, functions above), as sets of bits."""
    best, trials = Shattering((), (), (0,)), 0

    def extend(points: tuple[int, ...], levels: tuple[float, ...], cells: list[int]) -> None:
        nonlocal best, trials
        if len(points) > best.dimension:
            best = Shattering(points, levels, tuple(cell.bit_length() - 1 for cell in cells))
        room = min(cell.bit_count() for cell in cells).bit_length() - 1  # halvings still possible
        for point in range(points[-1] + 1 if points else 0, len(cuts)):
            for level, below, above in cuts[point]:
                if len(points) + min(room, len(cuts) - point) <= best.dimension:
                    return
                if (trials := trials + 1) > MAX_TRIALS:
                    raise InputError(f"the class is too rich for {MAX_TRIALS:,} trials")
                if all(cell & below and cell & above for cell in cells):
                    halves = [cell & side for side in (below, above) for cell in cells]
                    extend((*points, point), (*levels, level), halves)

    extend((), (), [2**functions - 1])
    return best


def fat_shattering(values: np.ndarray, margin: float) -> Shattering:
    """The fat-shattering dimension at ``margin``.

    >>> corners = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
    >>> fat_shattering(corners, 0.5).dimension, fat_shattering(corners, 0.51).dimension
    (2, 0)
    """
    if not margin > 0:
        raise InputError(f"the margin must be positive, not {margin}")
    values, cuts = np.asarray(values, dtype=float), []
    if values.ndim != 2 or not values.size or not np.isfinite(values).all():
        raise InputError("a class is a finite matrix: one row a function, one column a point")
    if values.shape[1] > MAX_POINTS:
        raise InputError(f"the search takes at most {MAX_POINTS} points, not {values.shape[1]}")
    for column in values.T:
        # A level can sink until it is `margin` above some value. Of levels with the same
        # functions above them, the highest has the most below.
        lows = {_bits(column - low >= 2 * margin): low for low in np.unique(column)}
        cuts.append(
            [
                (float(low + margin), _bits(column <= low), above)
                for above, low in lows.items()
                if above
            ]
        )
    return _largest_shattered(cuts, len(values))
