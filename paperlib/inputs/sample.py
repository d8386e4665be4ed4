"""The door to the cover and the diagnostics: users' data is checked and scaled here, once."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from torch.utils.data import DataLoader, Dataset

from paperlib.errors import InputError
from paperlib.inputs.arrays import as_labelled, as_points, as_rows
from paperlib.inputs.frames import Encoded, encode
from paperlib.inputs.limits import check_classes
from paperlib.inputs.scaling import Scale, dominant_column, in_cube, to_cube
from paperlib.reporting.summary import listed


@dataclass(frozen=True)
class Sample:
    """A training set and, if there is one, a test set: checked, flat and scaled.

    Attributes:
        divisor: Distances within ``sets``, divided by it, are those in the unit cube.
        rule: The scaling, in words.
        classes: Those that can be measured, sorted.
        kept: For each set, the rows of those classes. No other row is measured.
        columns: The columns of a table that are measured; empty for arrays.
        identifiers: Those that were left out as identifiers. The first names the rows best.
        steps: How a table became numbers, in words.
        of_pictures: Whether our texts call its points pictures.
        dominated: Whether one column drowns the others, although scaling by columns could
            prevent it. The distances then say little about what a model can learn.
    """

    sets: tuple[np.ndarray, ...]
    labels: tuple[np.ndarray, ...]
    divisor: float
    rule: str
    classes: np.ndarray
    kept: tuple[np.ndarray, ...]
    warnings: tuple[str, ...]
    columns: tuple[Any, ...] = ()
    identifiers: tuple[Any, ...] = ()
    dominated: bool = False
    steps: tuple[str, ...] = ()
    of_pictures: bool = False

    def noun(self, usual: str = "row") -> str:
        """What to call one of its points."""
        return "picture" if self.of_pictures else usual

    def codes(self, part: int, rows: np.ndarray) -> np.ndarray:
        """The places in ``classes`` of these rows of the training set (part 0) or the last set."""
        return np.searchsorted(self.classes, self.labels[part][rows])

    def measured(self) -> tuple[np.ndarray, ...]:
        """The kept rows of each set."""
        return tuple(map(_rows, self.sets, self.kept))


def _rows(x: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return x if len(rows) == len(x) else x[rows]


def _with_absent_rows(values: np.ndarray, present: np.ndarray) -> np.ndarray:
    """Back to the rows as given. An absent row repeats its neighbour, and is never measured."""
    return values if present.all() else values[(present.cumsum() - 1).clip(0)]


def _from_frames(
    given: list[tuple[Any, Any]], keep: Collection[Any]
) -> tuple[Encoded, list[tuple[Any, Any]], list[np.ndarray]]:
    """The tables' rule; the points and labels of the rows with a label; and which those are."""
    columns, frames, labels, labelled = given[0][0].columns, [], [], []
    for x, y in given:
        if not isinstance(x, pd.DataFrame):  # an array beside a frame has the frame's columns
            x = as_rows(np.empty((1, len(columns))), as_points(x, "x_test"))[1]
            x = pd.DataFrame(x, columns=columns)
        has_gaps = isinstance(y, pd.Series) and len(y) == len(x) and 0 < y.count() < len(y)
        labelled.append(y.notna().to_numpy() if has_gaps else np.ones(len(x), bool))
        frames.append(x[labelled[-1]] if has_gaps else x)
        labels.append(y.dropna() if has_gaps else y)
    table = encode(frames[0], frames[1] if frames[1:] else None, keep)
    return table, list(zip(table.sets, labels, strict=True)), labelled


