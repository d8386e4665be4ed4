"""Branch and bound for the closest two points whose probabilities differ by eps, in 1-D and 2-D.

The search keeps triples (box A, box B, class k) that may still hold points x in A and y in B
with f_k(y) - f_k(x) >= eps closer together than the best pair so far, and splits their boxes.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np

from paperlib.inputs.tensors import chunks
from paperlib.models.dense import ROUNDOFF
from paperlib.smoothness.enclosures import Enclosure, enclose_softmax

Enclose = Callable[[np.ndarray, np.ndarray], Enclosure]
MAX_TRIPLES = 1_000_000  # past this many survivors the search stops, with a wider bracket
_MAX_ROUNDS, _CHUNK, _TRIALS = 60, 2048, 12


@dataclass
class _Boxes:
    start: np.ndarray
    end: np.ndarray
    enclose: Enclose

    def __post_init__(self) -> None:
        self.centre = (self.start + self.end) / 2
        self.half = (self.end - self.start) / 2
        parts = []
        for part in chunks(len(self.centre), _CHUNK):
            centre, half = self.centre[part], self.half[part] + 2 * ROUNDOFF
            model, low, high = enclose_softmax(self.enclose(centre, half), half)
            parts.append((*model, low, high))
        self.value, self.slope, self.error, self.low, self.high = map(
            np.concatenate, zip(*parts, strict=True)
        )

    def split(self, which: np.ndarray, cuts: int) -> "_Boxes":
        """Cut each axis into ``cuts`` parts. Children of one box follow each other."""
        start, end, d = self.start[which, None], self.end[which, None], self.start.shape[1]
        corner = np.array(list(product(range(cuts), repeat=d)))

        def cut(at: np.ndarray) -> np.ndarray:
            return np.where(at == cuts, end, start + (end - start) * (at / cuts)).reshape(-1, d)

        return _Boxes(cut(corner), cut(corner + 1), self.enclose)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.sqrt((vectors**2).sum(0)), 1e-150)


def _least_distance(
    boxes: _Boxes, a: np.ndarray, b: np.ndarray, k: np.ndarray, eps: float
) -> np.ndarray:
    """For each triple, a lower bound on ||y - x|| among its pairs with f_k(y) - f_k(x) >= eps.

    For any unit vector n and any rate s > 0, ||y - x|| >= n.(y - x), and the linear models bound
    f_k(y) - f_k(x) - s n.(y - x) over the two boxes. A few good choices of n and s are tried.
    """
    offset = (boxes.centre[b] - boxes.centre[a]).T.copy()
    half = np.concatenate([boxes.half[a].T, boxes.half[b].T]) + 2 * ROUNDOFF
    slope = np.concatenate([boxes.slope[a, :, k].T, boxes.slope[b, :, k].T])
    d = len(offset)
    lacking = eps - (boxes.value[b, k] - boxes.value[a, k]) - boxes.error[a, k] - boxes.error[b, k]
    least = np.sqrt((np.maximum(np.abs(offset) - half[:d] - half[d:], 0) ** 2).sum(0))
    along_slope = _unit(slope[:d] + slope[d:])
    for n in [along_slope] if d == 1 else [along_slope, _unit(offset)]:
        both = np.concatenate([n, n])
        rates = np.maximum((slope * both).reshape(2, d, -1).sum(1), 1e-9)
        for rate in rates:
            spare = lacking - (half * np.abs(slope - rate * both)).sum(0)
            least = np.maximum(least, (n * offset).sum(0) + spare / rate - 8 * ROUNDOFF)
    return least


def _best_witness(
    boxes: _Boxes, a: np.ndarray, b: np.ndarray, k: np.ndarray, eps: float, tolerance: float
) -> tuple[float, np.ndarray]:
    """Stretch or shrink the most promising pairs of centres, and keep the best one proved."""
    x, y = boxes.centre[a], boxes.centre[b]
    n, length = _unit((y - x).T).T, np.linalg.norm(y - x, axis=1)
    lacking = eps - (boxes.value[b, k] - boxes.value[a, k])
    rate = ((boxes.slope[a, :, k] + boxes.slope[b, :, k]) * n).sum(1)
    size = np.minimum(boxes.half[a].max(1), boxes.half[b].max(1))
    stretch = np.maximum(lacking / np.maximum(rate, 1e-9), -size)
    score = np.where(stretch <= size, length + 2 * stretch, 1e6 + lacking)
    top = np.argpartition(score, min(_TRIALS, len(score) - 1))[:_TRIALS]
    extra = tolerance / 8 + size[top] * np.array([0, 1 / 512, 1 / 64, 1 / 8, 1])[:, None]
    moves = np.vstack([np.minimum(stretch, size)[top] + extra, np.zeros(len(top))])[..., None]
    ends = np.clip([x[top] - moves * n[top], y[top] + moves * n[top]], 0, 1)
    ends = ends.reshape(2, -1, x.shape[1])
    flat = ends.reshape(-1, x.shape[1])
    points = _Boxes(flat, flat, boxes.enclose)
    proved = (points.low[ends.shape[1] :] - points.high[: ends.shape[1]]).max(1) >= eps
    distance = np.where(proved, np.linalg.norm(ends[1] - ends[0], axis=1), np.inf)
    return float(distance.min()) * (1 + 8 * ROUNDOFF), ends[:, distance.argmin()]


def search_pairs(
    enclose: Enclose, start: np.ndarray, end: np.ndarray, eps: float, tolerance: float
) -> tuple[float, float, np.ndarray | None]:
    """(lower, upper, witness) for delta_f(eps) on the boxes from ``start`` to ``end``."""
    boxes = _Boxes(start, end, enclose)
    d, classes = start.shape[1], boxes.value.shape[1]
    cuts = 8 if d == 1 else 2
    watched = 1 if classes == 2 else classes  # with two classes, f_1 = 1 - f_0
    a, b, k = np.nonzero(boxes.high[None, :, :watched] >= boxes.low[:, None, :watched] + eps)
    settled, upper, witness = np.inf, np.inf, None  # `settled` bounds all discarded triples
    for round_number in range(_MAX_ROUNDS):
        if not len(a):
            break
        # In 1-D, three correct digits come cheaply even when delta_f is below the tolerance.
        width = min(tolerance, max(upper / 1000, 1e-11)) if d == 1 else tolerance
        parts = chunks(len(a), 16 * _CHUNK)
        least = np.concatenate([_least_distance(boxes, a[p], b[p], k[p], eps) for p in parts])
        near = least < upper
        if near.any():
            distance, pair = _best_witness(boxes, a[near], b[near], k[near], eps, width)
            if distance < upper:
                upper, witness = distance, pair
        size = boxes.half.max(1)  # once boxes are tiny, only rounding keeps the bracket open
        survives = (least < upper - 0.99 * width) & (np.maximum(size[a], size[b]) > width / 1000)
        crowded = survives.sum() > MAX_TRIPLES or round_number == _MAX_ROUNDS - 1
        if crowded or not survives.any():
            settled = min(settled, least.min())
            break
        settled = min(settled, least[~survives].min(initial=np.inf))
        used, renumbered = np.unique([a[survives], b[survives]], return_inverse=True)
        boxes = boxes.split(used, cuts)
        a, b = renumbered.reshape(2, -1, 1) * cuts**d + np.arange(cuts**d)
        k = k[survives, None]
        triple, i, j = np.nonzero(boxes.high[b, k][:, None, :] >= boxes.low[a, k][:, :, None] + eps)
        a, b, k = a[triple, i], b[triple, j], k[triple, 0]
    return float(min(settled, upper)) * (1 - 64 * ROUNDOFF), upper, witness
