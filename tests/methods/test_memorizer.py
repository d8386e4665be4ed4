import numpy as np
import pytest
from scipy.stats import binom

from booklib.methods.memorizer import label_counts, memorizers_gaps


def test_a_sample_has_m_labels_which_lean_to_the_first():
    counts = label_counts(5, 100, np.random.default_rng(0), lean=0.2)
    assert (counts.sum(axis=(1, 2)) == 100).all()
    assert counts.mean(axis=0) == pytest.approx(np.tile([12, 8], (5, 1)), abs=0.4)


def test_on_one_point_the_mean_gap_is_the_binomials_mean_deviation():
    exact = binom(20, 0.5).expect(lambda pluses: abs(pluses / 20 - 0.5))
    gaps = memorizers_gaps(1, 20, np.random.default_rng(0))
    assert gaps.mean() == pytest.approx(exact, abs=0.006)
