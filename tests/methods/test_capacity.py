from itertools import combinations, product

import numpy as np
import pytest

from booklib.methods.capacity import fat_shattering
from paperlib.errors import InputError


def subsets(n):
    return [list(chosen) for size in range(1, n + 1) for chosen in combinations(range(n), size)]


def shatters(values, levels, margin):
    sides = (values >= np.add(levels, margin)).astype(int) - (values <= np.subtract(levels, margin))
    return len({tuple(row) for row in sides if row.all()}) == 2 ** len(levels)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("margin", [0.5, 1])
def test_fat_shattering_matches_brute_force(seed, margin):
    values = np.random.default_rng(seed).integers(4, size=(6 + 4 * seed, 4))
    sizes = [
        len(points)
        for points in subsets(4)
        for levels in product(np.arange(3) + margin, repeat=len(points))
        if shatters(values[:, points], levels, margin)
    ]
    found = fat_shattering(values, margin)
    assert found.dimension == max(sizes)
    assert shatters(values[np.ix_(found.functions, found.points)], found.levels, margin)


def test_intervals_shatter_two_points():
    x = np.arange(7)
    intervals = [np.where((a <= x) & (x < b), 1, -1) for a, b in product(range(8), repeat=2)]
    assert fat_shattering(intervals, 1).dimension == 2


@pytest.mark.parametrize(
    ("values", "margin", "cause"),
    [
        (np.eye(2), 0, "positive"),
        (np.ones(3), 1, "matrix"),
        ([[np.nan]], 1, "finite"),
        (np.eye(65), 0.5, "at most 64 points"),
    ],
)
def test_bad_input_is_refused(values, margin, cause):
    with pytest.raises(InputError, match=cause):
        fat_shattering(values, margin)
