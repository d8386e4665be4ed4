"""One spelling for each operation that torch can record in several ways."""

from typing import Any

import torch
from torch import Tensor

from paperlib.errors import InputError
from paperlib.models.export import aten
from paperlib.models.graph import Ref, Step, affine, overwrite

# Where these keep the number of values, they keep the values and their order.
_RESHAPES = {
    "view",
    "unsafe_view",
    "reshape_alias",
    "squeeze",
    "unsqueeze",
    "clone",
    "alias",
    "detach",
    "to_copy",
    "expand",
    "slice",
    "select",
    "mean",
    "sum",
}


def _constant(value: Any) -> Tensor:
    return torch.as_tensor(value, dtype=torch.float64, device="cpu")


def simplified(step: Step, result: Tensor, actual_args: Any) -> Step:
    """Give the many spellings of a reshape, a linear layer and a rescaling one each."""
    if step.name == "copy":  # it overwrites all of its first argument
        return Step(aten.expand.default, (step.args[1], step.shape), step.shape, step.layer)
    if step.name in ("slice_scatter", "select_scatter"):  # vmap gets their ends or gradients wrong
        whole, part = actual_args[:2]
        sizes = [whole.numel(), part.numel()]
        places = torch.arange(sum(sizes), device="cpu").split(sizes)
        numbered = places[0].view(whole.shape), places[1].view(part.shape)
        order = step.op(*numbered, *step.args[2:], **step.options)
        return Step(overwrite, (*step.args[:2], order), step.shape, step.layer)
    if len(step.inputs) != 1 or not hasattr(step.op, "_schema"):
        return step
    name, given, x = step.name, step.arguments(), Ref(step.inputs[0])
    leads = isinstance(step.args[0], Ref)  # x is the first argument

    def spelt(op: Any, *args: Any) -> Step:
        return Step(op, (x, *args), step.shape, step.layer)

    def scaled(scale: Any, shift: Any) -> Step:
        return spelt(affine, _constant(scale), _constant(shift))

    if name in _RESHAPES and step.op is not aten.view.dtype:
        if actual_args[0].is_floating_point() and actual_args[0].numel() == result.numel():
            return spelt(aten.reshape.default, step.shape)
    elif name == "mm" and leads:
        return spelt(aten.linear.default, given["mat2"].T, None)
    elif name == "addmm" and isinstance(given["mat1"], Ref):
        if given["self"].shape == step.shape[1:] and given["alpha"] == given["beta"] == 1:
            return spelt(aten.linear.default, given["mat2"].T, given["self"])
    elif name == "neg":
        return scaled(-1, 0)
    elif name in ("add", "sub", "rsub", "mul", "div") and not given.get("rounding_mode"):
        alpha, constant = given.get("alpha", 1), step.args[1 if leads else 0]
        if name == "mul":
            return scaled(constant, 0)
        if name == "div" and leads:
            if not _constant(constant).all():
                raise InputError(f"{step.layer} divides by 0")
            return scaled(1 / _constant(constant), 0)
        if name != "div":
            first, second = {"add": (1, alpha), "sub": (1, -alpha), "rsub": (-alpha, 1)}[name]
            return scaled(first, second * constant) if leads else scaled(second, first * constant)
    elif "batch_norm" in name and not given.get("training") and leads and not step.pick:
        gain, bias, mean, variance = step.args[1:5]
        scale = (1 if gain is None else gain) / (variance + step.args[-1]).sqrt()
        shift = (0 if bias is None else bias) - scale * mean
        return scaled(*(c.reshape(-1, *[1] * (result.ndim - 2)) for c in (scale, shift)))
    return step.mapped(lambda a: None if a is result.dtype else a)  # we compute in float64
