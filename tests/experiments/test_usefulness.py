import numpy as np
import pytest
from scipy.spatial.distance import cdist

from booklib.experiments.usefulness import distances_by_task
from paperlib.datasets.split import Split


def test_each_tasks_distances_match_a_search_of_all_pairs():
    rng, y = np.random.default_rng(0), np.arange(60) % 3
    split = Split(rng.random((60, 2)) + y[:, None], y, rng.random((60, 2)) + y[:, None], y)
    rows = {row["classes"]: row for row in distances_by_task(split, "cpu")}
    tasks = {"0v1": [0, 1], "0v2": [0, 2], "1v2": [1, 2], "all": [0, 1, 2]}
    assert list(rows) == list(tasks)
    for name, classes in tasks.items():
        x, labels, new, _ = split.only(classes)
        gap, nearest = cdist(x, x)[labels[:, None] != labels].min(), cdist(new, x).min(1)
        assert rows[name]["empirical_gap"] == pytest.approx(gap)
        assert rows[name]["mean_distance"] == pytest.approx(nearest.mean())
        assert rows[name]["within_half_gap"] == (nearest < gap / 2).sum()
