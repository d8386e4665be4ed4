"""A notebook as it leaves the book: for a download, for Colab and for Binder."""

import copy
import json
import os
import posixpath
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell

from paperlib.errors import InputError

ADDRESS = "PAPERLIB_REPOSITORY"
BRANCH = "published-notebooks"  # where the workflow puts these copies, for Colab and Binder
# JupyterLab would number every formula, and its numbers would not be the papers'.
NO_NUMBERS = "numbering: {equation: false}"
_BY_HAND = """\
**To run this notebook,** install the book from a checkout of its repository, with
`pip install ".[lab]"`, and open the notebook in that environment's JupyterLab."""
_BY_THE_CELL = """\
**To run this notebook,** run the next cell first. It installs the book's library if it is missing.
The boxes of the theorems need JupyterLab with `jupyterlab-myst`, and show as raw text elsewhere."""
_INSTALL = """\
import importlib.util

if importlib.util.find_spec("booklib") is None:
    %pip install --quiet "generalization-book @ git+{url}\""""


@dataclass(frozen=True)
class Repository:
    """The book's home on GitHub."""

    owner: str
    name: str

    @classmethod
    def from_environment(cls) -> Self | None:
        """The repository that ``$PAPERLIB_REPOSITORY`` names, if it is set."""
        if not (address := os.environ.get(ADDRESS)):
            return None
        found = re.fullmatch(r"https://github\.com/([\w-]+)/([\w.-]+?)(?:\.git)?/?", address)
        if not found:
            raise InputError(f"{ADDRESS} must read https://github.com/OWNER/NAME, not {address!r}")
        return cls(*found.groups())

    @property
    def url(self) -> str:
        return f"https://github.com/{self.owner}/{self.name}"

    @property
    def site(self) -> str:
        """Where GitHub Pages serves it."""
        host = f"{self.owner.lower()}.github.io"
        return f"https://{host}" if self.name.lower() == host else f"https://{host}/{self.name}"


def _linked_to_the_web(text: str, folder: str, repository: Repository | None) -> str:
    """Links to other pages lead to the published book or, if there is none, become text."""

    def relinked(link: re.Match[str]) -> str:
        words, file, fragment = link.groups(default="")
        if repository is None:
            return words
        page = re.sub(r"\.(ipynb|md)$", ".html", posixpath.normpath(f"{folder}/{file}"))
        page = page.removeprefix("book/results/")  # claims.csv lies at the top
        return f"[{words}]({repository.site}/{page}{fragment})"

    return re.sub(r"\[([^\[\]]+)\]\(([\w./]+\.(?:ipynb|md|csv))(#[\w-]+)?\)", relinked, text)


def portable(notebook: Any, folder: str, repository: Repository | None) -> Any:
    """A copy of a notebook from this folder of the book, which says how to run it anywhere."""
    notebook = copy.deepcopy(notebook)
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = _linked_to_the_web(cell.source, folder, repository)
        for data in (output.get("data", {}) for output in cell.get("outputs", [])):
            if text := data.get("text/markdown"):
                data["text/markdown"] = _linked_to_the_web(text, folder, repository)
    words = _BY_THE_CELL if repository else _BY_HAND
    # As a block of code the setting still counts, and a viewer without MyST makes no heading of it.
    opening = [new_markdown_cell(f"```yaml\n{NO_NUMBERS}\n```\n{words}", id="how-to-run")]
    if repository:
        opening.append(new_code_cell(_INSTALL.format(url=repository.url), id="install"))
    notebook.cells[:0] = opening
    return notebook


def write_downloads(site: Path, repository: Repository | None) -> None:
    """Make the notebooks that a rendered book offers portable, and ready to save from disk."""
    sources = site / "_sources"
    for path in sources.rglob("*.ipynb"):
        folder = path.parent.relative_to(sources).as_posix()
        text = nbformat.writes(portable(nbformat.read(path, 4), folder, repository))
        path.write_text(text, "utf-8")
        script = f"saveNotebook({json.dumps(path.name)}, {json.dumps(text)});"
        path.with_name(f"{path.name}.js").write_text(script, "utf-8")
    if repository:  # Binder builds its environment from these two
        needs = f"generalization-book[lab] @ git+{repository.url}\n"
        (sources / "requirements.txt").write_text(needs, "utf-8")
        (sources / "runtime.txt").write_text("python-3.11\n", "utf-8")


def launch_settings(repository: Repository) -> dict[str, Any]:
    """What Jupyter Book's configuration needs for the buttons of Colab and Binder."""
    return {
        "repository": {"url": repository.url, "branch": BRANCH},
        "launch_buttons": {
            "notebook_interface": "jupyterlab",
            "binderhub_url": "https://mybinder.org",
            "colab_url": "https://colab.research.google.com",
        },
    }
