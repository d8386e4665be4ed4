"""Models that do more than their list of layers says."""

import math
import random

import pytest
import torch
from torch import nn
from torch.nn import functional as F
from torch.nn.utils import parametrizations, prune, spectral_norm
from torchvision.transforms import InterpolationMode, Normalize, Resize

from paperlib import ContradictionError, InputError, inverse_modulus, lipschitz_bound
from paperlib.errors import UnsupportedModelError
from paperlib.models import gains
from paperlib.models.tracing import trace
from paperlib.system.precision import true_float32
from paperlib.training.networks import dense_network, seeded


class Forward(nn.Module):
    def __init__(self, step, **parts):
        super().__init__()
        self.step = step
        for name, part in parts.items():
            setattr(self, name, part)

    def forward(self, x):
        return self.step(self, x)


def line(*weights):
    layer = nn.Linear(1, len(weights), bias=False)
    layer.weight.data = torch.tensor(weights)[:, None]
    return layer


@torch.no_grad()
def steepest_on_the_line(model):
    x = torch.linspace(-8, 8, 16_001, dtype=torch.float64)[:, None]
    return (model.double().eval()(x.clone()).diff(dim=0).norm(dim=1) / 1e-3).max().item()


@pytest.mark.parametrize("act", [nn.SiLU(inplace=True), nn.ELU(2, inplace=True)])
def test_an_activation_in_place_reaches_the_skip_connection_too(act):
    model = Forward(lambda s, h: h + s.b(s.act(h)), act=act, b=line(1.0))
    bound, slope = lipschitz_bound(model), steepest_on_the_line(model)
    assert 2.1995 < slope <= bound < 1.002 * slope


def test_an_activation_whose_result_is_ignored_still_acts():
    def step(s, x):
        h = s.a(x) - 1
        s.act(h)
        return h + 2.5

    model = Forward(step, a=line(1.0), act=nn.LeakyReLU(5, inplace=True))
    bracket = inverse_modulus(model, 0.2)  # sigmoid(5 (x - 1/2)) goes from .4 to .6
    assert 0.5 * bracket.upper < bracket.lower <= 2 * math.log(1.5) / 5 <= bracket.upper


@pytest.mark.parametrize(
    "act",
    [
        nn.ReLU6(True),
        nn.SELU(True),
        nn.CELU(0.3),
        nn.GELU(),
        nn.GELU("tanh"),
        nn.Mish(),
        nn.Hardswish(),
        nn.Hardsigmoid(),
        nn.LogSigmoid(),
        nn.PReLU(init=-3),
        nn.LeakyReLU(-2),
        nn.RReLU(),
        nn.RReLU(2, 4, inplace=True),
    ],
)
def test_each_slope_is_the_true_one_and_nan_passes_through(act):
    model = nn.Sequential(line(1.0), act.eval(), line(1.0))
    bound, slope = lipschitz_bound(model), steepest_on_the_line(model)
    assert slope * (1 - 1e-9) <= bound < 1.002 * slope
    assert act(torch.full((2, 1), math.nan).double()).isnan().all()  # the test for mixing needs it


def with_hook(layer):
    layer.register_forward_pre_hook(lambda _, given: (given[0] * 2,))
    return layer


def with_patched_forward(layer):
    layer.forward = lambda x: 2 * F.linear(x, layer.weight)
    return layer


ORDINARY = {
    "Normalize and mean": (
        lambda: nn.Sequential(
            Normalize([0.5, 0.4], [0.2, 0.25]), Forward(lambda s, h: h.mean((2, 3)))
        ),
        (2, 3, 3),
    ),
    "Normalize with tensors": (
        lambda: nn.Sequential(Normalize(torch.rand(2), torch.rand(2) + 0.1), nn.Flatten()),
        (2, 1, 1),
    ),
    "spectral_norm": (lambda: spectral_norm(nn.Linear(3, 2)), None),
    "weight_norm": (lambda: parametrizations.weight_norm(nn.Linear(3, 2, bias=False)), None),
    "prune": (lambda: prune.l1_unstructured(nn.Linear(3, 2), "weight", 0.5), None),
    "hook": (lambda: with_hook(nn.Linear(3, 2)), None),
    "patched forward": (lambda: with_patched_forward(nn.Linear(3, 2)), None),
    "DataParallel": (lambda: nn.DataParallel(nn.Linear(3, 2)), None),
    "compile": (lambda: torch.compile(nn.Linear(3, 2), backend="eager"), None),
    "tensor attribute": (lambda: Forward(lambda s, x: x @ s.w, w=torch.randn(3, 2)), (3,)),
    "channels last": (
        lambda: nn.Sequential(
            nn.Conv2d(2, 2, 1),
            nn.AdaptiveAvgPool2d(1),
            nn.Flatten(),
        ).to(memory_format=torch.channels_last),
        (2, 3, 3),
    ),
}


