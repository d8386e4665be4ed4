"""Linear models of a network on small boxes, each with a proved error that includes rounding."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from paperlib.models.dense import ROUNDOFF, Layer, spectral_norm

_TRACKED = 6  # per layer, this many error terms keep their sign, so that later layers can cancel


class Enclosure(NamedTuple):
    """On each box, the function is within ``error`` of ``value + (x - centre) @ slope``."""

    value: np.ndarray  # (boxes, outputs)
    slope: np.ndarray  # (boxes, d, outputs)
    error: np.ndarray  # (boxes, outputs)


@dataclass(frozen=True)
class Polyline:
    """The logits of a ReLU network on [0, 1]: linear between the knots, up to ``error``."""

    knots: np.ndarray
    logits: np.ndarray
    error: np.ndarray

    def enclose(self, centre: np.ndarray, half: np.ndarray) -> Enclosure:
        """Enclose the logits on intervals that each lie within one piece."""
        piece = np.searchsorted(self.knots[1:-1], centre[:, 0])
        start, left = self.knots[piece, None], self.logits[piece]
        slope = (self.logits[piece + 1] - left) / (self.knots[piece + 1, None] - start)
        error = self.error + 4 * ROUNDOFF * np.abs(slope)
        return Enclosure(left + slope * (centre - start), slope[:, None], error)


def linear_pieces(layers: Sequence[Layer]) -> Polyline:
    """Find every kink of a ReLU network with one input, layer by layer."""
    knots = np.array([0.0, 1.0])
    values, error, error_norm = knots[:, None], np.zeros(1), 0.0
    alive = None  # in a wide layer, the units that are on somewhere
    for full in layers:
        layer = full if alive is None else Layer(full.weight[:, alive], full.bias)
        local = layer.rounding(np.abs(values).max(0))
        values = values.dot(layer.weight.T) + layer.bias
        error = np.abs(layer.weight).dot(error)
        norm, alive = math.sqrt(error.dot(error)), None
        if norm > 1e-11 and min(layer.weight.shape) <= 1024:
            # Through many layers, the error grows far more slowly in l2 than unit by unit.
            norm = min(norm, error_norm * spectral_norm(layer.weight))
            error = np.minimum(error, norm)
        if full.activation == "relu":
            if full.leak == 0 and len(error) > 40 and full is not layers[-1]:
                alive = values.max(0) + error + local > 0
                values, error, local = values[:, alive], error[alive], local[alive]
            knots, values, missed = _add_kinks(knots, values)
            values, local = np.maximum(values, full.leak * values), local + missed
        error, error_norm = error + local, norm + math.sqrt(local.dot(local))
    return Polyline(knots, values, error + 8 * ROUNDOFF * np.abs(values).max(0))


def _crossings(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Where a unit changes sign between two knots, as a flat index, and its values there."""
    flat, width = values.ravel(), values.shape[1]
    positive = flat > 0
    (place,) = (positive[: len(flat) - width] != positive[width:]).nonzero()
    return place, flat[place], flat[width:][place]


