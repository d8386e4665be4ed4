import json

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.spatial.distance import cdist
from scipy.stats import norm
from sklearn.dummy import DummyClassifier
from torch.nn.functional import cross_entropy

from booklib.data.changes import with_wrong_labels
from paperlib import cover_complexity
from paperlib.diagnostics import probe_data, probes, suspects
from paperlib.diagnostics.small_network import FOLDS, WIDTH, Networks
from paperlib.diagnostics.vote import SIZES, Voters


def clouds(n, distance, seed=0, columns=3, classes=2):
    y = np.arange(n) % classes
    x = np.random.default_rng(seed).standard_normal((n, columns))
    x[np.arange(n), y] += distance / 2**0.5
    return x, y


def leading(cover, count):
    return set(cover.suspects().head(count)[["set", "row"]].itertuples(index=False, name=None))


def test_the_networks_gradient_is_autograds():
    rng = np.random.default_rng(0)
    shapes = (3, WIDTH), (1, WIDTH), (WIDTH, 4), (1, 4)
    networks = Networks(*(rng.normal(0, 0.3, (FOLDS, *shape)) for shape in shapes))
    x, codes = rng.random((FOLDS, 7, 3)), rng.integers(4, size=(FOLDS, 7))
    a, b, c, d = weights = [torch.tensor(part, requires_grad=True) for part in networks]
    logits = (torch.tensor(x) @ a + b).relu() @ c + d
    (FOLDS * cross_entropy(logits.mT, torch.tensor(codes))).backward()
    expected = np.concatenate([part.grad.ravel() for part in weights])
    np.testing.assert_allclose(networks.gradient(x, codes), expected, atol=1e-12)


def test_the_vote_matches_a_brute_force_with_ties_and_copies():
    rng = np.random.default_rng(0)
    x, codes = rng.integers(4, size=(90, 2)).astype(float), rng.integers(3, size=90)
    distances = cdist(x, x) + np.diag(np.full(90, np.inf))
    found = Voters(x, codes, 3, None).shares(x, np.arange(90), SIZES)
    for size, shares in zip(SIZES, found, strict=True):
        votes = (distances <= np.sort(distances)[:, [size - 1]]) @ np.eye(3)[codes]
        np.testing.assert_allclose(shares, votes / votes.sum(1, keepdims=True))


def test_the_majority_is_that_of_the_training_set():
    x, y, y_test = np.arange(50.0), np.arange(50) < 47, np.arange(50) < 10
    assert cover_complexity(x, y).majority_error == pytest.approx(0.06)
    assert cover_complexity(x, y, x, y_test).majority_error == pytest.approx(
        1 - DummyClassifier().fit(x, y).score(x, y_test)
    )


@pytest.mark.parametrize("distance", [1.0, 3.0])
@pytest.mark.parametrize("with_test", [False, True])
def test_the_expected_error_is_near_the_bayes_error(distance, with_test):
    test = clouds(1000, distance, seed=1) if with_test else ()
    error, low, high = cover_complexity(*clouds(1000, distance), *test).expected_error
    assert low < norm.cdf(-distance / 2) < high
    assert error == pytest.approx(norm.cdf(-distance / 2), abs=0.035)


def test_a_rule_among_categories_is_seen_to_be_learnable():
    table = pd.DataFrame(np.indices((4, 4, 3, 3, 3)).reshape(5, -1).T)
    y = (table[0] + table[1]) * table[2] > 3
    cover = cover_complexity(table.astype("category"), y)
    assert cover.expected_error[0] < 0.04 < 0.1 < cover.nearest_neighbor_error


def test_wrong_labels_among_ties_lead():
    x = np.r_[np.zeros(13), 10:22, 0.5]
    cover = cover_complexity(x, ["a"] * 12 + ["b"] * 14)
    assert leading(cover, 2) == {("train", 12), ("train", 25)} and cover.n_suspects == 2
    assert cover.suspects().loc[0, ["label", "nearest_label"]].tolist() == ["b", "a"]


