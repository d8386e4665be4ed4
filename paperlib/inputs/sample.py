"""The door to the cover and the diagnostics: users' data is checked and scaled here, once."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from torch.utils.data import DataLoader, Dataset

from paperlib.errors import InputError
from paperlib.inputs.arrays import as_labelled, as_rows
from paperlib.inputs.encoding import Encoded, encode
from paperlib.inputs.frames import Table, labelled_rows, read_frames, refuse_group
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
        left_out: The training rows of the other classes.
        is_table: Whether each point was given as one row of values.
        origins: For each column of ``sets``, that of a frame which it comes from.
        texts: The columns that each text column became.
        time: The first column that holds dates, if any does.
        groups: For each set, each row's group, if the rows come in groups.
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
    left_out: np.ndarray
    is_table: bool
    origins: tuple[Any, ...] = ()
    texts: tuple[slice, ...] = ()
    time: int | None = None
    groups: tuple[np.ndarray, ...] = ()
    group_column: Any = None
    identifiers: tuple[Any, ...] = ()
    dominated: bool = False
    steps: tuple[str, ...] = ()
    of_pictures: bool = False

    @property
    def columns(self) -> tuple[Any, ...]:
        """The columns of a frame that are measured; empty for arrays."""
        return tuple(dict.fromkeys(self.origins))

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
    given: list[tuple[Any, Any]], keep: Collection[Any], group: Any
) -> tuple[Table, Encoded, list[tuple[Any, Any]], tuple[np.ndarray, ...]]:
    """The tables' rule; the points and labels of the rows with a label; and which those are."""
    frames, labels, labelled = zip(*(labelled_rows(x, y) for x, y in given), strict=True)
    table = read_frames(frames[0], frames[1] if frames[1:] else None, keep, group)
    # A text that only the test set has gets its column too. Medians are the training set's.
    known = [c if isinstance(c, pd.Categorical) else c[: table.n_train] for c in table.columns]
    encoded = encode(table.names, table.columns, known)
    sets = np.split(encoded.x, [table.n_train])
    return table, encoded, list(zip(sets, labels, strict=False)), labelled


def as_sample(
    x_train: Any,
    y_train: Any = None,
    x_test: Any = None,
    y_test: Any = None,
    scale: Scale = "auto",
    keep: Collection[Any] = (),
    group: Any = None,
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
        table, encoded, given, labelled = _from_frames(given, keep, group)
    else:
        refuse_group(group)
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
        name = encoded.origins[column] if table else column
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
        left_out=np.flatnonzero(~np.isin(labels[0], classes)),
        is_table=parts[0][0].ndim == 2 and not of_pictures,
        dominated=bool(dominant) and scale != "columns",
        of_pictures=of_pictures,
    )
    if not table:
        return sample
    return _as_in_the_table(_with_groups(sample, table), table, encoded, labelled)


def _with_groups(sample: Sample, table: Table) -> Sample:
    """With the table's groups, unless each class is one: then they are only codes of the labels."""
    if not table.groups:
        return sample
    column, of_row, n_train, in_test, _ = table.groups
    trained = of_row[sample.kept[0]]
    pairs = np.unique(trained * len(sample.classes) + sample.codes(0, sample.kept[0]))
    if len(pairs) == len(sample.classes):
        return sample
    step = (
        f"Column {column!r} makes groups, {len(np.unique(trained)):,} in the training set. A row "
        f"is judged only by classifiers that saw none of its group. {table.groups.advice}"
    )
    warnings = sample.warnings
    if not in_test:
        warnings += (
            f"The test set has no {column!r}. If it shares groups with the training set, "
            "its errors are too low.",
        )
    groups = tuple(np.split(of_row, [n_train])[: len(sample.sets)])
    return replace(sample, groups=groups, group_column=column, steps=(step,), warnings=warnings)


def _as_in_the_table(
    sample: Sample, table: Table, encoded: Encoded, labelled: tuple[np.ndarray, ...]
) -> Sample:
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
        left_out=np.flatnonzero(labelled[0])[sample.left_out],
        origins=encoded.origins,
        texts=encoded.texts,
        time=encoded.origins.index(table.dates[0]) if table.dates else None,
        groups=tuple(map(_with_absent_rows, sample.groups, labelled)),
        steps=(*table.notes, *sample.steps, *encoded.steps),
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
