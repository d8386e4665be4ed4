"""A fully connected network as plain float64 matrices."""

from dataclasses import dataclass

import numpy as np

from paperlib.errors import UnsupportedModelError
from paperlib.models.graph import BATCH, Graph, Ref

ROUNDOFF = 2.0**-53
_WIDEST_DIAGONAL = 4096
_RESCALING = {"affine", "reshape"}


@dataclass(frozen=True)
class Layer:
    """``activation(weight @ x + bias)``. A ReLU has the slope ``leak`` below zero."""

    weight: np.ndarray
    bias: np.ndarray
    activation: str = "none"  # none, relu, tanh or sigmoid
    leak: float = 0.0
    name: str = ""

    def rounding(self, magnitude: np.ndarray) -> np.ndarray:
        """A bound on float64's error in the affine part, for inputs no larger than given."""
        terms = self.weight.shape[1] + 8
        return terms * ROUNDOFF * (magnitude.dot(np.abs(self.weight).T) + np.abs(self.bias))


def spectral_norm(matrix: np.ndarray) -> float:
    """The largest singular value, of the whole stack if there are several, rounded up."""
    largest = np.linalg.svd(matrix, compute_uv=False).max(initial=0.0)
    return float(largest) * (1 + 8 * ROUNDOFF * sum(matrix.shape[-2:]))


def dense_layers(graph: Graph) -> list[Layer]:
    """The layers up to the logits.

    Raises:
        UnsupportedModelError: The model is not a chain of linear layers, rescalings, and ReLU,
            tanh or sigmoid activations. The message names the part.
    """
    steps, width = graph.body, graph.steps[0].size // BATCH
    names = [step.name for step in steps]
    if "linear" not in names:
        raise UnsupportedModelError("the model has no linear layer")
    starts_by_rescaling = set(names[1 : names.index("linear")]) <= _RESCALING
    layers: list[Layer] = []
    # A rescaling of many inputs goes into the first matrix. The search of all pairs, for one or
    # two inputs, accounts for the rounding of each layer, and so must see it as it is.
    scale, shift, rescaled = np.ones(width), np.zeros(width), False
    for place, (name, step) in enumerate(zip(names[1:], steps[1:], strict=True)):
        if not isinstance(step.args[0], Ref) or step.args[0].place != place:
            raise step.refusal("is part of a branch or skip connection")
        leak = step.arguments()["negative_slope"] if name == "leaky_relu" else 0.0
        same_size = step.size == BATCH * width
        if name == "linear" and steps[place].shape == (BATCH, width):
            weight = step.args[1].numpy()
            bias = np.zeros(len(weight)) if step.args[2] is None else step.args[2].numpy()
            if rescaled:
                weight, bias, rescaled = weight * scale, bias + weight @ shift, False
            layers.append(Layer(weight, bias, name=step.layer))
            width = len(bias)
        elif name == "affine" and same_size:
            gain, offset = (
                c.expand(step.shape).reshape(BATCH, -1)[0].numpy() for c in step.args[1:]
            )
            if width > 2 and not layers and starts_by_rescaling:
                scale, shift, rescaled = gain * scale, gain * shift + offset, True
            elif width <= _WIDEST_DIAGONAL:
                layers.append(Layer(np.diag(gain), offset, name=step.layer))
            else:
                raise step.refusal(f"rescales more than {_WIDEST_DIAGONAL:,} units")
        elif name in ("relu", "leaky_relu", "tanh", "sigmoid") and 0 <= leak <= 1:
            if not layers or layers[-1].activation != "none":
                if width > _WIDEST_DIAGONAL:
                    raise step.refusal("does not follow a linear layer")
                layers.append(Layer(np.eye(width), np.zeros(width), name=step.layer))
            last = layers.pop()
            layers.append(
                Layer(last.weight, last.bias, name.removeprefix("leaky_"), leak, last.name)
            )
        elif name != "reshape":
            raise step.refusal("is not part of a fully connected network")
    return layers
