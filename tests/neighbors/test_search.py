import sys

import numpy as np
import pytest
import torch
from scipy.spatial.distance import cdist

from booklib.methods.labellings import nearest_by_labelling
from paperlib import nearest_by_class
from paperlib.inputs import copies
from paperlib.neighbors import search
from paperlib.neighbors.balls import inside_balls
from paperlib.neighbors.flat import Flat
from paperlib.neighbors.job import Rows, tiles
from paperlib.neighbors.pruned import Pruned
from paperlib.neighbors.search import WORKSPACE, Search
from paperlib.neighbors.slabs import Slabs
from paperlib.neighbors.thinning import first_copies
from paperlib.neighbors.tree import Tree


def all_distances(x, query=None):
    distances = cdist(x if query is None else query, x)
    if query is None:
        np.fill_diagonal(distances, np.inf)
    return distances


def brute_force(x, y, query=None):
    distances = all_distances(x, query)
    return np.stack([distances[:, y == label].min(1) for label in np.unique(y)], 1)


def assert_exact(x, y, query=None, **options):
    found = nearest_by_class(x, y, query, **options)
    assert found.dtype == np.float64
    np.testing.assert_allclose(found, brute_force(x, y, query), rtol=1e-9, atol=0)


def compressible(rng, n, d=400):
    """Points near a subspace, on which the principal-direction bound is used."""
    mixing = np.random.default_rng(0).normal(size=(20, d))
    return (rng.normal(size=(n, 20)) @ mixing + 0.05 * rng.normal(size=(n, d))).astype(np.float32)


@pytest.mark.parametrize("alone", [False, True])
def test_every_method_matches_scipy(case, method, alone, device):
    x, y, query, workspace = case
    codes, distances = (
        np.unique(y, return_inverse=True)[1],
        all_distances(x, None if alone else query),
    )
    exact, shares = brute_force(x, y, None if alone else query), []
    job = Search(x, x if alone else query, device, workspace)
    found = job.by_class(codes, skip_self=alone, progress=shares.append)
    np.testing.assert_allclose(found.distance, exact, rtol=1e-9, atol=0)
    asker, code = np.isfinite(exact).nonzero()
    assert (codes[found.row[asker, code]] == code).all()
    np.testing.assert_allclose(distances[asker, found.row[asker, code]], exact[asker, code], 1e-9)
    assert (found.row[np.isinf(exact)] == -1).all()
    assert sum(shares) == pytest.approx(1)

    ceiling = np.median(exact[asker, code]) * 1.001
    capped = job.by_class(codes, skip_self=alone, ceiling=ceiling)
    np.testing.assert_allclose(capped.distance, exact.clip(max=ceiling), rtol=1e-9, atol=0)
    assert ((capped.row >= 0) == (exact < ceiling)).all()


@pytest.mark.parametrize("method", ["tree", "flat"], indirect=True)
def test_k_nearest_matches_scipy_and_puts_the_earlier_row_first(case, method, device):
    x, _, query, workspace = case
    distances = all_distances(x, query)
    found = Search(x, query, device, workspace).k_nearest(5)
    np.testing.assert_allclose(found.distance, np.sort(distances)[:, :5], rtol=1e-9, atol=0)
    np.testing.assert_allclose(np.take_along_axis(distances, found.row, 1), found.distance, 1e-9)
    if x.dtype.kind != "f" or len(np.unique(x, axis=0)) < len(x) / 10:  # ties are exact
        np.testing.assert_array_equal(found.row, distances.argsort(1, kind="stable")[:, :5])


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.float32])
@pytest.mark.parametrize("classes", [2, 50])
def test_whole_numbers_keep_their_ties(method, dtype, classes, device):
    rng = np.random.default_rng(0)
    x, y = (255 * rng.integers(2, size=(150, 1300))).astype(dtype), np.arange(150) % classes
    found, exact = nearest_by_class(x, y, device=device), brute_force(x, y)
    np.testing.assert_array_equal(*(np.unique(t, return_inverse=True)[1] for t in (found, exact)))


