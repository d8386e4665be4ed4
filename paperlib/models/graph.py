"""What a model computes, as a list of operations that change nothing in place."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.fx.node import map_aggregate

from paperlib.errors import UnsupportedModelError
from paperlib.inputs.arrays import as_array
from paperlib.inputs.tensors import chunks
from paperlib.system.devices import with_float64

BATCH = 2  # a graph is recorded on this many examples: the fewest that can show mixing
_VALUES_AT_ONCE = 2**23
_warn_of_loops = vars(torch._C._functorch)["_set_vmap_fallback_warning_enabled"]
# The last operations of a model, from the output backwards, and the head that they amount to.
_HEADS: dict[tuple[str, ...], str] = {
    ("log", "softmax"): "log_softmax",
    ("log", "sigmoid"): "log_sigmoid",
    ("exp", "log_softmax"): "softmax",
    ("exp", "log_sigmoid"): "sigmoid",
    **{(name,): name for name in ("softmax", "log_softmax", "sigmoid", "log_sigmoid")},
}


class MixingError(UnsupportedModelError):
    """The model's answer for a point depends on the other points of its batch."""


def affine(x: Tensor, scale: Tensor, shift: Tensor) -> Tensor:
    """The operation that stands for all arithmetic with constants, and for batch normalization."""
    return x * scale + shift


def overwrite(whole: Tensor, part: Tensor, order: Tensor) -> Tensor:
    """The operation that stands for an assignment to a slice: it picks from both tensors."""
    return torch.cat([whole.flatten(), part.flatten()])[order]


@cache
def name_of(op: Any) -> str:
    """``softmax`` for ``aten._softmax.default``."""
    return str(op.__name__.partition(".")[0].strip("_").removesuffix("_forward"))


@dataclass(frozen=True)
class Ref:
    """The result of an earlier step. Step 0 is the input."""

    place: int


@dataclass(frozen=True, eq=False)
class Step:
    """``op(*args, **options)``, where each argument is a constant or a :class:`Ref`."""

    op: Any
    args: tuple[Any, ...]
    shape: tuple[int, ...]  # of the result, for BATCH examples
    layer: str  # the user's layer, in words
    options: Mapping[str, Any] = field(default_factory=dict)
    pick: int | None = None  # which result, if the operation has several
    real: bool = True  # whether the result is in floating point

    @property
    def name(self) -> str:
        """The operation's name, such as ``softmax``."""
        return name_of(self.op)

    @property
    def size(self) -> int:
        """The number of values in the result."""
        return math.prod(self.shape)

    @property
    def inputs(self) -> list[int]:
        """The earlier steps that it uses, with repeats as in x + x."""
        leaves: list[Any] = []
        map_aggregate((self.args, tuple(self.options.values())), leaves.append)
        return [leaf.place for leaf in leaves if isinstance(leaf, Ref)]

    def arguments(self) -> dict[str, Any]:
        """The arguments of an ATen operation by name, with its defaults filled in."""
        defaults = {each.name: each.default_value for each in self.op._schema.arguments}
        return defaults | dict(zip(defaults, self.args, strict=False)) | dict(self.options)

    def mapped(self, change: Callable[[Any], Any]) -> "Step":
        """The same step with each argument changed."""
        args, options = map_aggregate((self.args, dict(self.options)), change)
        return replace(self, args=args, options=options)

    def __call__(self, values: Sequence[Tensor] | Mapping[int, Tensor]) -> Tensor:
        args, options = map_aggregate(
            (self.args, dict(self.options)), lambda a: values[a.place] if isinstance(a, Ref) else a
        )
        result = self.op(*args, **options)
        return result if self.pick is None else result[self.pick]

    def refusal(self, why: str) -> UnsupportedModelError:
        """An error that names the user's layer."""
        return UnsupportedModelError(f"{self.layer} {why}")


def model_input() -> None:
    """The operation of step 0, which is never run."""


def first_step(shape: Sequence[int]) -> Step:
    """Step 0, which stands for the input."""
    return Step(model_input, (), (BATCH, *shape), "the input")


