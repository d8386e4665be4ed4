import numpy as np
import torch
from torch import nn

from booklib.experiments.digit_pairs import anatomy, own_norm_bound


def test_the_anatomy_of_a_network_that_needs_its_tanh():
    # tanh(4 x) - 2 x changes its sign near x = 0.48; without the tanh it is 2 x.
    model = nn.Sequential(nn.Linear(3, 2), nn.Tanh(), nn.Linear(2, 1))
    values = [[[4, 1e-5, 0], [0.01, 0, 0]], [0, 0], [[1, -200]], [0]]
    for part, value in zip(model.parameters(), values, strict=True):
        part.data = torch.tensor(value, dtype=torch.float32)
    x = np.array([[0.1, 0, 0], [0.9, 0, 0], [-0.9, 0, 0], [0, -1, 0]])
    assert anatomy(model, x) == {
        "weights": 11,
        "weights_in_use": 4,
        "pixels_in_use": 1,
        "test_images": 4,
        "changed_by_pruning": 1,
        "changed_by_linearising": 2,
    }
    assert model[0].weight[0, 1] > 0


def test_copies_do_not_improve_the_bound_from_the_own_norm():
    model, y = nn.Linear(1, 1, bias=False), np.tile([-1, 1], 200)
    nn.init.ones_(model.weight)
    x = (y * np.linspace(0.9, 1, 400))[:, None]
    once = own_norm_bound(model, x, y)
    assert own_norm_bound(model, np.tile(x, (10, 1)), np.tile(y, 10)) == once
    assert own_norm_bound(model, x[::3], y[::3]) > once
