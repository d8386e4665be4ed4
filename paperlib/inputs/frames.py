"""The first half of the rule for tables, for files and data frames alike: what each column is.

An identifier is left out, and makes groups if it repeats. A date becomes one number. Every other
column holds numbers or text, which :mod:`paperlib.inputs.encoding` turns into points.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from paperlib.errors import InputError
from paperlib.inputs.arrays import as_points, as_rows, in_same_order
from paperlib.inputs.cells import LISTS, holds_lists, typed
from paperlib.inputs.groups import Groups, Identifier, find_groups, keys_of
from paperlib.inputs.identifiers import (
    Sign,
    holds_row_names,
    is_about_people,
    named_as_identifier,
    nearly_unique_integers,
    rises_throughout,
    says_whose,
    sign_in_values,
)
from paperlib.inputs.limits import check_size
from paperlib.reporting.summary import listed

Column = Any  # floats, with a row for each list if it holds lists; or a pd.Categorical


@dataclass(frozen=True)
class Table:
    """The columns that are measured, with the rows of any test table below the training rows.

    Attributes:
        dates: The names of those that hold dates, which count in days.
        identifiers: The columns that were left out as such. The first names the rows best.
        grouping: Those that can make groups.
        notes: What was done, in words.
    """

    names: tuple[Any, ...]
    columns: tuple[Column, ...]
    n_train: int
    dates: tuple[Any, ...]
    identifiers: tuple[Any, ...]
    grouping: tuple[Identifier, ...]
    groups: Groups | None
    notes: tuple[str, ...]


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


def _content(column: pd.Series, as_text: bool) -> Column:
    """A column as floats, times or categories."""
    if column.dtype.kind in "biuf" and not as_text:
        return column.to_numpy(np.float64, na_value=np.nan)
    if (vectors := _vectors(column)) is not None:
        return vectors
    column = typed(column, as_text=as_text)
    return column.array if column.dtype == "category" else column.to_numpy()


def _measurable(content: Column, name: Any, rows: pd.Index) -> Column:
    if content.dtype.kind == "M":
        return (content - np.datetime64(0, "s")) / np.timedelta64(1, "D")
    if isinstance(content, np.ndarray) and np.isinf(content).any():
        row = rows[np.argwhere(np.isinf(content))[0, 0]]
        raise InputError(f"row {row}, column {name!r} holds inf, which has no distance")
    return content


def column_values(column: pd.Series, as_text: bool) -> Column:
    """One column, as a :class:`Table` would hold it."""
    return _measurable(_content(column, as_text), column.name, column.index)


def _values(table: pd.DataFrame, places: list[int]) -> tuple[dict[int, Column], list[int]]:
    """These columns by their places, and which of them hold dates."""
    kinds, names, values, dates = table.dtypes.tolist(), table.columns.tolist(), {}, []
    numeric = [place for place in places if kinds[place].kind in "biuf"]
    floats = table.iloc[:, numeric].to_numpy(np.float64, na_value=np.nan)  # far quicker at once
    ready = dict(zip(numeric, floats.T, strict=True))
    for place in places:
        if (content := ready.get(place)) is None:
            content = _content(table.iloc[:, place], as_text=kinds[place] == "category")
        if content.dtype.kind == "M":
            dates.append(place)
        values[place] = _measurable(content, names[place], table.index)
    return values, dates


def _identifiers(
    names: list[Any],
    values: dict[int, Column],
    n_train: int,
    keep: Collection[Any],
    for_a_bound: bool,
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
        if names[place] in keep:
            continue
        if sign := sign_in_values(column, names[place], n_train, place in ends):
            signs[place] = sign
        elif for_a_bound and rises_throughout(column[:n_train]):
            signs[place] = Sign.RISING
    return signs


def _distinct_cells(column: pd.Series) -> int:
    return int((column.dropna().map(str) if holds_lists(column) else column).nunique())


def _stacked(train: pd.DataFrame, test: pd.DataFrame | None, unused: list[Any]) -> pd.DataFrame:
    """Both tables as one. Only the training table needs to have the ``unused`` columns."""
    if test is None:
        return train
    spare = [name for name in set(train.columns) ^ set(test.columns) if name in unused]
    test = test.drop(columns=spare, errors="ignore")
    both = pd.concat([train, in_same_order(test, train.drop(columns=spare, errors="ignore"))])
    categorical = [
        name for name, kind in train.dtypes.items() if isinstance(kind, pd.CategoricalDtype)
    ]
    return both.astype(dict.fromkeys(categorical, "category"))


def with_named_index(frame: pd.DataFrame, group: Any = None) -> pd.DataFrame:
    """The frame with those levels of its index as columns that are named like identifiers."""
    for name in (name for name in frame.index.names if name not in (None, *frame.columns)):
        if name == group or named_as_identifier(name):
            frame = frame.reset_index(name)
        elif is_about_people(name):
            frame = frame.reset_index(name).rename(columns={name: f"{name} id"})
    return frame


def _grouping(
    table: pd.DataFrame, n_train: int, signs: dict[int, Sign], group: Any
) -> tuple[Identifier, ...]:
    """The column that was named, or else the identifiers, less the labels of the rows."""

    def keys(column: pd.Series) -> np.ndarray:
        return np.r_[keys_of(column.iloc[:n_train]), keys_of(column.iloc[n_train:])]

    if group is not None:
        if len(np.unique(found := keys(table[group]))) < 2:
            raise InputError(f"column {group!r} has one value, so it makes no groups")
        return (Identifier(group, found, lasting=True, chosen=True),)
    identifiers = []
    for place, sign in signs.items():
        column = table.iloc[:, place]
        if not (holds_row_names(column.name) or holds_lists(column)):
            lasting = sign in (Sign.NAME, Sign.PERSON) and says_whose(column.name)
            identifiers.append(Identifier(column.name, keys(column), lasting))
    return tuple(identifiers)


def _notes(
    names: list[Any], signs: dict[int, Sign], empty: list[int], dates: tuple[Any, ...]
) -> list[str]:
    notes = []
    for sign in dict.fromkeys(signs.values()):
        left_out = [names[place] for place in signs if signs[place] is sign]
        notes.append(f"Left out as an identifier, since {sign.value}: {listed(left_out, 12)}.")
    if empty:
        notes.append(f"Left out, as empty: {listed([names[place] for place in empty])}.")
    if dates:
        notes.append(f"Dates became one number, the time: {listed(dates)}.")
    return notes


def read_frames(
    train: pd.DataFrame,
    test: Any = None,
    keep: Collection[Any] = (),
    group: Any = None,
    for_a_bound: bool = False,
) -> Table:
    """Sort out the columns. ``keep`` names false identifiers, and ``group`` the groups' column.

    An array of test points has the training table's columns. A column that rises throughout is
    left out only ``for_a_bound``, which it could make false.
    """
    keep = [keep] if isinstance(keep, str) else list(() if keep is None else keep)
    if not (test is None or isinstance(test, pd.DataFrame)):
        rows = as_rows(np.empty((1, train.shape[1])), as_points(test, "x_test"))[1]
        test = pd.DataFrame(rows, columns=train.columns)
    if train.empty or (test is not None and test.empty):
        raise InputError(f"x_{'train' if train.empty else 'test'} holds no points")
    train, test = (
        with_named_index(train, group),
        test if test is None else with_named_index(test, group),
    )
    if unknown := [name for name in keep if name not in train.columns]:
        raise InputError(f"there is no column {listed(unknown)} to keep")
    if group is not None and not (np.isscalar(group) and group in train.columns):
        raise InputError(f"group must name one of the columns {listed(train.columns.tolist(), 16)}")
    given = {*train.columns, *(() if test is None else test.columns)} - set(keep)
    unused = [name for name in given if name == group or named_as_identifier(name)]
    table, n_train = _stacked(train, test, unused), len(train)
    check_size(len(table), table.shape[1], "the table", bytes_each=8)

    names = table.columns.tolist()
    values, times = _values(table, [i for i, name in enumerate(names) if name not in unused])
    dates = tuple(names[place] for place in times)
    empty = [place for place, column in values.items() if pd.isna(column[:n_train]).all()]
    signs = _identifiers(names, values, n_train, [*keep, *dates], for_a_bound)
    for place in (*empty, *signs):
        values.pop(place, None)
    notes = _notes(names, {i: sign for i, sign in signs.items() if names[i] != group}, empty, dates)
    if not values:
        if signs:
            notes.append("To measure one all the same, pass --keep, or in Python keep=.")
        raise InputError(" ".join(["no column is left to measure.", *notes]))
    if n_train >= 20 and names[0] not in (*keep, *dates) and nearly_unique_integers(values.get(0)):
        notes.append(
            f"Column {names[0]!r} comes first, and its whole numbers differ in nearly every row. "
            "It is measured: if it is an identifier, drop it."
        )

    grouping = _grouping(table, n_train, signs, group)
    variety = {place: _distinct_cells(table.iloc[:, place]) for place in signs}
    best_first = sorted(signs, key=lambda place: (signs[place] is Sign.COUNTER, -variety[place]))
    return Table(
        names=tuple(names[place] for place in values),
        columns=tuple(values.values()),
        n_train=n_train,
        dates=tuple(names[place] for place in times if place in values),
        identifiers=tuple(names[place] for place in best_first),
        grouping=grouping,
        groups=find_groups(grouping, n_train),
        notes=tuple(notes),
    )


def labelled_rows(x: Any, y: Any) -> tuple[Any, Any, np.ndarray]:
    """A frame and its labels, less the rows where a series has no label; and which rows stay."""
    if isinstance(y, pd.Series) and len(y) == len(x) and 0 < y.count() < len(y):
        labelled = y.notna().to_numpy()
        return x[labelled], y.dropna(), labelled
    return x, y, np.ones(len(x), bool)


def refuse_group(group: Any) -> None:
    """For data that is no frame. To pass over ``group`` in silence would give a wrong answer."""
    if group is not None:
        raise InputError("group names a column, so it needs a data frame")
