import copy

import numpy as np
import pytest
import torch
from scipy.stats import binomtest
from torch import nn
from torch.utils.data import TensorDataset

from booklib.data.toy import load_table
from paperlib import Bound, InputError, certify, weight_certificate
from paperlib.certificates.jin import THEOREMS
from paperlib.smoothness.held_out import HELD_OUT_BOUNDS
from paperlib.training.loop import train
from paperlib.training.networks import dense_network, seeded


def line(n, seed):
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=n)
    return (0.3 * rng.random(n) + 0.7 * y)[:, None], y


@pytest.fixture(scope="module")
def fitted():
    model = dense_network([1, 8, 2], activation=nn.Tanh)
    train(model, *line(200, 0), steps=300, learning_rate=0.02, device="cpu")
    return model


def test_the_four_certificates_come_in_order(fitted, device):
    result = certify(fitted, *line(200, 0), *line(500, 1), delta_0=0.4, device=device)
    values = [result.bounds[name].value for name in ("Theorem 3.2", *HELD_OUT_BOUNDS)]
    assert values == sorted(values) and values[0] > 0.8
    assert result.held_out_accuracy == pytest.approx(0.05 ** (1 / 500))
    assert result.smoothness.lower <= result.bounds["Theorem 3.3"].value


def test_the_true_gap_is_never_assumed(fitted):
    found = certify(fitted, *line(200, 0), *line(50, 1)).bounds
    for name in ("Proposition 3.1", "Theorem 3.2", "Theorem 3.4", *HELD_OUT_BOUNDS[:3]):
        assert "does not apply, because it needs the true separation gap" in str(found[name])


def test_an_assumed_gap_that_the_data_refutes_voids_the_bounds(fitted):
    assert (
        "closer than delta_0"
        in certify(fitted, *line(200, 0), *line(50, 1), delta_0=0.6).bounds["Theorem 3.2"].reason
    )


def test_test_points_can_refute_an_assumed_gap(fitted):
    x_test, y_test = line(50, 1)
    result = certify(fitted, *line(200, 0), x_test, 1 - y_test, delta_0=0.4)
    assert result.test_error == 1
    assert not [
        bound
        for bound in result.bounds.values()
        if bound.quantity == "accuracy" and bound.status == "holds"
    ]


def test_one_point_under_two_labels_voids_the_bounds(fitted):
    x, y = line(20, 0)
    result = certify(fitted, np.r_[x, x[:1]], np.r_[y, 1 - y[0]], *line(50, 1), delta_0=0.1)
    assert result.gap.distance == 0
    assert all("rows 0 and 20" in result.bounds[name].reason for name in THEOREMS)


def test_a_convolutional_network_and_its_radii():
    x, y, x_test, y_test = load_table("digits").mapped(
        lambda x: x.reshape(-1, 1, 8, 8).astype(np.float32)
    )
    with seeded(0):
        model = nn.Sequential(
            nn.Conv2d(1, 4, 3),
            nn.BatchNorm2d(4),
            nn.ReLU(),
            nn.MaxPool2d(2),
            nn.Flatten(),
            nn.Linear(36, 10),
        )
    train(model, x, y, steps=60, learning_rate=0.02, device="cpu")
    before = copy.deepcopy(model.train().state_dict())
    result = certify(
        model,
        *(TensorDataset(torch.tensor(a), torch.tensor(b)) for a, b in [(x, y), (x_test, y_test)]),
    )
    assert model.training
    torch.testing.assert_close(model.state_dict(), before, rtol=0, atol=0)

    points, labels = torch.tensor(x_test, requires_grad=True), torch.tensor(y_test)
    logits = model.eval()(points)
    right = logits.argmax(1) == labels
    loss = nn.functional.cross_entropy(logits, labels)
    assert result.test_loss == pytest.approx(loss.item(), rel=1e-4)
    assert result.held_out_accuracy == pytest.approx(
        binomtest(int(right.sum()), len(right), alternative="greater").proportion_ci().low
    )
    assert result.robust_accuracy(0) == right.double().mean() > 0.8

    (uphill,) = torch.autograd.grad(loss, points)
    moved = points + torch.tensor(result.radii).float().view(-1, 1, 1, 1) * nn.functional.normalize(
        uphill, dim=(1, 2, 3), eps=1e-30
    )
    assert (model(moved).argmax(1) == labels)[right].all()
    assert "two classes" in result.bounds["Weight size"].reason
    assert result.plot().axes[0].get_ylabel() == "certified robust accuracy"


