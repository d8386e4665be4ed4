"""Telling the columns of a table that only name or count its rows, or say whose they are."""

import re
from collections.abc import Hashable
from enum import Enum
from typing import Any

import numpy as np
import pandas as pd

_PEOPLE = "client|customer|donor|employee|household|participant|patient|person|respondent|speaker"
_PEOPLE += "|student|subj|subject|user"
_OWNERS = f"{_PEOPLE}|case|item|order|passenger|product|record|row|sample"
_WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")
# These match a name's words, in lower case and one space apart.
_SAYS_SO = re.compile(
    rf"(.* )?(id|uid|uuid|guid|identifier)( \d+| no| number)?|id .*|({_OWNERS})id"
)
_ROW_NAMES = re.compile(r"row ?names( \d+)?|unnamed 0( \d+)?|index level \d+")
_HINTS = re.compile(r"|index|idx|row|level 0|(.* )?(no|nr|num|number|serial|key)")
_PERSON = re.compile(rf"({_PEOPLE})( ?id| (no|nr|num|number|code|name))?")
_NEARLY_ALL = 0.9


class Sign(Enum):
    """What gives an identifier away."""

    NAME = "its name says so"
    PERSON = "it says whose row it is"
    COUNTER = "it is a row-number column"
    RISING = "its whole numbers rise from row to row, as no independent draws do"
    UNIQUE_TEXT = "its text differs in nearly every row"


def _words(name: Hashable) -> str:
    return _WORD_BREAK.sub(" ", str(name)).strip().lower()


def named_as_identifier(name: Hashable) -> bool:
    """Whether a column's name says that it is one.

    >>> [named_as_identifier(name) for name in ("Patient ID", "SampleId", "citric acid")]
    [True, True, False]
    """
    return bool(_SAYS_SO.fullmatch(_words(name))) or holds_row_names(name)


def says_whose(name: Hashable) -> bool:
    """Whether an identifier says what it identifies. ``Patient ID`` does, and ``Id`` does not."""
    return _words(name) not in ("id", "identifier")


def is_about_people(name: Hashable) -> bool:
    """Whether the name is like ``patient``, ``Subject No`` or ``userId``."""
    return bool(_PERSON.fullmatch(_words(name)))


def _names_people(values: Any, name: Hashable) -> bool:
    """Whether a column such as ``patient`` has many names or whole numbers."""
    if not is_about_people(name) or values.ndim > 1:
        return False
    distinct = pd.Series(values).dropna().drop_duplicates()
    if not isinstance(values, pd.Categorical):
        return len(distinct) >= 10 and not (distinct % 1).any()
    # Without digits, subjects may be those of a school.
    return len(distinct) >= 10 and (_words(name) != "subject" or distinct.str.contains(r"\d").all())


def holds_row_names(name: Hashable) -> bool:
    """Whether a column has the name that R or pandas gives to the labels of the rows."""
    return bool(_ROW_NAMES.fullmatch(_words(name)))


def nearly_unique_integers(values: Any) -> bool:
    if not isinstance(values, np.ndarray) or values.ndim > 1 or (values % 1).any():
        return False
    return len(np.unique(values)) >= _NEARLY_ALL * len(values)


def rises_throughout(values: Any) -> bool:
    """Whether many whole numbers rise at every step, as the numbers of a register do."""
    is_whole = len(values) >= 20 and nearly_unique_integers(values)
    return is_whole and bool((np.diff(values) > 0).all())


def _counts_rows(values: np.ndarray, hinted: bool, outermost: bool) -> bool:
    """Whether numbers count the rows, even after some were shuffled, repeated or removed."""
    rows = len(values)
    if not nearly_unique_integers(values):
        return False
    steps, span = np.diff(values), np.ptp(values) + 1
    in_step = rows >= 8 and (np.abs(steps) == 1).mean() >= _NEARLY_ALL
    thinned = (steps > 0).all() and span <= 2 * rows
    # Among the other columns, the numbers 1 to n in disorder are more likely to be ranks.
    shuffled = outermost and span <= 1.1 * rows and len(np.unique(values)) == rows
    return bool(hinted or in_step or (rows >= 20 and (thinned or shuffled)))


def sign_in_values(values: Any, name: Hashable, n_train: int, outermost: bool) -> Sign | None:
    """How a column's values show it to be an identifier, if they do."""
    if _names_people(values, name):
        return Sign.PERSON
    if isinstance(values, pd.Categorical):
        present = int(values.notna().sum())
        differs = 2 * present > len(values) and len(values.categories) >= _NEARLY_ALL * present
        # A test file may start the same names afresh.
        differs |= len(values[:n_train].dropna().unique()) >= _NEARLY_ALL * n_train
        return Sign.UNIQUE_TEXT if differs else None
    if values.ndim > 1 or values[0] % 1:
        return None
    hinted = bool(_HINTS.fullmatch(_words(name)))
    counts = any(_counts_rows(part, hinted, outermost) for part in (values[:n_train], values))
    return Sign.COUNTER if counts else None
