"""An upper bound on delta_f in any dimension: a close pair of points, found by gradient steps."""

import math
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from paperlib.inputs.arrays import as_array

_PAIRS, _ROUNDS = 16, 120
Logits = Callable[[Tensor], Tensor]


def first_pairs(
    d: int, starts: np.ndarray | Tensor | None, corner: np.ndarray, side: float
) -> Tensor:
    """Pairs in the unit cube, of shape (2, pairs, d): from ``starts``, or else at random."""
    generator = torch.Generator().manual_seed(0)
    ends = torch.rand(2, _PAIRS, d, generator=generator, dtype=torch.float64, device="cpu")
    if starts is None:
        return ends
    chosen = torch.randint(len(starts), (2 * _PAIRS,), generator=generator, device="cpu").tolist()
    points = as_array([starts[row] for row in chosen], "starts").reshape(ends.shape)
    return torch.from_numpy((points - corner) / side).clamp(0, 1)


def gradient_search(logits: Logits, ends: Tensor, eps: float) -> tuple[float, np.ndarray | None]:
    """Pull pairs apart in probability within a radius that shrinks each time they reach eps."""
    d, device = ends.shape[2], ends.device
    scores = logits(ends[1])
    own = torch.arange(_PAIRS, device=device) % scores.shape[1]
    own[::2] = scores.argmax(1)[::2]
    is_own = nn.functional.one_hot(own, scores.shape[1]).bool()
    radius = ends.new_full((_PAIRS, 1), math.sqrt(d))
    upper, witness = math.inf, None
    for pace in np.geomspace(0.4, 0.004, _ROUNDS):
        with torch.enable_grad():
            points = ends.clone().requires_grad_()
            z = logits(points).reshape(2, _PAIRS, -1)
            odds = z[:, is_own] - z.masked_fill(is_own, -math.inf).logsumexp(2)
            (gradient,) = torch.autograd.grad(odds[1].sum() - odds[0].sum(), points)
        p, odds = z.detach().softmax(2), odds.detach()
        reached = (p[1] - p[0]).abs().amax(1) >= eps + 1e-10
        distance = (ends[1] - ends[0]).norm(dim=1).masked_fill(~reached, math.inf)
        if distance.min() < upper:
            upper, witness = distance.min().item(), ends[:, distance.argmin()].clone()
        # The gradient of f_k(y) - f_k(x), up to a factor, in a form that survives saturation.
        log_slopes = nn.functional.logsigmoid(odds) + nn.functional.logsigmoid(-odds)
        gradient *= log_slopes.softmax(0)[..., None]
        gradient[((ends == 0) & (gradient < 0)) | ((ends == 1) & (gradient > 0))] = 0
        radius = (radius * torch.where(reached, 1 - pace, 1 + pace / 2)[:, None]).clamp(max=d**0.5)
        length = gradient.square().sum((0, 2)).sqrt().clamp_min(1e-300)[:, None]
        ends = (ends + min(0.5, 4 * pace) * radius * gradient / length).clamp(0, 1)
        middle, span = ends.mean(0), (ends[1] - ends[0]).norm(dim=1, keepdim=True)
        ends = (middle + (ends - middle) * (radius / span).clamp(max=1)).clamp(0, 1)
    if witness is None:
        return math.inf, None
    witness = _zoom(logits, witness, eps)
    upper = (witness[1] - witness[0]).norm().item() * (1 + 1e-12)
    return upper, witness.cpu().numpy()


def _zoom(logits: Logits, pair: Tensor, eps: float) -> Tensor:
    """Move to the shortest stretch of the segment that still reaches eps."""
    shares = torch.linspace(0, 1, 33, dtype=pair.dtype, device=pair.device)
    for _ in range(12):
        points = torch.lerp(pair[0], pair[1], shares[:, None]).clamp(0, 1)
        p = logits(points).softmax(1)
        reached = (p[:, None] - p[None]).abs().amax(2) >= eps + 1e-10
        spans = (shares[:, None] - shares).abs().masked_fill(~reached, 2)
        if spans.min() >= 1:
            break
        pair = points[list(divmod(int(spans.argmin()), len(shares)))]
    return pair
