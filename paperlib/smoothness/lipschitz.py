"""True upper bounds on a network's Lipschitz constant (Jin et al., Eq. 3)."""

import math
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import torch
from torch.nn.functional import normalize

from paperlib.errors import ContradictionError, UnsupportedModelError, check_choice
from paperlib.models.dense import Layer, dense_layers, spectral_norm
from paperlib.models.gains import step_bound
from paperlib.models.graph import Graph
from paperlib.models.running import as_module, input_shape_of, trial_inputs
from paperlib.models.tracing import trace

# Softmax's constant from l2 to l-infinity. The float lies just above the real sqrt(2) / 4.
SOFTMAX_CONSTANT = math.sqrt(2) / 4
_SAFETY = 1 + 1e-12  # covers the rounding of the sums and products below


class LogitBound(float):
    """A number that says, when shown, that the model's last step is not part of it."""

    head = ""

    def __repr__(self) -> str:
        return f"{self} (for the logits, before the final {self.head})"

    def __str__(self) -> str:
        return repr(float(self))


def lipschitz_bound(
    model: Any,
    input_shape: Sequence[int] | int | None = None,
    *,
    method: Literal["tight", "product"] = "tight",
) -> float:
    r"""A number :math:`L` with :math:`\|z(x) - z(y)\|_2 \le L \|x - y\|_2` for the logits z.

    The logits are the model's output, or if it ends in a softmax, a sigmoid or the logarithm of
    one, what goes into that. The output of a final ``LogSoftmax`` can be steeper than L. The
    bound is for the weights in exact arithmetic and in evaluation mode, and the model is not
    changed. See the chapter "Accuracy and smoothness".

    Args:
        input_shape: Without the batch axis. A fully connected model implies it.
        method: ``product`` multiplies the layers' norms, as Eq. 3 does. ``tight`` also uses that
            activations are monotone, where the network is fully connected. It is never larger.

    Raises:
        UnsupportedModelError: No bound is known for a part of the model, which it names.

    >>> from torch import nn
    >>> model = nn.Sequential(nn.Linear(2, 2), nn.ReLU(), nn.Linear(2, 2))
    >>> model[0].weight.data = torch.tensor([[4.0, 0.0], [0.0, 1.0]])
    >>> model[2].weight.data = torch.tensor([[1.0, 0.0], [0.0, 4.0]])
    >>> round(lipschitz_bound(model, method="product"), 6), round(lipschitz_bound(model), 6)
    (16.0, 10.0)
    """
    check_choice("method", method, ("tight", "product"))
    model, shape = as_module(model), (input_shape,) if isinstance(input_shape, int) else input_shape
    graph = trace(model, shape or input_shape_of(model))
    if not graph.head:
        return graph_bound(graph, method)
    bound = LogitBound(graph_bound(graph, method))
    bound.head = graph.head
    return bound


@torch.inference_mode(False)
def graph_bound(graph: Graph, method: str = "tight") -> float:
    """:func:`lipschitz_bound` for a model that has been traced, checked against slopes found."""
    try:
        layers = dense_layers(graph)
        bound = tight_bound(layers) if method == "tight" else product_bound(layers)
    except UnsupportedModelError:
        bounds = [1.0]
        for step in graph.body[1:]:
            bounds.append(step_bound(step, graph.steps, bounds) * _SAFETY)
        bound = bounds[-1] * _SAFETY
    if not bound < math.inf:
        raise UnsupportedModelError("the product of the model's norms overflows float64")
    if (slope := _steep_slope(graph)) > bound * (1 + 1e-9):
        raise ContradictionError(f"the Lipschitz bound {bound:g} is below the slope {slope:g}")
    return bound


@torch.enable_grad()
def _steep_slope(graph: Graph) -> float:
    """A slope that the logits really have, from a few steps of power iteration at a few points."""
    x = torch.cat(trial_inputs(graph.input_shape))[4:8].flatten(1).requires_grad_()
    z = graph.run(x)
    direction = z.detach() - z.detach().roll(1, 0)
    for _ in range(3):
        (gradient,) = torch.autograd.grad(z, x, normalize(direction), retain_graph=True)
        direction = graph.run(x.detach() + 1e-5 * normalize(gradient)) - z.detach()
        direction *= 1e5
    return float(gradient.norm(dim=1).nan_to_num(0).max())


def _scaled(layer: Layer) -> np.ndarray:
    return layer.weight / 4 if layer.activation == "sigmoid" else layer.weight


def product_bound(layers: Sequence[Layer]) -> float:
    """The product of the layers' spectral norms and the activations' largest slopes."""
    return math.prod(spectral_norm(_scaled(layer)) for layer in layers) * _SAFETY


def tight_bound(layers: Sequence[Layer]) -> float:
    """Write each matrix of slopes in [0, 1] as (I + S) / 2 with ||S|| <= 1, and expand."""
    # Each open term is (its factor so far, the product of the weights since its last S).
    terms = [(1.0, _scaled(layers[0]))]
    for before, layer in zip(layers, layers[1:], strict=False):
        weight = _scaled(layer)
        closed = sum(factor * spectral_norm(product) for factor, product in terms)
        terms = [(factor, weight @ product) for factor, product in terms]
        if before.activation != "none":
            terms = [(factor / 2, product) for factor, product in [*terms, (closed, weight)]]
    expanded = sum(factor * spectral_norm(product) for factor, product in terms)
    product = product_bound(layers)
    return min(product, expanded + 1e-10 * product)  # the matrix products were rounded
