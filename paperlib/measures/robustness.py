"""How far from a point the model's answer provably stays the same."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from scipy.special import log_softmax
from torch import nn

from paperlib.devices import Device, pick_device
from paperlib.errors import UnsupportedModelError
from paperlib.measures.dense import Layer, dense_layers
from paperlib.measures.graph import Logits
from paperlib.measures.lipschitz import tight_bound
from paperlib.measures.search import WORKSPACE, Search


def logits_of(model: nn.Module, x: np.ndarray, device: Device = None) -> np.ndarray:
    """The logits at each point, in float64 and evaluation mode."""
    device = pick_device(device)
    logits = Logits(model, x.shape[1:]).to(device)
    batches = np.array_split(x, min(len(x), 1 + x.size // 2**18))
    outputs = [logits(torch.tensor(batch, dtype=torch.float64, device=device)) for batch in batches]
    return torch.cat(outputs).cpu().numpy()


def losses(logits: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The cross-entropy at each point."""
    return np.asarray(-log_softmax(logits, axis=1)[np.arange(len(labels)), labels])


def margin_constants(
    model: nn.Module, shape: Sequence[int], lipschitz: float, classes: int
) -> np.ndarray:
    """``[k, j]`` bounds the Lipschitz constant of logit k less logit j, given the logits' own."""
    try:
        *earlier, last = dense_layers(model, shape)[0]
    except UnsupportedModelError:
        return np.full((classes, classes), math.sqrt(2) * lipschitz)
    if last.activation != "none":
        earlier, last = [*earlier, last], Layer(np.eye(len(last.bias)), 0 * last.bias)
    rows = last.weight if len(last.weight) > 1 else np.vstack([0 * last.weight, last.weight])
    spread = np.stack([np.linalg.norm(rows - row, axis=1) for row in rows])
    return np.asarray(spread * (tight_bound(earlier) if earlier else 1.0) * (1 + 1e-12))


def certified_radii(logits: np.ndarray, labels: np.ndarray, constants: np.ndarray) -> np.ndarray:
    """Within this l2 distance of each point, the model answers its label. 0 if it is wrong there.

    >>> logits = np.array([[3.0, 0.0], [3.0, 0.0]])
    >>> certified_radii(logits, np.array([0, 1]), np.full((2, 2), 2.0)).round(6)
    array([1.5, 0. ])
    """
    points = np.arange(len(labels))
    own = logits[points, labels, None]
    lead = (own - logits) - 1e-10 * (1 + np.abs(own) + np.abs(logits))
    radii = np.maximum(lead, 0) / np.maximum(constants[labels], 1e-100)
    radii[points, labels] = np.inf
    return np.asarray(radii.min(1))


def inside_balls(
    centres: np.ndarray, radii: np.ndarray, points: np.ndarray, device: Device = None
) -> np.ndarray:
    """Whether each point is strictly inside one of the balls. Doubt counts as outside."""
    inside = np.zeros(len(points), dtype=bool)
    if not (radii > 0).any():
        return inside
    centres, radii = centres[radii > 0].reshape((radii > 0).sum(), -1), radii[radii > 0]
    points = points.reshape(len(points), -1)
    farthest = max(float(x.max()) for x in (centres, points)) - min(
        float(x.min()) for x in (centres, points)
    )
    radii = np.minimum(radii, 2 * farthest * math.sqrt(points.shape[1]) + 1)
    # With a further coordinate sqrt(R^2 - r^2), every ball has the radius R in the plane of the
    # points, and the question becomes one of nearest neighbours.
    largest = radii.max()
    lifted = np.c_[centres, np.sqrt(largest**2 - radii**2)]
    search = Search(lifted, np.c_[points, np.zeros(len(points))], device, WORKSPACE)
    found = search.by_class(np.zeros(len(lifted), int), ceiling=largest * (1 - 1e-9))
    return np.asarray(found.row[:, 0] >= 0)
