"""Accuracy in the forms of Jin et al., Definitions 2.12 to 2.15.

``probabilities`` has one row for each point. ``tags`` is a vector of labels 0..K-1, or a matrix
of booleans that gives each point its set of correct labels. See the chapter
"Accuracy and smoothness".
"""

import numpy as np

from paperlib.errors import InputError


def _label_sets(probabilities: np.ndarray, tags: np.ndarray) -> np.ndarray:
    """``tags`` as a matrix of booleans, checked against the probabilities."""
    tags = np.asarray(tags)
    labels = np.arange(probabilities.shape[1])
    sets = (tags[:, None] == labels) if tags.ndim == 1 else tags.astype(bool)
    if sets.shape != probabilities.shape or not sets.any(1).all():
        raise InputError(f"each point needs a label among 0..{len(labels) - 1}")
    if not np.isfinite(probabilities).all():
        raise InputError("the probabilities hold NaN or infinity")
    return np.asarray(sets)


def c_accurate(probabilities: np.ndarray, tags: np.ndarray, c: float) -> np.ndarray:
    """Definition 2.12: at which points does a correct label get a probability above ``c``?

    >>> c_accurate(np.array([[0.7, 0.3], [0.7, 0.3]]), np.array([[1, 1], [0, 1]]), 0.6).tolist()
    [True, False]
    """
    if not 0.5 <= c < 1:
        raise InputError(f"c must lie in [0.5, 1), not {c}")
    return np.asarray(((probabilities > c) & _label_sets(probabilities, tags)).any(1))


def c_accuracy(probabilities: np.ndarray, tags: np.ndarray, c: float) -> float:
    """Definition 2.13, estimated on a sample: the share of c-accurate points."""
    return float(c_accurate(probabilities, tags, c).mean())


def accuracy(probabilities: np.ndarray, tags: np.ndarray) -> float:
    """Definition 2.15, estimated on a sample: a correct label is strictly the most probable."""
    top = probabilities == probabilities.max(1, keepdims=True)
    correct = (top & _label_sets(probabilities, tags)).any(1)
    untied = top.sum(1) == 1
    return float((correct & untied).mean())
