"""The problems of Jin et al., Section 4.2, and scikit-learn's embedded tables."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from sklearn.model_selection import train_test_split

from paperlib.datasets.builtin import load_built_in
from paperlib.datasets.split import Split

SEPARATION = 0.1  # delta_0 of both toy problems


@dataclass(frozen=True)
class Problem:
    """Training points with one label each, and a test grid with a set of labels at each point."""

    x_train: np.ndarray
    y_train: np.ndarray
    x_test: np.ndarray
    tags: np.ndarray  # (n_test, K) booleans; a point of the buffer has both labels

    @property
    def single(self) -> np.ndarray:
        """Which test points lie outside the buffer."""
        return np.asarray(self.tags.sum(1) == 1)


def _tags(signed_distance: np.ndarray) -> np.ndarray:
    edge = SEPARATION / 2 - 1e-12  # the buffer is open: its edge has a single label
    return np.stack([signed_distance < edge, signed_distance > -edge], axis=1)


def interval_problem(n: int = 20, test_points: int = 10_000) -> Problem:
    """The 1-D problem: label 0 up to .45, label 1 from .55, and both in between.

    >>> interval_problem(4).x_train.ravel().round(2).tolist()
    [0.0, 0.45, 0.55, 1.0]
    """
    left = np.linspace(0, 0.5 - SEPARATION / 2, n // 2)
    x = np.concatenate([left, 1 - left[::-1]])
    grid = np.linspace(0, 1, test_points)
    return Problem(x[:, None], (x > 0.5).astype(np.int64), grid[:, None], _tags(grid - 0.5))


def square_grid(side: int) -> np.ndarray:
    """``side`` x ``side`` equispaced points of the unit square."""
    axis = np.linspace(0, 1, side)
    return np.stack(np.meshgrid(axis, axis, indexing="ij"), axis=2).reshape(-1, 2)


def ring_problem(side: int = 20, test_side: int = 1000) -> Problem:
    """The 2-D problem: label 0 within .35 of the centre, label 1 beyond .45, both in between."""
    x, grid = square_grid(side), square_grid(test_side)
    train_tags, tags = (_tags(np.linalg.norm(points - 0.5, axis=1) - 0.4) for points in (x, grid))
    single = train_tags.sum(1) == 1
    return Problem(x[single], train_tags[single].argmax(1), grid, tags)


@cache
def _kernel_root(n: int) -> np.ndarray:
    x = np.linspace(0, 1, n)
    values, vectors = np.linalg.eigh(np.exp(-((x[:, None] - x) ** 2) / (2 * 0.2**2)))
    return np.asarray((vectors * np.sqrt(values.clip(0))) @ vectors.T)


def gaussian_process_labels(n: int, rng: np.random.Generator) -> np.ndarray:
    """Label n equispaced points by the larger of two draws, until both labels appear."""
    while True:
        labels = (_kernel_root(n) @ rng.standard_normal((n, 2))).argmax(1)
        if labels.min() != labels.max():
            return np.asarray(labels)


def load_table(name: str, seed: int = 0) -> Split:
    """One of scikit-learn's tables in the unit cube, split 75/25 within each class.

    The digits are images and share one factor. Other tables are scaled column by column.
    """
    table = load_built_in(name)
    x, y = table.data, table.target
    x = x / 16 if name == "digits" else (x - x.min(0)) / np.ptp(x, axis=0)
    x_train, x_test, y_train, y_test = train_test_split(
        x, y, test_size=0.25, stratify=y, random_state=seed
    )
    return Split(x_train, y_train, x_test, y_test)
