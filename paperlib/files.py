"""Where things live on disk, and how to write them so that a crash leaves nothing half done."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
INSTALLED = (_PACKAGE / "_book").is_dir()
# The folder with _toc.yml, notebooks/ and book/: the checkout, or the wheel's copy of it.
BOOK_ROOT = _PACKAGE / "_book" if INSTALLED else _PACKAGE.parent


def data_dir() -> Path:
    """The folder for data sets and finished tasks: ``$PAPERLIB_DATA`` or ``~/.cache/paperlib``."""
    return Path(os.environ.get("PAPERLIB_DATA") or "~/.cache/paperlib").expanduser()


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
