import math
from fractions import Fraction

import numpy as np
import pytest
from scipy.stats import binomtest

from booklib.data.toy import SEPARATION, interval_problem, ring_problem
from booklib.experiments.training_curves import toy_network
from booklib.methods.accuracy import accuracy, c_accuracy, c_accurate
from booklib.methods.total_cover import total_cover
from paperlib import inverse_modulus, separation_gap
from paperlib.certificates.evidence import Evidence
from paperlib.certificates.jin import held_out_bounds
from paperlib.errors import InputError
from paperlib.smoothness import theorems
from paperlib.smoothness.held_out import clopper_pearson
from paperlib.training.loop import predict, train
from paperlib.training.networks import dense_network

SETTING = {"total_cover": 0.99, "dimension": 1, "max_loss": 0.2, "delta_f": 0.03, "delta_0": 0.1}


@pytest.mark.parametrize("d, seed", [(1, 0), (1, 1), (1, 2), (1, 3), (2, 0)])
def test_no_theorem_is_broken_by_a_trained_network(d, seed):
    problem = interval_problem(10 * (seed + 1), 2000) if d == 1 else ring_problem(20, 100)
    x, y, model = problem.x_train, problem.y_train, toy_network(d, seed)
    train(model, x, y, steps=250, learning_rate=3e-3 if d == 1 else 1e-2, device="cpu")
    on_train, on_test = (predict(model, part).softmax(1).numpy() for part in (x, problem.x_test))
    least, gap = on_train[np.arange(len(y)), y].min(), separation_gap(x, y).distance
    shared = {"total_cover": total_cover(x, problem.x_test), "dimension": d, "delta_0": SEPARATION}
    assert least > 0.5

    for c in np.linspace(0.5, least, 3, endpoint=False):
        delta_f, loss = inverse_modulus(model, least - c).lower, -math.log(least)
        truth = c_accuracy(on_test, problem.tags, c)
        assert theorems.theorem_3_2(max_loss=loss, delta_f=delta_f, c=c, **shared).value <= truth
        assert delta_f <= theorems.theorem_3_3(empirical_gap=gap, max_loss=loss, c=c).value
        main = theorems.theorem_3_4(
            max_loss=loss, empirical_gap=gap, kappa=0.99 * delta_f / gap, delta_f=delta_f, **shared
        )
        assert main.value <= accuracy(on_test, problem.tags)
    share = total_cover(x[c_accurate(on_train, y, 0.9)], problem.x_test) / shared["total_cover"]
    first = theorems.proposition_3_1(
        empirical_accuracy=share,
        c1=0.9,
        c2=0.6,
        delta_f=inverse_modulus(model, 0.3).lower,
        **shared,
    )
    assert first.value <= c_accuracy(on_test, problem.tags, 0.6)


@pytest.mark.parametrize(
    "change, status, reason",
    [
        ({}, "holds", "delta_0"),
        ({"total_cover": 0.9}, "vacuous", "delta_0"),
        ({"delta_0": None}, "does not apply", "no sample can supply"),
        ({"delta_0": 0}, "does not apply", "not positive"),
        ({"max_loss": math.log(2)}, "does not apply", "largest training loss"),
        ({"max_loss": math.nan}, "does not apply", "largest training loss"),
        ({"max_loss": 0.2, "c": 0.9}, "does not apply", "largest training loss"),
        ({"empirical_gap": 0.1}, "holds", "only one correct label"),
        ({"empirical_gap": 0.09}, "does not apply", "closer than delta_0"),
        ({"empirical_gap": 0.0}, "does not apply", "under two labels"),
        ({"empirical_gap": 0.1, "delta_f": 0.051}, "does not apply", "Theorem 3.3 rules out"),
        ({"delta_f": 0.0}, "vacuous", "delta_0"),
    ],
)
def test_a_bound_says_when_it_says_nothing(change, status, reason):
    bound = theorems.theorem_3_2(**SETTING | change)
    assert bound.status == status and reason in bound.reason


