"""Table 1's cover columns."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from booklib.experiments import published
from booklib.experiments.variants import CNN_SECONDS, load_variant, variant_settings
from booklib.sweeps.tasks import Experiment, Row, Task, TaskContext
from paperlib.cover.complexity import cover_complexity


def _cover_row(context: TaskContext, **settings: Any) -> list[Row]:
    split = load_variant(**settings, device=context.device)
    cover = cover_complexity(*split, device=context.device)
    by_sum = {f"{name}_by_sum": value for name, value in cover.authors_sum()._asdict().items()}
    exact = {
        "dimension": cover.dimension,
        "n_train": cover.n_train,
        "total_cover": cover.total_cover,
        "cover_difference": cover.cover_difference,
        "cover_complexity": cover.cover_complexity,
        "interval_low": cover.interval[0],
        "interval_high": cover.interval[1],
        "nearest_neighbor_error": cover.nearest_neighbor_error,
        "mean_distance": cover.distances.min(1).mean(),
    }
    return [exact | by_sum]


def _rows() -> Iterator[Task]:
    for row in published.table1()[published.ROW].to_dict("records"):
        conv, added = row["variant"] == "conv", variant_settings(row["variant"])
        yield Task(row | added, 10 + CNN_SECONDS * conv, (row["dataset"],), conv, tuple(added))


TABLE1 = Experiment("table1", "exact distances on the splits of Appendix K", _rows, _cover_row)


def covers_beside_printed(measured: pd.DataFrame) -> pd.DataFrame:
    """All 15 rows of Table 1, with the paper's columns as ``*_printed`` and ours where measured.

    ``name`` is the row in words. ``units`` is the largest miss among rho, CD and CC by the authors'
    sum, in units of the last printed digit.
    """
    printed = published.table1().set_index(published.ROW).add_suffix("_printed").reset_index()
    rows = printed.merge(measured, "left", published.ROW)
    last_digit = {
        "total_cover": 1e-4,
        "cover_difference": 1e-4,
        "cover_complexity": 10 ** (np.floor(np.log10(rows.cover_complexity_printed)) - 3),
    }
    misses = [
        (rows[f"{name}_by_sum"] - rows[f"{name}_printed"]).abs() / unit
        for name, unit in last_digit.items()
    ]
    return rows.assign(name=published.row_names(rows), units=np.max(misses, axis=0))
