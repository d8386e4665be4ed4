"""Table 1's cover columns, for the chapter "Table 1: the cover of real images"."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from booklib.experiments import published
from booklib.experiments.variants import (
    CNN_SECONDS,
    extra_rows,
    load_variant,
    variant_settings,
)
from booklib.sweeps.tasks import Experiment, Row, Task, TaskContext, Where
from paperlib.cover.complexity import cover_complexity
from paperlib.datasets.split import Split
from paperlib.system.devices import Device


def cover_row(split: Split, device: Device = None) -> Row:
    """The cover columns of Table 1: by the closed form, and by the authors' sum."""
    x_train, y_train, x_test, y_test = split
    cover = cover_complexity(x_train, y_train, x_test, y_test, device=device)
    by_sum = cover.authors_sum()
    return {
        "dimension": cover.dimension,
        "n_train": cover.n_train,
        "total_cover": cover.total_cover,
        "cover_difference": cover.cover_difference,
        "cover_complexity": cover.cover_complexity,
        "interval_low": cover.interval[0],
        "interval_high": cover.interval[1],
        "nearest_neighbor_error": cover.nearest_neighbor_error,
        "mean_distance": cover.distances.min(axis=1).mean(),
        "total_cover_by_sum": by_sum.total_cover,
        "cover_difference_by_sum": by_sum.cover_difference,
        "cover_complexity_by_sum": by_sum.cover_complexity,
    }


def _compute(context: TaskContext, **settings: Any) -> list[Row]:
    split = load_variant(**settings, device=context.device)
    return [cover_row(split, context.device)]


def _task(row: Row, full_only: bool = False) -> Task:
    cnn = variant_settings(row["variant"])
    return Task(
        row | cnn,
        seconds=10 + CNN_SECONDS if cnn else 10,
        data=(row["dataset"],),
        full_only=full_only,
        added=tuple(cnn),
    )


def _tasks() -> Iterator[Task]:
    for row in published.table1()[published.ROW].to_dict("records"):
        yield _task(row, full_only=row["variant"] == "conv")


def _extra_tasks(where: Where) -> Iterator[Task]:
    for row, _ in extra_rows(where):
        yield _task(row)


TABLE1 = Experiment(
    "table1",
    "exact distances on the splits of Appendix K",
    _tasks,
    _compute,
    extra_tasks=_extra_tasks,
    shown_with="table_k3",
)


def covers_beside_printed(measured: pd.DataFrame) -> pd.DataFrame:
    """All 15 rows of Table 1, with the paper's columns as ``*_printed`` and ours where measured.

    ``name`` is the row in words. ``units`` is the largest miss among rho, CD and CC by the authors'
    sum, in units of the last printed digit.
    """
    printed = published.table1().set_index(published.ROW).add_suffix("_printed")
    rows = printed.reset_index().merge(measured, "left", published.ROW)
    leading_place = np.floor(np.log10(rows.cover_complexity_printed))
    last_digit = {
        "total_cover": 1e-4,
        "cover_difference": 1e-4,
        "cover_complexity": 10 ** (leading_place - 3),  # it has four figures
    }
    misses = [
        (rows[f"{name}_by_sum"] - rows[f"{name}_printed"]).abs() / unit
        for name, unit in last_digit.items()
    ]
    return rows.assign(name=published.row_names(rows), units=np.max(misses, axis=0))
