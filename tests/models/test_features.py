import copy
from functools import partial

import numpy as np
import pytest
import torch
from scipy import ndimage
from sklearn.datasets import load_digits
from torch import nn

from paperlib import InputError, StrokeDirections, cover_certificate, train_certified
from paperlib.training.networks import seeded

CERTIFIERS = pytest.mark.parametrize(
    "certify", [cover_certificate, partial(train_certified, frequencies=[0])]
)


@pytest.fixture(scope="module")
def digits():
    x, y = load_digits(return_X_y=True)
    return x[y < 2].reshape(-1, 1, 8, 8), y[y < 2]


@CERTIFIERS
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64, torch.bfloat16])
def test_the_features_are_a_frozen_copy(certify, dtype, digits):
    x, y = digits[0].copy(), digits[1]
    with seeded(0):
        layers = nn.Hardtanh(inplace=True), nn.Conv2d(1, 4, 3), nn.BatchNorm2d(4), nn.Dropout()
    features = nn.Sequential(*layers).to(dtype)
    result = certify(x, y, features=features)
    assert features.training and not features[2].num_batches_tracked and (x == digits[0]).all()
    nn.init.zeros_(features[1].weight)
    assert (result.predict(x) != y).mean() < 0.05 < 0.3 - result.bound
    assert "features were fixed" in repr(result)


def test_the_model_stays_the_same_in_training_mode(digits):
    model = train_certified(*digits, features=nn.Dropout(), frequencies=[0]).model
    x = torch.tensor(digits[0])
    assert torch.equal(model(x), model.train()(x))


@CERTIFIERS
@pytest.mark.parametrize(
    "features, words",
    [
        (nn.BatchNorm2d(1, track_running_stats=False), "mixes the rows"),
        (lambda x: x - x.mean(0), "mixes the rows"),
        (lambda x: x + torch.rand_like(x), "random"),
        (lambda x: x.flatten(1) @ x.flatten(1).T, "mixes the rows"),
        (nn.Sequential(nn.Flatten(), nn.Linear(64, 2), nn.Flatten(0)), "a row for each point"),
        (lambda x: {"out": x}, "one tensor"),
        (lambda x: x.log(), "NaN"),
        (nn.Linear(5, 5), r"shape \(1, 8, 8\)"),
    ],
)
def test_a_map_that_is_no_fixed_function_of_one_point_is_refused(certify, features, words, digits):
    with pytest.raises(InputError, match=words):
        certify(*digits, features=features)


def test_strokes_ignore_brightness_place_and_slant():
    two, seven = (
        np.pad(ndimage.zoom(image, 3, order=1), 10) for image in load_digits().images[[12, 7]]
    )
    slanted = ndimage.affine_transform(two, [[1, 0], [0.3, 1]], offset=[0, -6.6], order=1)
    images = [two, 1e-3 * two, np.roll(two, (3, -4), (0, 1)), slanted, seven, 0 * two]
    features = StrokeDirections()(torch.tensor(np.array(images)))
    apart = (features - features[0]).norm(dim=1)
    assert apart[1:3].max() < 1e-2 and apart[3] < apart[4] / 4
    assert features.norm(dim=1).numpy() == pytest.approx(1, abs=1e-5)
    with pytest.raises(InputError, match="grey"):
        StrokeDirections()(torch.ones(2, 3, 8, 8))


class RunningPeak(nn.Module):
    def __init__(self):
        super().__init__()
        self.peak = nn.Buffer(torch.zeros(()))

    def forward(self, x):
        return x / self.peak.copy_(torch.maximum(self.peak, x.abs().max()))


class Numbering(nn.Module):
    """Gives each value a number when it first comes."""

    def __init__(self):
        super().__init__()
        self.numbers = {}

    def forward(self, x):
        return x.new_tensor(
            [[self.numbers.setdefault(v, len(self.numbers))] for v in x[:, 0].tolist()]
        )


@CERTIFIERS
@pytest.mark.parametrize("features", [RunningPeak, Numbering])
@pytest.mark.parametrize("seed", range(10))
def test_a_map_that_learns_as_it_runs_is_refused(certify, features, seed):
    x = np.random.default_rng(seed).lognormal(size=60)
    with pytest.raises(InputError, match="keeps a state"):
        certify(x, x > 1, features=features())


@CERTIFIERS
def test_a_function_cannot_read_the_labels_off_the_order_of_the_rows(certify):
    numbering, x = Numbering(), np.random.default_rng(0).random(800)
    assert certify(x, np.arange(800) // 400, features=lambda x: numbering(x)).bound > 0.5


class Keeping(nn.Linear):
    def forward(self, x):
        self.last = super().forward(x)
        return self.last.squeeze()


class Rotating(nn.Module):
    def __init__(self):
        super().__init__()
        self.turn = nn.Buffer(torch.tensor(1j))

    def forward(self, x):
        return (x * self.turn).imag


def after_a_pass(module):
    module(torch.ones(2, 64))
    return module


@CERTIFIERS
@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
@pytest.mark.parametrize(
    "build",
    [
        lambda: after_a_pass(Keeping(64, 32)),
        lambda: nn.utils.weight_norm(nn.Linear(64, 32)),
        lambda: torch.jit.script(nn.Linear(64, 32)),
        lambda: nn.Sequential(
            nn.Unflatten(1, (8, 8)), nn.TransformerEncoderLayer(8, 2, 8, batch_first=True)
        ),
        Rotating,
    ],
)
def test_an_ordinary_map_is_taken_and_its_result_can_be_copied(certify, build, digits):
    x, y = digits[0].reshape(-1, 64) / 16, digits[1]
    with seeded(0):
        result = certify(x, y, features=build())
    assert result.bound < 0.4 and (copy.deepcopy(result).predict(x) != y).mean() < 0.05
    if hasattr(result, "model"):
        points = torch.tensor(x[:3], dtype=torch.float32, requires_grad=True)
        assert torch.autograd.grad(result.model.float()(points)[:, 1].sum(), points)[0].any()
