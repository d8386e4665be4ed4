import copy
import io
import pickle

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn.utils import prune

from booklib.data.toy import load_table
from paperlib import InputError, SmoothnessStopper
from paperlib.models import classifier, tracing
from paperlib.training.networks import dense_network

X, Y = load_table("wine")[:2]


def test_the_stopper_restores_the_peak():
    model, states = dense_network([13, 16, 3], dtype=torch.float64), []
    optimizer, stopper = (
        torch.optim.Adam(model.parameters(), 0.05),
        SmoothnessStopper(model, c=0.5, patience=3),
    )
    x, y, expected = torch.tensor(X), torch.tensor(Y), []
    for _ in range(300):
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(x), y).backward()
        optimizer.step()
        states.append(copy.deepcopy(model.state_dict()))
        norms = [torch.linalg.matrix_norm(layer.weight, 2) for layer in model[::2]]
        expected.append(
            (((-nn.functional.cross_entropy(model(x), y)).exp() - 0.5) / norms[0] / norms[1]).item()
        )
        if stopper.step(x, y):
            break
    assert stopper.history == pytest.approx(expected) and np.argmax(expected) == len(expected) - 4
    torch.testing.assert_close(model.state_dict(), states[-4], rtol=0, atol=0)
    assert model.training


def test_the_stopper_waits_for_a_positive_value():
    stopper = SmoothnessStopper(dense_network([13, 3]), patience=1)
    assert not any(stopper.step(X, Y) for _ in range(3))


def test_a_stopper_resumed_from_a_checkpoint_acts_like_one_that_ran_through():
    x, y = torch.tensor(X), torch.tensor(Y)

    def run(interrupt_at=None):
        def parts():
            model = dense_network([13, 16, 3], dtype=torch.float64)
            optimizer = torch.optim.Adam(model.parameters(), 0.05)
            return model, optimizer, SmoothnessStopper(model, c=0.5, patience=3)

        model, optimizer, stopper = parts()
        while not stopper.step(x, y):
            if len(stopper.history) == interrupt_at:
                torch.save(
                    [p.state_dict() for p in (model, optimizer, stopper)], file := io.BytesIO()
                )
                model, optimizer, stopper = fresh = parts()
                for part, state in zip(fresh, torch.load(io.BytesIO(file.getvalue())), strict=True):
                    part.load_state_dict(state)
            optimizer.zero_grad()
            nn.functional.cross_entropy(model(x), y).backward()
            optimizer.step()
        return model, stopper

    model, stopper = run()
    resumed_model, resumed = run(interrupt_at=stopper.best_check + 2)  # after the peak
    assert resumed.history == stopper.history
    torch.testing.assert_close(resumed_model.state_dict(), model.state_dict(), rtol=0, atol=0)
    with pytest.raises(InputError, match="lacks c, patience"):
        stopper.load_state_dict(model.state_dict())


class Tempered(nn.Module):
    def __init__(self):
        super().__init__()
        self.inner, self.temperature = dense_network([13, 8, 3]), 1.0

    def forward(self, x):
        return self.inner(x) / self.temperature


def test_the_model_is_exported_again_only_when_more_than_its_weights_has_changed(monkeypatch):
    exports, record = [], tracing.record_forward
    monkeypatch.setattr(tracing, "record_forward", lambda *a: exports.append(1) or record(*a))
    model = Tempered()
    stopper = SmoothnessStopper(model)
    for change, expected in [
        (lambda: None, 1),
        (lambda: model.inner[0].weight.data.mul_(2), 1),
        (lambda: setattr(model, "temperature", 3.0), 2),
        (lambda: prune.l1_unstructured(model.inner[0], "weight", 0.5), 3),
    ]:
        change()
        stopper.step(X, Y)
        loss = nn.functional.cross_entropy(model(torch.tensor(X).float()), torch.tensor(Y))
        first, second = (torch.linalg.matrix_norm(layer.weight, 2) for layer in model.inner[::2])
        value = ((-loss).exp() - 0.9) / (first * second / model.temperature)
        assert stopper.history[-1] == pytest.approx(value.item(), rel=1e-4)
        assert len(exports) == expected
    stopper.model = None
    assert pickle.loads(pickle.dumps(stopper)).history == stopper.history


def test_the_stopper_measures_where_the_model_is(device, monkeypatch):
    asked = []
    monkeypatch.setattr(classifier, "pick_device", lambda d: asked.append(d) or torch.device(d))
    SmoothnessStopper(dense_network([13, 3]).to(device)).step(X, Y)
    assert [torch.device(d).type for d in asked] == [device]
