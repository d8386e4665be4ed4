"""Executing the chapters and building the Jupyter Book, strictly."""

import errno
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import as_completed
from pathlib import Path

import yaml

from booklib.build import claims, labs, notebooks, quoted
from booklib.build.delivery import check_room, copy_folder, deliver
from booklib.build.kernels import Kernels
from booklib.build.portable import Repository, launch_settings, write_downloads
from booklib.paths import BOOK_ROOT
from paperlib.errors import InputError
from paperlib.system.files import INSTALLED


def _name(source: Path) -> str:
    return f"labs/{source.stem}" if source in labs.sources() else source.stem


def _sources(names: Sequence[str] | None) -> list[Path]:
    """The sources with these names, such as ``cover`` or ``labs/cover``, or all of them."""
    if names is None:
        return notebooks.sources() + labs.sources()
    known = {_name(lab): lab for lab in labs.sources()}
    return [known.get(name) or notebooks.source(name) for name in names]


def _write_config(stage: Path, repository: Repository | None) -> None:
    config = yaml.safe_load((BOOK_ROOT / "_config.yml").read_text("utf-8"))
    if repository:
        config |= launch_settings(repository)
    (stage / "_config.yml").write_text(yaml.safe_dump(config), "utf-8")
    shutil.copyfile(BOOK_ROOT / "_toc.yml", stage / "_toc.yml")


def execute_chapters(sources: Sequence[Path], root: Path) -> None:
    """Run the chapters side by side, one on each core, and then collect their verdicts."""
    if not sources:
        return
    folder, last = root / notebooks.CHAPTERS, notebooks.source("verdicts")
    environment = {"OMP_NUM_THREADS": "1", claims.STAGE: str(root)}
    with Kernels(min(os.cpu_count() or 1, 4), **environment) as kernels:

        def execute(source: Path) -> None:
            if source in labs.sources():
                labs.build(source, root, kernels)
            else:
                notebook = notebooks.run(source, {}, folder, kernels)
                notebooks.write(notebook, folder / f"{source.stem}.ipynb")

        jobs = {kernels.submit(execute, path): path for path in sources if path != last}
        for done, job in enumerate(as_completed(jobs), 1):
            job.result()
            print(f"[{done}/{len(jobs)}] executed {_name(jobs[job])}", flush=True)
        print("Collecting the verdicts", flush=True)
        kernels.submit(execute, last).result()
    quoted.publish(root)


def build(out: Path | None = None, chapters: Sequence[str] | None = None) -> Path:
    """Execute the named chapters (all by default), render the book, and return its front page.

    In a checkout and without ``out``, the executed chapters replace those in ``book/chapters``.
    """
    sources, repository = _sources(chapters), Repository.from_environment()
    in_place = out is None and not INSTALLED
    html = (BOOK_ROOT / "_build" if in_place else out or Path("_build")) / "html"
    check_room(html, like=BOOK_ROOT / "book")
    if in_place:
        execute_chapters(sources, BOOK_ROOT)
        sources = []
    with tempfile.TemporaryDirectory() as folder:
        stage = Path(folder)
        copy_folder(BOOK_ROOT / "book", stage / "book", without="booklib")
        _write_config(stage, repository)
        execute_chapters(sources, stage)
        launch = "from jupyter_book.cli.main import main; main()"
        strictly = ["build", folder, "--warningiserror", "--nitpick", "--keep-going", "--quiet"]
        print("Rendering", flush=True)
        result = subprocess.run(
            [sys.executable, "-c", launch, *strictly], capture_output=True, text=True
        )
        if result.returncode:
            if (full := os.strerror(errno.ENOSPC)) in result.stdout + result.stderr:
                raise OSError(errno.ENOSPC, full, tempfile.gettempdir())
            print(result.stdout, result.stderr, sep="\n", file=sys.stderr)
            raise InputError("the book did not build cleanly; see the messages above")
        rendered = stage / "_build" / "html"
        shutil.copyfile(stage / "book" / "results" / "claims.csv", rendered / "claims.csv")
        write_downloads(rendered, repository)
        deliver(rendered, html)
    return html / "index.html"