def _add_kinks(knots: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Add a knot at each zero of a unit. Also return by how much rounded knots miss the zeros."""
    place, left, right = _crossings(values)
    piece, lengths = place // values.shape[1], knots[1:] - knots[:-1]
    zeros = np.minimum(knots[piece] + lengths[piece] * (left / (left - right)), 1.0)
    finer = np.array(sorted({*knots.tolist(), *zeros.tolist()}))
    piece = knots[1:-1].searchsorted(finer)
    share = (finer - knots[piece]) / lengths[piece]
    values = values.take(piece, 0) + share[:, None] * (values[1:] - values[:-1]).take(piece, 0)
    place, left, right = _crossings(values)
    missed = np.zeros(values.shape[1])
    np.maximum.at(missed, place % values.shape[1], np.minimum(np.abs(left), np.abs(right)))
    return finer, values, missed


def enclose_logits(layers: Sequence[Layer], centre: np.ndarray, half: np.ndarray) -> Enclosure:
    """Push boxes through the network in affine arithmetic."""
    boxes, d = centre.shape
    value, error = centre, np.zeros_like(centre)
    terms = np.broadcast_to(np.eye(d), (boxes, d, d))  # the slopes, then tracked error terms
    ranges = half  # how far each term's variable reaches
    reach = half
    for layer in layers:
        error = error @ np.abs(layer.weight).T + layer.rounding(np.abs(value) + reach)
        value = value @ layer.weight.T + layer.bias
        terms = (terms.reshape(-1, terms.shape[2]) @ layer.weight.T).reshape(
            boxes, -1, len(layer.bias)
        )
        reach = (ranges[:, None] @ np.abs(terms))[:, 0] + error
        if layer.activation == "none":
            continue
        value, gain, slack = _relax(layer, value, reach)
        terms, error, reach = terms * gain[:, None], error * gain, reach * gain + slack
        if layer is not layers[-1] and layer is not layers[-2] and slack.shape[1] > _TRACKED:
            largest = np.argpartition(slack, -_TRACKED, axis=1)[:, -_TRACKED:]
            ranges = np.concatenate([ranges, np.take_along_axis(slack, largest, 1)], 1)
            terms = np.concatenate([terms, largest[:, :, None] == np.arange(slack.shape[1])], 1)
            np.put_along_axis(slack, largest, 0.0, 1)
        error = error + slack
    error = error + (ranges[:, None, d:] @ np.abs(terms[:, d:]))[:, 0]
    return Enclosure(value, terms[:, :d], error)


def _relax(layer: Layer, z: np.ndarray, reach: np.ndarray) -> tuple[np.ndarray, ...]:
    """(value, gain, slack) with |activation(z + t) - value - gain t| <= slack for |t| <= reach."""
    low, high = z - reach, z + reach
    if layer.activation == "relu":
        rise, fall = np.maximum(high, 0), np.maximum(-low, 0)
        chord = rise / np.maximum(rise + fall, 1e-300)
        slack = (1 - layer.leak) * chord * fall / 2
        gain = layer.leak + (1 - layer.leak) * chord
        return gain * z + slack, gain, slack + 4 * ROUNDOFF * gain * reach
    curve, steepness = (np.tanh, 2.0) if layer.activation == "tanh" else (expit, 1.0)

    def derivative(t: np.ndarray) -> np.ndarray:
        return steepness**2 * expit(steepness * t) * expit(-steepness * t)

    # The second derivative is at most `steepness` times the first, and at most .77 or .0963.
    bend = np.minimum(steepness * derivative(np.clip(0, low, high)), 0.0963 * steepness**3)
    tangent_slack, flat_slack = bend * reach**2 / 2, (curve(high) - curve(low)) / 2
    tangent = tangent_slack < flat_slack
    value = np.where(tangent, curve(z), curve(low) + flat_slack)
    return value, tangent * derivative(z), np.minimum(tangent_slack, flat_slack) + 16 * ROUNDOFF


def enclose_softmax(
    logits: Enclosure, half: np.ndarray
) -> tuple[Enclosure, np.ndarray, np.ndarray]:
    """Enclose the probabilities, and also give their least and greatest values on each box."""
    z, slope, error = logits
    if z.shape[1] == 1:  # a single logit stands for (0, z)
        z, slope, error = (np.concatenate([np.zeros_like(part), part], -1) for part in logits)
    others = 1 - np.eye(z.shape[1])
    # Axes: box, (input,) class k, rival j. All depends on how far each rival leads class k.
    lead = z[:, None, :] - z[:, :, None]
    lead_slope = slope[:, :, None, :] - slope[:, :, :, None]
    lead_error = (error[:, None, :] + error[:, :, None]) * others
    reach = np.einsum("bd,bdkj->bkj", half, np.abs(lead_slope)) + lead_error
    p, low, high = 1 / np.exp(np.minimum([lead, lead + reach, lead - reach], 700)).sum(-1)
    rounding = 16 * ROUNDOFF * z.shape[1]
    # Along a line, |p_k''| <= p_k * (the sum over j of p_j reach_kj^2) <= max(reach^2) / 4.
    bend = np.minimum(high * np.einsum("bj,bkj->bk", high, reach**2), (reach**2).max(-1) / 4)
    p_error = p * np.einsum("bj,bkj->bk", p, lead_error) + bend / 2 + rounding
    p_slope = -p[:, None] * np.einsum("bj,bdkj->bdk", p, lead_slope)
    return Enclosure(p, p_slope, p_error), low - rounding, high + rounding