def test_an_unknown_layer_leaves_the_held_out_bound():
    with seeded(0):
        model = nn.Sequential(nn.Linear(1, 4), nn.LayerNorm(4), nn.Linear(4, 2))
    result = certify(model, *line(20, 0), *line(50, 1))
    assert result.lipschitz is None and not result.radii.any() and "LayerNorm" in repr(result)
    assert result.bounds["Held-out labels"].value is not None


def test_a_softmax_at_the_end_changes_no_loss(fitted):
    data = (*line(20, 0), *line(50, 1))
    assert certify(nn.Sequential(fitted, nn.Softmax(1)), *data).test_loss == pytest.approx(
        certify(fitted, *data).test_loss
    )


def test_labels_must_be_the_models_outputs(fitted):
    x, y = line(20, 0)
    with pytest.raises(InputError, match="output numbers"):
        certify(fitted, x, y + 1, x, y + 1)


def test_oversampled_training_rows_prove_nothing():
    rng = np.random.default_rng(0)
    y, model = rng.integers(2, size=12), nn.Linear(12, 1, bias=False)
    model.weight.data = torch.tensor(2.0 * y[None] - 1).float()
    x_test = rng.random((30, 12))
    y_test = (x_test @ (2 * y - 1) > 0).astype(int)  # so the test set does not object
    result = certify(model, np.tile(np.eye(12), (1000, 1)), np.tile(y, 1000), x_test, y_test)
    assert result.bounds["Weight size"].status == "vacuous"
    assert "11,988 training rows repeat" in result.notes[0]


def test_copies_in_the_test_set_add_nothing(fitted):
    (x, y), (x_test, y_test) = line(200, 0), line(30, 1)
    plain = certify(fitted, x, y, x_test, y_test, delta_0=0.3)
    padded = [np.concatenate([new] * 5 + [old]) for new, old in [(x_test, x), (y_test, y)]]
    assert certify(fitted, x, y, *padded, delta_0=0.3).bounds == plain.bounds
    assert "every test row" in certify(fitted, x, y, x, y).bounds["Held-out labels"].reason


def test_a_bound_that_the_test_set_contradicts_is_withdrawn():
    model = nn.Linear(1, 1)
    model.weight.data, model.bias.data = torch.tensor([[2.0]]), torch.tensor([-1.0])
    training, (x_test, y_test) = line(4000, 0), line(50, 1)
    assert certify(model, *training, x_test, y_test).bounds["Weight size"].status == "holds"
    shifted = certify(model, *training, x_test, 1 - y_test)
    assert "test error, 100.00%" in shifted.bounds["Weight size"].reason and shifted.best is None


@pytest.mark.parametrize("d", [1, 3])
def test_standardised_inputs_keep_the_theorems_and_their_own_units(fitted, d):
    def in_units(scale, shift):
        first = nn.Linear(d, 1)
        first.weight.data, first.bias.data = torch.eye(1, d) / scale, torch.tensor([-shift / scale])
        (x, y), (x_test, y_test) = line(200, 0), line(500, 1)
        x, x_test = (scale * np.pad(part, [(0, 0), (0, d - 1)]) + shift for part in (x, x_test))
        return certify(nn.Sequential(first, fitted), x, y, x_test, y_test, delta_0=0.4 * scale)

    plain, moved = in_units(1, 0), in_units(8, -4)
    assert moved.radii == pytest.approx(8 * plain.radii, rel=1e-3)
    assert moved.smoothness.lower == pytest.approx(8 * plain.smoothness.lower, rel=1e-3)
    assert np.linalg.norm(np.diff(moved.smoothness.witness, axis=0)) == pytest.approx(
        moved.smoothness.upper
    )
    for name in ("Proposition 3.1", "Theorem 3.2", "Theorem 3.4", "Smooth ball"):
        assert moved.bounds[name].value == pytest.approx(plain.bounds[name].value, rel=1e-3)
        assert moved.bounds[name].status == "holds" and ">= 3.2" in moved.bounds[name].reason
    assert moved.bounds["Weight size"].value is not None


