"""The lower bounds on accuracy of Jin et al., Section 3.

The chapter "The bounds on accuracy" states and proves them.

Each function checks every hypothesis that its arguments can show. Two are about the true labels,
which no sample reveals:

- The separation gap. Data bounds delta_0 only from above, so a bound that needs it does not apply
  until the caller assumes a value. A value above ``empirical_gap`` is refused.
- Each training point has exactly one correct label. Where the true label sets are known, pass them
  as ``tags``, a matrix of booleans with a row for each training point. Otherwise the bound names
  this as an assumption.
"""

import math

import numpy as np

from paperlib.errors import InputError
from paperlib.reporting.bound import Bound

_NO_GAP = "it needs the true separation gap delta_0, which no sample can supply"
_SLACK = 1 + 1e-9  # a distance that was computed in two ways refutes nothing by its last digits


def accuracy_floor(cover: float, dimension: int, radius: float) -> float:
    """Proposition 2.7 and Theorem 3.2's right side: 1 - sqrt(d) (1 - rho) / radius, rounded down.

    >>> round(accuracy_floor(0.99, 1, 0.04), 6)
    0.75
    """
    if not (0 <= cover <= 1 and dimension >= 1 and radius >= 0):
        raise InputError(
            "need a cover in [0, 1], a dimension >= 1 and a radius >= 0, "
            f"not {cover}, {dimension} and {radius}"
        )
    if not radius:
        return -math.inf
    missed = math.sqrt(dimension) * (1 - cover) / radius * (1 + 1e-12)
    return math.nextafter(1 - missed, -math.inf)


def assumptions(delta_0: float, tags: np.ndarray | None = None) -> str:
    """What a bound rests on that no sample shows."""
    single = " and each training point has only one correct label" if tags is None else ""
    return f"if delta_0 >= {delta_0:g}{single}"


def _labels_fault(tags: np.ndarray | None, empirical_gap: float | None) -> str:
    """Why this is not a single-label training set, if the arguments show that."""
    if tags is not None:
        if np.ndim(tags) != 2:
            raise InputError("tags needs a row for each training point and a column for each label")
        counts = np.count_nonzero(tags, axis=1)
        if (counts != 1).any():
            row = int((counts != 1).argmax())
            return f"training point {row} has {counts[row]} correct labels, not one"
    if empirical_gap is not None and not empirical_gap >= 0:
        raise InputError(f"the empirical gap is a distance, not {empirical_gap}")
    return "one training point stands under two labels" if empirical_gap == 0 else ""


def gap_fault(delta_0: float | None, empirical_gap: float | None) -> str:
    """Why ``delta_0`` cannot be the separation gap, if the arguments show that."""
    if delta_0 is None:
        return _NO_GAP
    if not delta_0 > 0:
        return "the separation gap is not positive"
    if empirical_gap is not None and delta_0 > empirical_gap * _SLACK:
        return f"two training points with different labels are closer than delta_0 = {delta_0:g}"
    return ""


def _loss_fault(max_loss: float, c: float) -> str:
    if not 0.5 <= c < 1:
        raise InputError(f"c must lie in [0.5, 1), not {c}")
    if max_loss < 0:
        raise InputError(f"a cross-entropy is not negative, but max_loss is {max_loss}")
    if max_loss < -math.log(c):
        return ""
    return f"the largest training loss, {max_loss:.3g}, is not below -ln {c:g}"


def _ceiling_fault(delta_f: float, empirical_gap: float | None) -> str:
    if empirical_gap is None or not delta_f > empirical_gap / 2 * _SLACK:
        return ""
    return f"delta_f = {delta_f:g} is above delta_T / 2, which Theorem 3.3 rules out"


def _markov(
    name: str,
    fault: str,
    cover: float,
    dimension: int,
    delta_f: float,
    delta_0: float | None,
    tags: np.ndarray | None,
) -> Bound:
    """The step that the three accuracy bounds share: Markov's inequality on the distances."""
    if fault or delta_0 is None:
        return Bound.refused(name, fault)
    if not delta_f >= 0:
        raise InputError(f"delta_f is a distance, not {delta_f}")
    # Proposition 2.7 is stated for radii up to the cube's diameter.
    delta = min(delta_0, delta_f, math.sqrt(max(dimension, 0)))
    value = accuracy_floor(cover, dimension, delta)
    return Bound.on_accuracy(name, value, assumptions(delta_0, tags))


