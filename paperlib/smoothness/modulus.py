"""A certified bracket for the smoothness delta_f (Jin et al., Definition 2.16)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import torch
from torch import Tensor

from paperlib.errors import ContradictionError, InputError, UnsupportedModelError
from paperlib.models.classifier import Classifier, Outputs
from paperlib.models.dense import Layer, dense_layers
from paperlib.models.graph import Graph
from paperlib.smoothness.enclosures import Polyline, enclose_logits, linear_pieces
from paperlib.smoothness.gradient_search import first_pairs, gradient_search
from paperlib.smoothness.lipschitz import SOFTMAX_CONSTANT, graph_bound, tight_bound
from paperlib.smoothness.pair_search import search_pairs
from paperlib.smoothness.two_class_line import two_class_bracket
from paperlib.system.devices import Device, pick_device

Cube = tuple[np.ndarray, float]  # its lowest corner, as a flat vector, and its side


@dataclass(frozen=True)
class Bracket:
    """``lower <= delta_f(eps) <= upper``.

    Attributes:
        lower: No two points closer than this have probabilities that differ by ``eps``.
        upper: The distance between the witness points. Infinite if no pair was found; if
            ``lower`` is infinite too, none exists.
        witness: Two points, stacked, whose probabilities differ by at least ``eps``.
        method: How the bracket was found.
    """

    lower: float
    upper: float
    witness: np.ndarray | None = field(repr=False, compare=False)
    method: str


def inverse_modulus(
    model: Any,
    eps: float,
    *,
    input_shape: Sequence[int] | int | None = None,
    tolerance: float | None = None,
    starts: np.ndarray | Tensor | None = None,
    outputs: Outputs = "auto",
    device: Device = None,
) -> Bracket:
    r"""Bracket :math:`\delta_f(\epsilon)` for ``f = softmax(logits)`` on the unit cube.

    That is the least :math:`\|x - y\|_2` with :math:`\|f(x) - f(y)\|_\infty \ge \epsilon`.

    Fully connected networks with one or two inputs get a search of all pairs. For the rest, the
    lower end is Eq. 3 and the upper end is the best pair that gradient steps find. The logits are
    as for :func:`lipschitz_bound`, and a single one is that of the second class. The model counts
    as its weights in exact arithmetic, in evaluation mode, and is not changed. The chapter
    "Accuracy and smoothness" explains the definition and both searches.

    Args:
        input_shape: Without the batch axis. A fully connected model implies it.
        tolerance: The width at which the search of all pairs stops: by default 1e-6 in one
            dimension and 1e-3 in two.
        starts: Points of the cube, such as training data, to start the gradient steps from.
        outputs: As for :func:`certify`.

    >>> from torch import nn
    >>> line = nn.Linear(1, 2, bias=False)
    >>> line.weight.data = torch.tensor([[0.0], [4.0]])  # f_1(x) = sigmoid(4x)
    >>> bracket = inverse_modulus(line, 0.25)  # sigmoid(4x) = 3/4 at x = ln(3) / 4
    >>> bracket.lower <= math.log(3) / 4 <= bracket.upper, round(bracket.lower, 5)
    (True, 0.27465)
    """
    if not 0 < eps < math.inf:
        raise InputError(f"eps must be a positive number, not {eps}")
    if tolerance is not None and not tolerance > 0:
        raise InputError(f"tolerance must be positive, not {tolerance}")
    shape = (input_shape,) if isinstance(input_shape, int) else input_shape
    graph = Classifier(model, shape, outputs=outputs).proved_graph()
    return graph_bracket(graph, eps, tolerance=tolerance, starts=starts, device=device)


@torch.inference_mode(False)
def graph_bracket(
    graph: Graph,
    eps: float,
    *,
    tolerance: float | None = None,
    starts: np.ndarray | Tensor | None = None,
    cube: Cube | None = None,
    lipschitz: float | None = None,
    device: Device = None,
) -> Bracket:
    """:func:`inverse_modulus` for a model that has been traced, on the unit cube or on another."""
    d = math.prod(graph.input_shape)
    corner, side = cube or (np.zeros(d), 1.0)
    try:
        layers = dense_layers(graph) if d <= 2 else []
    except UnsupportedModelError:
        layers = []  # not fully connected: graph_bound covers more, and names what it does not
    if layers:
        into_cube = [Layer(side * np.eye(d), corner)] if cube else []
        found = _search_all_pairs(into_cube + layers, eps, tolerance)
    else:
        lower = _lipschitz_floor(eps, side * (lipschitz or graph_bound(graph)))
        if lower > math.sqrt(d) or eps >= 1:
            return Bracket(math.inf, math.inf, None, "Lipschitz bound")
        device = pick_device(device)
        moved, origin = graph.to(device), torch.tensor(corner, device=device)
        upper, witness = gradient_search(
            lambda u: moved.logits(origin + side * u),
            first_pairs(d, starts, corner, side).to(device),
            eps,
        )
        found = Bracket(lower, upper, witness, "Lipschitz bound and gradient search")
    if found.lower > found.upper:
        raise ContradictionError(
            f"a pair at {found.upper:g} contradicts delta_f >= {found.lower:g}"
        )
    witness = found.witness
    if witness is not None:
        witness = (corner + side * witness).reshape(2, *graph.input_shape)
    slack = 1e-15 if cube else 0.0
    lower, upper = found.lower * side * (1 - slack), found.upper * side * (1 + slack)
    return Bracket(lower, upper, witness, found.method)


def _lipschitz_floor(eps: float, lipschitz: float) -> float:
    """Eq. 3: delta_f(eps) >= eps / Lip(f)."""
    return eps / (lipschitz * SOFTMAX_CONSTANT) * (1 - 1e-12) if lipschitz else math.inf


def polyline_modulus(line: Polyline, eps: float, tolerance: float = 1e-6) -> Bracket:
    """Search all pairs of a 1-D ReLU network whose linear pieces are known."""
    knots = line.knots[:, None]
    return Bracket(
        *search_pairs(line.enclose, knots[:-1], knots[1:], eps, tolerance), "linear pieces"
    )


def _on_the_line(line: Polyline, eps: float, tolerance: float) -> Bracket:
    if line.logits.shape[1] <= 2:
        found = Bracket(*two_class_bracket(line, eps), "linear pieces")
        if found.upper <= min(found.lower + tolerance, found.lower * 1.001):
            return found
    return polyline_modulus(line, eps, tolerance)  # more classes, or too steep for the formula


def _search_all_pairs(layers: list[Layer], eps: float, tolerance: float | None) -> Bracket:
    d = layers[0].weight.shape[1]
    if eps >= 1:
        return Bracket(math.inf, math.inf, None, "probabilities differ by less than 1")
    tolerance = tolerance or (1e-6 if d == 1 else 1e-3)
    try:
        with np.errstate(over="raise", invalid="raise"):
            if d == 1 and all(layer.activation in ("none", "relu") for layer in layers):
                found = _on_the_line(linear_pieces(layers), eps, tolerance)
            else:
                corners = np.array(list(product(range(8), repeat=d))) / 8
                enclose = partial(enclose_logits, layers)
                found = Bracket(
                    *search_pairs(enclose, corners, corners + 1 / 8, eps, tolerance), "boxes"
                )
    except FloatingPointError as error:
        raise InputError("the model's outputs overflow float64") from error
    if found.lower > 0.9 * found.upper:
        return found
    floor = min(_lipschitz_floor(eps, tight_bound(layers)), found.upper)
    return Bracket(max(found.lower, floor), found.upper, found.witness, found.method)
