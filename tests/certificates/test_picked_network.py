import io
from copy import deepcopy
from functools import cache

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.stats import norm
from sklearn.datasets import load_digits
from torch import nn
from torch.nn.utils import prune

from paperlib import InputError, RandomWarp, pick_to_learn
from paperlib.certificates import picked_network
from paperlib.certificates.compression import compression_bound
from paperlib.training.cycles import Cycles
from paperlib.training.loop import train

PIXELS, DIGIT = load_digits(return_X_y=True)
IMAGES = PIXELS.reshape(-1, 1, 8, 8) / 16
X, Y, X_TEST, Y_TEST = IMAGES[:1300], DIGIT[:1300], IMAGES[1300:], DIGIT[1300:]


def cnn():
    """With all that could leak: statistics of batches, and random numbers."""
    block = nn.Conv2d(1, 8, 3), nn.BatchNorm2d(8), nn.ReLU(), nn.Dropout(0.1)
    return nn.Sequential(*block, nn.Flatten(), nn.Linear(288, 10))


def mlp(inputs, outputs, *head, width=16):
    return nn.Sequential(nn.Linear(inputs, width), nn.ReLU(), nn.Linear(width, outputs), *head)


def half_plane(n, seed=0):
    x = np.random.default_rng(seed).normal(size=(n, 2))
    return x, (x.sum(1) > 0).astype(int)


def same_weights(first, second):
    pairs = zip(first.state_dict().values(), second.state_dict().values(), strict=True)
    return all(a.equal(b) for a, b in pairs)


def on_digits(rows=slice(None), **options):
    return pick_to_learn(cnn(), X[rows], Y[rows], augment=RandomWarp(0.3), steps=30, **options)


@cache
def on_all_digits(device):
    return on_digits(device=device)


@pytest.fixture
def peeking(monkeypatch):
    """Make the learner cheat: it trains on every row, and still counts only its picks."""
    honest, run = picked_network.picking_rounds, Cycles.run

    def rounds(learner, points, codes, *rest):
        monkeypatch.setattr(Cycles, "run", lambda self, _, __, n: run(self, points, codes, n))
        return honest(learner, points, codes, *rest)

    monkeypatch.setattr(picked_network, "picking_rounds", rounds)


def test_the_defaults_certify_the_digits_and_leave_the_model_and_torch_alone():
    model = cnn()
    before, generator = deepcopy(model), torch.get_rng_state()
    result = pick_to_learn(model, X, Y, device="cpu")
    assert (result.predict(X_TEST) != Y_TEST).mean() < result.bound < 0.2
    assert same_weights(model, before) and model.training and torch.get_rng_state().equal(generator)
    assert type(result.model) is nn.Sequential and not result.model.training
    own = result.model(torch.tensor(X_TEST).float()).argmax(1)
    assert (own.numpy() == result.predict(X_TEST)).all()


def test_the_bound_counts_the_picks_and_the_mistakes_and_pays_for_the_round(device):
    result = on_all_digits(device)
    k = len(np.union1d(result.rows, np.flatnonzero(result.predict(X) != Y)))
    assert k > len(result.rows) == len(set(result.rows))
    assert result.bound == compression_bound(k, 1300, 0.05 / 64) == result.history.bound.min()
    assert result.history.loc[result.rounds, ["picks", "wrong"]].sum() == k


def test_shuffling_the_rows_gives_the_same_network(device):
    result, order = on_all_digits(device), np.random.default_rng(0).permutation(1300)
    again = on_digits(order, device=device)
    assert order[again.rows].tolist() == result.rows.tolist() and again.bound == result.bound
    assert same_weights(again.model, result.model)


def ignores_bystanders(result, share_kept, device):
    counted = np.union1d(result.rows, np.flatnonzero(result.predict(X) != Y))
    kept = np.union1d(counted, np.flatnonzero(np.random.default_rng(0).random(1300) < share_kept))
    again = on_digits(kept, rounds=result.rounds, device=device)
    same_picks = kept[again.rows].tolist() == result.rows.tolist()
    return (
        same_picks and again.counted == result.counted and same_weights(again.model, result.model)
    )


@pytest.mark.parametrize("share_kept", [0, 0.5])
def test_removing_rows_that_are_neither_picked_nor_wrong_gives_the_same_network(share_kept, device):
    assert ignores_bystanders(on_all_digits(device), share_kept, device)


def test_that_check_fails_for_a_learner_that_peeks(peeking):
    assert not ignores_bystanders(on_digits(rounds=2, device="cpu"), 0.5, "cpu")


def test_a_points_outputs_have_the_same_bits_in_any_company(device):
    outputs = on_all_digits(device)._features.of
    order = np.random.default_rng(0).permutation(len(X_TEST))
    assert (outputs(X_TEST[order]) == outputs(X_TEST)[order]).all()
    assert (outputs(X_TEST[7:8]) == outputs(X_TEST)[7]).all()


