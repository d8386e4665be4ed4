"""Downloading a data set's official files, with a timeout, retries and mirrors."""

import sys
import tempfile
from pathlib import Path

from paperlib.datasets.official import DAMAGE, File, Source
from paperlib.errors import MissingDataError
from paperlib.system.files import data_dir

TIMEOUT = 30.0  # seconds without an answer
RETRIES = 2  # for each address


def by_hand(source: Source) -> str:
    """Where to put which file."""
    return "save " + ", ".join(f"{f.urls[0]} as {data_dir() / f.path}" for f in source.files)


def _download(source: Source, file: File, root: Path) -> None:
    import pooch  # in a notebook, importing it warns about progress bars

    pooch.get_logger().setLevel("WARNING")
    downloader = pooch.HTTPDownloader(progressbar=sys.stderr.isatty(), timeout=TIMEOUT)
    checksum = {file.path: file.md5 and f"md5:{file.md5}"}
    for url in file.urls:
        try:
            site = pooch.Pooch(root, "", checksum, {file.path: url}, retry_if_failed=RETRIES)
            site.fetch(file.path, downloader=downloader)
            if not file.md5:  # then the set is this one file, and reading it is the check
                source.read(root)
            return
        except DAMAGE:
            (root / file.path).unlink(missing_ok=True)
            if url == file.urls[-1]:
                raise


def download_files(name: str, source: Source) -> None:
    """Fetch a set into the data folder. Its files move into place only once all are whole."""
    root = data_dir()
    root.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(suffix=".partial", dir=root) as scratch:
        try:
            for file in source.files:
                _download(source, file, Path(scratch))
        except DAMAGE as error:
            raise MissingDataError(
                f"could not download {name} whole ({error}). Try again, or {by_hand(source)}"
            ) from error
        for file in source.files:
            (root / file.path).parent.mkdir(parents=True, exist_ok=True)
            Path(scratch, file.path).replace(root / file.path)
