"""Choosing a device and the precision of its matrix products."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch

from paperlib.errors import InputError

Device = str | torch.device | None


def pick_device(device: Device = None) -> torch.device:
    """The device asked for; by default CUDA if present, else the CPU."""
    if device is None:
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    if str(device).partition(":")[0] not in ("cpu", "cuda"):
        raise InputError(f"device must be cpu or cuda, not {device!r}")
    chosen = torch.device(device)
    if chosen.type == "cuda" and not torch.cuda.is_available():
        raise InputError("device cuda was asked for, but torch finds no GPU")
    return chosen


def has_fast_bfloat16(device: torch.device) -> bool:
    """Whether the hardware multiplies bfloat16 natively, so that mixed precision pays."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()


@contextmanager
def true_float32(device: torch.device) -> Iterator[None]:
    """Switch off TF32, bfloat16 shortcuts and autocast; restore torch's flags afterwards."""
    backends: Any = torch.backends
    flags = [backends.cuda.matmul, backends.mkldnn.matmul, backends.mkldnn.conv]
    found = [(flag, flag.fp32_precision) for flag in flags]
    reduced = [(flag, value) for flag, value in found if value in ("tf32", "bf16")]
    try:
        for flag, _ in reduced:
            flag.fp32_precision = "ieee"
        with torch.autocast(device.type, enabled=False):
            yield
    finally:
        for flag, value in reduced:
            flag.fp32_precision = value