def random_labels(seed, copies=1, rounds=None):
    """Every classifier has the error 1/2, and the network can learn any of these by heart."""
    rng = np.random.default_rng(seed)
    x, y = rng.normal(size=(60, 100)), rng.integers(2, size=60)
    x, y = np.tile(x, (copies, 1)), np.tile(y, copies)
    return pick_to_learn(mlp(100, 2), x, y, rounds=rounds, steps=30, learning_rate=0.03)


def test_random_labels_get_no_guarantee_even_if_repeated():
    assert min(random_labels(seed).bound for seed in range(10)) > 0.5
    for seed in range(5):
        assert random_labels(seed, copies=30).bound > 0.5


def test_that_check_fails_if_the_learner_peeks(peeking):
    assert max(random_labels(seed).bound for seed in range(3)) < 0.5


def test_that_check_fails_if_copies_count_as_examples():
    result = random_labels(0, copies=30, rounds=8)
    assert result.bounds[0] < 0.5 < result.bound


def test_coverage_where_the_bound_is_nearly_tight():
    """Two normal clouds on a line. A single unit draws a threshold, whose error is known."""
    errors, bounds, shares = [], [], []
    for seed in range(60):
        rng = np.random.default_rng(seed)
        y = rng.integers(2, size=1000)
        x = rng.normal(size=1000) + y - 0.5
        result = pick_to_learn(nn.Linear(1, 1), x, y, steps=10, learning_rate=0.3, device="cpu")
        w, b = result.model.weight.item(), result.model.bias.item()
        errors.append(norm.cdf(np.array([b - w / 2, -b - w / 2]) / abs(w)).mean())
        bounds.append(result.bound)
        shares.append(result.counted[0] / 1000)
    assert np.less(bounds, errors).mean() <= 0.05 and np.mean(bounds) < np.mean(errors) + 0.1
    assert np.less(shares, errors).mean() > 0.05  # k / n alone is no bound


def test_a_wrong_example_counts_with_all_its_copies():
    x, y = half_plane(2000)
    x[:800], y[:800] = 3, np.arange(800) % 2
    result = pick_to_learn(mlp(2, 2), x, y, steps=30)
    mistakes = np.flatnonzero(result.predict(x) != y)
    assert result.counted[0] == len(np.union1d(result.rows, mistakes)) >= 400
    assert result.examples == (2000, 1202) and result.bounds[1] < 0.2 < result.bound


class Bare(nn.Module):
    def __init__(self):
        super().__init__()
        self.weight, self.bias = nn.Parameter(torch.zeros(2, 400)), nn.Parameter(torch.zeros(2))

    def forward(self, x):
        return x @ self.weight.T + self.bias


@pytest.mark.parametrize(
    "make",
    [
        lambda: mlp(400, 2),
        Bare,
        lambda: nn.utils.parametrizations.weight_norm(nn.Linear(400, 2)),
        lambda: prune.identity(nn.Linear(400, 2), "weight"),
    ],
)
def test_a_model_that_has_learned_the_rows_by_heart_gets_no_false_bound(make):
    rng = np.random.default_rng(0)
    x, y, model = rng.normal(size=(300, 400)), rng.integers(2, size=300), make()
    train(model, x, y, steps=300, learning_rate=0.01, device="cpu")
    assert pick_to_learn(model, x, y, steps=10).bound > 0.5
    void = pick_to_learn(model, x, y, steps=10, pretrained=True)
    assert void.bound < 0.5 and "all its weights were fixed without" in repr(void)


def test_a_start_from_other_data_lowers_the_bound():
    model = cnn()
    train(model, X_TEST, Y_TEST, steps=200, learning_rate=0.01, device="cpu")
    options = {"steps": 10, "learning_rate": 1e-3, "rounds": 2}
    pretrained = pick_to_learn(model, X, Y, pretrained=True, **options)
    assert pretrained.bound < 0.25 < pick_to_learn(model, X, Y, **options).bound


def test_frozen_weights_stay_and_are_named():
    model = mlp(2, 2)
    model[0].requires_grad_(False)
    with torch.no_grad():
        result = pick_to_learn(model, *half_plane(300), steps=10, seed=np.int64(1), device="cpu")
    assert (
        same_weights(result.model[0], model[0])
        and "'0.weight', '0.bias' were" in result.lines()[-1][1]
    )


