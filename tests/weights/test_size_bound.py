import copy
import math

import numpy as np
import pytest
import torch
from torch import nn

from booklib.methods.budget import train_within_budget
from paperlib import InputError, weight_certificate
from paperlib.training.networks import dense_network
from paperlib.weights.gaps import covering_gap, log_covering_number, rademacher_gap
from paperlib.weights.normal_form import normalised_outputs, unit_layers


def halves(m, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.choice([-1.0, 1.0], (m, 3)) * rng.uniform(0.99, 1, (m, 3))
    return x, np.sign(x[:, 0])


@pytest.fixture(scope="module")
def small():
    return train_within_budget(*halves(200), [4], [2, 1], steps=100, device="cpu")


def test_reference_values():
    assert log_covering_number([2, 1], [0.125, 0.125], 3, 1e6) == pytest.approx(21761.557, abs=1e-3)
    assert covering_gap([2], 0.5, 3, 1e6, 0.05) == pytest.approx(0.138435, abs=1e-6)
    assert rademacher_gap([2], 0.5, 3, 1e6, 0.05) == pytest.approx(0.020368, abs=1e-6)


def test_the_union_bound_is_paid_and_the_parts_add_up(small):
    found = weight_certificate(small, *halves(20_000))
    steps = [round(4 * math.log2(value)) for value in (*found.sizes, 1 / found.margin)]
    assert found.penalty == pytest.approx(sum(math.log((i + 1) * (i + 2)) for i in steps))
    assert found.rademacher_gap == pytest.approx(
        rademacher_gap(found.sizes, found.margin, 4, 20_000, 0.025, found.penalty)
    )
    assert found.bound == pytest.approx(
        found.training_term + min(found.covering_gap, found.rademacher_gap)
    )
    assert not found.vacuous and weight_certificate(small, *halves(20)).vacuous


def test_splitting_units_into_copies_changes_nothing(small):
    wide = copy.deepcopy(small)
    wide[0].weight.data, wide[0].bias.data = small[0].weight.repeat(50, 1), small[0].bias.repeat(50)
    wide[2].weight.data = small[2].weight.repeat(1, 50) / 50
    wide[0].out_features = wide[2].in_features = 200
    assert weight_certificate(wide, *halves(5000)).bound == pytest.approx(
        weight_certificate(small, *halves(5000)).bound, rel=1e-9
    )


@pytest.mark.parametrize("activation", [nn.Tanh, nn.Sigmoid, nn.ReLU])
@pytest.mark.parametrize("outputs", [1, 2])
def test_rewriting_keeps_the_function_at_any_depth(activation, outputs):
    model = dense_network(
        [3, 5, 4, 6, outputs], activation=activation, init="torch", dtype=torch.float64
    )
    x = np.random.default_rng(0).uniform(-1, 1, (50, 3))
    z = model(torch.tensor(x)).detach().numpy()
    ratio = normalised_outputs(unit_layers(model), x) / (z[:, -1] - z[:, 0] * (outputs - 1))
    assert ratio.min() > 0 and np.ptp(ratio) < 1e-8 * ratio.mean()
    assert math.isinf(weight_certificate(model, x, np.ones(50)).covering_gap) == (
        activation is nn.ReLU
    )


@pytest.mark.parametrize("ramp", [False, True])
def test_the_bound_fails_no_more_often_than_delta(ramp):
    """Pick the best of 200 inputs that are each right 70% of the time: the true error is .3."""
    rng, broken, training_terms = np.random.default_rng(0), [], []
    for _ in range(100):
        y = rng.choice([-1, 1], 2000)
        x = np.where(rng.random((2000, 200)) < 0.3, -1, 1) * y[:, None]
        model = nn.Linear(200, 1, bias=False)
        model.weight.data = torch.eye(200)[[(y @ x).argmax()]]
        found = weight_certificate(model, x, y, delta=0.2, ramp=ramp)
        broken.append(found.bound < 0.3)
        training_terms.append(found.training_term)
    assert np.mean(broken) <= 0.2
    assert max(training_terms) < 0.3  # without its gap, the bound would fail every time


@pytest.mark.parametrize(
    "model, scale, labels, cause",
    [
        (nn.Sequential(nn.Linear(3, 3), nn.GELU(), nn.Linear(3, 1)), 1, 1, "GELU"),
        (nn.Linear(3, 4), 1, 1, "two classes"),
        (nn.Linear(3, 1), 2, 1, r"inputs in \[-1, 1\]"),
        (nn.Linear(3, 1), 1, 2, "labels must be"),
    ],
)
def test_what_the_proof_does_not_cover_is_refused(model, scale, labels, cause):
    x, y = halves(10)
    with pytest.raises(InputError, match=cause):
        weight_certificate(model, scale * x, labels * y)


def test_labels_may_be_0_and_1(small):
    x, y = halves(2000)
    assert weight_certificate(small, x, y > 0) == weight_certificate(small, x, y)
    assert weight_certificate(small, x, (y + 1) // 2) == weight_certificate(small, x, y)


def rule(*weights):
    model = nn.Linear(len(weights), 1, bias=False)
    model.weight.data = torch.tensor([weights], dtype=torch.float32)
    return model


def test_oversampled_rows_count_once():
    """Twelve rows with random labels, which a linear rule fits. Its true error is 1/2."""
    y = np.random.default_rng(0).choice([-1, 1], 12)
    once = weight_certificate(rule(*y), np.eye(12), y)
    repeated = weight_certificate(rule(*y), np.tile(np.eye(12), (3000, 1)), np.tile(y, 3000))
    assert repeated == once and once.bound > 0.5


def test_copies_by_chance_are_not_dropped():
    """One point has 40% of the mass, and is answered wrongly. Without its copies it is one row."""
    rng = np.random.default_rng(0)
    heavy = rng.random(20_000) < 0.4
    x, y = np.where(heavy, -1, rng.uniform(0.9, 1, 20_000)), np.ones(20_000)
    assert weight_certificate(rule(1), x[~heavy], y[~heavy]).bound < 0.1
    assert 0.4 < weight_certificate(rule(1), x, y).bound < 0.5


def test_rescaling_is_paid_for(small):
    x, y = halves(20_000)
    shrunk = copy.deepcopy(small)
    shrunk[0].weight.data /= 8
    plain, found = (
        weight_certificate(small, x, y),
        weight_certificate(shrunk, 8 * x, y, rescale=True),
    )
    price = math.log(13 * 14 * 2)  # 8 = 2^(12/4), and half of delta
    assert found.outside == pytest.approx((price + math.log(20)) / 20_000)
    assert found.penalty == pytest.approx(plain.penalty + price, abs=0.7)
    assert plain.bound < found.bound < plain.bound + 0.02
