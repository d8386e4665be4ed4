import numpy as np
import pandas as pd
import pytest
import torch
from scipy.spatial.distance import cdist
from scipy.stats import ortho_group
from sklearn.neighbors import KNeighborsClassifier
from torch.utils.data import DataLoader, TensorDataset

from booklib.data.toy import load_table
from paperlib import InputError, cover_complexity


def cc(*data, **options):
    return cover_complexity(*data, **options).cover_complexity


def by_definition(x, y, x_test, y_test, radii):
    """Definition 2.5, with the mean of h over `radii` for each integral."""

    def rho(train, test):
        return (cdist(test, train).min(1)[:, None] < radii).mean()

    covers = np.array([[rho(x[y == i], x_test[y_test == j]) for i in range(3)] for j in range(3)])
    difference = np.diag(covers).mean() - covers[~np.eye(3, dtype=bool)].mean()
    return rho(x, x_test), difference, (1 - rho(x, x_test)) / difference, covers


def test_closed_form_matches_quadrature(device):
    split = load_table("wine")
    *values, covers = by_definition(*split, (np.arange(100_000) + 0.5) * 13**0.5 / 100_000)
    cover = cover_complexity(*split, device=device)
    assert [cover.total_cover, cover.cover_difference, cover.cover_complexity] == pytest.approx(
        values, rel=1e-4
    )
    np.testing.assert_allclose(cover.cover_matrix, covers, atol=1e-5)
    assert cover.self_cover == pytest.approx(np.diag(covers).mean(), abs=1e-5)
    assert cover.h(0.4) == (cdist(split.x_test, split.x_train).min(1) < 0.4).mean()
    assert cover.nearest_neighbor_error == pytest.approx(
        1 - KNeighborsClassifier(1).fit(*split[:2]).score(*split[2:])
    )


def test_authors_sum_matches_a_literal_sum():
    split = load_table("wine")
    expected = by_definition(*split, np.arange(1000) * 13**0.5 / 1000)[:3]
    assert cover_complexity(*split).authors_sum() == pytest.approx(expected, rel=1e-9)


def test_weighted_difference_uses_the_class_shares():
    # Class 0 has three test points with a lead of .8, and class 1 has one with a lead of .4.
    cover = cover_complexity([0, 1], [0, 1], [0.1, 0.1, 0.1, 0.7], [0, 0, 0, 1], weighted=True)
    assert cover.cover_difference == pytest.approx((0.9 + 0.7) / 2 - (0.75 * 0.1 + 0.25 * 0.3))


@pytest.mark.parametrize("points, repeats", [(100, 1), (30, 1), (40, 5)])
def test_the_interval_covers_the_true_value(points, repeats):
    rng, hits, y = np.random.default_rng(0), 0, np.arange(points) % 2
    for _ in range(200):  # uniform on each half of the line, so CC = (1/4) / (1/2)
        test = (np.tile(part, repeats) for part in ((rng.random(points) + y) / 2, y))
        low, high = cover_complexity([0, 1], [0, 1], *test).interval
        hits += low <= 0.5 <= high
    assert 186 <= hits <= 198


