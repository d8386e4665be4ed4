"""Stored results: one CSV for each experiment, and beside it the provenance of each task.

Two files cannot be replaced at once. So a change first goes whole into a journal, which readers
prefer for as long as it exists.
"""

import io
import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import pandas as pd
from filelock import FileLock

from booklib.paths import find_result
from booklib.sweeps.tasks import Experiment, Row, Task
from paperlib.errors import InputError
from paperlib.system.files import FORMAT, atomic, check_format, results_dir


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

    def other_data(self, fingerprints: Mapping[str, str], contents: Mapping[str, str]) -> list[str]:
        """Which of these image sets differ from those behind the stored rows."""

        def differs(name: str) -> bool:
            for kind, own in (("contents", contents), ("data", fingerprints)):
                known = {origin.get(kind, {}).get(name) for origin in self.origins.values()}
                if name in own and known - {None}:
                    return own[name] not in known
            return False

        return [name for name in fingerprints if differs(name)]


def _texts(name: str) -> dict[str, str]:
    """An experiment's two files, by their endings: your own if you have run it, else the book's."""
    with suppress(FileNotFoundError):
        return dict(json.loads((results_dir() / f"{name}.journal").read_text("utf-8")))
    folder = find_result(f"{name}.csv").parent
    paths = {ending: folder / f"{name}.{ending}" for ending in ("csv", "provenance.json")}
    return {ending: path.read_text("utf-8") for ending, path in paths.items() if path.exists()}


def read(name: str) -> Stored:
    """All that is stored of an experiment, which may be nothing."""
    what = f"the stored results {find_result(f'{name}.csv')}"
    try:
        texts, origins = _texts(name), {}
        if "provenance.json" in texts:
            origins = check_format(json.loads(texts["provenance.json"]), what)["tasks"]
        rows = pd.read_csv(io.StringIO(texts.get("csv", "task")), dtype={"task": str})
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


def other_data_error(name: str, sets: Sequence[str]) -> InputError:
    """The refusal to mix or replace stored rows with a run on other images."""
    return InputError(
        f"{name} was not stored: the fingerprint of {', '.join(sets)} in the data folder differs "
        "from that behind the stored rows. Remove your copy and fetch it with `paperlib data`"
    )


def _superseded(stored: Stored, task: Task) -> list[str]:
    """The task's own name, and its former one if those rows show the same settings."""
    return [task.name, task.former().name] if stored.holds_former(task) else [task.name]


def _cells(csv: str) -> pd.DataFrame:
    """A table as text, so that writing it again changes no cell."""
    return pd.read_csv(io.StringIO(csv), dtype=str, keep_default_na=False)


def merge(experiment: Experiment, done: Sequence[tuple[Task, Row]]) -> None:
    """Store finished tasks. They replace rows with the same settings; all other rows stay."""
    folder, name = results_dir(), experiment.name
    folder.mkdir(parents=True, exist_ok=True)
    order = {
        known.name: place
        for place, task in enumerate(experiment.tasks())
        for known in (task, task.former())
    }
    with FileLock(folder / f"{name}.lock"):
        before = read(name)
        kept, origins = _cells(_texts(name).get("csv", "task")), dict(before.origins)
        for task, record in done:
            origin = record["origin"]
            if other := before.other_data(origin["data"], origin.get("contents", {})):
                raise other_data_error(name, other)
            kept = kept[~kept.task.isin(_superseded(before, task))]
            origins[record["task"]] = {"settings": record["settings"], **origin}
        new = table([record for _, record in done]).to_csv(index=False, float_format="%.10g")
        rows = pd.concat([_cells(new), kept]) if len(kept) else _cells(new)
        rows = rows.sort_values("task", key=lambda names: names.map(order), kind="stable")
        lines = ",\n".join(
            f'"{task}": {json.dumps(origins[task])}'
            for task in rows.task.unique()
            if task in origins
        )
        texts = {
            "csv": rows.to_csv(index=False, lineterminator="\n"),
            "provenance.json": f'{{"format": {FORMAT}, "tasks": {{\n{lines}\n}}}}\n',
        }
        for ending, text in {"journal": json.dumps(texts), **texts}.items():
            with atomic(folder / f"{name}.{ending}") as scratch:
                scratch.write_text(text, "utf-8", newline="\n")
        (folder / f"{name}.journal").unlink()