@pytest.mark.parametrize("name", ORDINARY)
def test_an_ordinary_linear_model_gets_its_exact_norm(name, device):
    with seeded(0):
        model, shape = ORDINARY[name][0]().eval().cpu(), ORDINARY[name][1]
    # The oracle runs where the model does: spectral_norm's divisor depends on the rounding.
    x = torch.rand(1, *(shape or (3,)), device="cpu" if name == "tensor attribute" else device)
    model.to(x.device)
    inner = model.module if name == "DataParallel" else model
    with true_float32(x.device):
        jacobian = torch.autograd.functional.jacobian(inner, x).reshape(2, -1)
    exact = torch.linalg.matrix_norm(jacobian, 2).item()
    assert lipschitz_bound(model, shape) == pytest.approx(exact, rel=1e-5)


def resizing(mode, **options):
    return Forward(lambda s, x: F.interpolate(x, mode=mode, **options))


RESIZINGS = [
    (Resize(7), (1, 4, 5)),
    (Resize((2, 3)), (1, 7, 6)),
    (Resize((3, 9), InterpolationMode.BICUBIC), (1, 7, 4)),
    (Resize((5, 2), InterpolationMode.BICUBIC), (1, 5, 6)),
    (Resize(3, InterpolationMode.NEAREST_EXACT), (1, 5, 5)),
    (resizing("bicubic", size=(9, 3), align_corners=True), (2, 4, 5)),
    (resizing("bicubic", scale_factor=(1.2, 1.7)), (1, 4, 5)),  # the height stays, and is shifted
    (resizing("bicubic", size=(1, 6)), (1, 3, 1)),
    (resizing("trilinear", size=(5, 2, 4)), (1, 2, 3, 3)),
    (resizing("nearest", scale_factor=1.5), (1, 2, 3, 3)),
    (resizing("nearest-exact", size=(3, 4, 2)), (1, 2, 3, 3)),
    (resizing("nearest-exact", size=7), (1, 3)),
    (
        resizing("nearest", scale_factor=1.1),
        (1, 8),
    ),  # here torch's backward pass has another matrix
    (resizing("nearest", scale_factor=2.1), (1, 8)),
    (Resize((3, 6), InterpolationMode.BICUBIC), (1, 7, 6)),
]


@pytest.mark.parametrize("layer, shape", RESIZINGS)
def test_a_resizing_gets_little_more_than_the_norm_of_its_matrix(layer, shape):
    model, size = nn.Sequential(layer, nn.Flatten()), math.prod(shape)
    matrix = model(torch.eye(size, dtype=torch.float64).reshape(size, *shape))
    exact = torch.linalg.matrix_norm(matrix, 2).item()
    assert exact <= lipschitz_bound(model, shape) < 1.3 * exact


@pytest.mark.parametrize("seed", range(40))
def test_any_resizing_gets_a_true_bound_or_a_refusal(seed):
    rng = random.Random(seed)
    mode, axes = rng.choice(
        [("linear", 1), ("trilinear", 3), *[("bilinear", 2), ("bicubic", 2)] * 3]
        + [(mode, rng.randint(1, 3)) for mode in ("nearest", "nearest-exact", "area")]
    )
    shape = (1, *(rng.randint(2, 8) for _ in range(axes)))
    options = rng.choice(
        [
            {"size": [rng.choice([1, 3, side]) for side in shape[1:]]},
            {"scale_factor": [rng.choice([0.6, 1.1, 2.1]) for _ in range(axes)]},
        ]
    )
    layer = resizing(mode, antialias=mode.startswith("bi") and rng.random() < 0.7, **options)
    model, size = nn.Sequential(layer, nn.Flatten()), math.prod(shape)
    matrix = model(torch.eye(size, dtype=torch.float64).reshape(size, *shape))
    try:
        assert torch.linalg.matrix_norm(matrix, 2) <= lipschitz_bound(model, shape)
    except UnsupportedModelError as error:
        assert "inconsistently" in str(error) and not mode.startswith("nearest")


@pytest.mark.parametrize("size", [(2, 2, 2), (5, 1, 3), (3, 7, 4)])
def test_adaptive_max_pooling_allows_for_a_value_that_wins_all_its_windows(size):
    model = nn.Sequential(nn.AdaptiveMaxPool3d(size), nn.Flatten())
    steepest = model(torch.eye(60).reshape(60, 1, 3, 4, 5)).norm(dim=1).max().item()
    assert steepest * (1 - 1e-6) <= lipschitz_bound(model, (1, 3, 4, 5)) < 2 * steepest


