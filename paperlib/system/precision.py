"""Holding torch to real float32, whatever shortcuts its global flags allow."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

import torch

_get, _set = torch._C._get_fp32_precision_getter, torch._C._set_fp32_precision_setter
# Parents come first: a flag that is "none" follows its backend's, and that the generic one.
_FLAGS = [
    ("generic", "all"),
    *((backend, op) for backend in ("cuda", "mkldnn") for op in ("all", "matmul", "conv", "rnn")),
]


@contextmanager
def true_float32(device: torch.device) -> Iterator[None]:
    """No TF32, bfloat16 or autocast, and only those of cuDNN's methods that repeat exactly.

    By default, cuDNN takes convolutions in TF32. Torch's flags are restored afterwards.
    """
    cudnn = torch.backends.cudnn
    precisions = {flag: _get(*flag) for flag in _FLAGS}
    methods = cudnn.deterministic, cudnn.benchmark
    overridden = set()  # the flags that have a value of their own
    try:
        cudnn.deterministic, cudnn.benchmark = True, False
        for flag in _FLAGS:
            if _get(*flag) != "ieee":
                _set(*flag, "ieee")
                overridden.add(flag)
        with torch.autocast(device.type, enabled=False):
            yield
    finally:
        cudnn.deterministic, cudnn.benchmark = methods
        for flag, before in precisions.items():
            if flag not in overridden and _get(*flag) != before:
                _set(*flag, "none")  # it followed its parent, and must go on doing so
            if flag in overridden or _get(*flag) != before:
                _set(*flag, before)


@contextmanager
def true_float32_for_models(device: torch.device) -> Iterator[None]:
    """:func:`true_float32` for code that may read torch's older flags, such as ``allow_tf32``.

    ``torch.export`` and some models do, and that fails unless they agree with the newer flags.
    """
    cudnn = torch.backends.cudnn
    with ExitStack() as stack:
        matmul = "highest"
        with suppress(RuntimeError):  # they disagree already, so nothing can read this one
            matmul = torch.get_float32_matmul_precision()
        stack.enter_context(true_float32(device))
        if matmul != "highest":
            torch.set_float32_matmul_precision("highest")
            stack.callback(torch.set_float32_matmul_precision, matmul)
        try:
            allowed = cudnn.allow_tf32
        except RuntimeError:  # it disagrees with the newer flags, so it is on
            allowed = True
        cudnn.allow_tf32 = False
        stack.callback(setattr, cudnn, "allow_tf32", allowed)
        yield