@pytest.mark.parametrize(
    "change",
    [
        {"c": 0.2},
        {"c": 1.0},
        {"max_loss": -0.1},
        {"total_cover": 1.01},
        {"total_cover": math.nan},
        {"dimension": 0},
        {"delta_f": -1.0},
        {"delta_f": math.nan},
        {"empirical_gap": math.nan},
        {"tags": np.array([0, 1])},
    ],
)
def test_impossible_arguments_are_errors(change):
    with pytest.raises(InputError):
        theorems.theorem_3_2(**SETTING | change)


def test_a_training_point_in_the_buffer_voids_every_theorem():
    # One point at .549, given its label 0; new points in [.55, .551], where only 1 is right.
    x, new = np.array([[0.549]]), np.linspace(0.55, 0.551, 101)[:, None]
    shared = {"total_cover": total_cover(x, new), "dimension": 1, "delta_0": SEPARATION}
    fitted = {"max_loss": -math.log(0.9), "tags": np.array([[True, True]])}
    truth = c_accuracy(np.tile([0.9, 0.1], (101, 1)), np.ones(101, int), 0.5)
    assert theorems.accuracy_floor(shared["total_cover"], 1, SEPARATION) > 0.98 and truth == 0
    for bound in (
        theorems.proposition_3_1(
            empirical_accuracy=1, c1=0.8, c2=0.5, delta_f=math.inf, tags=fitted["tags"], **shared
        ),
        theorems.theorem_3_2(delta_f=math.inf, **shared, **fitted),
        theorems.theorem_3_3(empirical_gap=0.1, **fitted),
        theorems.theorem_3_4(empirical_gap=0.1, kappa=0.4, delta_f=0.05, **shared, **fitted),
    ):
        assert bound.value is None and "2 correct labels" in bound.reason


def test_single_labels_are_named_as_an_assumption_unless_they_are_known():
    assert "only one correct label" in theorems.theorem_3_2(**SETTING).reason
    assert theorems.theorem_3_2(**SETTING, tags=np.eye(2)).reason == "if delta_0 >= 0.1"
    x, y = np.array([[0.0], [1.0]]), np.array([0, 1])
    evidence = Evidence(dense_network([1, 2]), x, y, x, y)
    *assuming, held_out = held_out_bounds(evidence, delta_0=0.1, delta=0.05)
    assert all("only one correct label" in bound.reason for bound in assuming)
    assert not held_out.reason


def test_the_floor_is_never_above_its_exact_value():
    rng = np.random.default_rng(0)
    for missed, radius, side in zip(
        10 ** rng.uniform(-15, 0, 500), rng.random(500), rng.integers(1, 30, 500), strict=True
    ):
        cover, side = float(1 - missed), int(side)
        exact = 1 - side * (1 - Fraction(cover)) / Fraction(radius)
        floor = theorems.accuracy_floor(cover, side**2, float(radius))
        assert Fraction(floor) <= exact and floor == pytest.approx(float(exact), abs=1e-7)


def test_the_main_theorem_checks_its_kappa():
    assert theorems.theorem_3_4(empirical_gap=0.1, kappa=0.31, **SETTING).value is None
    assert theorems.theorem_3_4(empirical_gap=0.1, kappa=0.2, **SETTING).value == pytest.approx(0.5)


@pytest.mark.parametrize("k, n", [(0, 10), (3, 10), (977, 1000)])
def test_clopper_pearson_matches_scipy(k, n):
    expected = binomtest(k, n, alternative="greater").proportion_ci(0.95).low
    assert clopper_pearson(k, n) == pytest.approx(expected, abs=1e-9)


def test_accuracy_with_label_sets_and_ties():
    p = np.array([[0.4, 0.3, 0.3], [0.1, 0.8, 0.1], [0.45, 0.45, 0.1]])
    tags = np.array([[1, 0, 0], [0, 1, 1], [1, 1, 0]])
    assert (accuracy(p, tags), c_accuracy(p, tags, 0.5)) == (2 / 3, 1 / 3)
