import math

import numpy as np
import pytest
from scipy.optimize import brentq

from booklib.methods.sample_size import examples_needed
from paperlib.errors import InputError
from paperlib.weights.margins import margin_error, theorem_1_gap, theorem_2_explicit


def test_a_margin_that_is_met_exactly_is_no_error_and_nan_is_one():
    assert margin_error(np.array([0.5, -0.5, 0.49, np.nan]), np.array([1, -1, 1, 1]), 0.5) == 0.5


@pytest.mark.parametrize(
    ("outputs", "labels", "margin"), [([1], [1], 0), ([1], [0], 1), ([1, 1], [1], 1), ([], [], 1)]
)
def test_the_margin_error_refuses_bad_input(outputs, labels, margin):
    with pytest.raises(InputError):
        margin_error(outputs, labels, margin)


@pytest.mark.parametrize(("fat", "m"), [(1, 10), (2, 200), (3, 1000)])
def test_theorem_1_is_above_lemma_6_with_the_exact_count_of_lemma_5(fat, m):
    slaloms = sum(math.comb(2 * m, i) * 9**i for i in range(fat + 1))
    bits = 1 + math.log2(2 * m * 81) * math.log2(slaloms)
    by_lemmas = math.sqrt(2 / m * (bits * math.log(2) + math.log(2 / 0.05)))
    assert by_lemmas < theorem_1_gap(fat, m, 0.05)


def test_theorem_1_has_its_reference_value():
    assert theorem_1_gap(10, 1e6, 0.05) == pytest.approx(0.099678, abs=1e-6)


@pytest.mark.parametrize(
    ("fat", "m", "delta", "cause"),
    [
        (201, 100, 0.05, "fat <= 2m"),
        (0, 100, 0.05, "1 <= fat"),
        (math.nan, 100, 0.05, "1 <= fat"),
        (1, 100, 0.5, "delta < 1/2"),
        (1, 0.5, 0.05, "one example"),
        (1, math.inf, 0.05, "finitely many"),
    ],
)
def test_theorem_1_checks_its_hypotheses(fat, m, delta, cause):
    with pytest.raises(InputError, match=cause):
        theorem_1_gap(fat, m, delta)


@pytest.mark.parametrize(("margin", "size", "fat"), [(0.5, 1, 1), (1e-3, 8, 785), (1e-110, 1, 3)])
def test_theorem_2_is_where_the_two_bounds_on_the_cover_cross(margin, size, fat):
    log_ratio = math.log2(8 * size / margin)

    def excess(log_m):
        logs = (math.log2(8 * math.e) + log_m + log_ratio) * (math.log2(36) + log_m + 2 * log_ratio)
        return (log_m - 5) - (1 + 2 * log_ratio + math.log2(1 + fat * logs))

    found = theorem_2_explicit(margin, size, 2, fat)
    assert math.log2(found) == pytest.approx(brentq(excess, 0, 1000), abs=1e-9)


def test_theorem_2_overflows_to_no_bound():
    assert theorem_2_explicit(1e-200, 1, 2, 1) == math.inf


@pytest.mark.parametrize(
    "arguments", [(0, 1, 2, 1), (1, -1, 2, 1), (1, 1, 0, 1), (1, 1, 2, 0), (math.inf, 1, 2, 1)]
)
def test_theorem_2_checks_its_hypotheses(arguments):
    with pytest.raises(InputError, match="Theorem 2 needs"):
        theorem_2_explicit(*arguments)


def test_the_examples_needed_are_enough_and_nearly_the_least():
    enough = examples_needed(lambda m: theorem_1_gap(1e60, m, 0.05), 0.1)
    assert theorem_1_gap(1e60, enough, 0.05) <= 0.1 < theorem_1_gap(1e60, enough / 1.002, 0.05)
    assert examples_needed(lambda m: 1.0, 0.1) == math.inf
