import copy
import math

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.optimize import minimize
from scipy.stats import entropy, norm
from sklearn.datasets import load_breast_cancer, make_moons

from paperlib import InputError, train_certified
from paperlib.certificates.last_layer import set_aside
from paperlib.certificates.pac_bayes import (
    PricedCounting,
    best_shift,
    kl_inverse,
    log_moment,
    minimise_bound,
)

LINEAR = {"frequencies": [0]}


def two_clouds(rng, m, apart=1.5):
    y = rng.integers(2, size=m)
    return rng.normal(size=(m, 1)) + apart * (2 * y[:, None] - 1), y


@pytest.mark.parametrize("q, budget", [(0, 0.1), (1e-9, 1e-4), (0.03, 0.02), (0.5, 2), (0.9, 0.01)])
def test_kl_inverse_lands_just_above_the_root(q, budget):
    p = kl_inverse(q, budget)
    assert entropy([q, 1 - q], [p - 1e-8, 1 - p + 1e-8]) < budget <= entropy([q, 1 - q], [p, 1 - p])
    assert kl_inverse(1.0, budget) == kl_inverse(q, 1e4) == 1


@pytest.mark.parametrize("m", [1, 8, 60])
def test_the_moment_is_the_mean_that_it_stands_for(m):
    mean = sum(
        math.comb(m, k) * 0.3**k * 0.7 ** (m - k) * math.exp(m * entropy([k, m - k], [0.3, 0.7]))
        for k in range(m + 1)
    )
    assert log_moment(m) == pytest.approx(math.log(mean))


def test_the_minimum_is_as_low_as_that_of_a_search_without_gradients():
    x, y = two_clouds(np.random.default_rng(0), 500)
    z = np.c_[x, np.ones(500)]
    signed = (2 * y - 1)[:, None] * z / np.linalg.norm(z, axis=1, keepdims=True)
    readings = [PricedCounting.of(np.ones(500, int), 0.05)]

    def bound(w):
        return best_shift(signed @ w, np.linalg.norm(w), readings)[0]

    least = minimize(bound, [3.0, 0.0], method="Nelder-Mead", options={"xatol": 0.05}).fun
    assert bound(minimise_bound(signed, readings)) == pytest.approx(least, abs=5e-4)


def test_the_bound_follows_from_the_returned_model_and_pays_for_every_choice():
    x, y = make_moons(1500, noise=0.1, random_state=0)
    result = train_certified(x, y, 0.01, width=128)
    rest = np.setdiff1d(np.arange(1500), result.reference)
    assert result.examples == (len(rest),) and len(rest) < 1500
    points = torch.tensor(x)
    assert result.model.hidden(points).norm(dim=1).numpy() == pytest.approx(1)
    margins = ((2 * y - 1) * result.model(points)[:, 1].numpy())[rest]
    choices = 16 * 2 * 6 * 9  # shifts, scalings, frequencies, sizes of the reference
    nats = result.model.w.square().sum().item() / 2 + log_moment(len(rest))
    budget = (nats + math.log(choices / 0.01)) / len(rest)
    by_hand = kl_inverse(norm.cdf(result.shift - margins).mean(), budget) / norm.cdf(result.shift)
    assert result.bound == pytest.approx(by_hand, rel=1e-9) and result.bound < 0.2
    assert (result.predict(x) == result.model.train()(points.float()).argmax(1).numpy()).all()
    assert not any(part.requires_grad for part in result.model.parameters())


def test_the_hidden_layer_sees_the_reference_rows_alone():
    x, y = make_moons(400, noise=0.1, random_state=0)
    settings = {"width": 16, "frequencies": [1]}
    first = train_certified(x[:, 1], y, **settings)
    moved = 3 * x[:, 1] + 1
    moved[first.reference] = x[first.reference, 1]
    second = train_certified(moved, 1 - y, **settings)
    probe = torch.linspace(-2, 2, 9)[:, None]
    assert torch.allclose(first.model.hidden(probe), second.model.hidden(probe))


