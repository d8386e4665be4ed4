"""``paperlib notebook``."""

from argparse import Namespace
from pathlib import Path

from booklib.build import notebooks
from booklib.paths import BOOK_ROOT
from paperlib.errors import InputError


def main(options: Namespace) -> None:
    """Rerun a chapter in the current folder, so that relative paths mean what they say."""
    source = notebooks.source(options.name)
    target = options.out or Path(f"{source.stem}-rerun.ipynb")
    if target.suffix.lower() not in (".ipynb", ".html"):
        raise InputError(f"--out must end in .ipynb or .html, not {target.name}")
    if target.resolve().parent == BOOK_ROOT / notebooks.CHAPTERS:
        raise InputError("that folder holds the book's own copies; choose another with --out")
    notebooks.execute(source, target, dict(options.parameters), cwd=Path.cwd())
    print(f"Wrote {target}")
