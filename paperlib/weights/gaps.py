"""How far the error can exceed the margin error, by two routes with explicit constants.

``sizes`` bound the l1 norms of the hidden layers' units, ``m`` counts the examples, and ``penalty``
is added to ln(1 / delta). The chapter "A certificate" proves both routes.
"""

import math
from collections.abc import Sequence

import numpy as np


def log_covering_number(
    sizes: Sequence[float], radii: Sequence[float], inputs: int, m: float
) -> float:
    """ln of an l-infinity cover of tanh networks on 2m points, with one radius for each layer."""

    def terms(size: float, radius: float) -> float:
        return float(np.floor(2 * (size / radius) * (size / radius) * math.log(4 * m))) + 1

    by_sampling = terms(sizes[0], radii[0]) * math.log(2 * inputs + 1)
    log_count = min(by_sampling, inputs * math.log(1 + 2 * sizes[0] / radii[0]))
    for size, radius in zip(sizes[1:], radii[1:], strict=True):
        log_count = terms(size, radius) * float(np.logaddexp(math.log(2) + log_count, math.log(3)))
    return log_count


def covering_gap(
    sizes: Sequence[float], margin: float, inputs: int, m: float, delta: float, penalty: float = 0
) -> float:
    """sqrt(2 (ln N + ln(2 / delta) + penalty) / m) + 1 / m, for a cover of N at half the margin.

    The output has size 1, and the inputs lie in [-1, 1].
    """
    layers, least = [*sizes, 1.0], math.inf
    for share in np.arange(1, 20) / 20:
        # From the output down, each layer takes `share` of what is left and passes on the rest.
        left, radii = margin / 2, []
        for size in layers[:0:-1]:
            radii.append(float(share) * left)
            left *= float(1 - share) / size
        least = min(least, log_covering_number(layers, [left, *radii[::-1]], inputs, m))
    return math.sqrt(2 / m * (least + math.log(2 / delta) + penalty)) + 1 / m


def rademacher_complexity(
    sizes: Sequence[float], first: float, m: float, relu: Sequence[bool] = ()
) -> float:
    """Of the whole network, from ``first``: that of linear units of size 1 on the inputs."""
    layers = [*sizes, 1.0]
    complexity = layers[0] * first
    for size, doubles in zip(layers[1:], relu or [False] * len(sizes), strict=True):
        complexity = size * ((2 if doubles else 1) * complexity + 1 / math.sqrt(m))
    return complexity


def rademacher_gap(
    sizes: Sequence[float],
    margin: float,
    inputs: int,
    m: float,
    delta: float,
    penalty: float = 0,
    relu: Sequence[bool] = (),
) -> float:
    """2 R / margin + sqrt((ln(1 / delta) + penalty) / 2m), for the Rademacher complexity R."""
    complexity = rademacher_complexity(sizes, math.sqrt(2 * math.log(2 * inputs) / m), m, relu)
    return 2 * complexity / margin + math.sqrt((math.log(1 / delta) + penalty) / (2 * m))
