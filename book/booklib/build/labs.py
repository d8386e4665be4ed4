"""From a lab's one source to its two notebooks: the student's, and the solved one."""

import re
from pathlib import Path
from typing import Any

import jupytext

from booklib.build import notebooks
from booklib.build.kernels import Kernels
from booklib.paths import BOOK_ROOT
from paperlib.errors import InputError

LABS = Path("book", "labs")
_SOLUTION = re.compile(
    r"^( *)# BEGIN SOLUTION\n((?:(?!SOLUTION).)*?)^\1# END SOLUTION$", re.M | re.S
)


def sources() -> list[Path]:
    """Every lab's source."""
    return sorted((BOOK_ROOT / "notebooks" / "labs").glob("*.py"))


def _link(notebook: Any) -> None:
    """Make a source's links read as they must in the labs' folder."""
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            text = re.sub(r"\]\(\.\./(\w+)\.py([#)])", r"](../chapters/\1.ipynb\2", cell.source)
            cell.source = text.replace("](../../book/", "](../")


def for_students(source: Path) -> Any:
    """The lab with blanks for its solutions. A cell that is all solution is left out."""
    notebook = jupytext.read(source)
    notebook.cells = [cell for cell in notebook.cells if not _SOLUTION.fullmatch(cell.source)]
    for cell in notebook.cells:
        if "answer" in cell.metadata.get("tags", ()):
            cell.source = "*Your answer.*"
        cell.source = re.sub(r"\A> ", "> *Run the cell to draw the figure.* ", cell.source)
        cell.source = _SOLUTION.sub(r"\1raise NotImplementedError", cell.source)
        if re.search(r"#\s*(BEGIN|END)\s*SOLUTION", cell.source, re.IGNORECASE):
            raise InputError(f"{source.name} has a marker without its partner:\n{cell.source}")
    notebooks.tidy(notebook)
    _link(notebook)
    return notebook


def as_solved(notebook: Any) -> Any:
    """Take out the markers, and say in the title that the lab is solved."""
    for cell in notebook.cells:
        cell.source = _SOLUTION.sub(lambda block: block[2].rstrip("\n"), cell.source)
    notebook.cells[0].source = notebook.cells[0].source.replace("\n", ", solved\n", 1)
    _link(notebook)
    return notebook


def build(source: Path, root: Path, kernels: Kernels) -> None:
    """Write both notebooks under ``root``. Neither is written unless every check passes."""
    folder = root / LABS
    folder.mkdir(parents=True, exist_ok=True)
    blank = for_students(source)
    solved = as_solved(notebooks.run(source, {}, folder, kernels))
    notebooks.write(blank, folder / f"{source.stem}.ipynb")
    notebooks.write(solved, folder / f"{source.stem}_solved.ipynb")
