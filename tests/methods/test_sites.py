import itertools

import numpy as np
import pytest

from booklib.methods.sites import SITES, is_net, shortest_heavy


@pytest.mark.parametrize("seed", range(4))
def test_nets_and_heavy_intervals_agree_with_a_search_of_all_intervals(seed):
    rng = np.random.default_rng(seed)
    mass, eps = rng.dirichlet(np.full(len(SITES), 0.3)), 0.15
    ends = itertools.combinations_with_replacement(range(len(SITES)), 2)
    heavy = [(a, b) for a, b in ends if mass[a : b + 1].sum() >= eps]
    shortest = [min(b - a for a, b in heavy if a <= site <= b) for site in range(0, 201, 10)]
    assert np.allclose(shortest_heavy(mass, eps)[::10], SITES[shortest])

    outcomes = set()
    for size in (3, 10, 20, 100):
        chosen = rng.choice(len(SITES), size, p=mass)
        hits_all = all(((a <= chosen) & (chosen <= b)).any() for a, b in heavy)
        assert is_net(SITES[chosen], mass, eps) == hits_all
        outcomes.add(hits_all)
    assert outcomes == {True, False}
