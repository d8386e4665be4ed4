"""The total cover, the cover difference and the cover complexity (Jin et al., Definition 2.5).

All three follow from one table, ``distances``: for each test point, a row with its distance to the
nearest training point of each class. The chapter "Cover and cover complexity" derives these closed
forms.
"""

import math
from typing import NamedTuple

import numpy as np


class CoverValues(NamedTuple):
    """The three numbers of a row of Table 1. The last is negative where the second is."""

    total_cover: float
    cover_difference: float
    cover_complexity: float


def uncovered(distances: np.ndarray, dimension: int, weights: np.ndarray | None = None) -> float:
    """1 - rho = E[r] / sqrt(d), where r is a point's distance to the training set."""
    return float(np.average(distances.min(1), weights=weights)) / math.sqrt(dimension)


def class_shares(
    codes: np.ndarray, weighted: bool, weights: np.ndarray | None = None
) -> np.ndarray:
    """Each class's weight: 1 / K or, by Remark 2.6, its share of the test points."""
    counts = np.bincount(codes, weights)
    return counts / counts.sum() if weighted else np.full(len(counts), 1 / len(counts))


def pair_shares(shares: np.ndarray) -> np.ndarray:
    """The weight of each ordered pair of different classes. They sum to 1."""
    pairs = np.outer(shares, shares) * (1 - np.eye(len(shares)))
    return np.asarray(pairs / pairs.sum())


def mean_distances(distances: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """``[j, i]`` is the mean distance from the test points of class j to class i."""
    classes = distances.shape[1]
    sums = np.zeros((classes, classes))
    np.add.at(sums, codes, distances)
    return np.asarray(sums / np.bincount(codes)[:, None])


def cover_values(
    distances: np.ndarray,
    codes: np.ndarray,
    dimension: int,
    *,
    weighted: bool = False,
    weights: np.ndarray | None = None,
) -> CoverValues:
    """rho, CD = self cover - mutual cover, and CC = (1 - rho) / CD.

    Each cover is 1 - (a mean distance) / sqrt(d), so CD is a difference of two mean distances.

    Args:
        distances: Shape (test points, K), in the unit cube.
        codes: The test points' classes, 0..K-1.
        weights: If these are a sample of the test points, how many each one stands for.

    >>> cover_values(np.array([[0.125, 0.625], [0.625, 0.125]]), np.array([0, 1]), dimension=1)
    CoverValues(total_cover=0.875, cover_difference=0.5, cover_complexity=0.25)
    """
    mean_distance, shares = mean_distances(distances, codes), class_shares(codes, weighted, weights)
    own = np.average(np.diag(mean_distance), weights=shares)
    other = np.average(mean_distance, weights=pair_shares(shares))
    cover_difference = float(other - own) / math.sqrt(dimension)
    missed = uncovered(distances, dimension, weights)
    complexity = missed / cover_difference if cover_difference else math.inf
    return CoverValues(1 - missed, cover_difference, complexity)
