"""Stored results: one CSV for each experiment, and beside it the provenance of each task."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock

from paperlib.errors import InputError
from paperlib.experiments.tasks import Experiment, Row
from paperlib.files import BOOK_ROOT, INSTALLED, atomic, data_dir

FORMAT = 1
SHIPPED = BOOK_ROOT / "book" / "results"


def results_dir() -> Path:
    """Where runs are stored: ``$PAPERLIB_RESULTS``, the checkout, or else the data folder."""
    default = data_dir() / "results" if INSTALLED else SHIPPED
    return Path(os.environ.get("PAPERLIB_RESULTS") or default).expanduser()


def find(file: str) -> Path:
    """A file of results: your own if there is one, else the book's."""
    own = results_dir() / file
    return own if own.exists() else SHIPPED / file


def load(name: str) -> pd.DataFrame:
    """The stored rows of an experiment: your own if you have run it, else the book's."""
    path = find(f"{name}.csv")
    if not path.exists():
        raise InputError(f"{name} has no stored results; make them with `paperlib run {name}`")
    return pd.read_csv(path, dtype={"task": str})


def provenance(name: str) -> dict[str, Any]:
    """For each stored task: its settings, protocol, data, versions, hardware and duration."""
    path = find(f"{name}.provenance.json")
    return json.loads(path.read_text("utf-8"))["tasks"] if path.exists() else {}


def table(records: Sequence[Row]) -> pd.DataFrame:
    """The rows of finished tasks, each with its task's settings and name."""
    return pd.DataFrame(
        {**record["settings"], **row, "task": record["task"]}
        for record in records
        for row in record["rows"]
    )


def merge(experiment: Experiment, records: Sequence[Row]) -> None:
    """Store finished tasks. They replace rows with the same settings; all other rows stay."""
    folder, name = results_dir(), experiment.name
    folder.mkdir(parents=True, exist_ok=True)
    order = {task.name: place for place, task in enumerate(experiment.tasks())}
    lock = data_dir() / "runs" / f"{name}.lock"
    lock.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(lock):
        rows = table(records)
        if find(f"{name}.csv").exists():
            before = load(name)
            rows = pd.concat([rows, before[~before.task.isin(rows.task)]])
        rows = rows.sort_values("task", key=lambda names: names.map(order), kind="stable")
        origins = provenance(name) | {
            record["task"]: {"settings": record["settings"], **record["origin"]}
            for record in records
        }
        lines = ",\n".join(f'"{task}": {json.dumps(origins[task])}' for task in rows.task.unique())
        with atomic(folder / f"{name}.provenance.json") as scratch:
            scratch.write_text(f'{{"format": {FORMAT}, "tasks": {{\n{lines}\n}}}}\n', "utf-8")
        with atomic(folder / f"{name}.csv") as scratch:
            rows.to_csv(scratch, index=False, float_format="%.10g", lineterminator="\n")
