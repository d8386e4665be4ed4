import copy
import math

import numpy as np
import pytest
import torch
from scipy.spatial.distance import cdist
from scipy.special import logit
from torch import nn

from booklib.methods.grid_estimate import grid_estimate
from paperlib import InputError, inverse_modulus
from paperlib.training.networks import dense_network


def random_network(seed, d, activation=nn.ReLU):
    rng = np.random.default_rng(seed)
    sizes = [d, *rng.integers(4, 20, size=rng.integers(1, 4)), rng.integers(2, 5)]
    model = dense_network(
        sizes, seed=seed, activation=activation, dtype=torch.float64
    ).requires_grad_(False)
    model[0].weight *= 5
    model[0].bias.copy_(-(model[0].weight * torch.tensor(rng.random(model[0].weight.shape))).sum(1))
    model[-1].weight *= 3
    return model


def probabilities(model, x):
    return model(torch.as_tensor(x)).softmax(1).detach().numpy()


def plane(weights, bias):
    model = nn.Linear(len(weights), 2, dtype=torch.float64).requires_grad_(False)
    model.weight.copy_(torch.tensor([[0.0] * len(weights), weights], dtype=torch.float64))
    model.bias.copy_(torch.tensor([0.0, bias], dtype=torch.float64))
    return model


@pytest.mark.parametrize("activation", [nn.ReLU, nn.Tanh, nn.Sigmoid, nn.LeakyReLU])
@pytest.mark.parametrize("d", [1, 2, 5])
@pytest.mark.parametrize("seed", range(4))
def test_no_pair_beats_the_lower_end_and_the_witness_attains_the_upper(seed, d, activation):
    model, x = random_network(seed, d, activation), np.random.default_rng(seed).random((1500, d))
    p = probabilities(model, x)
    change = cdist(p, p, "chebyshev")
    eps = change.max() / 3
    bracket = inverse_modulus(model, eps, device="cpu")

    assert 0 < bracket.lower <= cdist(x, x)[change >= eps].min()
    assert bracket.witness.min() >= 0 and bracket.witness.max() <= 1
    assert np.ptp(probabilities(model, bracket.witness), axis=0).max() >= eps
    assert np.linalg.norm(np.diff(bracket.witness, axis=0)) == pytest.approx(
        bracket.upper, rel=1e-9
    )
    assert 0 <= bracket.upper - bracket.lower <= {1: 1e-6, 2: 1e-3, 5: math.inf}[d]


@pytest.mark.parametrize(
    "weights, bias",
    [([8.0, 8.0], -8.0), ([8.0, -8.0], 0.0), ([3.0, -9.0], 3.0), ([4.0] * 6, -12.0)],
)
def test_a_plane_has_its_closed_form_in_any_direction(weights, bias, device):
    exact = 2 * logit(0.65) / np.linalg.norm(weights)
    bracket = inverse_modulus(plane(weights, bias), 0.3, tolerance=1e-5, device=device)
    assert bracket.lower <= exact <= bracket.upper
    assert bracket.upper - bracket.lower <= (1e-5 if len(weights) == 2 else exact / 2)


@pytest.mark.parametrize("slope", [1e3, 1e6, 1e9, 1e12])
def test_a_ramp_steeper_than_any_grid(slope):
    model = nn.Sequential(plane([slope], -0.3 * slope), nn.ReLU())  # logits 0 and a hinge at .3
    bracket = inverse_modulus(model, 0.25)
    assert bracket.lower <= logit(0.75) / slope <= bracket.upper <= bracket.lower + 1e-6


def test_a_constant_model_is_infinitely_smooth():
    assert inverse_modulus(plane([0.0], 1.0), 0.1).lower == math.inf


@pytest.mark.parametrize("d", [1, 2, 4])
def test_nan_is_an_error(d):
    with pytest.raises(InputError, match="NaN"):
        inverse_modulus(plane([math.nan] * d, 0.0), 0.1)


@pytest.mark.parametrize("d", [1, 4])
@pytest.mark.parametrize("head", [nn.Softmax(1), nn.LogSoftmax(1)])
def test_softmax_is_not_applied_twice(d, head):
    model = random_network(0, d)
    plain, ending = inverse_modulus(model, 0.1), inverse_modulus(nn.Sequential(model, head), 0.1)
    assert (ending.lower, ending.upper) == pytest.approx((plain.lower, plain.upper), rel=1e-6)


@pytest.mark.parametrize("d", [2, 4])
def test_the_model_is_left_as_it_was(d, device):
    model = nn.Sequential(
        nn.Linear(d, 8), nn.BatchNorm1d(8), nn.Dropout(), nn.ReLU(), nn.Linear(8, 2)
    ).to(device)
    before = copy.deepcopy(model.state_dict())
    inverse_modulus(model, 0.01)
    assert all(part.training for part in model.modules())
    torch.testing.assert_close(model.state_dict(), before, rtol=0, atol=0)
    assert all(weight.requires_grad and weight.grad is None for weight in model.parameters())


@pytest.mark.parametrize("d, points", [(1, 400), (2, 30)])
@pytest.mark.parametrize("seed", range(4))
def test_the_grid_estimate_matches_a_scan_of_the_authors_offsets(seed, d, points):
    model = random_network(seed, d)
    x = (
        torch.cartesian_prod(*[torch.linspace(0, 1, points, dtype=torch.float64)] * d)
        .reshape(-1, d)
        .numpy()
    )
    change = cdist(*[probabilities(model, x)] * 2, "chebyshev")
    tried = (x[:, None] >= x).all(2) & (change >= change.max() / 3)
    assert grid_estimate(model, change.max() / 3, points) == pytest.approx(cdist(x, x)[tried].min())


def test_the_input_shape_may_be_a_number():
    model = dense_network([1, 4, 2])
    assert inverse_modulus(model, 0.01, input_shape=1) == inverse_modulus(model, 0.01)