def test_a_row_under_two_labels_is_equally_near_in_both(method, device):
    rng = np.random.default_rng(0)
    x, query = rng.normal(size=(3, 300)), rng.normal(size=(40, 300))
    found = nearest_by_class(np.r_[x, x], np.arange(6), query, device=device, workspace=2**16)
    np.testing.assert_array_equal(found[:, :3].min(1), found[:, 3:].min(1))


@pytest.mark.parametrize("precision", [torch.float32, torch.float64])
def test_the_slack_covers_the_rounding_of_a_product(case, precision):
    x, _, query, _ = case
    job = Search(x, query, "cpu", WORKSPACE)
    slabs, exact = Slabs(job.job), cdist(x / job.unit, query / job.unit, "sqeuclidean")
    squares, _, norms = slabs.squares(np.arange(len(query)), np.arange(len(x)), precision)
    slack = slabs.slack(squares.double(), norms, precision).numpy()
    assert (np.abs(squares.numpy() - exact) <= slack).all()


@pytest.mark.parametrize("bfloat16", [False, True])
def test_pruning_by_principal_directions_is_exact(bfloat16, device, monkeypatch):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: bfloat16)
    rng = np.random.default_rng(1)
    x, query = compressible(rng, 1500, 600), compressible(rng, 800, 600)
    query[:100] = x[:100] + np.float32(1e-4)  # far closer than the bound's rounding
    assert next(Pruned(Search(x, query, device, 2**30).job).sketchers()).basis is not None
    assert_exact(x, rng.integers(4, size=len(x)), query, device=device)


def test_rows_lie_at_exactly_zero_from_themselves(method, device):
    x = np.random.default_rng(0).random((60, 784), dtype=np.float32)
    assert not nearest_by_class(x, np.zeros(60), x, device=device).any()


@pytest.mark.parametrize("offset, step", [(1000, 0.1), (1e8, 1)])
def test_close_points_far_from_the_origin(offset, step, method, device):
    found = nearest_by_class([[offset, offset]], [0], [[offset + step, offset]], device=device)
    assert found.item() == pytest.approx(step, rel=1e-9)


@pytest.mark.parametrize("dtype, apart", [(np.float32, 1e3), (np.float64, 1e9)])
def test_tight_clusters_far_apart(dtype, apart, method, device):
    rng = np.random.default_rng(0)
    x = (apart * rng.choice([-1, 1], (1200, 1)) + 0.01 * rng.normal(size=(1200, 30))).astype(dtype)
    assert_exact(x[:1000], rng.integers(3, size=1000), x[1000:], device=device)


def test_a_distance_does_not_depend_on_its_batch_or_on_torchs_flags(method, device):
    rng = np.random.default_rng(0)
    x, query, y = compressible(rng, 900), compressible(rng, 600), rng.integers(3, size=900)
    whole = nearest_by_class(x, y, query, device=device)
    threads, precision = torch.get_num_threads(), torch.get_float32_matmul_precision()
    try:
        torch.set_num_threads(1)
        torch.set_float32_matmul_precision("medium")  # TF32 and bfloat16 products
        others = [
            nearest_by_class(x, y, query, device=device),
            nearest_by_class(x, y, query[:1], device=device),
            nearest_by_class(x, y, query[:50], device=device, workspace=2**18),
        ]
        assert (torch.get_float32_matmul_precision(), torch.get_num_threads()) == ("medium", 1)
    finally:
        torch.set_num_threads(threads)
        torch.set_float32_matmul_precision(precision)
    for other in others:
        np.testing.assert_allclose(
            other, whole[: len(other)], rtol=1e-11 if method == "flat" else 1e-14
        )


