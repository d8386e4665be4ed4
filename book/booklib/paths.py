"""Where the book's sources and stored results lie."""

from pathlib import Path

from paperlib.system.files import CHECKOUT, INSTALLED, results_dir

# The folder with _toc.yml, notebooks/ and book/: the checkout, or the wheel's copy of it.
BOOK_ROOT = Path(__file__).resolve().with_name("_book") if INSTALLED else CHECKOUT
SHIPPED = BOOK_ROOT / "book" / "results"


def find_result(file: str) -> Path:
    """A file of results: your own if there is one, else the book's."""
    own = results_dir() / file
    return own if own.exists() else SHIPPED / file


def chapter_title(name: str) -> str:
    """The heading of the chapter whose source is ``notebooks/NAME.py``."""
    lines = (BOOK_ROOT / "notebooks" / f"{name}.py").read_text("utf-8").splitlines()
    return next(line.removeprefix("# # ") for line in lines if line.startswith("# # "))