@pytest.mark.parametrize("units, origin", [(1e-150, 0), (1e150, 0), (1, 1e9), ([1e-6, 1e6], 5)])
def test_any_units_give_a_useful_bound(units, origin):
    x, y = make_moons(1500, noise=0.1, random_state=1)
    x = x * units + origin
    result = train_certified(x[:1000], y[:1000], width=64, frequencies=[0, 2])
    assert (result.predict(x[1000:]) != y[1000:]).mean() < result.bound < 0.25


def test_a_frame_with_named_classes():
    x, y = load_breast_cancer(return_X_y=True, as_frame=True)
    y = y.map({0: "malignant", 1: "benign"})
    result = train_certified(x, y, **LINEAR)
    assert (result.predict(x[x.columns[::-1]]) != y).mean() == pytest.approx(result.train_error)
    assert result.train_error < result.bound < 0.35
    assert (copy.deepcopy(result).predict(x) == result.predict(x)).all()
    assert f"at most {math.ceil(1000 * result.bound) / 1000:.3f}" in repr(result)


def test_coverage_where_the_true_error_has_a_closed_form():
    rng = np.random.default_rng(0)
    for seed in range(20):
        result = train_certified(*two_clouds(rng, 400), seed=seed, **LINEAR)
        grid = np.linspace(-8, 8, 4001)
        wrong = norm.pdf(grid, np.where(result.predict(grid) == 1, -1.5, 1.5)) / 2
        assert norm.cdf(-1.5) - 1e-3 < np.trapezoid(wrong, grid) < result.bound < 0.4


def test_copies_of_random_labels_prove_nothing():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(40, 60)), rng.integers(2, size=40)
    result = train_certified(np.tile(x, (200, 1)), np.tile(y, 200), width=64)
    assert result.bound >= 0.5 and result.examples == (7992, 32)
    assert "vacuous" in repr(result) and "Copies" in repr(result)


def test_copies_by_chance_are_not_dropped():
    rng = np.random.default_rng(0)
    x, y = two_clouds(rng, 4000, apart=6)
    x[:1600] = 0  # on 40% of the population, every classifier is a coin
    result = train_certified(x, y, **LINEAR)
    assert result.bounds[1] < 0.2 < result.bound


def test_a_reference_that_avoids_the_copies_is_paid_for():
    counts = np.r_[np.ones(31, int), 969]
    reference, (every, distinct) = set_aside(counts, 0.05, 1, seed=0)
    chance = np.prod(1 / (32 - np.arange(8)) / counts[reference])
    uniform = np.prod(1 / (1000 - np.arange(8)))
    extra = every.price - log_moment(992) - (distinct.price - log_moment(24))
    assert extra == pytest.approx(math.log(chance / uniform)) and extra > 10


@pytest.mark.parametrize("x", [[[0], [1]], [[0], [0]], [[0, 5], [0, 5], [1, 5]]])
def test_next_to_no_data_gives_a_vacuous_bound(x):
    assert 0.5 < train_certified(x, np.arange(len(x)) % 2, width=8).bound <= 1


@pytest.mark.parametrize(
    "y, options, words",
    [
        ([0, 0, 0], {}, "two classes, and y has 1"),
        ([0, 1, 2], {}, "cover_certificate"),
        ([0, 1, 1], {"delta": 1}, "delta"),
        ([0, 1, 1], {"width": 7}, "width"),
        ([0, 1, 1], {"frequencies": [-1]}, "frequencies"),
        ([0, 1, 1], {"features": 18}, "torch module"),
        ([0, 1, 1], {"features": "resnet18"}, "takes grey or colour pictures"),
    ],
)
def test_bad_input_is_named(y, options, words):
    with pytest.raises(InputError, match=words):
        train_certified(pd.DataFrame({"a": [1.0, 2, 3]}), y, **options)
