"""One rule for each operation: by how much it can stretch an l2 distance."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch

from paperlib.models.dense import spectral_norm
from paperlib.models.graph import Ref, Step

# The largest slope of each function that acts on every value by itself. Softplus is missing
# because torch's has a jump where it switches to the identity.
SLOPES: dict[str, float | Callable[[dict[str, Any]], float]] = {
    **dict.fromkeys(("relu", "tanh", "hardtanh", "abs", "sin", "cos", "log_sigmoid"), 1.0),
    **dict.fromkeys(("clamp", "clamp_min", "clamp_max", "celu"), 1.0),
    "sigmoid": 0.25,
    "hardsigmoid": 0.1667,
    "hardswish": 1.5,
    "gelu": 1.13,
    "silu": 1.1,
    "mish": 1.09,
    "leaky_relu": lambda a: max(1, abs(a["negative_slope"])),
    "prelu_kernel": lambda a: max(1, a["weight"].abs().max().item()),
    "elu": lambda a: abs(a["scale"]) * max(1, abs(a["alpha"] * a["input_scale"])),
}
# Linear maps whose coefficients have one sign: they copy, add or average values.
AVERAGES = {
    "view",
    "permute",
    "transpose",
    "t",
    "slice",
    "select",
    "split",
    "split_with_sizes",
    "unbind",
    "expand",
    "repeat",
    "flip",
    "roll",
    "index",
    "index_select",
    "diagonal",
    "pixel_shuffle",
    "pixel_unshuffle",
    "cat",
    "stack",
    "overwrite",
    "mean",
    "sum",
    "constant_pad_nd",
    "avg_pool2d",
    "avg_pool3d",
    "adaptive_avg_pool2d",
    "adaptive_avg_pool3d",
    *(f"{kind}_pad{axes}d" for kind in ("reflection", "replication") for axes in (1, 2, 3)),
    "upsample_linear1d",
    "upsample_bilinear2d",
    "upsample_bilinear2d_aa",
    "upsample_trilinear3d",
}
# Interpolations whose coefficients have both signs, so that they can overshoot.
_OVERSHOOTING = {"upsample_bicubic2d", "upsample_bicubic2d_aa", "upsample_lanczos2d_aa"}


def step_bound(step: Step, steps: Sequence[Step], bounds: Sequence[float]) -> float:
    """A Lipschitz bound for the step's result, given those of the steps before it."""
    name, inputs = step.name, step.inputs
    if not step.real or "dtype" in step.op.__name__:
        raise step.refusal(
            f"uses the operation {name!r} to make integers or truth values, which jump"
        )
    if not step.size:
        return 0.0
    if name in AVERAGES:
        return _schur(step, steps, bounds)
    if name in ("add", "sub", "rsub", "maximum", "minimum"):
        alpha = abs(step.arguments().get("alpha", 1))
        factors = (alpha, 1) if name == "rsub" else (1, alpha)
        parts = [
            factor * bounds[a.place] * math.sqrt(step.size / steps[a.place].size)  # broadcasting
            for factor, a in zip(factors, step.args, strict=False)
            if isinstance(a, Ref)
        ]
        return math.hypot(*parts) if name.endswith("imum") else sum(parts)
    gain = _gain(step, steps[inputs[0]]) if len(inputs) == 1 and not step.pick else None
    if gain is None:
        raise step.refusal(f"uses the operation {name!r}, which has no known Lipschitz bound here")
    return gain * bounds[inputs[0]]


def _gain(step: Step, source: Step) -> float | None:
    name = step.name
    if name == "affine":
        return float(step.args[1].abs().max()) * math.sqrt(step.size / source.size)
    if name in ("mm", "mv", "bmm"):
        (matrix,) = (a for a in step.args if not isinstance(a, Ref))
        return spectral_norm(np.atleast_2d(matrix.numpy()))
    if not isinstance(step.args[0], Ref) or not hasattr(step.op, "_schema"):
        return None
    given = step.arguments()
    if name in SLOPES and step.size == source.size and (name != "celu" or given["alpha"] > 0):
        slope = SLOPES[name]
        return slope(given) if callable(slope) else slope
    if name == "linear":
        return spectral_norm(given["weight"].numpy())
    if name == "convolution" and not given["transposed"]:
        return _convolution_norm(given, source.shape)
    if name in ("reshape", "amax", "amin", "max", "min"):
        return 1.0
    if name in ("max_pool2d_with_indices", "max_pool3d_with_indices"):
        window = given["kernel_size"], given["stride"] or given["kernel_size"], given["dilation"]
        return math.sqrt(_overlap(*window, axes=2 if "2d" in name else 3))
    if name.startswith("upsample_nearest"):  # it copies: count how often, at most
        places = torch.arange(source.size, dtype=torch.float64, device="cpu").view(source.shape)
        return math.sqrt(step({step.inputs[0]: places}).long().flatten().bincount().max())
    if name in _OVERSHOOTING:
        return _interpolation_norm(step, source.shape)
    if name in ("adaptive_max_pool2d", "adaptive_max_pool3d"):
        axes = len(given["output_size"])
        sides = zip(source.shape[-axes:], step.shape[-axes:], strict=True)
        sharing = (math.ceil(out / side) + (side % out > 0) for side, out in sides)
        return math.sqrt(math.prod(sharing))  # at most so many windows share an input
    if name == "softmax":
        return 0.5  # its Jacobian diag(p) - p p' is a covariance of unit vectors
    if name == "log_softmax":
        return math.sqrt(step.shape[given["dim"]])  # the norm of I - 1 p' is sqrt(K) ||p||
    return None


