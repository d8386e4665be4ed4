"""A bound on the error from the size of the weights and the training set alone.

It follows Bartlett's argument by two routes with explicit constants. The book's chapter
"A certificate" proves both.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from paperlib.errors import InputError, check_delta
from paperlib.inputs.arrays import as_labelled
from paperlib.inputs.counting import counted_rows
from paperlib.inputs.limits import HUGE
from paperlib.models.classifier import Classifier, Outputs
from paperlib.models.dense import Layer
from paperlib.reporting.baseline import INDEPENDENT, NO_BETTER, majority_error
from paperlib.reporting.rounding import round_up
from paperlib.weights.gaps import covering_gap, rademacher_gap
from paperlib.weights.margins import margin_error
from paperlib.weights.normal_form import SAFETY, l1_size, normalised_outputs, unit_layers

_MAX_MARGIN_STEPS = 200


@dataclass(frozen=True)
class WeightCertificate:
    """With probability 1 - ``delta`` over the training set, the error is at most ``bound``.

    ``bound = training_term + min(covering_gap, rademacher_gap) + outside``, at the best ``margin``.

    Attributes:
        vacuous: The bound is at least 1/2, which a coin achieves.
        training_term: The margin error, or the mean ramp loss if that was asked for.
        margin: For the output divided by its own l1 size.
        sizes: The largest l1 norm of a unit in each hidden layer, rounded up to the grid.
        penalty: The union bound's price for choosing ``sizes`` and ``margin`` after training.
        covering_gap: Infinite where that route does not apply: for ReLU, and for the ramp loss.
        examples: The rows that were counted: all, or fewer where rows repeat and that is worse.
        inputs: The number of a point's values, plus one for the bias.
        majority_error: That of always answering the larger class, on the training set.
        outside: After rescaling, a bound on the share of new inputs that fall outside [-1, 1].
    """

    bound: float
    vacuous: bool
    route: str
    training_term: float
    covering_gap: float
    rademacher_gap: float
    margin: float
    sizes: tuple[float, ...]
    penalty: float
    examples: int
    inputs: int
    delta: float
    majority_error: float
    outside: float = 0.0

    def __str__(self) -> str:
        shown, verdict = round_up(self.bound, 3), "holds"
        if self.vacuous:
            verdict = "vacuous: a coin does as well"
        elif shown >= self.majority_error:
            verdict = f"holds, but {NO_BETTER}"
        return (
            f"error <= {shown:.3f} with probability {1 - self.delta:g} ({verdict}), by the "
            f"{self.route} route at margin {self.margin:.3g}\n"
            f"assumed: {INDEPENDENT}\n"
            f"majority error {self.majority_error:.3f}"
        )


def _grid_step(value: float) -> int:
    """The least i >= 0 with value <= 2^(i / 4)."""
    return math.ceil(4 * math.log2(max(1.0, value)))


def _price(index: int) -> float:
    return math.log((index + 1) * (index + 2))  # the shares 1 / ((i + 1)(i + 2)) sum to 1


def weight_certificate(
    model: Any,
    x: Any,
    y: Any,
    delta: float = 0.05,
    *,
    ramp: bool = False,
    rescale: bool = False,
    outputs: Outputs = "auto",
) -> WeightCertificate:
    """Bound the error of a two-class network from its training set and its weights' size.

    The bound is the margin error plus a gap that grows with the product of the layers' l1 sizes
    over the margin, and falls as 1 / sqrt(m). The chapter "A certificate" derives it.

    The model is fully connected, of any depth, with tanh, sigmoid or ReLU units. It has one
    output, whose sign is the class, or two logits. The examples must be independent draws, and
    any scaling of the inputs must have been fixed before seeing them. Where rows repeat, the
    bound is the worst of those with and without the copies.

    Args:
        x: The training inputs. Every input that can ever occur must lie in [-1, 1].
        y: The labels: 0 and 1, or -1 and 1.
        delta: The share of training sets on which the bound may be wrong.
        ramp: Charge a point below the margin only in proportion to its shortfall. That is
            tighter, and takes the Rademacher route alone. Decide before seeing the result.
        rescale: Take inputs of any size. They are divided by a factor that brings the training
            set into [-1, 1], and the bound pays for that choice and for new inputs beyond it.
        outputs: As for :func:`certify`.

    Raises:
        InputError: An input, a label or a layer is outside the proof; the message names it.

    >>> from torch import nn
    >>> model = nn.Linear(1, 1, bias=False)
    >>> _ = nn.init.ones_(model.weight)
    >>> y = np.tile([-1, 1], 5000)
    >>> print(weight_certificate(model, y * np.linspace(0.9, 1, 10_000), y))
    error <= 0.045 with probability 0.95 (holds), by the covering route at margin 0.841
    assumed: the rows are independent draws
    majority error 0.500
    """
    points, labels = as_labelled(x, y)
    classifier = Classifier(model, points.shape[1:], points, outputs)
    layers = unit_layers(classifier)
    found = certificates_by_counting(layers, points, classifier.codes(labels), delta, ramp, rescale)
    return max(found, key=lambda certificate: certificate.bound)


def certificates_by_counting(
    layers: Sequence[Layer],
    points: np.ndarray,
    codes: np.ndarray,
    delta: float,
    ramp: bool = False,
    rescale: bool = False,
) -> list[WeightCertificate]:
    """For :func:`unit_layers` and labels 0 and 1, a certificate for each counting of the rows."""
    check_delta(delta)
    low, high = float(points.min()), float(points.max())
    if not rescale and (low < -1 or high > 1):
        raise InputError(
            f"the proof needs inputs in [-1, 1], but they span [{low:g}, {high:g}]; "
            "pass rescale=True"
        )
    if max(-low, high) > HUGE:
        raise InputError(f"inputs beyond {HUGE:g} cannot be rescaled")
    paid = 0.0
    if rescale:
        # The factor comes from a grid, and half of delta goes to the inputs that it leaves out.
        step = _grid_step(max(-low, high))
        factor, paid = 2 ** (step / 4) * SAFETY, _price(step) + math.log(2)
        points, layers = points / np.float64(factor), list(layers)
        layers[0] = replace(layers[0], weight=layers[0].weight * factor)
        size = l1_size(layers[-1]) * SAFETY or 1  # without a hidden layer, it has grown
        layers[-1] = Layer(layers[-1].weight / size, layers[-1].bias / size)
    outputs = normalised_outputs(layers, points)
    if not np.isfinite(outputs).all():
        raise InputError("the model outputs NaN or infinity")
    return [
        _best_margin(layers, outputs[rows], 2 * codes[rows] - 1, delta, ramp, paid)
        for rows in counted_rows(points, codes)
    ]


def _best_margin(
    layers: Sequence[Layer],
    outputs: np.ndarray,
    labels: np.ndarray,
    delta: float,
    ramp: bool,
    paid: float,
) -> WeightCertificate:
    """The least bound over the margins 2^(-i / 4). ``paid`` is the penalty for rescaling."""
    hidden, m, inputs = layers[:-1], len(labels), layers[0].weight.shape[1] + 1
    steps = [_grid_step(l1_size(layer) / SAFETY) for layer in hidden]
    sizes = tuple(2 ** (step / 4) * SAFETY**2 for step in steps)
    outputs = outputs - labels * 1e-11 * math.prod(sizes)  # rounding must not help a margin
    relu = [layer.activation == "relu" for layer in hidden]
    both_routes = not (ramp or any(relu))
    share = delta / 2 if both_routes else delta
    # A region of mass p escapes all m rows with probability at most exp(-p m).
    outside = (paid + math.log(1 / delta)) / m if paid else 0.0
    majority, candidates = majority_error(labels, labels), []
    for step in range(_MAX_MARGIN_STEPS):
        margin, penalty = 2 ** (-step / 4), paid + sum(map(_price, [*steps, step]))
        setting = (sizes, margin, inputs, m, share, penalty)
        gaps = {
            "covering": covering_gap(*setting) if both_routes else math.inf,
            "Rademacher": rademacher_gap(*setting, relu),
        }
        term = margin_error(outputs, labels, margin)
        if ramp:
            term = float(np.clip(1 - labels * outputs / margin, 0, 1).mean())
        route = min(gaps, key=gaps.__getitem__)
        bound = (term + gaps[route] + outside) * SAFETY
        candidate = WeightCertificate(
            bound=bound,
            vacuous=bool(round_up(bound, 3) >= 0.5),
            route=route,
            training_term=term,
            covering_gap=gaps["covering"],
            rademacher_gap=gaps["Rademacher"],
            margin=margin,
            sizes=sizes,
            penalty=penalty,
            examples=m,
            inputs=inputs,
            delta=delta,
            majority_error=majority,
            outside=outside,
        )
        candidates.append(candidate)
        if gaps[route] >= min(candidate.bound for candidate in candidates):
            break  # smaller margins only widen the gap
    return min(candidates, key=lambda candidate: candidate.bound)
