"""Lower bounds on the accuracy from what happens at held-out points."""

import numpy as np
from scipy.stats import beta

from paperlib.errors import InputError
from paperlib.reporting.bound import Bound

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
