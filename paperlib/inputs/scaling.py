"""Mapping data into the unit cube, where the paper's definitions live."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from paperlib.errors import InputError, check_choice
from paperlib.inputs.limits import check_size
from paperlib.inputs.tensors import extremes, magnitude

Scale = Literal["auto", "common", "columns", "none"]


@dataclass(frozen=True)
class Scaled:
    """Sets whose distances, divided by ``divisor``, are those in the unit cube."""

    sets: tuple[np.ndarray, ...]
    divisor: float
    rule: str


def in_cube(*sets: np.ndarray) -> bool:
    """Whether every value lies in [0, 1]."""
    return all(low >= 0 and high <= 1 for low, high in map(extremes, sets))


def to_cube(
    sets: tuple[np.ndarray, ...], scale: Scale, fitted_to: tuple[np.ndarray, ...] = ()
) -> Scaled:
    """Scale flat sets by one rule, by default fitted to them all. A common factor copies nothing.

    ``auto`` leaves data in [0, 1] alone, divides bytes by 255, and otherwise acts as ``common``.

    >>> to_cube((np.array([[10.0, 0.0], [30.0, 1.0]]),), "auto").rule
    'common: all columns divided by 20, the widest range'
    """
    check_choice("scale", scale, get_args(Scale))
    fitted_to = fitted_to or sets
    if scale in ("auto", "none") and in_cube(*fitted_to):
        return Scaled(sets, 1.0, "none: the values lie in [0, 1]")
    if scale == "none":
        raise InputError("scale 'none' needs values in [0, 1]; choose 'common' or 'columns'")
    if scale == "auto" and all(x.dtype == np.uint8 for x in sets):
        return Scaled(sets, 255.0, "common: bytes divided by 255")
    low = np.min([x.min(0).astype(float) for x in fitted_to], axis=0)
    width = np.max([x.max(0).astype(float) for x in fitted_to], axis=0) - low
    if scale != "columns":
        widest = float(width.max()) or 1.0
        return Scaled(
            sets, widest, f"common: all columns divided by {widest:.6g}, the widest range"
        )
    check_size(sum(map(len, sets)), len(low), "the rescaled copy", bytes_each=8)
    shifted = tuple(x - low for x in sets)
    for x in shifted:
        x /= np.where(width > 0, width, 1)
    return Scaled(shifted, 1.0, "columns: each mapped from its own range to [0, 1]")


def dominant_column(x: np.ndarray) -> tuple[int, float] | None:
    """The column with most of the variance, and its share, if that is far more than its due."""
    size = min(len(x), 5000, 2**22 // x.shape[1] + 2)
    sample = x[np.random.default_rng(0).choice(len(x), size, replace=False)].astype(float)
    sample /= magnitude(sample) or 1
    variance = sample.var(0)
    share = variance.max() / (variance.sum() or 1)
    dominates = len(variance) > 1 and share > max(0.5, min(0.9, 3 / len(variance)))
    return (int(variance.argmax()), float(share)) if dominates else None
