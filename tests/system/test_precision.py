"""Float32 where we say so, and the user's own flags where the model is judged as it runs."""

import subprocess
import sys
from functools import partial

import numpy as np
import pytest
import torch
from pretend_gpu import Tf32
from torch import nn
from torchvision.models import resnet18

from booklib.data.toy import load_table
from booklib.methods.cnn import appendix_k_cnn
from paperlib import StrokeDirections, certify, cover_certificate, lipschitz_bound
from paperlib.models.backbones import Backbone
from paperlib.system.devices import CPU
from paperlib.system.precision import true_float32, true_float32_for_models
from paperlib.training.loop import predict, train
from paperlib.training.networks import seeded

BACKENDS = torch.backends
LEAVES = [BACKENDS.cuda.matmul, BACKENDS.cudnn.conv, BACKENDS.cudnn.rnn]
LEAVES += [BACKENDS.mkldnn.matmul, BACKENDS.mkldnn.conv, BACKENDS.mkldnn.rnn]
SETTINGS = [
    "pass",
    "backends.cudnn.fp32_precision = 'ieee'",
    "backends.cudnn.conv.fp32_precision = 'ieee'",
    "backends.cudnn.allow_tf32 = False",
    "backends.fp32_precision = 'tf32'",
    "backends.fp32_precision = 'ieee'",
    "backends.cudnn.allow_tf32 = False; backends.fp32_precision = 'tf32'",
    "backends.mkldnn.conv.fp32_precision = 'bf16'",
    "backends.cuda.matmul.allow_tf32 = True; backends.cudnn.benchmark = True",
    "torch.set_float32_matmul_precision('medium')",
]


def flags():
    found = [
        holder.fp32_precision for holder in (BACKENDS, BACKENDS.cudnn, BACKENDS.mkldnn, *LEAVES)
    ]
    for older in (lambda: BACKENDS.cudnn.allow_tf32, torch.get_float32_matmul_precision):
        try:
            found.append(older())
        except RuntimeError:
            found.append("mixed")
    return [*found, BACKENDS.cudnn.deterministic, BACKENDS.cudnn.benchmark]


@pytest.fixture
def set_flags():
    yield lambda code: exec(code, {"torch": torch, "backends": BACKENDS})
    torch.set_float32_matmul_precision("highest")
    for holder in (BACKENDS, BACKENDS.cudnn, *LEAVES):
        holder.fp32_precision = "none"
    BACKENDS.cudnn.allow_tf32, BACKENDS.cudnn.benchmark = True, False


def small_cnn():
    with seeded(0):
        return nn.Sequential(nn.Conv2d(1, 4, 3), nn.ReLU(), nn.Conv2d(4, 2, 6), nn.Flatten())


@pytest.mark.parametrize("context", [true_float32, true_float32_for_models])
@pytest.mark.parametrize("setting", SETTINGS)
def test_every_shortcut_is_off_inside_and_as_it_was_afterwards(setting, context, set_flags):
    set_flags(setting)
    before = flags()
    with pytest.raises(KeyboardInterrupt), torch.autocast("cpu"), context(CPU):
        assert {leaf.fp32_precision for leaf in LEAVES} == {"ieee"}
        assert BACKENDS.cudnn.deterministic and not BACKENDS.cudnn.benchmark
        assert not torch.is_autocast_enabled("cpu")
        if context is true_float32_for_models:
            assert not BACKENDS.cudnn.allow_tf32 and not BACKENDS.cuda.matmul.allow_tf32
        raise KeyboardInterrupt
    assert flags() == before


@pytest.mark.parametrize("setting", SETTINGS)
def test_a_model_gets_the_same_bound_under_any_flags(setting, set_flags, device):
    model = small_cnn().to(device)
    expected = lipschitz_bound(model, (1, 8, 8))
    set_flags(setting)
    before = flags()
    assert lipschitz_bound(model, (1, 8, 8)) == expected and flags() == before


@pytest.mark.slow
def test_the_flags_still_follow_their_parents_afterwards():
    """In a process of its own, since no setter brings back the state that torch starts in."""
    code = "import torch\nfrom paperlib import nearest_by_class\nb = torch.backends\n{}\n"
    code += "b.fp32_precision = 'ieee'\n"
    code += "print(b.cudnn.conv.fp32_precision, b.cuda.matmul.fp32_precision)"
    plain, after = (
        subprocess.check_output([sys.executable, "-c", code.format(call)])
        for call in ("", "b.fp32_precision = 'tf32'; nearest_by_class([0, 1], [0, 1])")
    )
    assert after == plain


def test_a_resnet_gets_a_bound_although_cudnn_would_round(device):
    with seeded(0):
        model = resnet18(num_classes=3).to(device)
    model.layer2 = model.layer3 = model.layer4 = nn.Identity()  # the norms of these take a minute
    model.fc = nn.Linear(64, 3, device=device)
    with Tf32():
        assert 1 < lipschitz_bound(model, (3, 16, 16)) < np.inf


def test_the_radii_allow_for_tf32_where_the_user_leaves_it_on(set_flags):
    x, y, x_test, y_test = (
        load_table("digits").only([0, 1]).mapped(lambda x: x.reshape(-1, 1, 8, 8))
    )
    model = small_cnn()
    train(model, x, y, steps=50, learning_rate=0.01, device="cpu")
    with Tf32():
        rounded = certify(model, x, y, x_test, y_test).radii
        set_flags("backends.cudnn.allow_tf32 = False")
        exact = certify(model, x, y, x_test, y_test).radii
    assert 0.5 * exact.mean() < rounded.mean() < 0.995 * exact.mean()


def test_our_own_convolutions_are_in_float32_and_repeat(set_flags):
    set_flags("backends.cudnn.benchmark = True")
    x, y = load_table("digits").only([0, 1])[:2]
    model, pictures = small_cnn(), x.reshape(-1, 1, 8, 8)
    network = Backbone(model, lambda picture: torch.ones(1, 8, 8))
    for work in (
        partial(train, model, pictures, y, steps=1, device="cpu"),
        partial(predict, model, pictures),
        partial(cover_certificate, x, y, features=StrokeDirections()),
        partial(network.features, [np.zeros((8, 8), np.uint8)], "cpu"),
    ):
        with Tf32() as cudnn:
            work()
        assert cudnn.flags == {("ieee", True)}


def test_the_cnn_repeats_from_its_seed(device):
    x, y = np.random.default_rng(0).random((8, 3, 32, 32), np.float32), np.arange(8) % 2
    first, second = (appendix_k_cnn(2).to(memory_format=torch.channels_last) for _ in range(2))
    for model in (first, second):
        train(model, x, y, steps=2, batch_size=4, optimizer=torch.optim.RMSprop, device=device)
    torch.testing.assert_close(first.state_dict(), second.state_dict(), rtol=0, atol=0)
