import numpy as np
import pytest
import torch

from booklib.experiments.later_bounds import DELTA, HALVES, METHODS, PAIRS, TEN, digits_task
from booklib.experiments.side_by_side import later_norms
from booklib.sweeps import store
from paperlib.certificates.compression import compression_bound
from paperlib.datasets.split import Split
from paperlib.training.networks import dense_network


def test_the_stored_certificates_meet_their_targets():
    rows = store.load("certificates")
    bound = rows.pivot(index="task", columns="method", values="bound")
    assert set(bound.index) == {*PAIRS, HALVES, TEN} and set(bound) == set(METHODS)
    assert (rows.test_error < rows.bound).all() and len(rows) * DELTA < 0.05
    pairs = bound["pac-bayes"][PAIRS]
    assert pairs.max() < 0.10 and pairs.median() <= 0.06
    assert bound["pac-bayes"][HALVES] <= 0.16 and bound["cover"][TEN] <= 0.09


def test_the_stored_cover_bounds_follow_from_their_counts():
    for row in store.load("certificates").dropna(subset="prototypes").itertuples():
        bound = compression_bound(int(row.prototypes), row.examples, DELTA / 2)
        assert bound <= row.bound < bound + 1.1e-6


def test_the_tasks_label_their_digits():
    split = Split(*[np.arange(10)] * 4)
    assert digits_task(split, HALVES).y_test.tolist() == [0] * 5 + [1] * 5
    assert [part.tolist() for part in digits_task(split, "4v9")[:2]] == [[4, 9], [0, 1]]


def test_the_later_norms_of_a_network_whose_weights_are_all_alike():
    model = dense_network([2, 3, 2]).requires_grad_(False)
    model[0].weight.fill_(2)
    model[2].weight.copy_(torch.tensor([[-1.0], [1.0]]))
    norms = later_norms(model, np.ones((1, 2)), np.array([1]))
    margin, paths = 2 * 3 * 4, 2 * 3 * 2
    assert norms["l1_path"] == pytest.approx(2 * paths / margin)
    assert norms["l2_path"] == pytest.approx(2 * paths**0.5 / margin)
    assert norms["spectral"] == pytest.approx((3 * 24) * (2 * 6) / margin**2)
