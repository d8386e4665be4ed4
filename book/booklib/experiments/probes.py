"""The probes, the quick classifiers of ``paperlib cover``, on all variants and tables.

The chapter "The law on new data" predicts a network's error from theirs, and the chapter
"How far to trust `paperlib cover`" follows their learning curves.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from booklib.experiments.law import LAW, make_task
from booklib.experiments.tables import TABLES, make_table
from booklib.sweeps.tasks import Experiment, Row, Task, TaskContext
from paperlib.cover.complexity import cover_complexity
from paperlib.datasets.split import Split
from paperlib.diagnostics.curve import GROWTH
from paperlib.diagnostics.probe_data import ProbeData
from paperlib.diagnostics.probes import Blend, Probe, trial
from paperlib.diagnostics.small_network import SmallNetwork, smaller_networks
from paperlib.diagnostics.vote import Vote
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


def judge(whole: ProbeData, part: ProbeData, **probes: Probe) -> list[Row]:
    """The errors of quick classifiers that have learned from a part of the data.

    The mode "test" uses the test set. The mode "alone" uses the training set
    alone, by cross-validation.
    """
    rows = []
    for mode, points in [("test", whole.judged), ("alone", whole.held_out)]:
        row: Row = {"mode": mode}
        for name, probe in probes.items():
            row[f"{name}_error"], learned, judged = trial(probe, part, points)
        rows.append(row | {"learned": learned, "judged": judged})
    return rows


def measure_probes(split: Split, device: Device = None) -> list[Row]:
    """The quick classifiers' errors, when they learn from all training points."""
    data = ProbeData(as_sample(*split), device)  # shuffled, on at most 128 axes
    vote, network = Vote(data), SmallNetwork(data)
    blend = Blend(data, network, [vote])
    rows = judge(data, data, vote=vote, network=network, blend=blend)
    # They are "informed" if they clearly beat a guess by the classes' shares.
    return [row | {"informed": blend.informed} for row in rows]


def measure_curve(split: Split, device: Device = None) -> list[Row]:
    """The small network's curve, with three quarters of the training set hidden."""
    x, y, x_test, y_test = split
    order = ProbeData(as_sample(*split)).learned.number  # spreads each class evenly
    quarter = order[: len(order) // GROWTH]
    known = np.isin(y_test, y[quarter])  # a rare class may be hidden entirely
    sample = as_sample(x[quarter], y[quarter], x_test[known], y_test[known])

    data = ProbeData(sample, device)
    rows = []
    for part, network in [*smaller_networks(data), (data, SmallNetwork(data))]:
        rows += judge(data, part, network=network)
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
    "alone; principal axes share one unit; for a curve, the networks again on the last parts of a "
    "quarter of the training set",
    _tasks,
    _compute,
)
