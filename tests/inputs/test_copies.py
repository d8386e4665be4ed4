import numpy as np
import pytest
import torch

import paperlib
from paperlib.inputs import copies
from paperlib.inputs.copies import distinct_examples
from paperlib.inputs.counting import counted_rows


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int64, np.float32, np.float64])
@pytest.mark.parametrize("colliding", [False, True])
def test_distinct_examples_match_a_dictionary(dtype, colliding, monkeypatch):
    if colliding:
        monkeypatch.setattr(copies, "row_hashes", lambda x, rows, chunk: np.zeros(len(rows), "u8"))
    rng = np.random.default_rng(0)
    x = np.asfortranarray(rng.integers(2, size=(200, 2, 2)).astype(dtype))
    y, first = rng.choice(["a", "b", "c"], 200), {}
    earliest = [first.setdefault((*x[row].ravel().tolist(), y[row]), row) for row in range(200)]
    found = distinct_examples(x, y, chunk=50)
    assert found.first.tolist() == list(first.values())
    assert found.first[found.of_row].tolist() == earliest
    assert found.counts.tolist() == [earliest.count(row) for row in first.values()]


def test_integers_that_one_float_stands_for_are_copies_as_for_every_measure():
    x = 2**60 + np.array([[0], [1], [1024], [1025]])
    assert distinct_examples(x, np.zeros(4)).of_row.tolist() == [0, 0, 1, 1]


def test_the_sign_of_zero_makes_no_new_example():
    assert distinct_examples(np.array([[0.0], [-0.0]]), np.zeros(2)).first.tolist() == [0]


def test_rows_without_copies_have_one_counting():
    assert [rows.tolist() for rows in counted_rows(np.eye(3), np.zeros(3))] == [[0, 1, 2]]


def test_repeating_a_set_with_chance_copies_strengthens_no_bound():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=300)
    x = np.where(rng.random(300) < 0.4, 1.0, 0.1 * rng.random(300) + 0.5 * y)[:, None]
    line = torch.nn.Linear(1, 1)
    line.weight.data, line.bias.data = torch.ones(1, 1), torch.tensor([-0.3])
    for bound in (
        lambda x, y: paperlib.cover_certificate(x, y).bound,
        lambda x, y: paperlib.weight_certificate(line, x, y).bound,
        lambda x, y: 1 - paperlib.certify(line, [0.0, 0.6], [0, 1], x, y).held_out_accuracy,
        lambda x, y: paperlib.train_certified(x, y, frequencies=[0]).bound,
    ):
        assert bound(np.tile(x, (50, 1)), np.tile(y, 50)) == pytest.approx(bound(x, y), abs=1e-3)
