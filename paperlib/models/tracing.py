"""Tracing a model into a graph, and checking that the graph is the model."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.modules import module as all_modules

from paperlib.errors import InputError, UnsupportedModelError
from paperlib.models.export import aten, layer_name, record_forward
from paperlib.models.graph import BATCH, Graph, MixingError, Ref, Step, first_step
from paperlib.models.running import device_and_dtype, evaluation_copy, own_outputs, trial_inputs
from paperlib.models.steps import graph_of
from paperlib.system.devices import out_of_memory
from paperlib.system.precision import true_float32_for_models

_NO_EFFECT = (nn.Identity, nn.Dropout, nn.AlphaDropout)
_PLAIN = {nn.ReLU: aten.relu.default, nn.Tanh: aten.tanh.default, nn.Sigmoid: aten.sigmoid.default}
_SOFTMAX = {nn.Softmax: aten.softmax.int, nn.LogSoftmax: aten.log_softmax.int}
_FULL = (torch.float32, torch.float64)
_METHODS = frozenset({"forward", "train", "eval"})


@torch.inference_mode(False)
def trace(
    model: nn.Module, shape: Sequence[int], points: Any = None, earlier: Graph | None = None
) -> Graph:
    """What the model computes in evaluation mode. It is not changed.

    Args:
        points: Inputs on which the graph must reproduce the model, besides the usual ones.
        earlier: The graph of this model with other weights, to spare a new export if it still fits.

    Raises:
        UnsupportedModelError: The model is no fixed function of one point; the message says why.
    """
    if chain := _plain_chain(model, shape):
        return chain
    clone, (inside, around) = evaluation_copy(model).requires_grad_(False), trial_inputs(shape)
    samples = [inside, around]
    if points is not None:
        samples.append(torch.from_numpy(np.array(points, np.float64)))
    own_outputs(clone, inside)  # a model that does not run at all gets that message
    with true_float32_for_models(device_and_dtype(clone)[0]):
        if earlier and earlier.record and earlier.input_shape == tuple(shape):
            with suppress(UnsupportedModelError, KeyError, RuntimeError):
                return _checked(graph_of(earlier.record, clone), clone, samples)
        return _checked(graph_of(record_forward(clone, shape), clone), clone, samples)


def _leaves(module: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """The layers of nested Sequentials; ``None`` for one that may do more than its class says."""
    if module._forward_hooks or module._forward_pre_hooks or not _METHODS.isdisjoint(vars(module)):
        yield path, None
    elif type(module) is nn.Sequential:
        for name, part in module._modules.items():
            yield from _leaves(part, f"{path}.{name}" if path else name)
    else:
        yield path, module


def _plain_chain(model: nn.Module, shape: Sequence[int]) -> Graph | None:
    """A bare Sequential of torch's own layers needs no export, which costs 100 searches in 1-D."""
    if all_modules._global_forward_hooks or all_modules._global_forward_pre_hooks:
        return None
    steps, types = [first_step(shape)], set()
    for path, part in _leaves(model):
        kind, shape = type(part), steps[-1].shape
        call: tuple[Any, ...]
        if kind in _NO_EFFECT:
            continue
        if kind is nn.Linear:
            weight, bias = part.weight, part.bias
            weights = [weight] if bias is None else [weight, bias]
            if shape[1:] != weight.shape[1:] or any(
                type(w) is not nn.Parameter or w.is_meta or w.dtype not in _FULL for w in weights
            ):
                return None
            types.add(weight.dtype)
            arrays = [w.numpy(force=True).astype(np.float64) for w in weights]
            if not all(np.isfinite(array).all() for array in arrays):
                raise InputError(f"{layer_name(path, 'Linear')} holds NaN or infinity")
            constants = [torch.from_numpy(array) for array in arrays]
            call = (aten.linear.default, constants[0], None if bias is None else constants[1])
            shape = (BATCH, len(arrays[0]))
        elif kind in _PLAIN:
            call = (_PLAIN[kind],)
        elif kind is nn.LeakyReLU:
            call = (aten.leaky_relu.default, part.negative_slope)
        elif kind in _SOFTMAX and len(shape) == 2 and part.dim in (1, -1):
            call = (_SOFTMAX[kind], 1)
        elif kind is nn.Flatten and (part.start_dim, part.end_dim) == (1, -1) and shape[1:]:
            shape = (BATCH, math.prod(shape[1:]))
            call = (aten.reshape.default, (-1, shape[1]))
        else:
            return None
        layer = layer_name(path, kind.__name__)
        steps.append(Step(call[0], (Ref(len(steps) - 1), *call[1:]), tuple(shape), layer))
    return Graph(steps, types.pop()) if len(types) == 1 else None


def _checked(graph: Graph, clone: nn.Module, samples: list[Tensor]) -> Graph:
    name = layer_name("", type(clone).__name__)
    try:
        _refuse_mixing(graph)
        same = all(_reproduces(graph, clone, x) for x in samples)
        with suppress(InputError):  # some models cannot take a single point
            same = same and _reproduces(graph, clone, samples[0][:1])
    except (RuntimeError, IndexError) as error:
        if out_of_memory(error):
            raise
        cause = str(error).partition("\n")[0]
        raise UnsupportedModelError(f"{name} cannot be run as a fixed graph: {cause}") from error
    if not same:
        raise UnsupportedModelError(
            f"{name} is not reproduced by its graph: it depends on the size of the batch, on "
            "earlier calls, or on something that torch.export does not see"
        )
    return graph


def _refuse_mixing(graph: Graph) -> None:
    """A NaN spreads to all that depends on it, whatever the weights. No value may get both."""
    spread = []
    for example in range(BATCH):
        x = trial_inputs(graph.input_shape)[0][:BATCH]
        x[example] = math.nan
        spread.append([value.isnan() for value in graph.values(x, graph.steps)])
    for step, first, second in zip(graph.steps, *spread, strict=True):
        if (first & second).any() or (
            step is graph.steps[-1] and (first[1].any() or second[0].any())
        ):
            raise MixingError(f"{step.layer} mixes the points of a batch")


def _reproduces(graph: Graph, clone: nn.Module, x: Tensor) -> bool:
    """Whether graph and model agree, up to what the model's precision explains."""
    own = own_outputs(clone, x, finite=False).reshape(len(x), -1)
    ours = torch.cat([graph.run(points, with_head=True) for points in graph.batches(x)])
    if own.shape != ours.shape:
        return False
    eps, finite = torch.finfo(graph.precision).eps, own.isfinite()  # it may overflow or underflow
    allowed = max(4 * eps, eps**0.5 / 10) * (1 + own.where(finite, 0).abs().max())
    error = (own - ours).where(finite, 0).abs().max()
    if error <= allowed:
        return True
    return bool(
        error <= allowed + 16 * graph.rounding(x, device_and_dtype(clone)[0], with_head=True)
    )
