"""What a sweep is made of: seeded tasks, each with a key of its settings and data."""

import hashlib
import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import torch

from booklib.data.fingerprints import fingerprint
from paperlib.datasets import images

Row = dict[str, Any]


def digest(value: Any) -> str:
    """A short hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:12]


@dataclass(frozen=True)
class Task:
    """One unit of work. Its settings, seed included, become columns of its rows."""

    settings: Row
    seconds: float  # a rough cost on one CPU core
    data: tuple[str, ...] = ()  # the image sets that it reads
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
        """The image sets that it needs and this machine lacks."""
        return [name for name in self.data if not images.is_present(name)]

    def fingerprints(self) -> dict[str, str]:
        """A hash of each image set that it reads."""
        return {name: fingerprint(name).exact for name in self.data}

    def contents(self) -> dict[str, str]:
        """The same, but blind to the order of the images within a class."""
        return {name: fingerprint(name).unordered for name in self.data}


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
    """

    name: str
    protocol: str
    tasks: Callable[[], Iterable[Task]]
    compute: Callable[..., list[Row]]
    cpu_only: bool = False  # its context is the CPU, whatever device is asked for

    def key(self, task: Task) -> str:
        """The key of a task's result: its protocol, settings and data."""
        return digest([self.name, self.protocol, task.settings, task.fingerprints()])

    def select(
        self, full: bool = False, where: Mapping[str, str] | None = None, precision: str = "float32"
    ) -> list[Task]:
        """The tasks whose settings match ``where``; a value may list choices, split by commas.

        Those that have the setting ``precision`` get the one given.
        """
        tasks = (
            replace(task, settings=task.settings | {"precision": precision})
            if "precision" in task.settings
            else task
            for task in self.tasks()
            if full or not task.full_only
        )
        return [
            task
            for task in tasks
            if all(
                str(task.settings.get(key)) in value.split(",")
                for key, value in (where or {}).items()
            )
        ]