def test_ten_distinct_test_points_get_no_interval_and_the_reason():
    x, y = np.tile(np.linspace(0.05, 0.95, 10), 20), np.tile(np.arange(10) // 5, 20)
    cover = cover_complexity([0, 1], [0, 1], x, y)
    assert cover.interval == (0, np.inf) and "no interval from 10 distinct" in repr(cover)


@pytest.mark.parametrize(
    "change",
    [
        lambda x: x + 1000,
        lambda x: x * 0.001,
        lambda x: x @ ortho_group.rvs(13, random_state=0),
        lambda x: np.pad(x, [(0, 0), (0, 20)]),
        lambda x: x.tolist(),
        lambda x: torch.tensor(x, requires_grad=True),
        lambda x: x[:, :, None],
    ],
)
def test_equivalent_points_give_the_same_value(wine, change):
    assert cc(*wine.mapped(change)) == pytest.approx(cc(*wine), rel=1e-9)


@pytest.mark.parametrize(
    "change, names",
    [
        (lambda y: np.array(["c", "a", "b"])[y], ("a", "b", "c")),
        (lambda y: np.array([3, 7, 10])[y], (3, 7, 10)),
        (lambda y: y[:, None], (0, 1, 2)),
        (lambda y: np.eye(3)[y], (0, 1, 2)),
        (lambda y: pd.Series(y).map({0: "x", 1: "y", 2: "z"}).astype("category"), ("x", "y", "z")),
    ],
)
def test_equivalent_labels_give_the_same_value(wine, change, names):
    cover = cover_complexity(wine.x_train, change(wine.y_train), wine.x_test, change(wine.y_test))
    assert cover.cover_complexity == pytest.approx(cc(*wine), rel=1e-12)
    assert cover.classes == names


@pytest.mark.parametrize("shape", [(40, 4, 4), (40, 4, 4, 3)])
def test_images_of_bytes_are_divided_by_255(shape):
    x, y = np.random.default_rng(0).integers(200, size=shape, dtype=np.uint8), np.arange(40) % 2
    assert cover_complexity(x, y).total_cover == pytest.approx(
        cover_complexity(x / 255, y).total_cover
    )


def test_torch_data_sets(wine):
    train, test = (TensorDataset(*map(torch.tensor, part)) for part in (wine[:2], wine[2:]))
    assert cc(train, test) == cc(*wine)
    assert cc(train) == cc(*wine[:2])
    part = DataLoader(train, batch_size=16, sampler=range(100))
    assert cc(part, DataLoader(test)) == cc(wine.x_train[:100], wine.y_train[:100], *wine[2:])


def test_frames_are_matched_by_column_name(wine):
    train, test = pd.DataFrame(wine.x_train), pd.DataFrame(wine.x_test)
    assert cc(train, wine.y_train, test.iloc[:, ::-1], wine.y_test) == pytest.approx(
        cc(*wine, scale="columns")
    )


def test_scaling_is_recorded_and_a_dominant_column_named(wine):
    cover = cover_complexity(*wine)
    assert cover.scaling.startswith("common") and 0 < cover.total_cover < 1
    assert "Column 12" in cover.notes[0]
    assert cc(*wine, scale="columns") == pytest.approx(cc(*load_table("wine")))
    with pytest.raises(InputError, match=r"in \[0, 1\]"):
        cc(*wine, scale="none")


def test_without_a_test_set_each_point_is_left_out(wine):
    x, y = wine[:2]
    distances = cdist(x, x) + np.diag(np.full(len(x), np.inf))
    means = np.array(
        [[distances[y == j][:, y == i].min(1).mean() for i in range(3)] for j in range(3)]
    )
    lead = means[~np.eye(3, dtype=bool)].mean() - np.diag(means).mean()
    assert cc(x, y) == pytest.approx(distances.min(1).mean() / lead)


@pytest.mark.parametrize("bad", [np.nan, np.inf, None])
def test_a_missing_value_is_located(wine, bad):
    x = wine.x_train.tolist()
    x[5][3] = bad
    with pytest.raises(InputError, match="row 5, column 3"):
        cc(x, wine.y_train)


@pytest.mark.parametrize(
    "data, cause",
    [
        (([0, 1], [0, 1], [0.5], [2]), "test set has the class 2"),
        (([0, 1], [0, 0]), "needs two classes"),
        (([1, 1, 1, 1], [0, 0, 1, 1]), "all training points are equal"),
        (([0, 1, 2], [0, 1]), "there are 3 points"),
        ((np.broadcast_to(0.0, (10**7, 1000)), [0]), "the limit is"),
    ],
)
def test_bad_input_names_its_cause(data, cause):
    with pytest.raises(InputError, match=cause):
        cc(*data)


def test_a_class_without_test_points_is_left_out_by_name(wine):
    kept = wine.y_test < 2
    cover = cover_complexity(*wine[:2], wine.x_test[kept], wine.y_test[kept])
    assert cover.cover_complexity == pytest.approx(cc(*wine.only([0, 1])))
    assert any("without test points: 2" in note for note in cover.notes)


def test_leaked_test_rows_are_counted_first(wine):
    x_test, y_test = np.r_[wine.x_test, wine.x_train[:45]], np.r_[wine.y_test, wine.y_train[:45]]
    cover = cover_complexity(*wine[:2], x_test, y_test)
    assert cover.duplicates == 45 and "45 of 90" in repr(cover).splitlines()[0]
    assert cover.expected_error is None


@pytest.mark.parametrize("alone", [False, True])
def test_shuffled_labels_are_never_ranked_as_easy(wine, alone):
    for seed in range(20):
        rng = np.random.default_rng(seed)
        data = wine._replace(
            y_train=rng.permutation(wine.y_train), y_test=rng.permutation(wine.y_test)
        )
        cover = cover_complexity(*data[: 2 if alone else 4], scale="columns")
        assert "Cover difference cannot be told from 0" in repr(cover)
        assert cover.cover_complexity > 3 and cover.interval[1] == np.inf
        assert cover.expected_error is None


def test_an_identifier_may_hold_arrays():
    frame = pd.DataFrame({"id": list(np.eye(6)), "mm": [0.5, 0.6, 0.7, 2.5, 2.6, 2.7]})
    assert cover_complexity(frame, list("aaabbb")).dimension == 1
