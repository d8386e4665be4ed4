"""What a bound must beat: always answering the largest class."""

import numpy as np

from paperlib.reporting.rounding import round_up
from paperlib.reporting.summary import Lines

NO_BETTER = "no better than always answering the largest class"
INDEPENDENT = "the rows are independent draws"


def largest_class(labels: np.ndarray) -> np.ndarray:
    """The commonest label, as an array of one; of several, the first in sorted order."""
    classes, counts = np.unique(labels, return_counts=True)
    return classes[[counts.argmax()]]


def majority_error(known: np.ndarray, asked: np.ndarray) -> float:
    """The error on the labels ``asked`` of always answering the commonest of those ``known``.

    >>> majority_error(np.array([7, 7, 3]), np.array([7, 3, 3, 3]))
    0.75
    """
    return float((asked != largest_class(known)).mean())


def error_lines(bound: float, delta: float, majority: float, chance: float) -> Lines:
    """A bound on the error, beside the errors of the largest class and of a uniform guess."""
    shown, remark = round_up(bound, 3), ""
    if shown >= chance:
        remark = f" (vacuous, and {NO_BETTER})"
    elif shown >= majority:
        remark = f" ({NO_BETTER})"
    return [
        ("Error", f"at most {shown:.3f}, with probability {1 - delta:.10g}{remark}"),
        ("Majority error", f"{majority:.3f}, by always answering the largest class"),
    ]


def copies_lines(bounds: tuple[float, ...]) -> Lines:
    """What copies among the rows do to a bound, if there are any."""
    if len(bounds) == 1:
        return []
    first, worst = round_up(bounds[0], 3), round_up(max(bounds[1:]), 3)
    text = f"the bound is {first:.3f} if they are independent draws, and {worst:.3f} if not"
    return [("Copies", text)]
