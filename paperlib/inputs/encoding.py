"""The second half of the rule for tables: from their columns to points.

A text column becomes one 0/1 column for each value, with "missing" as a value. An empty number
takes its column's median. Scaling comes afterwards.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from paperlib.errors import InputError
from paperlib.inputs.arrays import as_points, in_same_order
from paperlib.inputs.frames import Column, column_values, with_named_index
from paperlib.inputs.groups import Identifier, find_groups, keys_of
from paperlib.inputs.limits import check_size
from paperlib.reporting.summary import joined


class Encoded(NamedTuple):
    """A table as numbers, unscaled and in its own order of rows.

    Attributes:
        origins: For each column of ``x``, the table's column that it comes from.
        texts: The columns of ``x`` that each text column became.
        steps: What was done, in words.
    """

    x: np.ndarray
    origins: tuple[Any, ...]
    texts: tuple[slice, ...]
    steps: tuple[str, ...]


def values_in(column: pd.Categorical) -> list[str | None]:
    """The texts that occur, sorted. ``None`` comes first if any cell is missing."""
    return [column.categories[code] if code >= 0 else None for code in np.unique(column.codes)]


def _near_spellings(name: Any, values: pd.Categorical) -> list[str]:
    """A note on two values that may be one. They stay apart, since Aa and aa are two genotypes."""
    seen: dict[str, str] = {}
    for value in values.categories:
        if (first := seen.setdefault(value.casefold().rstrip("."), value)) != value:
            return [f"In column {name!r}, {first!r} and {value!r} count as different values."]
    return []


def encode(names: Sequence[Any], columns: Sequence[Column], known: Sequence[Column]) -> Encoded:
    """Take the values of the text and the medians from ``known``. Other text gives only zeros.

    >>> columns = [np.array([1, np.nan, 4]), pd.Categorical(["f", "f", "m"])]
    >>> encode(["mm", "sex"], columns, known=columns).x
    array([[1. , 1. , 0. ],
           [2.5, 1. , 0. ],
           [4. , 0. , 1. ]])
    """
    rows = len(columns[0])
    widths = [len(k.unique()) if isinstance(k, pd.Categorical) else k[0].size for k in known]
    what = "the table as numbers"
    if max(widths) > 1:
        what += f" (column {names[int(np.argmax(widths))]!r} alone makes {max(widths):,})"
    check_size(rows, sum(widths), what, bytes_each=8)
    x, start = np.zeros((rows, sum(widths))), 0
    spans, texts, gaps, doubts = [], [], [], []
    for name, column, cells, width in zip(names, columns, known, widths, strict=True):
        span = slice(start, start := start + width)
        block = x[:, span]
        if isinstance(column, pd.Categorical):
            place = {value: place for place, value in enumerate(values_in(cells))}
            places = np.array([place.get(value, -1) for value in (*column.categories, None)])
            ones = places[column.codes]
            block[ones >= 0, ones[ones >= 0]] = 1
            spans.append(span)
            texts.append(f"{name!r} ({width:,})")
            doubts += _near_spellings(name, column)
            continue
        block[:] = column.reshape(rows, -1)
        if (absent := np.isnan(block)).any():
            medians = pd.DataFrame(cells).median().fillna(0).to_numpy()
            np.copyto(block, medians, where=absent)
            gaps.append(f"{name!r} ({absent.sum():,})")
    steps = []
    if texts:
        steps.append(f"Text became one 0/1 column for each value: {joined(texts, 12)}.")
    if gaps:
        steps.append(f"Missing numbers took their column's median: {joined(gaps, 12)}.")
    origins = (name for name, width in zip(names, widths, strict=True) for _ in range(width))
    return Encoded(x, tuple(origins), tuple(spans), (*steps, *doubts[:3]))


@dataclass(frozen=True)
class TableRule:
    """How a classifier reads new points, as its training table settled it.

    Attributes:
        names: The columns that it takes; none if it was not trained on a table.
        known: Their cells in the rows that were set aside; none if all are plain numbers.
        spellings: Some cells of each as they were written, which show a unit or the form of dates.
        identifiers: Those that can make groups, with the training table's keys.
    """

    names: tuple[Any, ...] = ()
    known: tuple[Column, ...] = ()
    spellings: tuple[pd.Series, ...] = ()
    identifiers: tuple[Identifier, ...] = ()

    def points(self, x: Any) -> np.ndarray:
        """Each row's point, which does not depend on the other rows. An array is left as it is."""
        if not (self.names and isinstance(x, pd.DataFrame)):
            return as_points(x)
        x = in_same_order(x.loc[:, x.columns.isin(self.names)], pd.DataFrame(columns=self.names))
        if x.empty or not self.known:
            return as_points(x if len(x) else [])
        columns = []
        for (name, cells), known, before in zip(x.items(), self.known, self.spellings, strict=True):
            is_text = isinstance(known, pd.Categorical)
            together = (
                pd.concat([before.astype(object), cells.astype(object)]) if len(before) else cells
            )
            columns.append(found := column_values(together, as_text=is_text)[len(before) :])
            fits = found.shape[1:] == known.shape[1:] or pd.isna(found).all()
            if isinstance(found, pd.Categorical) != is_text or not fits:
                raise InputError(f"column {name!r} must hold numbers like the training table's")
        return encode(self.names, columns, self.known).x

    def independent_rows(self, x: Any) -> np.ndarray | slice:
        """Of these new rows, one for each group that the training table lacks."""
        if not (self.identifiers and isinstance(x, pd.DataFrame)):
            return slice(None)
        x = with_named_index(x, self.identifiers[0].name)
        shared = [old for old in self.identifiers if old.name in x.columns]
        both = [old._replace(keys=np.r_[old.keys, keys_of(x[old.name])]) for old in shared]
        groups = find_groups(both, len(shared[0].keys)) if shared else None
        return groups.new_test_rows() if groups else slice(None)
