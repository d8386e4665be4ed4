"""Lower bounds on the accuracy from held-out points, with and without their labels.

The chapter "The bounds on accuracy" proves them.
"""

import numpy as np
from scipy.stats import beta

from paperlib.errors import InputError
from paperlib.reporting.bound import Bound
from paperlib.smoothness.theorems import assumptions, gap_fault

HELD_OUT_BOUNDS = ("Smooth ball", "Margin ball", "Agreeing neighbour", "Held-out labels")


def clopper_pearson(successes: int, trials: int, delta: float = 0.05) -> float:
    """A lower limit on a probability, which is wrong in at most ``delta`` of all samples.

    >>> round(clopper_pearson(10, 10), 4), round(0.05 ** (1 / 10), 4)
    (0.7411, 0.7411)
    """
    if not (0 <= successes <= trials and 0 < delta < 1):
        raise InputError("need 0 <= successes <= trials and 0 < delta < 1")
    if not successes:
        return 0.0
    return float(beta.ppf(delta, successes, trials - successes + 1)) * (1 - 1e-12)


def from_events(name: str, events: np.ndarray, delta: float, reason: str = "") -> Bound:
    """The accuracy that follows if each event, at an independent point, implies a right answer."""
    return Bound.on_accuracy(name, clopper_pearson(int(events.sum()), len(events), delta), reason)


def held_out_certificates(
    *,
    distances: np.ndarray,
    inside_margin_ball: np.ndarray,
    predicted: np.ndarray,
    labels: np.ndarray,
    delta_f: float,
    delta_0: float | None,
    delta: float = 0.05,
) -> list[Bound]:
    """Four lower bounds on the accuracy, each at confidence ``1 - delta`` on its own.

    The first three assume the gap ``delta_0``, and one correct label for each training point.

    Args:
        distances: From each held-out point to each class of the training set.
        inside_margin_ball: Whether it lies within min(delta_0, certified radius) of a training
            point that the model gets right.
        predicted: The model's class at each held-out point; -1 for a tie.
        delta_f: A lower bound on delta_f(exp(-max_loss) - 1/2); 0 if that loss is too large.
    """
    *assuming_gap, from_labels = HELD_OUT_BOUNDS
    held_out = from_events(from_labels, predicted == labels, delta)
    if delta_0 is None or not delta_0 > 0:
        return [*(Bound.refused(name, gap_fault(delta_0, None)) for name in assuming_gap), held_out]
    inside_smooth_ball = distances.min(1) < min(delta_0, delta_f)
    to_predicted = np.where(predicted >= 0, distances[np.arange(len(predicted)), predicted], np.inf)
    events = (inside_smooth_ball, inside_margin_ball, to_predicted < delta_0)
    bounds = [
        from_events(name, event, delta, assumptions(delta_0))
        for name, event in zip(assuming_gap, events, strict=True)
    ]
    return [*bounds, held_out]
