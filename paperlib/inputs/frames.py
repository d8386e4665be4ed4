"""The rule that turns a table into points, for files and data frames alike.

An identifier is left out. A text column becomes one 0/1 column for each value, with "missing" as
a value. An empty number takes its column's median. Scaling comes afterwards.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from paperlib.errors import InputError
from paperlib.inputs.arrays import in_same_order
from paperlib.inputs.cells import LISTS, holds_lists, typed
from paperlib.inputs.identifiers import (
    Sign,
    holds_row_names,
    named_as_identifier,
    nearly_unique_integers,
    sign_in_values,
)
from paperlib.inputs.limits import check_size
from paperlib.reporting.summary import joined, listed


@dataclass(frozen=True)
class Encoded:
    """Tables as numbers, unscaled and in their own order of rows.

    Attributes:
        columns: Those of the table that are measured.
        origins: For each column of ``sets``, the table's column that it comes from.
        identifiers: The columns that were left out as such. The first names the rows best.
        steps: What was done, in words.
    """

    sets: tuple[np.ndarray, ...]
    columns: tuple[Any, ...]
    origins: tuple[Any, ...]
    identifiers: tuple[Any, ...]
    steps: tuple[str, ...]


def _vectors(column: pd.Series) -> np.ndarray | None:
    """A column of lists, such as embeddings, with one row for each list."""
    if not holds_lists(column):
        return None
    length = next(np.size(cell) for cell in column if isinstance(cell, LISTS))
    check_size(len(column), length, f"column {column.name!r}", bytes_each=8)
    vectors = np.full((len(column), length), np.nan)
    for row, cell in enumerate(column):
        try:
            if isinstance(cell, LISTS) or not pd.isna(cell):
                vectors[row] = np.ma.filled(np.ma.asarray(cell, float), np.nan).reshape(length)
        except (TypeError, ValueError) as error:
            raise InputError(
                f"row {column.index[row]}, column {column.name!r} is not a list of {length:,} "
                "numbers, as the first is"
            ) from error
    return vectors


def _values(table: pd.DataFrame, keep: Collection[Any]) -> dict[int, np.ndarray | pd.Categorical]:
    """By its place, each column that no name gives away: as floats, or as categories."""
    numeric = [place for place, kind in enumerate(table.dtypes) if kind.kind in "biuf"]
    floats = table.iloc[:, numeric].to_numpy(np.float64, na_value=np.nan)
    ready, values = dict(zip(numeric, floats.T, strict=True)), {}
    for place, name in enumerate(table.columns):
        if named_as_identifier(name) and name not in keep:
            continue
        if (found := ready.get(place)) is None:
            column = table.iloc[:, place]
            if (found := _vectors(column)) is None:
                column = typed(column, as_text=column.dtype == "category")
                found = column.array if column.dtype == "category" else column.to_numpy()
        if isinstance(found, np.ndarray) and np.isinf(found).any():
            row = table.index[np.argwhere(np.isinf(found))[0, 0]]
            raise InputError(f"row {row}, column {name!r} holds inf, which has no distance")
        values[place] = found
    return values


def _identifiers(
    names: list[Any], values: dict[int, Any], n_train: int, keep: Collection[Any]
) -> dict[int, Sign]:
    """The identifiers, by their places. Those that their names give away have no ``values``."""
    signs = {
        place: Sign.COUNTER if holds_row_names(name) else Sign.NAME
        for place, name in enumerate(names)
        if place not in values
    }
    if len(values) == 1 and isinstance(values[min(values)], np.ndarray):
        return signs  # points on a line may well be 1, 2, 3, ...
    ends = (min(values, default=0), len(names) - 1)
    for place, column in values.items():
        name = names[place]
        if name not in keep and (sign := sign_in_values(column, name, n_train, place in ends)):
            signs[place] = sign
    return signs


def _distinct_cells(column: pd.Series) -> int:
    return int((column.dropna().map(str) if holds_lists(column) else column).nunique())


def _stacked(train: pd.DataFrame, test: pd.DataFrame | None, keep: Collection[Any]) -> pd.DataFrame:
    """Both tables as one. Only the training table needs to have an identifier."""
    if test is None:
        return train
    alone = set(train.columns) ^ set(test.columns)
    spare = [name for name in alone if named_as_identifier(name) and name not in keep]
    test = test.drop(columns=spare, errors="ignore")
    both = pd.concat([train, in_same_order(test, train.drop(columns=spare, errors="ignore"))])
    categorical = [
        name for name, kind in train.dtypes.items() if isinstance(kind, pd.CategoricalDtype)
    ]
    return both.astype(dict.fromkeys(categorical, "category"))


def encode(
    train: pd.DataFrame, test: pd.DataFrame | None = None, keep: Collection[Any] = ()
) -> Encoded:
    """Apply the rule. Medians are the training table's; ``keep`` names false identifiers.

    >>> encode(pd.DataFrame({"id": [7, 8, 9], "mm": [1, None, 4], "sex": list("ffm")})).sets[0]
    array([[1. , 1. , 0. ],
           [2.5, 1. , 0. ],
           [4. , 0. , 1. ]])
    """
    if train.empty or (test is not None and test.empty):
        raise InputError(f"x_{'train' if train.empty else 'test'} holds no points")
    if unknown := [name for name in keep if name not in train.columns]:
        raise InputError(f"there is no column {listed(unknown)} to keep")
    table, n_train = _stacked(train, test, keep), len(train)
    check_size(len(table), table.shape[1], "the table", bytes_each=8)
    names, values = table.columns.tolist(), _values(table, keep)
    empty = [place for place, column in values.items() if pd.isna(column[:n_train]).all()]
    signs = _identifiers(names, values, n_train, keep)
    for place in (*empty, *signs):
        values.pop(place, None)

    notes = []
    for sign in dict.fromkeys(signs.values()):
        left_out = [names[place] for place in signs if signs[place] is sign]
        notes.append(f"Left out as an identifier, since {sign.value}: {listed(left_out, 12)}.")
    if empty:
        notes.append(f"Left out, as empty: {listed([names[place] for place in empty])}.")
    if not values:
        if signs:
            notes.append("To measure one all the same, pass --keep, or in Python keep=.")
        raise InputError(" ".join(["no column is left to measure.", *notes]))
    if n_train >= 20 and names[0] not in keep and nearly_unique_integers(values.get(0)):
        notes.append(
            f"Column {names[0]!r} comes first, and its whole numbers differ in nearly every row. "
            "It is measured: if it is an identifier, drop it."
        )
    x, origins, steps = _filled([(names[place], v) for place, v in values.items()], n_train)
    variety = {place: _distinct_cells(table.iloc[:, place]) for place in signs}
    best_first = sorted(signs, key=lambda place: (signs[place] is Sign.COUNTER, -variety[place]))
    return Encoded(
        sets=(x,) if test is None else (x[:n_train], x[n_train:]),
        columns=tuple(names[place] for place in values),
        origins=origins,
        identifiers=tuple(names[place] for place in best_first),
        steps=(*notes, *steps),
    )


def _near_spellings(name: Any, values: pd.Categorical) -> list[str]:
    """A note on two values that may be one. They stay apart, since Aa and aa are two genotypes."""
    seen: dict[str, str] = {}
    for value in values.categories:
        if (first := seen.setdefault(value.casefold().rstrip("."), value)) != value:
            return [f"In column {name!r}, {first!r} and {value!r} count as different values."]
    return []


def _filled(
    columns: list[tuple[Any, Any]], n_train: int
) -> tuple[np.ndarray, tuple[Any, ...], list[str]]:
    """The columns as one matrix, the origin of each of its columns, and the steps in words."""
    rows = len(columns[0][1])
    widths = [
        len(v.unique()) if isinstance(v, pd.Categorical) else v.size // rows for _, v in columns
    ]
    what = "the table as numbers"
    if max(widths) > 1:
        what += f" (column {columns[int(np.argmax(widths))][0]!r} alone makes {max(widths):,})"
    check_size(rows, sum(widths), what, bytes_each=8)
    x, start = np.zeros((rows, sum(widths))), 0
    texts, gaps, doubts = [], [], []
    for (name, values), width in zip(columns, widths, strict=True):
        block, start = x[:, start : start + width], start + width
        if isinstance(values, pd.Categorical):
            block[np.arange(rows), np.unique(values.codes, return_inverse=True)[1]] = 1
            texts.append(f"{name!r} ({width:,})")
            doubts += _near_spellings(name, values)
            continue
        block[:] = values.reshape(rows, width)
        if (absent := np.isnan(block)).any():
            np.copyto(block, np.nanmedian(block[:n_train], axis=0), where=absent)
            gaps.append(f"{name!r} ({absent.sum():,})")
    steps = []
    if texts:
        steps.append(f"Text became one 0/1 column for each value: {joined(texts, 12)}.")
    if gaps:
        steps.append(f"Missing numbers took their column's median: {joined(gaps, 12)}.")
    origins = (name for (name, _), width in zip(columns, widths, strict=True) for _ in range(width))
    return x, tuple(origins), steps + doubts[:3]