def _noise(shape: Sequence[int]) -> torch.Tensor:
    return torch.from_numpy(np.random.default_rng(0).random(tuple(shape)))


def _confirm(step: Step, found: Any, expected: Any) -> None:
    if not torch.allclose(found, expected, rtol=1e-10, atol=1e-10):
        raise step.refusal(f"uses {step.name!r} at a size where torch computes it inconsistently")


@torch.enable_grad()
def _schur(step: Step, steps: Sequence[Step], bounds: Sequence[float]) -> float:
    """Schur's test: a matrix's norm is at most sqrt(largest row sum * largest column sum)."""
    ones = {
        place: torch.ones(steps[place].shape, dtype=torch.float64, device="cpu", requires_grad=True)
        for place in step.inputs
    }
    result = step(ones)
    offset = step({place: torch.zeros_like(one) for place, one in ones.items()})
    rows = result - offset
    columns = torch.autograd.grad(result.sum(), list(ones.values()), materialize_grads=True)
    # The column sums come from torch's backward pass, which is not always true to the forward one.
    trial = {place: _noise(one.shape) for place, one in ones.items()}
    total = sum((column * x).sum() for column, x in zip(columns, trial.values(), strict=True))
    _confirm(step, (step(trial) - offset).nan_to_num(0).sum(), total)
    parts = [
        math.sqrt(column.abs().numpy().max(initial=0)) * bounds[place]
        for place, column in zip(ones, columns, strict=True)
    ]
    return math.sqrt(rows.detach().nan_to_num(0).abs().max()) * math.hypot(*parts) * (1 + 1e-10)


@torch.enable_grad()
def _interpolation_norm(step: Step, shape: Sequence[int]) -> float:
    """A 2-D interpolation is ``down @ x @ across.T``, so its norm is the product of theirs."""
    down, across = (_interpolation_matrix(step, shape, axis) for axis in (0, 1))
    x, weights = _noise(shape).requires_grad_(), _noise(step.shape)
    result = step({step.inputs[0]: x})
    _confirm(step, result, down @ x @ across.T)
    _confirm(step, torch.autograd.grad(result, x, weights)[0], down.T @ weights @ across)
    return spectral_norm(down.numpy()) * spectral_norm(across.numpy()) * (1 + 1e-9)


def _interpolation_matrix(step: Step, shape: Sequence[int], axis: int) -> torch.Tensor:
    """What it does along one axis, from a picture two pixels wide for each unit vector."""
    given, side, other = step.arguments(), shape[2 + axis], 1 - axis
    units = torch.eye(side, dtype=torch.float64, device="cpu")[None]
    size, scales = list(given["output_size"]), [given["scales_h"], given["scales_w"]]
    # The other axis changes its size only if it really does: torch may copy where neither does.
    size[other], scales[other] = 2 if size[other] == shape[2 + other] else 3, None
    found = step.op(torch.stack([units, units], 2 + other), size, given["align_corners"], *scales)
    return found[0].select(1 + other, 0).T


def _overlap(size: Any, stride: Any, dilation: Any, axes: int) -> int:
    """At most this many windows of a convolution or pooling share one input."""
    size, stride, dilation = (np.broadcast_to(value, axes) for value in (size, stride, dilation))
    return int(np.prod(np.minimum(size, np.ceil((dilation * (size - 1) + 1) / stride))))


def _convolution_norm(given: dict[str, Any], shape: Sequence[int]) -> float:
    weight, stride = given["weight"].numpy(), given["stride"]
    sizes, axes = weight.shape[2:], weight.ndim - 2
    dilation = np.broadcast_to(given["dilation"], axes)
    kernel = weight.reshape(given["groups"], -1, *weight.shape[1:])
    by_windows = spectral_norm(kernel.reshape(*kernel.shape[:2], -1))
    by_windows *= math.sqrt(_overlap(sizes, stride, dilation, axes))
    if max(stride) > 1:
        return by_windows
    # The convolution is a submatrix of a circular one, which the Fourier transform diagonalises.
    symbol = kernel
    for side, size, spacing in zip(shape[-axes:], sizes, dilation, strict=True):
        length = side + spacing * (size - 1) if size > 1 else 1
        phases = np.outer(spacing * np.arange(size), np.arange(length))
        waves = np.exp(-2j * np.pi * phases / length)
        symbol = np.tensordot(symbol, waves, axes=(3, 0))
    return min(by_windows, spectral_norm(np.moveaxis(symbol, (1, 2), (-2, -1))) * (1 + 1e-10))
