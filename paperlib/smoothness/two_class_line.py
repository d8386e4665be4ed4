"""delta_f in closed form, for two classes and logits that are linear on pieces of [0, 1].

On each piece f = sigmoid(z) is monotone. Take x on one piece with f(x) = u, and y on another with
f(y) = u + eps. Then |y - x| is least at an end of the range of u, or where the two slopes of f
agree, which is a quadratic equation in u.
"""

import math

import numpy as np
from scipy.special import expit, logit

from paperlib.smoothness.enclosures import Polyline


def two_class_bracket(line: Polyline, eps: float) -> tuple[float, float, np.ndarray | None]:
    """(lower, upper, witness). Solving a little below and above ``eps`` absorbs the rounding."""
    z = line.logits[:, 0] if line.logits.shape[1] == 1 else line.logits[:, 1] - line.logits[:, 0]
    slack = line.error.sum() / 2 + 1e-13
    p, knots = expit(z), line.knots
    (sloped,) = (z[1:] != z[:-1]).nonzero()  # the ends of a flat piece belong to its neighbours
    start, end, z_start = knots[sloped], knots[sloped + 1], z[sloped]
    slope = (z[sloped + 1] - z_start) / (end - start)
    low, high = np.minimum(p[:-1], p[1:])[sloped], np.maximum(p[:-1], p[1:])[sloped]
    if eps <= 2 * slack:
        return 0.0, math.inf, None
    rise = np.array([[eps - slack], [eps + 2 * slack]])
    a, b = ((high >= low[:, None] + rise[0]) & (low <= high[:, None] + rise[1])).nonzero()
    if not len(a):
        return math.inf, math.inf, None

    least, most = np.maximum(low[a], low[b] - rise), np.minimum(high[a], high[b] - rise)
    square, linear = slope[b] - slope[a], slope[a] - slope[b] * (1 - 2 * rise)
    constant = slope[b] * rise * (rise - 1)
    with np.errstate(all="ignore"):  # where a root does not exist, fmax and fmin take an end
        q = (linear + np.copysign(np.sqrt(linear**2 - 4 * square * constant), linear)) / -2
        u = np.fmin(np.fmax([least, most, q / square, constant / q], least), most)
        # The axes from here on: x or y, the four candidates for u, below or above eps, the pair.
        piece = np.array([a, b])[:, None, None]
        levels, first = logit(np.maximum(np.minimum([u, u + rise], 1.0), 0.0)), start[piece]
        ends = first + np.maximum((levels - z_start[piece]) / slope[piece], 0.0)
        ends = np.minimum(ends, end[piece])
    distance = np.where(least <= most + 1e-15, np.abs(ends[1] - ends[0]), math.inf)
    lower = max(0.0, float(distance[:, 0].min()) - 1e-15)
    candidate, pair = divmod(int(distance[:, 1].argmin()), len(a))
    witness = ends[:, candidate, 1, pair]
    p_low, p_high = expit(np.interp(witness, knots, z))
    if not p_high - p_low >= eps + slack:
        return lower, math.inf, None
    return lower, float(abs(witness[1] - witness[0])) * (1 + 1e-15), witness[:, None]
