"""Samples of coin tosses on a few points, and the gap of the hypothesis that memorizes them.

See the chapter "Margins and fat-shattering".
"""

import numpy as np


def label_counts(
    d: int, m: int, rng: np.random.Generator, lean: float = 0, samples: int = 2000
) -> np.ndarray:
    """How often each of d points shows each label, in samples of m examples.

    A point's first label has the probability (1 + lean) / 2.
    The result has the shape (samples, d, 2).
    """
    odds = np.tile([1 + lean, 1 - lean], d) / (2 * d)
    return rng.multinomial(m, odds, samples).reshape(samples, d, 2)


def memorizers_gaps(d: int, m: int, rng: np.random.Generator) -> np.ndarray:
    """For each sample of fair tosses, the error 1/2 minus the margin error."""
    minority = label_counts(d, m, rng).min(axis=2).sum(axis=1)
    return np.asarray(0.5 - minority / m)
