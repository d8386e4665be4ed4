"""Stored results: one CSV for each experiment, and beside it the provenance of each task.

Two files cannot be replaced at once. So a change first goes whole into a journal, which readers
prefer for as long as it exists.
"""

import io
import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import pandas as pd
from filelock import FileLock

from booklib.data.own import is_own
from booklib.paths import find_result
from booklib.sweeps.tasks import Experiment, Row, Task
from paperlib.errors import InputError
from paperlib.system.files import FORMAT, atomic, check_format, results_dir

_NO_ROWS = "task"  # as a CSV file


class Stored(NamedTuple):
    """An experiment's rows, and for each task its settings, protocol, data and hardware."""

    rows: pd.DataFrame
    origins: dict[str, Any]

    def holds(self, task: Task) -> bool:
        """Whether the task's rows are here, under its name or its former one."""
        return task.name in self.origins or self.holds_former(task)

    def holds_former(self, task: Task) -> bool:
        """Whether rows under the task's former name show that they had its settings."""
        former = self.rows[self.rows.task == task.former().name]
        return len(former) > 0 and task.made(former.iloc[0])

    def has_other_data(self, dataset: str, new: Row) -> bool:
        """Whether the stored rows come from another ``dataset`` than the origin ``new`` does.

        The unordered fingerprint decides. Early releases recorded only the exact one.
        """
        for kind in ("contents", "data"):
            recorded = [origin.get(kind, {}) for origin in self.origins.values()]
            known = {hashes[dataset] for hashes in recorded if dataset in hashes}
            if known and dataset in new.get(kind, {}):
                return new[kind][dataset] not in known
        return False


def _texts(name: str) -> dict[str, str]:
    """An experiment's two files, by their endings: your own if you have run it, else the book's."""
    with suppress(FileNotFoundError):
        return dict(json.loads((results_dir() / f"{name}.journal").read_text("utf-8")))
    folder = find_result(f"{name}.csv").parent
    paths = {ending: folder / f"{name}.{ending}" for ending in ("csv", "provenance.json")}
    return {ending: path.read_text("utf-8") for ending, path in paths.items() if path.exists()}


def _cells(csv: str) -> pd.DataFrame:
    """A table as text, so that writing it again changes no cell."""
    return pd.read_csv(io.StringIO(csv), dtype=str, keep_default_na=False)


def read(name: str) -> Stored:
    """All that is stored of an experiment, which may be nothing."""
    what = f"the stored results {find_result(f'{name}.csv')}"
    try:
        texts = _texts(name)
        origins = {}
        if "provenance.json" in texts:
            origins = check_format(json.loads(texts["provenance.json"]), what)["tasks"]
        csv = texts.get("csv", _NO_ROWS)
        rows = pd.read_csv(io.StringIO(csv), dtype={"task": str})
        if "dataset" in rows:  # a reader's set may be called NA or 007
            rows["dataset"] = _cells(csv).dataset
        present = set(rows["task"])
    except InputError:
        raise
    except (ValueError, KeyError) as error:
        raise InputError(f"{what} or their provenance are damaged: {error}") from error
    return Stored(rows, {task: origin for task, origin in origins.items() if task in present})


def load(name: str) -> pd.DataFrame:
    """The stored rows of an experiment: your own if you have run it, else the book's."""
    rows = read(name).rows
    if rows.empty:
        raise InputError(f"{name} has no stored results; make them with `paperlib run {name}`")
    return rows


def provenance(name: str) -> dict[str, Any]:
    """For each stored task: its settings, protocol, data, versions, hardware and duration."""
    return read(name).origins


def table(records: Sequence[Row]) -> pd.DataFrame:
    """The rows of finished tasks, each with its task's settings and name."""
    return pd.DataFrame(
        {**record["settings"], **row, "task": record["task"]}
        for record in records
        for row in record["rows"]
    )


def check_data(experiment: Experiment, origins: Iterable[Row]) -> None:
    """Refuse to mix or replace stored rows with those of tasks on other data."""
    stored = read(experiment.name)
    partner = read(experiment.shown_with) if experiment.shown_with else stored
    for origin in origins:
        for dataset in origin["data"]:
            differs = stored.has_other_data(dataset, origin)
            if is_own(dataset) and (differs or partner.has_other_data(dataset, origin)):
                raise InputError(
                    f"{dataset} has changed since its stored rows were computed. Save the new data "
                    f"under another name, or delete the lines of {dataset} from "
                    f"{experiment.name}.csv and {experiment.shown_with}.csv in {results_dir()}"
                )
            if differs:
                raise InputError(
                    f"{experiment.name} was not stored: the fingerprint of {dataset} in the data "
                    "folder differs from that behind the stored rows. Remove your copy and fetch "
                    "it with `paperlib data`"
                )


def check_own_data(experiment: Experiment, tasks: Iterable[Task]) -> None:
    """:func:`check_data` for those of the tasks that read a reader's own set."""
    if own_tasks := [task for task in tasks if any(map(is_own, task.data))]:
        check_data(experiment, map(Task.data_origin, own_tasks))


def _in_order(rows: pd.DataFrame, experiment: Experiment) -> pd.DataFrame:
    """In the order of the experiment's tasks. The rows of any other task come last."""
    places = {
        name: place
        for place, task in enumerate(experiment.tasks())
        for name in (task.name, task.former().name)
    }
    return rows.sort_values("task", key=lambda names: names.map(places), kind="stable")


def _write(name: str, rows: pd.DataFrame, origins: dict[str, Any]) -> None:
    """Replace both files, by way of the journal. The provenance has a line for each task."""
    tasks = [task for task in rows.task.unique() if task in origins]
    lines = ",\n".join(f'"{task}": {json.dumps(origins[task])}' for task in tasks)
    texts = {
        "csv": rows.to_csv(index=False, lineterminator="\n"),
        "provenance.json": f'{{"format": {FORMAT}, "tasks": {{\n{lines}\n}}}}\n',
    }
    for ending, text in {"journal": json.dumps(texts), **texts}.items():
        with atomic(results_dir() / f"{name}.{ending}") as scratch:
            scratch.write_text(text, "utf-8", newline="\n")
    (results_dir() / f"{name}.journal").unlink()


def merge(experiment: Experiment, done: Sequence[tuple[Task, Row]]) -> None:
    """Store finished tasks. They replace rows with the same settings; all other rows stay."""
    name = experiment.name
    records = [record for _, record in done]
    results_dir().mkdir(parents=True, exist_ok=True)
    with FileLock(results_dir() / f"{name}.lock"):
        check_data(experiment, [record["origin"] for record in records])
        before = read(name)
        replaced = [task.name for task, _ in done]
        replaced += [task.former().name for task, _ in done if before.holds_former(task)]
        kept = _cells(_texts(name).get("csv", _NO_ROWS))
        kept = kept[~kept.task.isin(replaced)]
        new = _cells(table(records).to_csv(index=False, float_format="%.10g"))
        rows = pd.concat([new, kept]) if len(kept) else new
        origins = before.origins | {
            record["task"]: {"settings": record["settings"], **record["origin"]}
            for record in records
        }
        _write(name, _in_order(rows, experiment), origins)