class Viewing(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv, self.out = nn.Conv2d(1, 8, 3), nn.LazyLinear(10)

    def forward(self, x):
        return self.out(self.conv(x).relu().view(len(x), -1))


class Branching(nn.Module):
    """It reads a number off the device, so that a GPU cannot replay its step."""

    def __init__(self):
        super().__init__()
        self.out = nn.Linear(64, 10)

    def forward(self, x):
        assert x.isfinite().all()
        return self.out(x.flatten(1))


class ByRows(nn.Module):
    def __init__(self, reader):
        super().__init__()
        self.into, self.reader, self.out = nn.Linear(8, 16), reader, nn.Linear(128, 10)

    def forward(self, x):
        read = self.reader(self.into(x[:, 0]))
        return self.out((read[0] if isinstance(read, tuple) else read).flatten(1))


@pytest.mark.parametrize(
    "make",
    [
        Viewing,
        Branching,
        lambda: ByRows(nn.TransformerEncoderLayer(16, 2, 16, batch_first=True)),
        lambda: ByRows(nn.GRU(16, 16, batch_first=True)),
        lambda: cnn().double(),
        lambda: cnn().half(),
        lambda: cnn().append(nn.Softmax(1)),
        lambda: cnn().append(nn.LogSoftmax(1)),
    ],
)
def test_other_kinds_of_network(make, device):
    options = {"steps": 40, "learning_rate": 0.03, "rounds": 5, "device": device}
    result = pick_to_learn(make(), X[:400], Y[:400], **options)
    assert (result.predict(X[:400]) != Y[:400]).mean() < result.bound < 0.6


@pytest.mark.parametrize("head", [[], [nn.Sigmoid()], [nn.LogSigmoid()], [nn.Flatten(0)]])
def test_a_single_output_speaks_for_the_second_class(head):
    x, y = half_plane(1000)
    result = pick_to_learn(mlp(2, 1, *head), x, np.where(y, "yes", "no"), rounds=4)
    assert result.bound < 0.15 and result.predict([[-1, -1], [1, 1]]).tolist() == ["no", "yes"]


@pytest.mark.parametrize("names, outputs", [([3, 8], 2), ([3, 8], 10), ([False, True], 2)])
def test_labels_are_output_numbers_or_sorted(names, outputs):
    x, y = half_plane(500)
    result = pick_to_learn(mlp(2, outputs), x, np.array(names)[y], rounds=3, device="cpu")
    points = torch.tensor([[-2.0, -2], [2, 2]])
    assert result.predict(points).tolist() == names
    assert result.classes[result.model(points).argmax(1)].tolist() == names


def test_a_table_in_its_own_units_and_any_order_of_columns():
    x, y = half_plane(1500)
    frame = pd.DataFrame(x * [1e4, 0.1] + [5e4, 7], columns=["grams", "metres"])
    result = pick_to_learn(nn.Sequential(nn.BatchNorm1d(2), mlp(2, 2)), frame[:1000], y[:1000])
    assert (result.predict(frame[1000:][["metres", "grams"]]) != y[1000:]).mean() < result.bound
    assert result.bound < 0.12


def test_one_row_and_one_class():
    assert pick_to_learn(mlp(1, 2), [[1.0]], [1], steps=2).bound == 1
    assert pick_to_learn(mlp(2, 2), half_plane(1000)[0], np.zeros(1000)).bound < 0.05


def test_a_terminal_is_shown_the_progress(monkeypatch):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr("sys.stderr", terminal)
    pick_to_learn(mlp(2, 2), *half_plane(100), steps=2, rounds=1)
    assert "10 picks, bound" in terminal.getvalue()


class Noisy(nn.Module):
    def forward(self, x):
        return x + torch.randn_like(x)


class WithAuxiliary(nn.Module):
    def forward(self, x):
        return (x, x) if self.training else x


class Centring(nn.Module):
    def forward(self, x):
        return x - x.mean(0)


@pytest.mark.parametrize(
    "change, words",
    [
        ({"delta": 1}, "delta"),
        ({"rounds": 65}, "rounds must"),
        ({"steps": 0.5}, "steps must"),
        ({"learning_rate": 0}, "learning_rate must"),
        ({"learning_rate": 1e30}, "NaN or infinit"),
        ({"seed": None}, "seed must"),
        ({"outputs": "probabilities"}, r"outside \[0, 1\]"),
        ({"model": mlp(2, 2, WithAuxiliary())}, "in training mode too"),
        ({"augment": True}, "augment must be a function"),
        ({"augment": lambda batch: batch[:, :1]}, "augment must return"),
        ({"augment": RandomWarp()}, "needs pictures"),
        ({"model": "cnn"}, "torch.nn.Module"),
        ({"model": nn.Identity()}, "no weights"),
        ({"model": mlp(3, 2)}, r"rejects inputs of shape \(2,\)"),
        ({"model": mlp(2, 2, Noisy())}, "the model .* is random"),
        ({"model": mlp(2, 2, Centring())}, "mixes"),
        ({"y": np.arange(100) % 3}, "the model has 2 classes and the data 3"),
    ],
)
def test_bad_input_is_named(change, words):
    x, y = half_plane(100)
    with pytest.raises(InputError, match=words):
        pick_to_learn(**{"model": mlp(2, 2), "x": x, "y": y, "steps": 5} | change)
