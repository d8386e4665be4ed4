"""How far from a point the model's answer provably stays the same."""

import math

import numpy as np
import torch
from torch.nn.functional import normalize

from paperlib.errors import ContradictionError, UnsupportedModelError
from paperlib.inputs.tensors import evenly_spaced
from paperlib.models.classifier import Classifier
from paperlib.models.dense import Layer, dense_layers
from paperlib.models.graph import Graph
from paperlib.models.running import device_and_dtype
from paperlib.smoothness.lipschitz import tight_bound
from paperlib.system.devices import Device, pick_device

_ATTACKED, _STEPS = 32, 6
_CAUTION = 16  # a lead must exceed the rounding errors that were seen this many times


def margin_constants(graph: Graph, lipschitz: float) -> np.ndarray:
    """``[k, j]`` bounds the Lipschitz constant of logit k less logit j, given the logits' own."""
    if graph.width == 1:
        return np.full((2, 2), lipschitz)
    try:
        *earlier, last = dense_layers(graph)
    except UnsupportedModelError:
        return np.full((graph.width,) * 2, math.sqrt(2) * lipschitz)
    if last.activation != "none":
        earlier, last = [*earlier, last], Layer(np.eye(len(last.bias)), 0 * last.bias)
    spread = np.stack([np.linalg.norm(last.weight - row, axis=1) for row in last.weight])
    return np.asarray(spread * (tight_bound(earlier) if earlier else 1.0) * (1 + 1e-12))


def certified_radii(
    logits: np.ndarray,
    labels: np.ndarray,
    constants: np.ndarray,
    relative: float = 1e-10,
    absolute: float = 0.0,
) -> np.ndarray:
    """Within this l2 distance of each point, its label has the largest logit. 0 if it has not.

    ``relative`` and ``absolute`` are taken off each lead, for rounding.

    >>> logits = np.array([[3.0, 0.0], [3.0, 0.0]])
    >>> certified_radii(logits, np.array([0, 1]), np.full((2, 2), 2.0)).round(6)
    array([1.5, 0. ])
    """
    points = np.arange(len(labels))
    own = logits[points, labels, None]
    lead = (own - logits) - relative * (1 + np.abs(own) + np.abs(logits)) - absolute
    radii = np.maximum(lead, 0) / np.maximum(constants[labels], 1e-100)
    radii[points, labels] = np.inf
    return np.asarray(radii.min(1))


def own_radii(
    classifier: Classifier,
    x: np.ndarray,
    logits: np.ndarray,
    labels: np.ndarray,
    lipschitz: float,
    device: Device = None,
) -> np.ndarray:
    """Radii for the model as it really runs: shortened for its rounding, and then attacked.

    The radii in exact arithmetic are proved. The allowance for rounding is measured, at the
    points and at the ends of the attack.
    """
    graph, device, x = classifier.proved_graph(), pick_device(device), x.reshape(len(x), -1)
    eps = torch.finfo(graph.precision).eps
    relative = max(1e-10, _CAUTION * eps)
    constants = margin_constants(graph, lipschitz) + 2 * relative * lipschitz
    radii = certified_radii(logits, labels, constants, relative)
    (rows,) = radii.nonzero()
    if not len(rows):
        return radii
    rows = evenly_spaced(rows, _ATTACKED)
    reach = np.minimum(radii[rows, None], 1e6 * (1 + np.abs(x[rows].astype(float)).max()))
    directions = _attack(graph.to(device), x[rows], labels[rows], reach, device)
    model_device = device_and_dtype(classifier.model)[0]
    noise = _CAUTION * max(
        graph.rounding(points, model_device) for points in (x, x[rows] + reach * directions)
    )
    if graph.head.endswith("sigmoid") and graph.width > 1:
        # Sigmoids tie once they saturate. Within +-limit their slope is about sqrt(eps) or more.
        limit, own = -math.log(eps) / 2, labels[:, None] == np.arange(graph.width)
        room = np.where(own, limit + logits, limit - logits).min(1) - noise
        radii = certified_radii(logits, labels, constants, relative, noise + _CAUTION * eps**0.5)
        radii = np.minimum(radii, room.clip(0) / max(lipschitz, 1e-100))
    else:
        radii = certified_radii(logits, labels, constants, relative, noise)
    moved = x[rows] + np.minimum(reach, radii[rows, None]) * directions
    if (flipped := (classifier.answers(moved) != labels[rows]) & (radii[rows] > 0)).any():
        row = rows[flipped.argmax()]
        raise ContradictionError(f"point {row} changes class within its radius {radii[row]:g}")
    return radii


@torch.inference_mode(False)
@torch.enable_grad()
def _attack(
    graph: Graph, x: np.ndarray, labels: np.ndarray, reach: np.ndarray, device: torch.device
) -> np.ndarray:
    """For each point, a vector shorter than 1 along which, times ``reach``, its lead shrinks."""
    start, size = (torch.tensor(a.astype(np.float64), device=device) for a in (x, reach))
    own = torch.tensor(labels[:, None] == np.arange(max(2, graph.width)), device=device)
    direction = torch.zeros_like(start)
    for step in range(_STEPS):
        z = graph.logits(start + size * direction.requires_grad_())
        lead = z[own] - z.masked_fill(own, -math.inf).amax(1)
        (gradient,) = torch.autograd.grad(lead.sum(), direction)
        direction = direction.detach() - normalize(gradient.nan_to_num(0), eps=1e-150) / (1 + step)
        direction = direction / direction.norm(dim=1, keepdim=True).clamp(min=1)
    return (1 - 1e-9) * direction.cpu().numpy()