@pytest.mark.parametrize(
    "y",
    [np.arange(2000) // 4, np.maximum(np.arange(2000) - 1979, 0)],
    ids=["500 classes", "one class of 99%"],
)
def test_uneven_classes_cost_no_more_than_their_sizes(y):
    rng = np.random.default_rng(0)
    assert_exact(rng.normal(size=(2000, 10)), y, rng.normal(size=(50, 10)))
    packed = list(tiles(y, 8192, 64))
    assert len(packed) <= 2 and sum(tile.rows.size for tile in packed) <= 1.1 * len(y)


def test_many_labellings_match_one_search_each(method, device):
    rng = np.random.default_rng(0)
    x, query = rng.random((700, 5)), rng.random((60, 5))
    labellings = rng.integers(3, size=(4, 700))
    labellings[0] = np.minimum(np.arange(700), 2)  # rare classes, which no shortlist holds
    for table, y in zip(
        nearest_by_labelling(x, labellings, query, device=device), labellings, strict=True
    ):
        np.testing.assert_allclose(table, brute_force(x, y, query), rtol=1e-9)


def test_inside_balls_matches_scipy(method):
    rng = np.random.default_rng(0)
    centres, radii, points = rng.random((80, 3)), 0.2 * rng.random(80), rng.random((500, 3))
    assert (inside_balls(centres, radii, points) == (cdist(points, centres) < radii).any(1)).all()


@pytest.mark.parametrize(
    "rows, filled, columns, classes, expected",
    [
        (150, 4, 4, 3, Pruned),
        (30_000, 3, 3, 2, Tree),
        (30_000, 3, 24, 2, Tree),  # only three columns vary much
        (30_000, 24, 24, 2, Pruned),
        (20_000, 3, 3, 2000, Flat),
        (2000, 768, 768, 100, Flat),
        (3000, 784, 784, 10, Pruned),
        (400, 20_000, 20_000, 2, Flat),
    ],
)
def test_the_method_follows_from_the_data(rows, filled, columns, classes, expected):
    x = np.random.default_rng(0).random((rows, columns), dtype=np.float32)
    x[:, filled:] *= 0.001
    job = Search(x, x, "cpu", WORKSPACE).job
    assert type(search.choose_by_class(job, np.arange(rows) % classes, 2, np.inf)) is expected


def test_only_distinct_rows_are_searched(monkeypatch):
    sizes, choose = [], search.choose_by_class
    monkeypatch.setattr(
        search,
        "choose_by_class",
        lambda job, *rest: sizes.append((len(job.train), len(job.query))) or choose(job, *rest),
    )
    rng = np.random.default_rng(0)
    x, y = rng.integers(2, size=(25_000, 3)), rng.integers(2, size=25_000)
    assert not nearest_by_class(x, y).any() and not nearest_by_class(x, y, x[:5000]).any()
    assert sizes == [(8 * 2 * 2, 8 * 2 * 2), (8 * 2, 8)]  # in leave-one-out, each with a twin


def test_rows_with_the_same_key_are_not_taken_for_copies(monkeypatch):
    monkeypatch.setattr(copies, "row_hashes", lambda x, rows, chunk: np.zeros(len(rows), "u8"))
    rng = np.random.default_rng(0)
    assert_exact(rng.integers(3, size=(1000, 2)), rng.integers(200, size=1000))


@pytest.mark.parametrize("scale", [1.0, 1e-300, 1e307])
def test_the_first_copies_match_numpy(scale):
    rng = np.random.default_rng(0)
    x, codes = rng.integers(3, size=(500, 4)).astype(float), rng.integers(3, size=500)
    x[:, 0] *= scale  # a column that drowns the others, or is drowned
    kept, place = first_copies(Rows(x, np.arange(500), 1.0), 1, 2**16, codes)
    _, first, inverse = np.unique(np.c_[x, codes], axis=0, return_index=True, return_inverse=True)
    np.testing.assert_array_equal(kept[place], first[inverse.ravel()])


def test_a_small_search_does_not_load_the_tree(monkeypatch):
    monkeypatch.setitem(sys.modules, "scipy.spatial", None)  # its import now fails
    x = np.random.default_rng(0).random((30_000, 2))
    assert_exact(x[:2000], x[:2000, 0] > 0.5)
    with pytest.raises(ImportError):
        nearest_by_class(x, x[:, 0] > 0.5, device="cpu")


@pytest.mark.parametrize("method", ["flat"], indirect=True)
def test_one_query_against_one_class(method, device):
    x = np.random.default_rng(0).random((50, 3))
    assert_exact(x[1:], np.zeros(49), x[:1], device=device)
