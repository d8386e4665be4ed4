"""Nets and covers, exactly, for a distribution on evenly spaced sites of [0, 1].

A distribution is an array ``mass`` with the probability of each site. See the chapter
"How fast a sample covers".
"""

import numpy as np

SITES = np.linspace(0, 1, 201)


def shortest_heavy(mass: np.ndarray, eps: float) -> np.ndarray:
    """For each site, the length of the shortest heavy interval that holds it."""
    lengths = np.full(len(SITES), np.inf)
    for k in range(len(SITES), 0, -1):  # intervals of k sites, longest first
        heavy = np.convolve(mass, np.ones(k)) >= eps  # a running sum of k sites
        in_a_heavy_one = np.convolve(heavy, np.ones(k), "valid") > 0
        lengths[in_a_heavy_one] = SITES[k - 1]
    return lengths


def is_net(sample: np.ndarray, mass: np.ndarray, eps: float) -> bool:
    """Is every stretch between the sample's sites lighter than eps?"""
    chosen = np.isin(SITES, sample)
    return bool(np.bincount(chosen.cumsum(), mass * ~chosen).max() < eps)


def distances(sample: np.ndarray) -> np.ndarray:
    """From each site to the nearest point of the sample."""
    return np.abs(SITES[:, None] - sample).min(axis=1)


def rho(mass: np.ndarray, sample: np.ndarray) -> float:
    """The total cover, which on the line is 1 less the mean distance."""
    return float(1 - mass @ distances(sample))
