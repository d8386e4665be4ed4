import json

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.spatial.distance import cdist
from scipy.stats import norm
from sklearn.datasets import load_digits, load_iris
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from torch.nn.functional import cross_entropy

from booklib.data.changes import with_wrong_labels
from paperlib import cover_complexity
from paperlib.diagnostics import probe_data, suspects
from paperlib.diagnostics.probe_data import FOLDS
from paperlib.diagnostics.small_network import WIDTH, Networks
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
    labels[[0, 1, 40]], x[1] = (None, "only one", "b"), 30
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


@pytest.mark.parametrize("shape", [(-1, 3), (-1, 3, 1)], ids=["boosting", "vote"])
def test_large_sets_are_sampled_and_say_so(shape, monkeypatch):
    monkeypatch.setattr(probe_data, "MOST_LEARNED", 200)
    monkeypatch.setattr(probe_data, "MOST_JUDGED", 150)
    monkeypatch.setattr(suspects, "MOST_VOTED", 100)
    x, y = clouds(1000, 12)
    noisy = with_wrong_labels(y, 0.02, 0)
    cover = cover_complexity(x.reshape(shape), noisy)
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
        patch.delattr(probe_data.ProbeData, "__post_init__")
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


@pytest.mark.parametrize("size", [112, 120, 128, 129, 140])
def test_few_wide_pictures_get_an_estimate_near_the_truth(size):
    x, y = load_digits(n_class=2, return_X_y=True)
    large = np.kron(x.reshape(-1, 8, 8), np.ones((3, 3)))
    large += np.random.default_rng(0).normal(0, 2, large.shape)
    cover = cover_complexity(large[:size], y[:size], large[200:], y[200:])
    flat = large.reshape(len(y), -1)
    truth = 1 - LogisticRegression().fit(flat[:size], y[:size]).score(flat[200:], y[200:])
    assert cover.expected_error[0] == pytest.approx(truth, abs=0.04)


def thresholds(rows=2000):
    """Labels by a few thresholds among many idle columns, which trees find and distances do not."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.random((rows, 12))).assign(plan=rng.choice(list("abcd"), rows))
    return table, (table[0] > 0.8) & (table[1] < 0.5) | (table.plan == "c") & (table[2] > 0.6)


def test_boostings_error_is_near_that_of_scikit_learns_own_cross_validation():
    table, y = thresholds()
    y = with_wrong_labels(y.to_numpy(int), 0.1, 0)
    theirs = cross_val_score(HistGradientBoostingClassifier(), pd.get_dummies(table).to_numpy(), y)
    cover = cover_complexity(table, y)
    assert cover.boosting_error == pytest.approx(1 - theirs.mean(), abs=0.02)
    assert f"{cover.boosting_error:.1%} in cross-validation" in repr(cover)
    assert (
        cover_complexity(table.iloc[:, :12].to_numpy().reshape(-1, 3, 4), y).boosting_error is None
    )


def test_boosting_clears_rows_that_only_the_network_finds_hard():
    table, y = thresholds()
    noisy = with_wrong_labels(y.to_numpy(int), 0.02, 0)
    suspects = cover_complexity(table, noisy).suspects().query("suspect").row
    wrong = (noisy != y).to_numpy()
    assert wrong[suspects].mean() > 0.85 and wrong[suspects].sum() > 0.85 * wrong.sum()


@pytest.mark.parametrize("shift", [0.0, 0.6, 1.3, 3.0])
@pytest.mark.parametrize("common", [1, 2])
def test_rarity_alone_makes_no_suspect(shift, common):
    x, y = clouds(1500, 6 * (common - 1), columns=4, classes=common)
    y[:14], x[:14] = common, x[:14] + shift
    suspects = cover_complexity(x, y).suspects().query("suspect")
    assert (suspects.label == common).sum() <= 3


def test_a_wrong_label_of_a_rare_class_is_a_suspect_all_the_same():
    x, y = clouds(1500, 0, classes=1)
    y[:34], x[:14] = 1, x[:14] + 4
    cover = cover_complexity(x, y)
    suspects = set(cover.suspects().query("suspect").row)
    assert len(suspects) >= 15 and suspects <= set(range(14, 34))


@pytest.mark.parametrize("with_test", [False, True])
@pytest.mark.parametrize(
    "rows, label", [([7], "setossa"), ([7, 9], "stosa"), ([*range(6)], "setsoa"), ([7], "11")]
)
def test_a_slip_of_the_pen_leads_the_list(rows, label, with_test):
    iris = load_iris()
    y = iris.target_names[iris.target].astype(object)
    test = (iris.data[::2] + 0.01, y[::2].copy()) if with_test else ()
    y[rows] = label
    first = cover_complexity(iris.data, y, *test).suspects().head(len(rows))
    assert first.row.tolist() == rows and first.suspect.all()
    assert set(first.nearest_label) == {"setosa"}


def test_a_lone_label_far_from_all_others_is_no_slip():
    x, y = clouds(100, 8)
    labels = np.array(["benign", "malign"], object)[y]
    x[0], labels[0] = 40, "malignant"
    assert cover_complexity(x, labels).n_suspects == 0
