"""Rounding a bound so that it stays one."""

import math
from typing import Any

import numpy as np


def round_down(value: Any, decimals: int) -> Any:
    """For a lower bound. It takes numbers, arrays and frames.

    >>> float(round_down(0.12399, 3)), float(round_down(-2.51, 1))
    (0.123, -2.6)
    """
    scale = 10.0**decimals
    steps = np.floor(value * scale)
    return (steps - (steps / scale > value)) / scale  # the product may have been rounded up


def round_up(value: Any, decimals: int) -> Any:
    """For an upper bound.

    >>> float(round_up(0.12301, 3))
    0.124
    """
    return 0.0 - round_down(-value, decimals)


def outward(value: float, up: bool) -> str:
    """Three significant digits of an upper or a lower bound.

    >>> outward(0.12341, up=True), outward(123990, up=False)
    ('0.124', '1.23e+05')
    """
    if value == 0 or not math.isfinite(value):
        return f"{value:g}"
    decimals = min(300, 2 - math.floor(math.log10(abs(value))))
    return f"{(round_up if up else round_down)(value, decimals):.3g}"
