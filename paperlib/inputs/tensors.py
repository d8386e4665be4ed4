"""Moving between arrays and tensors, and through large ones a chunk at a time."""

import math
from typing import Any

import numpy as np
import torch


def chunks(length: int, step: int) -> list[slice]:
    """Cut ``range(length)`` into slices of at most ``step``."""
    return [slice(start, min(start + step, length)) for start in range(0, length, step)]


def torch_can_view(x: np.ndarray) -> bool:
    """Whether torch can work on the array in place, and so with all its threads."""
    return x.flags.carray and x.dtype in (np.float32, np.float64, np.uint8) and min(x.strides) > 0


def as_tensor(x: np.ndarray, device: torch.device) -> torch.Tensor:
    """The array on the device: as it is where torch can view it, and else as floats."""
    if not torch_can_view(x):
        x = np.array(x, np.result_type(x, np.float32), order="C")
    return torch.from_numpy(x).to(device)


def array_on(x: np.ndarray, device: torch.device) -> Any:
    """A tensor on a GPU. On the CPU it stays with NumPy, whose small steps cost less."""
    return x if device.type == "cpu" else as_tensor(x, device)


def extremes(x: np.ndarray) -> tuple[float, float]:
    """The least and the greatest value."""
    low, high = torch.from_numpy(x).aminmax() if torch_can_view(x) else (x.min(), x.max())
    return float(low), float(high)


def magnitude(x: np.ndarray) -> float:
    """The largest absolute value."""
    return max(map(abs, extremes(x)))


def own_generator() -> np.random.Generator:
    """For drawing rows. With a usual seed, it could repeat a shuffle that the user has made."""
    return np.random.default_rng(1_905_114)


def evenly_spaced(rows: np.ndarray, most: int) -> np.ndarray:
    """At most so many of the rows, from all over."""
    return rows[:: math.ceil(len(rows) / most)]