def test_what_says_nothing_is_vacuous():
    assert Bound.on_accuracy("A", 9e-5).status == Bound.on_error("B", 0.49999).status == "vacuous"
    assert Bound.on_accuracy("A", 0.4).judged(0.45, 0.5, 0.5).status == "vacuous"
    model = nn.Sequential(nn.Linear(3, 2), nn.ReLU(), nn.Linear(2, 1)).double()
    model[0].weight.data = torch.tensor([[1.0, 0, 0], [1e30, 0, 0]]).double()
    model[0].bias.data = torch.tensor([0, -1e31]).double()  # a steep unit that is never on
    nn.init.ones_(model[2].weight), nn.init.constant_(model[2].bias, -0.5)
    (x, y), (x_test, y_test) = line(20, 0), line(50, 1)
    result = certify(model, x.repeat(3, 1), y, x_test.repeat(3, 1), y_test)
    assert 0 < result.radii.max() < 1e-30
    assert dict(result.lines())["Robust accuracy"].startswith("vacuous")


def test_the_summary_leads_with_what_can_be_used_and_folds_the_rest(fitted):
    result = certify(fitted, *line(200, 0), *line(50, 1), row_names=(["<b>"] * 200, range(50)))
    assert [name for name, _ in result.lines()[:3]] == ["Test", "Robust accuracy", "Best bound"]
    assert "Theorem 3.2" not in repr(result) and result.best is result.bounds["Held-out labels"]
    assert all(name in " ".join(repr(result.details()).split()) for name in result.bounds)
    assert "rows &lt;b&gt; and &lt;b&gt;" in result._repr_html_().partition("<details>")[2]


@pytest.mark.parametrize("bias, better", [(-50.0, False), (-4.0, True)])
def test_the_majority_stands_beside_the_bounds(bias, better):
    rng, model = np.random.default_rng(0), nn.Linear(1, 1)
    model.weight.data[:], model.bias.data[:] = 8.0, bias
    y = rng.random(20_000) < 0.14
    x = 0.1 * rng.random(20_000) + 0.9 * y
    result = certify(model, x[::2], y[::2], x[1::2], y[1::2])
    weights = weight_certificate(model, x, y)
    assert (result.majority_error, weights.majority_error) == pytest.approx(
        (y[1::2].mean(), y.mean())
    )
    line = f"{y[1::2].mean():.2%} on the test set, by always answering the training set's"
    assert all(line in repr(s) for s in (result, result.details()))
    assert f"majority error {y.mean():.3f}" in str(weights)
    for bound in (result.best, result.bounds["Weight size"], weights):
        assert "holds" in str(bound) and ("no better" not in str(bound)) == better


def test_a_model_without_a_graph_may_not_mix_rows_in_any_units():
    class Centring(nn.Module):
        def forward(self, x):
            column = x.numpy()[:, 1]  # in millions, so that the unit cube shows nothing
            return 1 + x.new_tensor(np.outer(1e-9 * (column - column.mean()), [-1, 1]))

    x = np.random.default_rng(0).normal(size=(200, 2)) * 1e6
    with pytest.raises(InputError, match="mixes the points"):
        certify(Centring(), x[::2], x[::2, 1] > 0, x[1::2], x[1::2, 1] > 0)


def test_a_model_without_a_graph_is_judged_one_point_at_a_time():
    class Peak(nn.Module):
        def forward(self, x):
            score = x / x.max().item() - 0.5  # alone, every point is the greatest
            return torch.cat([-score, score], 1)

    x = np.r_[1.0, 0.1 + 0.8 * np.random.default_rng(0).random(399)]
    result = certify(Peak(), x[::2], x[::2] > 0.5, x[1::2], x[1::2] > 0.5)
    assert result.test_error == (x[1::2] <= 0.5).mean()


@pytest.mark.parametrize("spoil", [np.flipud, lambda x: x.astype(">f8")])
def test_an_array_of_any_layout_is_taken(fitted, spoil):
    x = spoil(line(200, 0)[0])
    assert certify(fitted, x, x > 0.5, *line(50, 1)).test_error == 0


def test_the_largest_number_is_refused_in_words():
    with pytest.raises(InputError, match="cannot be rescaled"):
        weight_certificate(nn.Linear(1, 1), [0, np.finfo(float).max], [0, 1], rescale=True)
