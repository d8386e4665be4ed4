"""The command's sample of the queries, on large data."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from paperlib import cover_complexity
from paperlib.cover import complexity, queries
from paperlib.inputs.sample import as_sample


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    monkeypatch.setattr(queries, "QUERIES", 400)
    monkeypatch.setattr(complexity, "MOST_EXACT", 800)


def unequal_classes(seed, rows=4000):
    rng = np.random.default_rng(seed)
    y = rng.choice(3, rows, p=[0.85, 0.145, 0.005])
    return rng.normal(size=(rows, 4)) * (1 + y[:, None]) + 2 * np.eye(4)[y], y


@pytest.mark.parametrize("with_test", [False, True])
def test_each_sampled_row_is_measured_to_all_the_others(with_test):
    (x, y), test = unequal_classes(0), unequal_classes(1, 2000) if with_test else ()
    x[100:200], y[100:200] = x[:100], y[:100]
    sample = as_sample(x, y, *test)
    cover = complexity.measure_cover(sample, exact=False)
    distances = cdist(sample.sets[-1][cover.rows], x) / sample.divisor
    if not with_test:
        distances[np.arange(cover.n_measured), cover.rows] = np.inf
    np.testing.assert_allclose(cover.distances.T, [distances[:, y == k].min(1) for k in range(3)])
    np.testing.assert_allclose(np.take_along_axis(distances, cover.neighbors, 1), cover.distances)
    assert cover.n_measured < 500 and cover.weights.sum() == pytest.approx(cover.n_test)
    assert (cover.codes == 2).sum() == (sample.labels[-1] == 2).sum()


@pytest.mark.parametrize("weighted", [False, True])
def test_the_sample_is_unbiased_and_its_interval_holds_the_exact_value(weighted):
    ratios, held = [], 0
    for seed in range(60):
        sample = as_sample(*unequal_classes(seed))
        some, whole = (complexity.measure_cover(sample, weighted=weighted, exact=e) for e in (0, 1))
        held += some.interval[0] < whole.cover_complexity < some.interval[1]
        ratios.append(
            [
                getattr(some, name) / getattr(whole, name)
                for name in ("cover_complexity", "nearest_neighbor_error")
            ]
        )
    assert held >= 56 and np.mean(ratios, 0) == pytest.approx(1, abs=0.04)


def test_the_command_says_so_and_the_option_and_python_are_exact(tmp_path, command):
    x, y = unequal_classes(0, 1000)
    x += 3 * y[:, None]
    np.savez(file := tmp_path / "large.npz", x=x, y=y)
    exact = cover_complexity(x, y)
    said = " ".join(command("cover", file).split())
    assert "from a sample of" in said and "--exact may find a closer one" in said
    said = command("cover", file, "--exact")
    assert "--exact" not in said and f"{exact.cover_complexity:.4g} (95%" in said
    assert exact.n_measured == 1000
