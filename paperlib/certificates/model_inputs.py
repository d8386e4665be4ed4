"""The door to ``certify``: a trained model's inputs, from what the user holds."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from paperlib.errors import InputError
from paperlib.inputs.arrays import as_labelled, as_labels
from paperlib.inputs.cells import is_missing, number, retyped
from paperlib.inputs.encoding import encode, values_in
from paperlib.inputs.frames import Table, labelled_rows, read_frames, refuse_group
from paperlib.inputs.groups import Groups
from paperlib.reporting.summary import listed


@dataclass(frozen=True)
class ModelInputs:
    """The training set and the test set.

    Attributes:
        rows: For each, the numbers of its rows in the data as given.
        names: For a table, what each input of the model is.
        learned: Whether the rule for tables took anything from the training rows.
        as_dummies: The inputs in the order of ``pd.get_dummies``, if that may be the model's.
    """

    points: Sequence[np.ndarray]
    labels: Sequence[np.ndarray]
    rows: Sequence[np.ndarray]
    names: Sequence[str] = ()
    groups: Groups | None = None
    learned: bool = False
    as_dummies: np.ndarray | None = None
    notes: list[str] = field(default_factory=list)


def _named_input(table: Table, columns: dict[str, Any], wanted: str) -> np.ndarray:
    """A column of the table, or one that ``pd.get_dummies`` would make of it."""
    if (column := columns.get(wanted)) is not None:
        if isinstance(column, pd.Categorical):
            raise InputError(f"the model takes {wanted!r} as one number, but it holds text")
        return encode([wanted], [column], [column[: table.n_train]]).x
    for name in sorted((name for name in columns if wanted.startswith(f"{name}_")), key=len)[::-1]:
        column, value = columns[name], retyped(wanted.removeprefix(f"{name}_"))
        if is_missing(value):
            return np.asarray(pd.isna(column))
        if isinstance(column, pd.Categorical):
            whole = value.removesuffix(".0") if np.isfinite(number(value)) else value
            return np.asarray(column == (value if value in column.categories else whole))
        if np.isfinite(number(value)):
            return np.asarray(column == number(value))
    if wanted in map(str, table.identifiers):
        raise InputError(
            f"the model takes {wanted!r}, an identifier, so no bound would hold for new rows. "
            "Train it without; or if that is no identifier, pass keep="
        )
    raise InputError(f"the model takes {wanted!r}, which is none of {listed([*columns], 16)}")


def model_inputs(
    model: Any, given: Sequence[tuple[Any, Any]], keep: Collection[Any], group: Any
) -> ModelInputs:
    """From the points and labels of both sets. Frames follow the rule for tables.

    A model with ``feature_names_in_`` gets those columns, in its own order.
    """
    ends, names = ("_train", "_test"), getattr(model, "feature_names_in_", ())
    (x, y), (x_test, _) = given
    if (
        isinstance(x, np.ndarray)
        and isinstance(x_test, pd.DataFrame)
        and x.shape[1:] == (len(names),)
    ):
        given = [(pd.DataFrame(x, columns=names), y), given[1]]  # an array has the model's order
    if not isinstance(given[0][0], pd.DataFrame):
        refuse_group(group)
        pairs = [as_labelled(*part, end) for part, end in zip(given, ends, strict=True)]
        points, labels = zip(*pairs, strict=True)
        return ModelInputs(points, labels, [np.arange(len(y)) for y in labels])

    frames, ys, labelled = zip(*(labelled_rows(x, y) for x, y in given), strict=True)
    table = read_frames(frames[0], frames[1], keep, group, for_a_bound=True)
    if table.groups and not table.groups.in_test:
        raise InputError(
            f"column {table.groups.column!r} makes groups, so x_test needs it too. If the test "
            "rows are independent of all others, give each a new value"
        )
    known = [column[: table.n_train] for column in table.columns]
    notes, as_dummies = [*table.notes], None
    learned = any(isinstance(c, np.ndarray) and np.isnan(c).any() for c in table.columns)
    if len(names):
        columns = dict(zip(map(str, table.names), table.columns, strict=True))
        x = np.column_stack([_named_input(table, columns, str(name)) for name in names])
        if learned:
            notes.append("Missing numbers took their column's median.")
    else:
        x, origins, texts, steps = encode(table.names, table.columns, known)
        names = [*map(str, origins)]
        for text, cells in zip(
            texts, (k for k in known if isinstance(k, pd.Categorical)), strict=True
        ):
            names[text] = [f"{origins[text.start]}_{value or 'nan'}" for value in values_in(cells)]
        notes += steps
        if texts:
            notes.append(f"The model gets its inputs in this order: {listed(names, 200)}.")
            learned = True
            as_dummies = np.r_[np.delete(np.arange(len(names)), np.r_[*texts]), np.r_[*texts]]
    points = np.split(x.astype(float), [table.n_train])
    return ModelInputs(
        points=points,
        labels=[
            as_labels(y, len(x), f"y{end}") for x, y, end in zip(points, ys, ends, strict=True)
        ],
        rows=[*map(np.flatnonzero, labelled)],
        names=[*map(str, names)],
        groups=table.groups,
        learned=learned,
        as_dummies=as_dummies,
        notes=notes,
    )
