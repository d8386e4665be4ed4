"""What a sweep is made of: seeded tasks, each with a key of its settings and data."""

import hashlib
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import torch

from booklib.data import own
from booklib.data.fingerprints import fingerprint
from paperlib.datasets import images

Row = dict[str, Any]
Where = Mapping[str, Sequence[str]]  # for some settings, the values to choose, as text


def digest(value: Any) -> str:
    """A short hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:12]


@dataclass(frozen=True)
class Task:
    """One unit of work. Its settings, seed included, become columns of its rows."""

    settings: Row
    seconds: float  # a rough cost on one CPU core
    data: tuple[str, ...] = ()  # the names of the data sets that it reads
    full_only: bool = False  # part of the costly rest of the grid, which `--full` adds
    added: tuple[str, ...] = ()  # the settings that release 0.1 left out of the name

    @property
    def name(self) -> str:
        """Identifies the settings: a rerun replaces the stored rows with this name."""
        return digest(self.settings)

    def __str__(self) -> str:
        return " ".join(f"{key}={value}" for key, value in self.settings.items())

    def former(self) -> "Task":
        """This task as release 0.1 named it."""
        kept = {key: value for key, value in self.settings.items() if key not in self.added}
        return replace(self, settings=kept, added=())

    def made(self, row: Mapping[str, Any]) -> bool:
        """Whether a row of the :meth:`former` task shows that it had this task's settings."""
        return all(row.get(key) == self.settings[key] for key in self.added)

    def missing_data(self) -> list[str]:
        """The data sets that it needs and this machine lacks."""
        return [name for name in self.data if not _is_present(name)]

    def fingerprints(self) -> dict[str, str]:
        """A hash of each data set that it reads."""
        return {name: fingerprint(name).exact for name in self.data}

    def data_origin(self) -> Row:
        """What its provenance says of the data: the exact and the unordered fingerprints."""
        unordered = {name: fingerprint(name).unordered for name in self.data}
        return {"data": self.fingerprints(), "contents": unordered}


def _is_present(name: str) -> bool:
    return own.is_present(name) if own.is_own(name) else images.is_present(name)


@dataclass(frozen=True)
class TaskContext:
    """What a task gets beside its settings."""

    device: torch.device = field(default_factory=lambda: torch.device("cpu"))
    checkpoint: Path | None = None


@dataclass(frozen=True)
class Experiment:
    """A sweep that fills ``book/results/<name>.csv``.

    ``compute(context, **settings)`` returns a task's rows. ``protocol`` describes it, and is
    part of each key: reword it when the method changes, and finished tasks run again.

    Attributes:
        cpu_only: Its context is the CPU, whatever device is asked for.
        extra_tasks: Makes tasks for the data sets that a reader names and ``tasks`` lacks.
        shown_with: The experiment whose extra rows a chapter joins to those of this one.
    """

    name: str
    protocol: str
    tasks: Callable[[], Iterable[Task]]
    compute: Callable[..., list[Row]]
    cpu_only: bool = False
    extra_tasks: Callable[[Where], Iterable[Task]] | None = None
    shown_with: str = ""

    def key(self, task: Task) -> str:
        """The key of a task's result: its protocol, settings and data."""
        return digest([self.name, self.protocol, task.settings, task.fingerprints()])

    def select(
        self, full: bool = False, where: Mapping[str, str] | None = None, precision: str = "float32"
    ) -> list[Task]:
        """The tasks whose settings match ``where``; a value may list choices, split by commas.

        Those that have the setting ``precision`` get the one given.
        """
        choices = {key: value.split(",") for key, value in (where or {}).items()}
        candidates = [task for task in self.tasks() if full or not task.full_only]
        if self.extra_tasks:
            candidates += self.extra_tasks(choices)
        chosen = {}  # by name, since a value may be listed twice
        for task in candidates:
            if "precision" in task.settings:
                task = replace(task, settings=task.settings | {"precision": precision})
            if all(str(task.settings.get(key)) in values for key, values in choices.items()):
                chosen[task.name] = task
        return list(chosen.values())
