"""The bounds of Jin et al. for one model, and the four from held-out points."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from paperlib.certificates.evidence import Evidence
from paperlib.cover.definition import uncovered
from paperlib.errors import ContradictionError
from paperlib.neighbors.balls import inside_balls
from paperlib.neighbors.by_class import nearest_by_class
from paperlib.reporting.bound import Bound
from paperlib.smoothness import theorems
from paperlib.smoothness.held_out import HELD_OUT_BOUNDS, from_events

THEOREMS = ("Proposition 3.1", "Theorem 3.2", "Theorem 3.3", "Theorem 3.4")
C1 = 0.75  # Proposition 3.1 is taken from this confidence down to 1/2


def jin_bounds(
    evidence: Evidence, gap: float, delta_0: float | None, refutation: str, delta: float
) -> list[Bound]:
    """``THEOREMS`` and then ``HELD_OUT_BOUNDS``, for training classes that are ``gap`` apart.

    Args:
        refutation: Why the data rules out the separation gap ``delta_0``, if it does.
    """
    if not len(evidence.test):
        why = refutation or "every test row is also a training row"
        return [Bound.refused(name, why) for name in (*THEOREMS, *HELD_OUT_BOUNDS)]
    if why := refutation or evidence.refusal:
        bounds = [Bound.refused(name, why) for name in THEOREMS]
    else:
        bounds = theorem_bounds(evidence, gap, delta_0, delta)
    return [*bounds, *held_out_bounds(evidence, delta_0, delta, refutation)]


def held_out_bounds(
    evidence: Evidence, delta_0: float | None, delta: float, refutation: str = ""
) -> list[Bound]:
    """Four lower bounds on the accuracy, each at confidence ``1 - delta`` on its own.

    The first three assume the gap ``delta_0``, and one correct label for each training point.
    The chapter "The bounds on accuracy" proves them.
    """
    *assuming_gap, from_labels = HELD_OUT_BOUNDS
    answers, distances = evidence.test_answers, evidence.distances
    held_out = from_events(from_labels, answers == evidence.y_test, delta)
    if refutation or not delta_0:
        why = refutation or theorems.gap_fault(delta_0, None)
        return [*(Bound.refused(name, why) for name in assuming_gap), held_out]

    in_smooth_ball, in_margin_ball = np.zeros((2, len(answers)), bool)
    if not evidence.refusal:
        in_smooth_ball = distances.min(1) < min(delta_0, evidence.delta_f)
        radii = np.minimum(evidence.train_radii, delta_0)
        if (near := distances.min(1) < radii.max()).any():
            points = evidence.test[near]
            in_margin_ball[near] = inside_balls(evidence.train, radii, points, evidence.device)
    agreeing = distances[np.arange(len(answers)), answers] < delta_0
    events = zip(assuming_gap, (in_smooth_ball, in_margin_ball, agreeing), strict=True)
    assumed = theorems.assumptions(delta_0)
    return [*(from_events(name, event, delta, assumed) for name, event in events), held_out]


def theorem_bounds(
    evidence: Evidence, gap: float, delta_0: float | None, delta: float
) -> list[Bound]:
    """Proposition 3.1 and Theorems 3.2 to 3.4."""
    delta_f, train = evidence.delta_f, evidence.train
    if delta_f > gap / 2 * (1 + 1e-9):
        raise ContradictionError(f"delta_f >= {delta_f:g} contradicts Theorem 3.3's {gap / 2:g}")

    # The theorems are stated on the unit cube, so they get every length divided by the side.
    side = evidence.cube[1] if evidence.cube else 1.0

    def cover(distances: np.ndarray) -> float:
        return max(0.0, 1 - uncovered(distances, train[0].size) / side)

    def as_reported(bound: Bound) -> Bound:
        """Safe against the test set's chance, and with its assumption in the data's units."""
        bound = theorems.with_sampling_error(bound, len(evidence.test), delta)
        if bound.value is None or delta_0 is None:
            return bound
        return replace(bound, reason=theorems.assumptions(delta_0))

    total_cover = cover(evidence.distances)
    accurate = train[evidence.train_losses < -math.log(C1)]
    empirical_accuracy = delta_f_at_c1 = 0.0
    if delta_0 and len(accurate) and total_cover:
        one_class = np.zeros(len(accurate))
        to_accurate = nearest_by_class(accurate, one_class, evidence.test, device=evidence.device)
        empirical_accuracy = min(1.0, cover(to_accurate) / total_cover)
        delta_f_at_c1 = evidence.bracket(C1 - 0.5).lower

    data: dict[str, Any] = {
        "total_cover": total_cover,
        "dimension": train[0].size,
        "delta_0": delta_0 and delta_0 / side,
    }
    model: dict[str, Any] = {"max_loss": evidence.max_loss + 2e-12, "delta_f": delta_f / side}
    kappa = min(delta_f / gap, 0.5) * (1 - 1e-12)
    proposition = theorems.proposition_3_1(
        **data, empirical_accuracy=empirical_accuracy, c1=C1, c2=0.5, delta_f=delta_f_at_c1 / side
    )
    return [
        as_reported(proposition),
        as_reported(theorems.theorem_3_2(**data, **model)),
        theorems.theorem_3_3(empirical_gap=gap, max_loss=evidence.max_loss),
        as_reported(theorems.theorem_3_4(**data, **model, empirical_gap=gap / side, kappa=kappa)),
    ]
