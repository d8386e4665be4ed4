import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional

from paperlib import lipschitz_bound
from paperlib.errors import InputError, UnsupportedModelError
from paperlib.training.networks import dense_network, seeded


def steepest(model, shape):
    """The largest Jacobian norm at random points: no true bound is below it."""
    model.double().eval()
    points = torch.randn(
        20, 1, *shape, dtype=torch.float64, generator=torch.Generator().manual_seed(0)
    )
    jacobians = [
        torch.autograd.functional.jacobian(model, x).reshape(-1, x.numel()) for x in points
    ]
    return max(torch.linalg.matrix_norm(jacobian, 2).item() for jacobian in jacobians)


class Custom(nn.Module):
    def __init__(self, step):
        super().__init__()
        self.linear, self.step = nn.Linear(4, 4), step

    def forward(self, x):
        return self.step(self, x)


def normalising(layer):
    layer.running_var.fill_(0.01)
    return layer


def hooked():
    model = nn.Sequential(nn.Linear(4, 4))
    model[0].register_forward_hook(lambda module, inputs, output: 100 * output)
    return model


COVERED = {
    "batch norm": (
        lambda: nn.Sequential(nn.Linear(4, 4), normalising(nn.BatchNorm1d(4)), nn.Dropout()),
        (4,),
    ),
    "skip connection": (lambda: Custom(lambda self, x: x + functional.relu(self.linear(x))), (4,)),
    "hook": (hooked, (4,)),
    "x + x": (lambda: Custom(lambda self, x: 3 * (x + x)), (4,)),
    "concatenation": (lambda: Custom(lambda self, x: torch.cat([x, x, self.linear(x)], 1)), (4,)),
    "gelu": (lambda: nn.Sequential(nn.GELU(), nn.SiLU()), (30,)),
    "overlapping max pool": (lambda: nn.Sequential(nn.MaxPool2d(3, 1, 1), nn.Flatten()), (1, 6, 6)),
    "average pool": (
        lambda: nn.Sequential(
            nn.AvgPool2d(3, 1, 1, count_include_pad=False), nn.AdaptiveAvgPool2d(4), nn.Flatten()
        ),
        (2, 6, 6),
    ),
    "cnn": (
        lambda: nn.Sequential(
            nn.Conv2d(2, 4, 3),
            normalising(nn.BatchNorm2d(4)),
            nn.ReLU(),
            nn.MaxPool2d(2),
            nn.Flatten(),
            nn.Linear(16, 3),
        ),
        (2, 6, 6),
    ),
}


@pytest.mark.parametrize("name", COVERED)
def test_the_bound_lies_above_every_jacobian(name):
    with seeded(0):
        model, shape = COVERED[name][0](), COVERED[name][1]
    bound = lipschitz_bound(model, shape)
    assert model.training
    assert steepest(model, shape) <= bound <= 10 * steepest(model, shape)


@pytest.mark.parametrize("seed", range(20))
def test_convolutions_against_their_full_matrix(seed):
    kernel, stride, padding, dilation, groups = (
        np.random.default_rng(seed).integers([1, 1, 0, 1, 1], [4, 3, 4, 3, 3]).tolist()
    )
    with seeded(seed):
        model = nn.Sequential(
            nn.Conv2d(2, 4, kernel, stride, padding, dilation, groups), nn.Flatten()
        ).double()
    matrix = (
        model(torch.eye(84).double().view(84, 2, 6, 7)) - model(torch.zeros(1, 2, 6, 7).double())
    ).detach()
    assert (
        np.linalg.norm(matrix, 2)
        <= lipschitz_bound(model, (2, 6, 7))
        <= 3 * np.linalg.norm(matrix, 2)
    )


def test_a_kernel_of_ones():
    conv = nn.Conv2d(1, 1, 3, padding=1)
    nn.init.ones_(conv.weight)
    assert 8.29 <= lipschitz_bound(conv, (1, 8, 8)) <= 9.001


@pytest.mark.parametrize("activation", [nn.ReLU, nn.Tanh, nn.Sigmoid])
@pytest.mark.parametrize("seed", range(4))
def test_the_tight_bound_lies_between_the_truth_and_the_product(seed, activation):
    model = dense_network(
        [5, *[8] * (1 + seed), 3], seed=seed, activation=activation, dtype=torch.float64
    )
    product = np.prod([np.linalg.norm(layer.weight.detach(), 2) for layer in model[::2]])
    product /= 4 ** (1 + seed) if activation is nn.Sigmoid else 1
    assert lipschitz_bound(model, method="product") == pytest.approx(product)
    assert steepest(model, (5,)) <= lipschitz_bound(model) < product


class Louder(nn.Linear):
    def forward(self, x):
        return super().forward(x) ** 3


@pytest.mark.parametrize(
    "build, part",
    [
        (lambda: nn.Sequential(nn.Linear(4, 4), nn.LayerNorm(4)), "LayerNorm"),
        (lambda: Custom(lambda self, x: self.linear(x) * x), "mul"),
        (lambda: Custom(lambda self, x: x.exp()), "exp"),
        (lambda: Custom(lambda self, x: 1 / x), "reciprocal"),
        (lambda: nn.Sequential(nn.Linear(4, 4), nn.Softplus()), "'1' .Softplus"),
        (lambda: Custom(lambda self, x: x if x.sum() > 0 else -x), "Custom"),
        (lambda: Custom(lambda self, x: functional.dropout(x, 0.5)), "Custom|dropout"),
        (lambda: nn.Sequential(Louder(4, 4)), "pow|linear"),
        (lambda: nn.Sequential(nn.BatchNorm1d(4, track_running_stats=False)), "BatchNorm1d"),
    ],
)
def test_an_unknown_part_is_refused_by_name(build, part):
    with pytest.raises(UnsupportedModelError, match=part):
        lipschitz_bound(build(), (4,))


def test_a_division_by_zero_is_named():
    class Dividing(nn.Linear):
        def forward(self, x):
            return super().forward(x).div(0).clamp(-1, 1)

    with pytest.raises(InputError, match="divides by 0"):
        lipschitz_bound(Dividing(2, 2))
