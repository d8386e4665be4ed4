"""Two ways in which a file can flatter cross-validation: by its order, and by one column."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from paperlib.diagnostics.probe_data import FOLDS, ProbeData
from paperlib.inputs.copies import place_in_group
from paperlib.inputs.sample import Sample
from paperlib.inputs.tensors import evenly_spaced

_FEWEST = 40  # independent rows; in fewer, a column may separate the classes by chance
_GIVEN_AWAY = 0.05  # of the majority's error
_STRETCHES = 6  # in each fold


def _neighbours_are_alike(x: np.ndarray, codes: np.ndarray, time: int | None) -> bool:
    """Whether, within the classes, some column's value foretells that of the next row.

    Sorting independent rows has that effect too. So a column with few values does not count, and
    beside a measurement by which the file is sorted, the rest must be very much alike.
    """
    steps = np.diff(x, axis=0)
    turns = np.minimum((steps > 0).mean(0), (steps < 0).mean(0))
    graded = (np.diff(np.sort(evenly_spaced(x, 1000), axis=0), axis=0) > 0).sum(0) >= 10
    is_key = graded & (turns < 0.1 * (steps != 0).mean(0)) & (np.arange(x.shape[1]) != time)
    order = np.argsort(codes, kind="stable")
    x = x[order]
    for part in np.split(x, np.flatnonzero(np.diff(codes[order])) + 1):
        part -= part.mean(0)
    keys, x = x[:, is_key], x[:, graded & ~is_key]
    if is_key.any():
        x = x - keys @ np.linalg.lstsq(keys, x)[0]
    correlations = np.einsum("ij,ij->j", x[1:], x[:-1]) / np.einsum("ij,ij->j", x, x).clip(1e-12)
    least = 0.75 if is_key.any() else max(0.1, 3 / len(x) ** 0.5)
    return bool(correlations.max(initial=0) > least)


def in_consecutive_folds(data: ProbeData) -> ProbeData | None:
    """With folds cut along the dates, or else along the rows, if neighbours there are alike.

    A group goes where its first row does. Each short stretch then counts as one group.
    """
    rows, time = data.learned, data.sample.time
    dates = rows.number if time is None else data.sample.sets[0][rows.number, time]
    order = np.lexsort((rows.number, dates))
    order = order[place_in_group(rows.group[order]) == 0]
    codes = rows.codes[order]
    clock = time if data.axes is None else None
    if len(order) < _FEWEST or not _neighbours_are_alike(rows.x[order], codes, clock):
        return None
    position = np.arange(len(order)) / len(order)
    # In a file that is sorted by class, a fold would take whole classes with it.
    counts = pd.crosstab(codes, (FOLDS * position).astype(int)).to_numpy()
    if counts.max(1).sum() > 0.45 * len(codes):
        position = place_in_group(codes) / np.bincount(codes)[codes]
    of_group = np.zeros(rows.group.max() + 1, int)
    of_group[rows.group[order]] = position * FOLDS * _STRETCHES
    stretch = of_group[rows.group]
    blocks = rows._replace(group=stretch, fold=stretch // _STRETCHES)
    return data.learning_from(blocks) if blocks.fold.any() else None


def giveaways(data: ProbeData) -> tuple[Any, ...]:
    """The columns of a frame that each tell nearly every label alone, unless all of them do.

    With the rows sorted by such a column, hardly any label differs from most of the four around it.
    """
    sample, rows = data.sample, data.held_out
    rows = rows.at(np.flatnonzero(place_in_group(rows.group) == 0))
    if not sample.origins or len(rows.codes) < _FEWEST:
        return ()
    rows = rows.at(slice(max(_FEWEST, 2**22 // len(sample.origins))))
    labels = rows.codes[data.cells(rows).argsort(0, kind="stable")]
    around = np.pad(labels, ((2, 2), (0, 0)), "reflect")
    differing = sum(around[start : start + len(labels)] != labels for start in (0, 1, 3, 4))
    majority_error = 1 - np.bincount(rows.codes).max() / len(labels)
    places = np.flatnonzero(np.mean(differing > 2, axis=0) < _GIVEN_AWAY * majority_error)
    in_texts = [sample.origins[text.start] for text in sample.texts]
    names = [*(name for name in sample.origins if name not in in_texts), *in_texts]
    found = tuple(dict.fromkeys(names[place] for place in places))
    return found if len(found) < len(sample.columns) else ()


def without(sample: Sample, columns: tuple[Any, ...]) -> Sample:
    """The sample's points, less these columns of its frame."""
    stay = [name not in columns for name in sample.origins]
    return replace(sample, sets=tuple(x[:, stay] for x in sample.sets), origins=(), texts=())
