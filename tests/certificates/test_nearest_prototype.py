import math

import numpy as np
import pytest
from scipy.stats import beta, binom
from sklearn.datasets import load_digits

from paperlib import InputError, cover_certificate
from paperlib.certificates.compression import Grid, compression_bound, pick_prototypes


@pytest.mark.parametrize("k, n", [(0, 5), (1, 2), (7, 40), (39, 40), (3000, 60_000)])
def test_the_bound_lies_just_above_the_root(k, n):
    def left(e):  # the sum is a tail of the negative binomial distribution
        return 0.05 / n * binom.sf(k, n, e) / (e * binom.pmf(k, n, e))

    e = compression_bound(k, n, 0.05)
    assert left(e - 1e-5) < 1 <= left(e)
    assert e > beta.ppf(0.95, k + 1, n - k)  # no better than k errors on a test set
    assert compression_bound(n, n, 0.05) == 1


def one_by_one(values, codes, by_column):
    """The rule as the proof states it, with whole numbers and nothing kept between steps."""
    rows, place, quiet = [0], 0, 0
    while quiet < len(values):
        place, quiet = (place + 1) % len(values), quiet + 1
        grid = Grid.around(values[rows[: min(256, 2 ** int(math.log2(len(rows))))]], by_column)
        apart = (grid(values[rows]) - grid(values[place])).astype(np.int64)
        if place not in rows and codes[rows[(apart**2).sum(1).argmin()]] != codes[place]:
            rows, quiet = [*rows, place], 0
    return rows


@pytest.mark.parametrize("by_column", [False, True])
@pytest.mark.parametrize("levels", [6, 10**6])  # with many ties, and with none
def test_the_picks_are_those_of_the_plain_rule(by_column, levels):
    rng = np.random.default_rng(0)
    values, codes = rng.integers(levels, size=(600, 3)) * [1, 1, 9], rng.integers(3, size=600)
    rows = pick_prototypes(values, codes, by_column).rows
    assert len(rows) > 256 and rows.tolist() == one_by_one(values, codes, by_column)


@pytest.mark.parametrize("seed", range(4))
def test_an_example_that_is_not_picked_changes_nothing(seed):
    rng = np.random.default_rng(seed)
    values = rng.integers(12, size=(700, 2)) * [1, 50]
    codes = (values[:, 0] > 5) ^ (rng.random(700) < 0.05)
    picks = pick_prototypes(values, codes, seed % 2 == 1)
    kept = np.union1d(picks.rows, np.flatnonzero(rng.random(700) < seed / 4))
    again = pick_prototypes(values[kept], codes[kept], seed % 2 == 1)
    assert kept[again.rows].tolist() == picks.rows.tolist()


def test_digits_in_any_order_and_type():
    x, y = load_digits(return_X_y=True)
    result = cover_certificate(x[:1300], y[:1300])
    assert (result.prototypes == x[result.rows]).all() and (result.labels == y[result.rows]).all()
    assert (result.predict(x[:1300]) == y[:1300]).all()
    assert result.bound == compression_bound(len(result.rows), 1300, 0.025) < 0.15
    order = np.random.default_rng(0).permutation(1300)
    shuffled = cover_certificate(x[order].astype(np.uint8).reshape(-1, 8, 8), y[order].astype(str))
    assert order[shuffled.rows].tolist() == result.rows.tolist()
    assert (shuffled.predict(x).astype(int) == result.predict(x)).all()


@pytest.mark.parametrize("units, origin", [(1e-150, 0), (1e150, 0), (1, 1e9), ([1e-6, 1e6], 5)])
def test_any_units_give_a_useful_bound(units, origin):
    x = np.random.default_rng(0).uniform(size=(3000, 2))
    y, x = x[:, 0] > x[:, 1] ** 2, x * units + origin
    result = cover_certificate(x[:1000], y[:1000])
    assert (result.predict(x[1000:]) != y[1000:]).mean() < result.bound < 0.12


def test_coverage_with_classes_that_were_never_seen():
    rng, bounds, shares = np.random.default_rng(0), [], []
    for _ in range(100):
        new = rng.random(200) < 0.2  # each of these is alone in its class: the error is .2
        result = cover_certificate(rng.random(200) + 100 * new, new * np.arange(1, 201))
        bounds.append(result.bound)
        shares.append(len(result.rows) / 200)
    assert np.mean(np.array(bounds) < 0.2) <= 0.05 and np.mean(bounds) < 0.35
    assert np.mean(np.array(shares) < 0.2) > 0.25  # k / N alone is no bound


def test_copies_of_random_labels_prove_nothing():
    rng = np.random.default_rng(0)
    x, y = rng.random((200, 3)), rng.integers(2, size=200)
    result = cover_certificate(np.tile(x, (10, 1)), np.tile(y, 10))
    assert result.bounds[0] < 0.5 < result.bound == cover_certificate(x, y).bound
    assert "vacuous" in repr(result)


def test_one_point_under_two_labels_is_counted_with_its_copies():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=2000)
    x = rng.random(2000) + 10 * y
    x[:800] = 100
    result = cover_certificate(x, y)
    assert result.counted == (len(result.rows) + (result.predict(x) != y).sum() - 1, 4)
    assert result.bounds[1] < 0.2 < result.bound


def test_one_class_and_one_row():
    assert cover_certificate([[1.0]], ["a"]).bound == 1
    assert cover_certificate(np.arange(500), np.zeros(500)).bound < 0.03


def test_bad_input_is_named():
    with pytest.raises(InputError, match="delta"):
        cover_certificate([[0], [1]], [0, 1], delta=0)
    with pytest.raises(InputError, match="shape"):
        cover_certificate([[0], [1]], [0, 1]).predict([[0, 1]])
