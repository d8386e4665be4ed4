"""Recording a model's forward pass with ``torch.export``."""

import io
import logging
import traceback
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stderr
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor, fx, nn
from torch.overrides import TorchFunctionMode

from paperlib.errors import UnsupportedModelError
from paperlib.models.graph import BATCH
from paperlib.models.running import device_and_dtype, trial_inputs
from paperlib.system.devices import out_of_memory

aten = torch.ops.aten


def _rrelu(x: Tensor, lower: float = 1 / 8, upper: float = 1 / 3, training: bool = False) -> Any:
    """Torch records it as random even in evaluation mode, where it takes its mean slope."""
    return (
        aten.rrelu(x, lower, upper, True) if training else aten.leaky_relu(x, (lower + upper) / 2)
    )


_OUT_OF_PLACE: dict[Any, Any] = {
    aten.selu_.default: aten.selu.default,
    aten.relu6_.default: aten.relu6.default,
    aten.rrelu_.default: _rrelu,
}


@dataclass(frozen=True)
class Record:
    """A forward pass as ATen operations. Its arguments are the named tensors, then the input."""

    graph: fx.Graph
    names: list[str]
    constants: dict[str, Any]
    input_shape: tuple[int, ...]


def layer_name(path: str, kind: str) -> str:
    """A part of the user's model, in words."""
    path = ".".join(part for part in path.split(".") if part != "_orig_mod")
    return f"layer {path!r} ({kind})" if path else f"the forward of {kind}"


class _Branches(TorchFunctionMode):
    """Lets export pass an ``if`` on a tensor, as ``Normalize`` has, the way that a real run went.

    Each leaves an assertion in the graph, so that one which depends on the input is found later.
    """

    def __init__(self) -> None:
        super().__init__()
        self.taken: list[bool] = []
        self.replay: Iterator[bool] | None = None

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is not Tensor.__bool__:
            return func(*args, **kwargs or {})
        if self.replay is None:
            self.taken.append(func(*args))
            return self.taken[-1]
        torch._assert_async((args[0] != 0) == (way := next(self.replay)))
        return way


class _Wrapper(nn.Sequential):
    """Inside it, the model's own hooks run too."""

    branches: _Branches

    def forward(self, x: Tensor) -> Any:
        with self.branches:
            return self[0](x)


class _Inlining(fx.Interpreter):
    def call_function(self, target: Any, args: Any, kwargs: Any) -> Any:
        if target.__name__ == "wrap_with_set_grad_enabled":  # a block under no_grad()
            return _Inlining(args[1]).run(*args[2:])
        # Torch builds these from changes in place, at a level that functionalize does not see.
        if target in _OUT_OF_PLACE:
            return args[0].copy_(_OUT_OF_PLACE[target](*args))
        if target is aten.rrelu.default:
            return _rrelu(*args)
        if target is aten.adaptive_avg_pool2d.default:
            target = aten._adaptive_avg_pool2d.default
        if target is aten.pad.default and args[2:3] == ("circular",):
            x, pads = args[:2]
            for back, (left, right) in enumerate(zip(pads[::2], pads[1::2], strict=True), 1):
                side = x.shape[-back]
                x = x.index_select(-back, torch.arange(-left, side + right, device=x.device) % side)
            return x
        return super().call_function(target, args, kwargs)


@contextmanager
def _quietly() -> Iterator[None]:
    """Export reports at length on its own workings, and prints its graph when it fails."""
    level = logging.root.manager.disable
    logging.disable(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"), redirect_stderr(io.StringIO()):
            yield
    finally:
        logging.disable(level)


def arguments_of(clone: nn.Module, record: Record) -> list[Tensor]:
    own: dict[str, Tensor] = dict(clone.named_parameters("0", remove_duplicate=False))
    own |= dict(clone.named_buffers("0", remove_duplicate=False))
    tensors = [(record.constants | own)[name] for name in record.names]
    example = trial_inputs(record.input_shape)[0][:BATCH].to(*device_and_dtype(clone))
    return [tensor.detach().clone() for tensor in (*tensors, example)]


def _failing_layer(clone: nn.Module, error: Exception) -> str:
    """The innermost part of the model that the error came through."""
    parts = {id(part): (path, type(part).__name__) for path, part in clone.named_modules()}
    innermost = parts[id(clone)]
    for frame, _ in traceback.walk_tb(error.__traceback__):
        innermost = parts.get(id(frame.f_locals.get("self")), innermost)
    return layer_name(*innermost)


def record_forward(clone: nn.Module, shape: Sequence[int]) -> Record:
    """Export an evaluation copy, and rewrite each change in place as a new value."""
    from torch.fx.experimental.proxy_tensor import make_fx

    example = trial_inputs(shape)[0][:BATCH].to(*device_and_dtype(clone))
    wrapper = _Wrapper(clone)
    branches = wrapper.branches = _Branches()
    try:
        with _quietly(), torch.compiler.set_stance("force_eager"):
            wrapper(example.clone())
            branches.replay = iter(branches.taken)
            exported = torch.export.export(wrapper, (example,), strict=False)
            names = [str(spec.target) for spec in exported.graph_signature.input_specs[:-1]]
            record = Record(exported.graph, names, dict(exported.constants), tuple(shape))
            # This does the job of exported.run_decompositions({}) in a tenth of its time.
            functional = torch.func.functionalize(_Inlining(exported.graph_module).run)
            with fx.traceback.preserve_node_meta():
                graph = make_fx(functional)(*arguments_of(clone, record)).graph
        if sum("assert_async" in str(node.target) for node in graph.nodes) < len(branches.taken):
            raise UnsupportedModelError("it has a branch that the graph does not show")
        return replace(record, graph=graph)
    except Exception as error:  # export runs the user's code, which may raise anything
        if out_of_memory(error):
            raise
        layer = _failing_layer(clone, error)
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        if "DataDependent" in type(error).__name__ or "_local_scalar_dense" in cause:
            cause = "it turns a tensor into Python numbers"
        raise UnsupportedModelError(f"{layer} cannot be read as a fixed graph: {cause}") from error
