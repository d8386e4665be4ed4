"""Where things live on disk, and how to write them so that a crash leaves nothing half done."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from paperlib.errors import InputError

CHECKOUT = Path(__file__).resolve().parents[2]
INSTALLED = not (CHECKOUT / "book" / "booklib").is_dir()
FORMAT = 1  # of results, provenance and task records


def data_dir() -> Path:
    """The folder for data sets and finished tasks: ``$PAPERLIB_DATA`` or ``~/.cache/paperlib``."""
    return Path(os.environ.get("PAPERLIB_DATA") or "~/.cache/paperlib").expanduser()


def results_dir() -> Path:
    """Where runs are stored: ``$PAPERLIB_RESULTS``, the checkout, or else the data folder."""
    default = data_dir() / "results" if INSTALLED else CHECKOUT / "book" / "results"
    return Path(os.environ.get("PAPERLIB_RESULTS") or default).expanduser()


def check_format(content: dict[str, Any], what: str) -> dict[str, Any]:
    """The content of a stored JSON file, if this release knows its format."""
    if content["format"] != FORMAT:
        raise InputError(
            f"cannot read {what}: format {content['format']!r}, where this release reads format "
            f"{FORMAT}. Update the package"
        )
    return content


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path that replaces ``path`` only if the block finishes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f"{path.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        yield scratch
        with scratch.open("rb+") as file:
            os.fsync(file.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)
