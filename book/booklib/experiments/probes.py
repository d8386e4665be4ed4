"""The probes, the quick classifiers of ``paperlib cover``, on all variants and tables.

The chapter "The law on new data" predicts a network's error from theirs.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from booklib.experiments.law import LAW, make_task
from booklib.experiments.tables import TABLES, make_table
from booklib.sweeps.tasks import Experiment, Row, Task, TaskContext
from paperlib.cover.complexity import cover_complexity
from paperlib.datasets.split import Split
from paperlib.diagnostics.curve import GROWTH, sizes_up_to
from paperlib.diagnostics.probe_data import ProbeData
from paperlib.diagnostics.probes import Probes
from paperlib.inputs.sample import as_sample
from paperlib.system.devices import Device


def variants_and_tables() -> Iterator[tuple[Row, tuple[str, ...]]]:
    """For each task of ``tables`` and ``law``, its data's settings and image sets."""
    for task in (*TABLES.tasks(), *LAW.tasks()):
        settings = dict(task.settings)
        settings.pop("precision", None)
        yield settings, task.data


def is_table(settings: Row) -> bool:
    """Whether these are the settings of a real table, and not of a variant."""
    return "label" in settings


def make_split(settings: Row) -> Split:
    """The data of a real table or of a variant."""
    return make_table(**settings) if is_table(settings) else make_task(**settings)


def judge_probes(data: ProbeData, size: int) -> list[Row]:
    """Fit the quick classifiers to ``size`` training points, and judge them twice.

    The mode "test" uses the test set. The mode "alone" uses the training set
    alone, by cross-validation.
    """
    probes = Probes(data, size)  # the vote, the small network and their blend
    rows = []
    for mode, points in [("test", data.judged), ("alone", data.held_out)]:
        errors = probes.errors(points)._asdict()
        # They are "informed" if they clearly beat a guess by the classes' shares.
        rows.append({"mode": mode, **errors, "informed": probes.informed})
    return rows


def measure_probes(split: Split, device: Device = None) -> list[Row]:
    """The quick classifiers' errors, when they learn from all training points."""
    data = ProbeData(as_sample(*split), device)  # shuffled, on at most 128 axes
    return judge_probes(data, size=len(data.pool))


def measure_curve(split: Split, device: Device = None) -> list[Row]:
    """Their learning curve, with three quarters of the training set hidden."""
    x, y, x_test, y_test = split
    order = ProbeData(as_sample(*split), device).pool  # spreads each class evenly
    quarter = order[: len(order) // GROWTH]
    known = np.isin(y_test, y[quarter])  # a rare class may be hidden entirely
    sample = as_sample(x[quarter], y[quarter], x_test[known], y_test[known])

    data = ProbeData(sample, device)
    rows = []
    for size in sizes_up_to(len(data.pool), data.classes):
        rows += judge_probes(data, size)
    return rows


def _table_facts(split: Split, mode: str, device: Device) -> Row:
    """What else decides whether a table gets an estimate, or may spoil it."""
    if mode == "test":
        cover = cover_complexity(*split, device=device)
    else:
        cover = cover_complexity(split.x_train, split.y_train, device=device)
    return {
        "resolved": cover.resolved,
        "copied": cover.duplicates / cover.n_test,
        "majority_error": cover.majority_error,
    }


def _compute(context: TaskContext, curve: bool, **settings: Any) -> list[Row]:
    split = make_split(settings)
    rows = []
    for row in measure_probes(split, context.device):
        if is_table(settings):
            row |= _table_facts(split, row["mode"], context.device)
        rows.append({"shown": "all", **row})
    if curve:
        for row in measure_curve(split, context.device):
            rows.append({"shown": "quarter", **row})
    return rows


def _tasks() -> Iterator[Task]:
    for place, (settings, data) in enumerate(variants_and_tables()):
        # The variants share their sources, so a curve for every third is enough.
        curve = is_table(settings) or place % 3 == 0
        yield Task(settings | {"curve": curve}, seconds=8 if data else 2, data=data)


PROBES = Experiment(
    "probes",
    "a vote of up to 32 neighbours, five networks of 96 hidden units trained while it pays, and "
    "their blend, tuned by cross-validation; judged on the test set, and on the training set "
    "alone; for a curve, again on parts of a quarter of the training set",
    _tasks,
    _compute,
)