@pytest.mark.parametrize("columns", [3, 200])
def test_both_sets_are_checked(columns):
    (x, y), (x_test, y_test) = (clouds(150, 14, seed, columns, classes=3) for seed in (0, 1))
    noisy, noisy_test = with_wrong_labels(y, 0.06, 0), with_wrong_labels(y_test, 0.02, 1)
    cover = cover_complexity(x, noisy, x_test, noisy_test)
    planted = {("train", row) for row in np.flatnonzero(noisy != y)}
    planted |= {("test", row) for row in np.flatnonzero(noisy_test != y_test)}
    assert leading(cover, cover.n_suspects) == planted
    assert "12 of 300 rows (9 training, 3 test)" in repr(cover)
    assert cover.suspects().score.is_monotonic_decreasing


def test_rows_are_numbered_as_given_when_some_are_left_out():
    x, y = clouds(60, 12)
    labels = pd.Series(y).map({0: "a", 1: "b"})
    labels[[0, 1, 40]] = None, "only one", "b"
    found = cover_complexity(pd.DataFrame(x), labels).suspects()
    assert found.row[0] == 40 and sorted(found.row) == list(range(2, 60))


def test_the_only_training_row_of_a_class_is_no_suspect():
    x, y = clouds(60, 12, classes=3)
    rows = np.r_[2, np.flatnonzero(y < 2)]
    found = cover_complexity(x[rows], y[rows], x, y).suspects()
    assert found.query("set == 'train' and row == 0").score.item() == 0


def test_labels_that_nothing_predicts_give_no_suspects_and_no_estimate():
    cover = cover_complexity(clouds(300, 0)[0], np.arange(300) < 20)
    assert cover.n_suspects == 0 and cover.expected_error is None
    assert cover.to_dict()["learning_curve"] == {"sizes": [], "errors": [], "forecast": None}
    assert not len(cover.learning_curve().plot().axes[0].lines[0].get_xdata())


def test_large_sets_are_sampled_and_say_so(monkeypatch):
    monkeypatch.setattr(probe_data, "MOST_LEARNED", 200)
    monkeypatch.setattr(probe_data, "MOST_JUDGED", 150)
    monkeypatch.setattr(suspects, "MOST_VOTED", 100)
    x, y = clouds(1000, 12)
    noisy = with_wrong_labels(y, 0.02, 0)
    cover = cover_complexity(x, noisy)
    assert leading(cover, 20) == {("train", row) for row in np.flatnonzero(noisy != y)}
    said = dict(cover.lines())
    assert "from 200 of the rows (judged on a sample of 150)" in said["Expected error"]
    assert said["More data"].startswith("no forecast")


def test_the_forecast_holds_the_error_that_more_rows_bring():
    (x, y), test = clouds(640, 4, columns=40, classes=4), clouds(800, 4, 1, 40, classes=4)
    cover = cover_complexity(x[:160], y[:160], *test)
    curve, more = cover.learning_curve(), cover_complexity(x, y, *test).expected_error[0]
    assert curve.sizes == (20, 40, 80, 160) and curve.errors[-1] == cover.expected_error[0]
    assert curve.forecast.size == 640 and curve.forecast.low < more < curve.forecast.high
    assert abs(curve.forecast.error - more) < abs(curve.errors[-1] - more)
    assert curve.plot().axes[0].get_xticks().tolist() == [20, 40, 80, 160, 640]


def test_the_answers_come_in_order_and_only_when_asked(monkeypatch):
    with monkeypatch.context() as patch:
        patch.delattr(probes.ProbeData, "__post_init__")
        patch.delattr(probes, "Probes")
        cover = cover_complexity(*clouds(120, 3))
    order = ["Majority error", "Expected error", "Suspect labels", "More data", "Cover complexity"]
    assert [heading for heading, _ in cover.lines() if heading in order] == order
    content = json.loads(json.dumps(cover.to_dict(), allow_nan=False))
    assert list(content)[:4] == ["majority_error", "expected_error", "n_suspects", "learning_curve"]


@pytest.mark.parametrize("factor", [1e-100, 1e100])
def test_the_unit_of_the_data_changes_no_answer(factor):
    x, y = clouds(120, 2)
    assert cover_complexity(x * factor, y).expected_error == pytest.approx(
        cover_complexity(x, y).expected_error
    )
