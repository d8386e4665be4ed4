"""Running a user's model as it is, in its own precision and on its own device, on a copy."""

import copy
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from itertools import chain
from typing import Any

import torch
from torch import Tensor, nn
from torch.fx.node import map_aggregate

from paperlib.errors import InputError
from paperlib.system.devices import CPU, out_of_memory

_REGISTERS = frozenset(vars(nn.Module()))


def as_module(model: Any) -> nn.Module:
    """The model itself, or a network of scikit-learn as the same in torch."""
    if isinstance(model, nn.parallel.DistributedDataParallel):
        return as_module(model.module)  # running the wrapper would wait for the other processes
    if isinstance(model, nn.Module):
        return model
    from paperlib.models.scikit import from_scikit  # scikit-learn takes a while to load

    return from_scikit(model)


def _attributes(model: nn.Module) -> Iterator[Tensor]:
    """The tensors that are neither parameters nor buffers, also inside lists and dictionaries."""
    for part in model.modules():
        leaves: list[Any] = []
        map_aggregate(
            [v for name, v in vars(part).items() if name not in _REGISTERS], leaves.append
        )
        yield from (leaf for leaf in leaves if isinstance(leaf, Tensor))


def device_and_dtype(model: nn.Module) -> tuple[torch.device, torch.dtype]:
    """Where the model lives, and the type of its inputs: those of its first weight."""
    tensors = chain(model.parameters(), model.buffers(), _attributes(model))
    first = next((tensor for tensor in tensors if tensor.is_floating_point()), None)
    return (CPU, torch.float32) if first is None else (first.device, first.dtype)


def evaluation_copy(model: nn.Module) -> nn.Module:
    """A copy in evaluation mode, which can be run without changing the model.

    Its weights are not frozen: torch may then take another product, with other last bits.
    """
    if any(isinstance(part, torch.jit.ScriptModule) for part in model.modules()):
        raise InputError("a TorchScript module hides its layers; pass the module that it came from")
    for name, weight in model.named_parameters():
        if nn.parameter.is_lazy(weight) or weight.is_meta:
            raise InputError(f"the model's weight {name!r} has no values yet")
        if not weight.detach().isfinite().all():
            raise InputError(f"the model's weight {name!r} holds NaN or infinity")
    clone = private_copy(model)
    clone.eval()  # an overridden train() may return nothing
    return clone


@torch.no_grad()
def private_copy(model: nn.Module) -> nn.Module:
    """A deep copy, which runs on one device even if it holds a ``DataParallel``."""
    # A tensor kept from a forward pass cannot be deep-copied while it has a graph.
    kept = {id(t): t.detach().clone() for t in _attributes(model) if not t.is_leaf}
    for lazy in filter(nn.parameter.is_lazy, model.buffers()):  # nor can one without values
        kept[id(lazy)] = nn.UninitializedBuffer().to(lazy.device, lazy.dtype)
    try:
        clone = copy.deepcopy(model, kept)
    except (TypeError, RuntimeError) as error:
        if out_of_memory(error):
            raise
        raise InputError(f"the model, or one of its hooks, cannot be copied: {error}") from error
    for part in clone.modules():
        if isinstance(part, nn.DataParallel):
            part.device_ids = []  # it then calls its module directly
    return clone


def input_shape_of(model: nn.Module) -> tuple[int, ...]:
    """The input shape of a model whose first weighted layer is linear."""
    for part in model.modules():
        if isinstance(part, nn.Linear):
            return (part.in_features,)
        if isinstance(part, nn.BatchNorm1d):
            return (part.num_features,)
        if list(part.parameters(recurse=False)):
            break
    raise InputError("give input_shape, such as (1, 28, 28): the model does not imply one")


def trial_inputs(shape: Sequence[int]) -> tuple[Tensor, Tensor]:
    """Six fixed points of the unit cube, and five far around it."""
    generator = torch.Generator().manual_seed(0)
    inside = torch.rand(6, *shape, generator=generator, dtype=torch.float64, device=CPU)
    return inside, 4 * torch.randn(5, *shape, generator=generator, dtype=torch.float64, device=CPU)


def mixes_rows(run: Callable[[Tensor], Tensor], batch: Tensor) -> bool:
    """Whether the outputs for half of a batch change when the other half does.

    Each output is held to its own spread, so that large ones cannot hide a small one's change.
    """
    half = len(batch) // 2
    before = run(batch).double().clone()
    after = run(torch.cat([batch[:half], batch[:1].expand_as(batch[half:])])).double()
    spread, size = before.amax(0) - before.amin(0), before.abs().amax(0)
    allowed = 1e-3 * spread + 8 * torch.finfo(batch.dtype).eps * size
    return bool(((after - before)[:half].abs() > allowed).any())


def _how_to_choose(outputs: Any) -> str:
    keys = list(outputs) if isinstance(outputs, Mapping) else list(range(len(outputs)))
    key = "logits" if "logits" in keys else keys[0]
    return (
        f"the model returns a {type(outputs).__name__} with the entries {keys}. Choose the one "
        f"with the scores, as in model.register_forward_hook(lambda _, x, out: out[{key!r}])"
    )


def own_outputs(clone: nn.Module, x: Tensor, finite: bool = True) -> Tensor:
    """What an evaluation copy returns, as float64 on the CPU, or an error that says why not.

    It runs without autocast, but otherwise under torch's flags as they stand.
    """
    device, dtype = device_and_dtype(clone)
    # Compiling would only cost time. Asking for eager mode does too, as it loads the compiler.
    compiled = any(hasattr(part, "_orig_mod") for part in clone.modules())
    eager = torch.compiler.set_stance("force_eager") if compiled else nullcontext()
    try:
        with torch.no_grad(), torch.autocast(device.type, enabled=False), eager:
            out = clone(x.to(device, dtype, copy=True, memory_format=torch.contiguous_format))
    except (RuntimeError, ValueError, IndexError, TypeError, AssertionError) as error:
        if out_of_memory(error):
            raise
        raise InputError(
            f"the model rejects inputs of shape {tuple(x.shape[1:])}: {error}"
        ) from error
    if isinstance(out, tuple | list | Mapping) and len(out):
        raise InputError(_how_to_choose(out))
    if isinstance(out, Tensor) and len(x) == 1 and out.shape[:1] != (1,):
        out = out[None]  # squeeze() took the batch axis too
    if not isinstance(out, Tensor) or out.shape[:1] != x.shape[:1] or not out.is_floating_point():
        raise InputError("the model must return one tensor of scores, with a row for each input")
    if finite and (out.isnan() | out.isposinf()).any():
        raise InputError("the model outputs NaN or infinity")
    return out.detach().cpu().to(torch.float64, copy=True)
