"""Turning the record of a forward pass into steps, with all constants worked out."""

import operator
from typing import Any

import torch
from torch import Tensor, fx, nn

from paperlib.errors import UnsupportedModelError
from paperlib.models.export import Record, arguments_of, aten, layer_name
from paperlib.models.graph import (
    Graph,
    MixingError,
    Ref,
    Step,
    first_step,
    name_of,
)
from paperlib.models.spellings import simplified

_NEED_ONLY_A_SHAPE = {
    "zeros_like",
    "ones_like",
    "full_like",
    "empty_like",
    "new_zeros",
    "new_ones",
    "new_full",
    "new_empty",
    "new_empty_strided",
}


def _layer_of(node: fx.Node, clone: nn.Module) -> str:
    path, kind = [("", ""), *node.meta.get("nn_module_stack", {}).values()][-1]
    path = path.partition(".")[2]  # without the Sequential that was put around the model
    return layer_name(path, kind.rpartition(".")[2] if path else type(clone).__name__)


def _refuse_unfixed(node: Any, layer: str, varies: bool, values: dict[fx.Node, Any]) -> None:
    """Refuse an operation that keeps the model from being a fixed function of one point."""
    name = name_of(node.target)
    random = torch.Tag.nondeterministic_seeded in getattr(node.target, "tags", ())
    if random and "attention" not in name:  # attention has that tag even without dropout
        raise UnsupportedModelError(
            f"{layer} draws random numbers in evaluation mode, as dropout that stays on does"
        )
    if hasattr(node.target, "_schema") and node.target._schema.is_mutable:
        raise UnsupportedModelError(f"{layer} uses {name!r} in place, which cannot be followed")
    if name == "assert_async" and varies:
        raise UnsupportedModelError(f"{layer} has a branch that depends on the values of its input")
    # Instance normalization is recorded like this too, but with the batch among the channels.
    if "batch_norm" in name and node.args[5] is True and varies and len(values[node.args[0]]) > 1:
        raise MixingError(
            f"{layer} mixes the points of a batch: it is in training mode, or keeps no "
            "running statistics"
        )


def graph_of(record: Record, clone: nn.Module) -> Graph:
    """Work out all that does not depend on the input, from the present weights of ``clone``."""
    nodes: list[Any] = list(record.graph.nodes)
    values: dict[fx.Node, Any] = dict(zip(nodes, arguments_of(clone, record), strict=False))
    source, output = nodes[len(values) - 1], nodes[-1].all_input_nodes[0]
    steps, places, types = [first_step(record.input_shape)], {source: 0}, {values[source].dtype}

    def argument(node: fx.Node) -> Any:
        if node in places:
            return Ref(places[node])
        value = values[node]
        if not isinstance(value, Tensor):
            return value
        return value.cpu().double() if value.is_floating_point() else value.cpu()

    for node in nodes[len(values) : -1]:
        if node.op != "call_function":
            raise UnsupportedModelError(f"{_layer_of(node, clone)} uses a tensor that export lost")
        layer, name = _layer_of(node, clone), name_of(node.target)
        if node.target is aten.copy_.default and node.args[0].op == "placeholder":
            if node.args[0] is not source:
                raise UnsupportedModelError("the model changes its own state each time it runs")
            continue
        sources = node.args[1:2] if name == "copy" else node.all_input_nodes
        varies = not places.keys().isdisjoint(sources)  # with the input
        _refuse_unfixed(node, layer, varies, values)
        args, options = fx.node.map_arg((node.args, node.kwargs), values.__getitem__)
        value = values[node] = node.target(*args, **options)
        if "empty" in name:
            value.zero_()
        if value is None or name in _NEED_ONLY_A_SHAPE or not varies:
            continue
        if not isinstance(value, Tensor):
            if not isinstance(value, tuple | list):
                raise UnsupportedModelError(f"{layer} takes a Python number out of a tensor")
            places[node] = -1  # each of its results becomes a step where it is picked
            continue
        call, pick = node.args if node.target is operator.getitem else (node, None)
        args, options = fx.node.map_arg((call.args, call.kwargs), argument)
        step = Step(
            call.target, args, tuple(value.shape), layer, options, pick, value.is_floating_point()
        )
        if step.real:
            types.add(value.dtype)
            step = simplified(step, value, fx.node.map_arg(call.args, values.__getitem__))
        places[node] = len(steps)
        steps.append(step)
    if output not in places:
        raise UnsupportedModelError("the model's output does not depend on its input")
    precision = max(types, key=lambda dtype: torch.finfo(dtype).eps)
    return Graph(_needed(steps, places[output]), precision, record)


def _needed(steps: list[Step], last: int) -> list[Step]:
    """The steps that the last one depends on, numbered anew."""
    needed = {0, last}
    for place in range(last, 0, -1):
        needed.update(steps[place].inputs if place in needed else ())
    places = {old: new for new, old in enumerate(sorted(needed))}
    return [
        steps[old].mapped(lambda a: Ref(places[a.place]) if isinstance(a, Ref) else a)
        for old in places
    ]
