"""``certify`` judges a model by its own answers, whatever its last step and its precision."""

import numpy as np
import pytest
import torch
from sklearn.neural_network import MLPClassifier, MLPRegressor
from torch import nn
from torch.nn.utils import prune

from paperlib import ContradictionError, InputError, certify, lipschitz_bound, weight_certificate
from paperlib.smoothness import radii
from paperlib.training.networks import dense_network

X = np.linspace(0.01, 0.99, 100)
DATA = X[::2], X[::2] > 0.3, X[1::2], X[1::2] > 0.3  # a boundary at .5 gets a fifth wrong


class Then(nn.Module):
    def __init__(self, step):
        super().__init__()
        self.step = step

    def forward(self, x):
        return self.step(x)


def line(weights, biases):
    layer = nn.Linear(1, len(weights))
    layer.weight.data, layer.bias.data = torch.tensor(weights)[:, None], torch.tensor(biases)
    return layer


def steep():
    return line([100.0], [-50.0])


@pytest.mark.parametrize("head", [nn.Identity(), nn.Sigmoid(), nn.LogSigmoid()])
def test_a_saturated_output_is_never_undone(head):
    result = certify(nn.Sequential(steep(), head), [0.0, 1.0], [0, 1], [0.05, 0.95], [0, 1])
    assert result.radii == pytest.approx([0.45, 0.45], abs=1e-4) and result.radii.max() < 0.45


def test_sigmoids_that_saturate_together_tie_in_the_models_own_answers():
    model = nn.Sequential(line([40.0, 40.0], [0.0, 2.0]), nn.Sigmoid())  # logit 1 always leads
    result = certify(model, [0.0, 1.0], [1, 0], [0.01, 0.9], [1, 1])
    assert result.test_error == 0.5 and result.radii[1] == 0 < result.radii[0]
    assert model(torch.tensor([[0.01 + result.radii[0]]]).float()).argmax() == 1


@pytest.mark.parametrize(
    "build",
    [
        lambda: nn.Sequential(prune.identity(steep(), "weight"), nn.Sigmoid()),
        lambda: nn.Sequential(line([9.0, 11.0], [-5.0, -5.0]), Then(lambda z: z.mean(1).sigmoid())),
        lambda: nn.Sequential(steep(), Then(lambda z: (z * z.abs()).sigmoid())),  # no bound
    ],
)
def test_a_sigmoid_is_not_read_as_a_logit(build):
    assert certify(build(), *DATA).test_error == pytest.approx(0.2)


@pytest.mark.parametrize(
    "step",
    [
        lambda z: z.repeat(1, 2).sigmoid().mean(1),
        lambda z: 1 - (-z).sigmoid(),
        lambda z: z.sigmoid() if z.max() < 1e9 else z,
    ],
)
def test_where_logit_or_probability_cannot_be_told_the_argument_is_named(step):
    model = nn.Sequential(steep(), Then(step))
    with pytest.raises(InputError, match="outputs='probabilities'"):
        certify(model, *DATA)
    assert certify(model, *DATA, outputs="probabilities").test_error == pytest.approx(0.2)


def test_a_transformer_keeps_its_logits_and_its_held_out_bound(capfd, device):
    block = nn.TransformerEncoderLayer(1, 1, 2, batch_first=True, norm_first=True)
    model = nn.Sequential(Then(lambda x: x[:, None]), block, nn.Flatten(), steep(), nn.Sigmoid())
    result = certify(model, *DATA, device=device)
    assert result.head == "sigmoid" and result.bounds["Held-out labels"].value is not None
    assert "'1.norm1' (LayerNorm)" in result.notes[0] and capfd.readouterr().err == ""


def test_logits_are_not_taken_for_probabilities():
    with pytest.raises(InputError, match=r"outside \[0, 1\]"):
        certify(steep(), *DATA, outputs="probabilities")


def test_the_result_says_which_function_is_bounded():
    model = nn.Sequential(line([-5.0, 5.0], [2.5, -2.5]), nn.LogSoftmax(1))
    assert "7.08, for the logits, before the final log_softmax" in repr(certify(model, *DATA))
    whole = certify(model, *DATA, outputs="logits")
    assert "for the model's outputs" in repr(whole) and whole.lipschitz >= 10


@pytest.mark.parametrize(
    "model",
    [
        steep().bfloat16(),
        nn.Sequential(steep(), Then(lambda z: z.half().float())),
    ],
)
def test_half_precision_gets_a_test_error_and_no_radius(model):
    result = certify(model, *DATA)
    assert not result.radii.any() and "float16" in result.notes[0]
    assert result.best.name == "Held-out labels" and result.test_error == pytest.approx(
        0.2, abs=0.02
    )


def test_radii_leave_room_for_the_rounding_of_float32():
    model = nn.Sequential(Then(lambda x: (x + 2**14) - 2**14), steep())  # x, in steps of 1/512
    x, y = X[1::2], X[1::2] > 0.5
    found = certify(model, *DATA[:2], x, y).radii
    moved = torch.tensor(x - np.sign(x - 0.5) * found * (1 - 1e-6)).float()[:, None]
    assert ((model(moved)[:, 0] > 0).numpy() == y).all() and found.max() > 0.4


def test_a_false_radius_is_an_error(monkeypatch):
    monkeypatch.setattr(
        radii, "margin_constants", lambda graph, bound: np.full((2, 2), bound / 1.1)
    )
    with pytest.raises(ContradictionError, match="within its radius"):
        certify(steep(), *DATA)


def test_a_model_that_mixes_its_batch_has_no_certificate():
    for step in (lambda z: z - z.mean(), lambda z: z - z.mean() if z.max() < 1e9 else z):
        with pytest.raises(InputError, match="mixes the points of a batch"):
            certify(nn.Sequential(steep(), Then(step)), *DATA)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("activation, classes", [("logistic", 2), ("tanh", 2), ("relu", 3)])
def test_a_scikit_learn_network_is_converted(activation, classes):
    x = np.random.default_rng(0).random((200, 3))
    y = np.array(["b", "c", "a"])[(x[:, 0] * classes).astype(int)]
    model = MLPClassifier((5,), activation, learning_rate_init=0.05, max_iter=30, random_state=0)
    result = certify(model.fit(x[:100], y[:100]), x[:100], y[:100], x[100:], y[100:])
    assert result.test_error == pytest.approx(1 - model.score(x[100:], y[100:]))
    own = model.predict_proba(x[100:])[model.classes_ == y[100:, None]]
    assert result.test_loss == pytest.approx(-np.log(own).mean())
    assert result.lipschitz == lipschitz_bound(model)
    assert classes > 2 or weight_certificate(model, x, y).examples == 200


@pytest.mark.parametrize(
    "model, y",
    [
        (MLPRegressor(), X > 0.5),
        (dense_network([1, 4, 1]), 3 * X),
        (steep(), np.arange(100)),
    ],
)
def test_a_regressor_is_told_that_it_is_no_classifier(model, y):
    with pytest.raises(InputError, match="regressor, not a classifier"):
        certify(model, X, y, X, y)