@dataclass(frozen=True, eq=False)
class Graph:
    """A model in evaluation mode, with its constants worked out and held in float64.

    Attributes:
        steps: From the input to the model's output. Each is needed for the last.
        precision: The coarsest type that the model itself computes in.
        record: What ``torch.export`` gave, to be used again with other weights. A plain chain of
            layers has none, and its steps take any number of examples.
        cuts_head: Whether a final softmax or sigmoid is left off the logits.
    """

    steps: list[Step]
    precision: torch.dtype
    record: Any = None
    cuts_head: bool = True

    @property
    def input_shape(self) -> tuple[int, ...]:
        """Without the batch axis."""
        return self.steps[0].shape[1:]

    @property
    def width(self) -> int:
        """The number of outputs for one example."""
        return self.steps[-1].size // BATCH

    @cached_property
    def _cut(self) -> tuple[int, str]:
        """Where the head starts among the steps, and its name."""
        is_row = self.width in (1, *self.steps[-1].shape[1:])
        if not (self.cuts_head and is_row):
            return len(self.steps), ""
        names: tuple[str, ...] = ()
        for place in range(len(self.steps) - 1, 0, -1):
            step = self.steps[place]
            if step.name == "reshape":
                continue
            names += (step.name,)
            if "softmax" in step.name and not 1 < step.shape[step.args[1]] == self.width:
                break  # not taken over the classes
            if names in _HEADS:
                return place, _HEADS[names]
            if names not in (("log",), ("exp",)):
                break
        return len(self.steps), ""

    @property
    def body(self) -> list[Step]:
        """The steps up to the logits."""
        return self.steps[: self._cut[0]]

    @property
    def head(self) -> str:
        """What follows the logits: softmax, sigmoid, log_softmax, log_sigmoid, or nothing."""
        return self._cut[1]

    def to(self, device: torch.device, dtype: torch.dtype = torch.float64) -> "Graph":
        """The same graph with its constants elsewhere, or in another precision."""

        def moved(value: Any) -> Any:
            if not isinstance(value, Tensor):
                return value
            return value.to(device, dtype if value.is_floating_point() else None)

        return replace(self, steps=[step.mapped(moved) for step in self.steps])

    def values(self, x: Tensor, steps: Sequence[Step]) -> list[Tensor]:
        """The result of each of these first steps, for one batch of the recorded size."""
        values = [x]
        for step in steps[1:]:
            values.append(step(values))
        return values

    def run(self, x: Tensor, with_head: bool = False) -> Tensor:
        """The logits of any number of points, a row for each; with ``with_head``, the outputs."""
        steps, x = self.steps if with_head else self.body, x.reshape(-1, *self.input_shape)
        if self.record is None:
            return self.values(x, steps)[-1].reshape(len(x), -1)
        padding = -len(x) % BATCH
        batches = torch.cat([x, x[:padding]]).reshape(-1, BATCH, *self.input_shape)
        _warn_of_loops(False)  # vmap would print a line each time that it has to loop
        try:
            results = torch.vmap(lambda batch: self.values(batch, steps)[-1])(batches)
        finally:
            _warn_of_loops(True)
        return results.reshape(-1, self.width)[: len(x)]

    def logits(self, x: Tensor) -> Tensor:
        """At least two for each point: a single logit z is the second class's, and gives (0, z)."""
        z = self.run(x)
        return torch.cat([torch.zeros_like(z), z], 1) if self.width == 1 else z

    def batches(self, x: Any) -> Iterator[Tensor]:
        """The points in float64, in batches whose intermediate results fit in memory."""
        rows = max(BATCH, BATCH * _VALUES_AT_ONCE // sum(step.size for step in self.steps))
        for part in chunks(len(x), rows):
            yield torch.from_numpy(as_array(x[part], "x").astype(np.float64))

    def rounding(self, x: Any, device: torch.device, with_head: bool = False) -> float:
        """The largest error of the model's own precision, on these points and this device.

        Torch's flags stay as they are, so TF32 counts wherever it is on.
        """
        if self.precision == torch.float64:
            return 0.0
        fine = with_float64(device)
        exact, coarse, largest = self.to(fine), self.to(device, self.precision), 0.0
        for points in self.batches(x):
            with torch.autocast(device.type, enabled=False):
                error = coarse.run(points.to(device, self.precision), with_head)
            error = error.to(fine) - exact.run(points.to(fine), with_head)
            largest = max(largest, error.nan_to_num(0, 0, 0).abs().max().item())
        return largest