def as_sample(
    x_train: Any,
    y_train: Any = None,
    x_test: Any = None,
    y_test: Any = None,
    scale: Scale = "auto",
    keep: Collection[Any] = (),
    of_pictures: bool = False,
) -> Sample:
    """Take the arguments of :func:`paperlib.cover_complexity`.

    A data frame follows the rule of :mod:`paperlib.inputs.frames`, and by default goes by columns.
    """
    if isinstance(y_train, Dataset | DataLoader) and x_test is None:
        y_train, x_test = None, y_train
    if x_test is None and y_test is not None:
        raise InputError("y_test was given without x_test")
    given = [(x_train, y_train)]
    if x_test is not None:
        given.append((x_test, y_test))
    table = None
    if isinstance(x_train, pd.DataFrame):
        table, given, labelled = _from_frames(given, [keep] if isinstance(keep, str) else keep)
    parts = [as_labelled(*part, end) for part, end in zip(given, ("_train", "_test"), strict=False)]
    sets = as_rows(parts[0][0], parts[-1][0])[: len(parts)]
    labels = tuple(y for _, y in parts)

    classes, warnings = _estimable_classes(labels, "picture" if of_pictures else "point")
    kept = tuple(np.flatnonzero(np.isin(y, classes)) for y in labels)
    check_classes(len(classes), len(kept[-1]))
    measured = tuple(map(_rows, sets, kept))
    train = measured[0]
    if (train[0] == train[-1]).all() and (train.min(0) == train.max(0)).all():
        raise InputError("all training points are equal, so nothing tells the classes apart")
    if table and scale == "auto" and not in_cube(*measured):
        scale = "columns"
    scaled = to_cube(sets, scale, fitted_to=measured)
    if dominant := dominant_column(_rows(scaled.sets[0], kept[0])):
        column, share = dominant
        name = table.origins[column] if table else column
        note = f"Column {name!r} holds {share:.0%} of the variance and dominates the distances."
        if scale != "columns":
            note += " Scaling by columns would even that out."
        warnings.append(note)
    sample = Sample(
        scaled.sets,
        labels,
        scaled.divisor,
        scaled.rule,
        classes,
        kept,
        tuple(warnings),
        dominated=bool(dominant) and scale != "columns",
        of_pictures=of_pictures,
    )
    return _as_in_the_table(sample, table, labelled) if table else sample


def _as_in_the_table(sample: Sample, table: Encoded, labelled: list[np.ndarray]) -> Sample:
    """The sample with the table's columns, and with its unlabelled rows back in their places."""
    warnings = list(sample.warnings)
    if unlabelled := sum(int((~rows).sum()) for rows in labelled):
        warnings.append(f"Left out {unlabelled:,} row(s) without a label.")
    return replace(
        sample,
        sets=tuple(map(_with_absent_rows, sample.sets, labelled)),
        labels=tuple(map(_with_absent_rows, sample.labels, labelled)),
        kept=tuple(np.flatnonzero(rows)[k] for rows, k in zip(labelled, sample.kept, strict=True)),
        warnings=tuple(warnings),
        columns=table.columns,
        steps=table.steps,
        identifiers=table.identifiers,
    )


def _listed(labels: np.ndarray) -> str:
    return listed(labels.tolist())


def _estimable_classes(labels: tuple[np.ndarray, ...], noun: str) -> tuple[np.ndarray, list[str]]:
    """The classes that have a point to measure from and one to measure to."""
    train, test = labels[0], labels[-1]
    present, counts = np.unique(train, return_counts=True)
    if len(present) < 2:
        raise InputError(f"cover complexity needs two classes; every label is {_listed(present)}")
    if len(labels) == 1:
        usable, why = counts > 1, f"with a single {noun}, which leave-one-out cannot measure"
        if usable.sum() < len(present) / 2:
            raise InputError(
                f"{(~usable).sum():,} of the {len(present):,} labels occur only once. "
                "Are they measurements or row names rather than classes?"
            )
    else:
        if len(unknown := np.unique(test[~np.isin(test, present)])):
            raise InputError(
                f"the test set has the class {_listed(unknown)}, "
                f"but the training set has only {_listed(present)}"
            )
        usable, why = np.isin(present, test), f"without test {noun}s"
    if usable.sum() < 2:
        raise InputError(f"one class is left after those {why}: {_listed(present[~usable])}")
    warnings = [] if usable.all() else [f"Left out, as classes {why}: {_listed(present[~usable])}."]
    return present[usable], warnings