@pytest.mark.parametrize(
    "pack", [lambda z: (z, 0 * z), lambda z: [z], lambda z: {"hidden": 0 * z, "logits": z}]
)
def test_several_outputs_get_advice_that_works(pack):
    model = nn.Sequential(line(3.0), Forward(lambda s, z: pack(z)))
    with pytest.raises(InputError, match="Choose the one with the scores") as refusal:
        lipschitz_bound(model)
    exec(str(refusal.value).partition("as in ")[2], {"model": model})
    assert lipschitz_bound(model) == pytest.approx(3)


def test_a_hook_on_every_module_is_seen():
    with nn.modules.module.register_module_forward_hook(
        lambda module, given, out: 7 * out if isinstance(module, nn.Linear) else None
    ):
        assert lipschitz_bound(line(1.0)) == pytest.approx(7)


def test_a_plain_chain_reads_as_its_export_does():
    plain = nn.Sequential(nn.Flatten(), dense_network([6, 5, 4, 3], activation=nn.LeakyReLU))
    wrapped = Forward(lambda s, x: s.inner(x), inner=plain)
    assert trace(plain, (2, 3)).record is None and trace(wrapped, (2, 3)).record
    assert lipschitz_bound(plain, (2, 3)) == pytest.approx(lipschitz_bound(wrapped, (2, 3)), 1e-12)


class KeepsTraining(nn.Sequential):
    def train(self, mode=True):
        return super().train(True)


def counting(s, x):
    s.calls += 1
    return x * s.calls


def behind_torchs_back(s, x):
    return x if torch.compiler.is_exporting() else 2 * x


@pytest.mark.parametrize(
    "layer, cause",
    [
        (KeepsTraining(nn.BatchNorm1d(2)), r"'1.0' \(BatchNorm1d\) mixes .* training mode"),
        (Forward(lambda s, x: x + 0 * x.mean(0)), r"'1' \(Forward\) mixes"),
        (Forward(lambda s, x: x.flip(0)), "mixes"),
        (nn.Softmax(0), r"'1' \(Softmax\) mixes"),
        (
            Forward(lambda s, x: x if x.max() < 1e9 else -x),
            r"'1' \(Forward\) .* depends on the values",
        ),
        (Forward(lambda s, x: x * len(x)), "size of the batch"),
        (Forward(lambda s, x: x.int().float()), "integers"),
        (Forward(lambda s, x: x.div(2, rounding_mode="floor")), "'div'"),
        (KeepsTraining(nn.RReLU()), "random numbers"),
        (Forward(counting, calls=0), "earlier calls"),
        (Forward(counting, calls=nn.Buffer(torch.zeros(()))), "its own state"),
        (Forward(behind_torchs_back), "not reproduced"),
    ],
)
def test_what_is_no_fixed_function_of_one_point_is_refused(layer, cause, capfd):
    with pytest.raises(UnsupportedModelError, match=cause):
        lipschitz_bound(nn.Sequential(nn.Linear(2, 2), layer))
    assert capfd.readouterr() == ("", "")


def test_the_bound_says_that_a_final_log_softmax_is_left_off():
    model = nn.Sequential(line(10.0, 0.0), nn.LogSoftmax(1))
    bound = lipschitz_bound(model)
    assert float(str(bound)) == bound == pytest.approx(10)
    assert "logits, before the final log_softmax" in repr(bound)
    assert type(lipschitz_bound(model[0])) is float


def test_a_false_rule_gives_an_error_and_no_bound(monkeypatch):
    monkeypatch.setitem(gains.SLOPES, "gelu", 0.5)
    with pytest.raises(ContradictionError, match="below the slope"):
        lipschitz_bound(nn.Sequential(line(1.0), nn.GELU()))


def test_a_model_is_read_under_inference_mode():
    with torch.inference_mode():
        model = nn.Sequential(line(3.0), nn.MaxPool1d(1), Forward(lambda s, h: h.repeat(1, 4)))
        assert lipschitz_bound(model) == pytest.approx(6)
        assert inverse_modulus(dense_network([3, 4, 2]), 0.01).upper < 1


def test_inputs_of_the_wrong_shape_are_named():
    with pytest.raises(InputError, match=r"rejects inputs of shape \(5,\)"):
        lipschitz_bound(nn.Linear(3, 2), 5)