def proposition_3_1(
    *,
    total_cover: float,
    empirical_accuracy: float,
    dimension: int,
    c1: float,
    c2: float,
    delta_f: float,
    delta_0: float | None,
    empirical_gap: float | None = None,
    tags: np.ndarray | None = None,
) -> Bound:
    """A lower bound on the c2-accuracy, from Definition 2.14's c1-accuracy on the training set.

    It is 1 - sqrt(d) (1 - empirical_accuracy * rho) / min(delta_0, delta_f), where ``delta_f`` is a
    lower bound on delta_f(c1 - c2).
    """
    if not 0.5 <= c2 < c1 <= 1:
        return Bound.refused("Proposition 3.1", "it needs 0.5 <= c2 < c1 <= 1")
    if not 0 <= empirical_accuracy <= _SLACK:
        raise InputError(f"the empirical accuracy lies in [0, 1], not at {empirical_accuracy}")
    fault = _labels_fault(tags, empirical_gap) or gap_fault(delta_0, empirical_gap)
    cover = min(empirical_accuracy, 1) * total_cover
    return _markov("Proposition 3.1", fault, cover, dimension, delta_f, delta_0, tags)


def theorem_3_2(
    *,
    total_cover: float,
    dimension: int,
    max_loss: float,
    delta_f: float,
    delta_0: float | None,
    c: float = 0.5,
    empirical_gap: float | None = None,
    tags: np.ndarray | None = None,
) -> Bound:
    """The c-accuracy is at least 1 - sqrt(d) (1 - rho) / min(delta_0, delta_f).

    ``delta_f`` is a lower bound on delta_f(exp(-max_loss) - c).

    >>> known = {"total_cover": 0.99, "dimension": 1, "max_loss": 0.2, "delta_f": 0.03}
    >>> print(theorem_3_2(**known, delta_0=0.1, tags=np.array([[1, 0], [0, 1]])))
    Theorem 3.2: holds, accuracy >= 0.6666 (if delta_0 >= 0.1)
    >>> print(theorem_3_2(**known, delta_0=0.1, tags=np.array([[1, 0], [1, 1]])))
    Theorem 3.2: does not apply, because training point 1 has 2 correct labels, not one
    """
    fault = (
        _loss_fault(max_loss, c)
        or _labels_fault(tags, empirical_gap)
        or gap_fault(delta_0, empirical_gap)
        or _ceiling_fault(delta_f, empirical_gap)
    )
    return _markov("Theorem 3.2", fault, total_cover, dimension, delta_f, delta_0, tags)


def theorem_3_3(
    *, empirical_gap: float, max_loss: float, c: float = 0.5, tags: np.ndarray | None = None
) -> Bound:
    """The ceiling delta_T / 2 on delta_f(exp(-max_loss) - c).

    It assumes nothing where the gap and the loss were both taken with one given label a point.
    """
    name = "Theorem 3.3"
    fault = _loss_fault(max_loss, c) or _labels_fault(tags, empirical_gap)
    if fault:
        return Bound.refused(name, fault)
    return Bound(name, "delta_f", empirical_gap / 2, "holds")


def theorem_3_4(
    *,
    total_cover: float,
    dimension: int,
    max_loss: float,
    empirical_gap: float,
    kappa: float,
    delta_f: float,
    delta_0: float | None,
    tags: np.ndarray | None = None,
) -> Bound:
    """Part (ii): the accuracy is at least 1 - sqrt(d) (1 - rho) / min(delta_0, kappa delta_T).

    Eq. 4, kappa delta_T <= delta_f, is checked against the certified ``delta_f``.
    """
    radius = kappa * empirical_gap
    unshown = (
        f"Eq. 4 needs 0 < kappa delta_T <= delta_f, and kappa {kappa:g} is not proved to meet it"
    )
    fault = (
        _loss_fault(max_loss, 0.5)
        or _labels_fault(tags, empirical_gap)
        or gap_fault(delta_0, empirical_gap)
        or _ceiling_fault(delta_f, empirical_gap)
        or ("" if 0 < radius <= delta_f else unshown)
    )
    return _markov("Theorem 3.4", fault, total_cover, dimension, radius, delta_0, tags)


def with_sampling_error(bound: Bound, points: int, delta: float) -> Bound:
    """Make one of the accuracy bounds above safe when the cover was estimated from ``points``.

    Their proofs need only the mean of min(r, radius) / radius, to which Hoeffding's inequality
    applies.
    """
    if not (points >= 1 and 0 < delta < 1):
        raise InputError("need at least one point and 0 < delta < 1")
    if bound.value is None:
        return bound
    allowance = math.sqrt(math.log(1 / delta) / (2 * points))
    return Bound.on_accuracy(bound.name, bound.value - allowance, bound.reason)
