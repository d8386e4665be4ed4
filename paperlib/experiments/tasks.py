"""What a sweep is made of: seeded tasks, each with a key of its settings and data."""

import hashlib
import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch

from paperlib.datasets import images

Row = dict[str, Any]


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:12]


@dataclass(frozen=True)
class Task:
    """One unit of work. Its settings, seed included, become columns of its rows."""

    settings: Row
    seconds: float  # a rough cost on one CPU core
    data: tuple[str, ...] = ()  # the image sets that it reads
    full_only: bool = False  # part of the costly rest of the grid, which `--full` adds

    @property
    def name(self) -> str:
        """Identifies the settings: a rerun replaces the stored rows with this name."""
        return _digest(self.settings)

    def __str__(self) -> str:
        return " ".join(f"{key}={value}" for key, value in self.settings.items())

    def missing_data(self) -> list[str]:
        """The image sets that it needs and this machine lacks."""
        return [name for name in self.data if not images.is_present(name)]

    def fingerprints(self) -> dict[str, str]:
        """A hash of each image set that it reads."""
        return {name: images.fingerprint(name) for name in self.data}


@dataclass(frozen=True)
class Workplace:
    """What a task gets beside its settings."""

    device: torch.device = field(default_factory=lambda: torch.device("cpu"))
    checkpoint: Path | None = None


@dataclass(frozen=True)
class Experiment:
    """A sweep that fills ``book/results/<name>.csv``.

    ``compute(workplace, **settings)`` returns a task's rows. ``protocol`` describes it, and is
    part of each key: reword it when the method changes, and finished tasks run again.
    """

    name: str
    protocol: str
    tasks: Callable[[], Iterable[Task]]
    compute: Callable[..., list[Row]]

    def key(self, task: Task) -> str:
        """The key of a task's result: its protocol, settings and data."""
        return _digest([self.name, self.protocol, task.settings, task.fingerprints()])

    def select(self, full: bool = False, where: Mapping[str, str] | None = None) -> list[Task]:
        """The tasks whose settings match ``where``; a value may list choices, split by commas."""
        return [
            task
            for task in self.tasks()
            if (full or not task.full_only)
            and all(
                str(task.settings.get(key)) in value.split(",")
                for key, value in (where or {}).items()
            )
        ]
