"""Putting a rendered book in its folder, so that a failure leaves the earlier build whole."""

import shutil
import tempfile
from pathlib import Path

from paperlib.errors import InputError


def _files(folder: Path) -> list[Path]:
    return [path.relative_to(folder) for path in folder.rglob("*") if path.is_file()]


def _cannot_write(target: Path, cause: object) -> InputError:
    return InputError(f"cannot write the book to {target}: {cause}")


def check_room(target: Path, like: Path) -> None:
    """Refuse a folder that cannot be written, or lacks the room for a copy of ``like``."""
    try:
        target.mkdir(parents=True, exist_ok=True)
        for folder in (target, *{(target / file).parent for file in _files(target)}):
            if not any(part.startswith(".") for part in folder.relative_to(target).parts):
                tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise _cannot_write(target, error.strerror) from error
    needed = sum((like / file).stat().st_size for file in _files(like))
    if (free := shutil.disk_usage(target).free) < needed:
        raise _cannot_write(
            target, f"it needs over {needed / 1e6:.0f} MB, and {free / 1e6:.0f} are free"
        )


def copy_folder(source: Path, target: Path, without: str = "") -> None:
    """Copy the files' contents. Unlike ``shutil.copytree``, it stops at the first failure."""
    for file in _files(source):
        if file.parts[0] == without:
            continue
        (target / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source / file, target / file)


def deliver(rendered: Path, target: Path) -> None:
    """Replace the files of an earlier build, once all new ones are on its disk. Others stay."""
    files = _files(rendered)
    try:
        with tempfile.TemporaryDirectory(".partial", ".", target) as waiting:
            copy_folder(rendered, Path(waiting))
            for file in files:
                (target / file).parent.mkdir(parents=True, exist_ok=True)
            for file in files:
                Path(waiting, file).replace(target / file)
    except OSError as error:
        raise _cannot_write(target, error.strerror) from error
