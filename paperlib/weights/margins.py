"""Bartlett's margin error and his two theorems, as numbers.

The chapter "Margins and fat-shattering" states the first, and "The fat-shattering dimension of
networks" the second.
"""

import math

import numpy as np

from paperlib.errors import InputError


def margin_error(outputs: np.ndarray, labels: np.ndarray, margin: float) -> float:
    """The share of points that are not distinctly correct: ``label * output < margin``.

    >>> margin_error(np.array([0.9, 0.2, -0.4, -0.7]), np.array([1, 1, 1, -1]), 0.5)
    0.5
    """
    outputs, labels = np.ravel(outputs), np.ravel(labels)
    if not margin > 0:
        raise InputError(f"the margin must be positive, not {margin}")
    if not outputs.size or outputs.shape != labels.shape or not np.isin(labels, (-1, 1)).all():
        raise InputError("need at least one output, and a label in {-1, 1} for each")
    return float((~(labels * outputs >= margin)).mean())  # NaN counts as an error


def theorem_1_gap(fat: float, m: float, delta: float) -> float:
    """What Theorem 1 adds to the margin error of ``m`` examples.

    That is sqrt(2 / m (fat ln(50 e m / fat) log2(1250 m) + ln(4 / delta))).
    ``fat`` is the class's fat-shattering dimension at a sixteenth of the margin, or a bound on it.

    >>> round(theorem_1_gap(10, 1e6, 0.05), 4)
    0.0997
    """
    if not 0 < delta < 0.5:
        raise InputError(f"Theorem 1 needs 0 < delta < 1/2, not {delta}")
    if not 1 <= m < math.inf:
        raise InputError(f"Theorem 1 needs at least one example, and finitely many, not {m}")
    if not 1 <= fat <= 2 * m:
        raise InputError(f"Theorem 1 needs 1 <= fat <= 2m, but fat is {fat:.3g} and m is {m:.3g}")
    capacity = fat * math.log(50 * math.e * m / fat) * math.log2(1250 * m)
    return math.sqrt(2 / m * (capacity + math.log(4) - math.log(delta)))


def theorem_2_explicit(margin: float, size: float, spread: float, base_fat: float) -> float:
    """Theorem 2 with the constants of its proof: a bound on the dimension of mixtures.

    Args:
        size: A, the bound on the sum of a mixture's absolute weights.
        spread: M. The base class has values in [-M/2, M/2], holds 0 and is closed under negation.
        base_fat: The base class's dimension at ``margin / (32 * size)``, or a bound on it.

    >>> f"{theorem_2_explicit(0.5, size=1, spread=2, base_fat=10):.1e}"
    '2.4e+08'
    """
    if not (all(0 < value < math.inf for value in (margin, size, spread)) and base_fat >= 1):
        raise InputError("Theorem 2 needs a positive margin, size and spread, and base_fat >= 1")
    ratio = max(4 * spread * size / margin, 1.0)

    def allowed(m: float) -> float:
        shared = math.log2(m) + math.log2(ratio)
        logs = (shared + math.log2(8 * math.e)) * (shared + math.log2(36 * ratio))
        return 64 * ratio * ratio * (1 + base_fat * logs)

    m = 1.0
    while allowed(m) > m:  # a shattered set of m points has m <= allowed(m)
        m = 2 * allowed(m)
    for _ in range(30):  # from above, the iteration stays above the largest such m
        m = allowed(m)
    return m
