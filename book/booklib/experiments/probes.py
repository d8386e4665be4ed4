"""The quick classifiers behind ``paperlib cover``, on every task of the law and of the tables."""

from collections.abc import Iterator
from typing import Any

from booklib.experiments.law import LAW, make_task
from booklib.experiments.tables import TABLES, make_table
from booklib.sweeps.tasks import Experiment, Row, Task, TaskContext
from paperlib.cover.complexity import cover_complexity
from paperlib.datasets.split import Split
from paperlib.diagnostics.curve import GROWTH, sizes_up_to
from paperlib.diagnostics.probe_data import ProbeData
from paperlib.diagnostics.probes import Probes
from paperlib.inputs.sample import as_sample


def task_split(source: str, seed: int, label: str = "", **changes: Any) -> Split:
    """The data of a task of either experiment."""
    return make_table(source, label, seed) if label else make_task(source, seed=seed, **changes)


def parent_tasks() -> Iterator[tuple[Task, Row]]:
    """Each task of both experiments, with the settings that make its data."""
    for task in (*TABLES.tasks(), *LAW.tasks()):
        settings = {key: value for key, value in task.settings.items() if key != "precision"}
        yield task, settings


def _rows(data: ProbeData, sizes: list[int], shown: str) -> Iterator[Row]:
    for size in sizes:
        probes = Probes(data, size)
        for mode, rows in (("test", data.judged), ("alone", data.held_out)):
            errors = probes.errors(rows)._asdict()
            yield {"shown": shown, "mode": mode, **errors, "informed": probes.informed}


def _compute(context: TaskContext, curve: bool, **settings: Any) -> list[Row]:
    x, y, x_test, y_test = task_split(**settings)
    data = ProbeData(as_sample(x, y, x_test, y_test), context.device)
    rows = list(_rows(data, [len(data.pool)], "all"))
    if "label" in settings:  # what else decides whether a table gets an estimate, or may spoil it
        for row, test in zip(rows, ((x_test, y_test), ()), strict=True):
            cover = cover_complexity(x, y, *test, device=context.device)
            row |= {"resolved": cover.resolved, "copied": cover.duplicates / cover.n_test}
            row["majority_error"] = cover.majority_error
    if curve:
        part = data.pool[: len(data.pool) // GROWTH]
        known = (y_test[:, None] == sorted(set(y[part]))).any(1)
        data = ProbeData(as_sample(x[part], y[part], x_test[known], y_test[known]), context.device)
        rows += _rows(data, sizes_up_to(len(data.pool), data.classes), "quarter")
    return rows


def _tasks() -> Iterator[Task]:
    for place, (task, settings) in enumerate(parent_tasks()):
        curve = "label" in settings or place % 3 == 0  # the law's tasks share their sources
        yield Task(settings | {"curve": curve}, 8 if task.data else 2, task.data)


PROBES = Experiment(
    "probes",
    "a vote of up to 32 neighbours, five networks of 96 hidden units trained while it pays, and "
    "their blend, tuned by cross-validation; judged on the test set, and on the training set "
    "alone; for a curve, again on parts of a quarter of the training set",
    _tasks,
    _compute,
)
