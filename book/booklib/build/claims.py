"""Collecting the verdicts from the executed chapters. Nothing is judged here."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from booklib.pages.display import one_line
from booklib.paths import BOOK_ROOT
from paperlib.errors import InputError

COLUMNS = [
    "paper",
    "item",
    "chapter",
    "label",
    "paper_value",
    "ours",
    "verdict",
    "tolerance",
    "caveat",
    "not_run",
    "question",
    "answer",
    "rivals",
    "printed",
    "doubt",
]
_PARAGRAPHS = {
    "In plain words": "question",
    "Claim": "paper_value",
    "Question": "paper_value",
    "Rule": "tolerance",
}
_LISTS = {
    "Statements of Jin et al. in this chapter": "jin",
    "Bartlett's statements in this chapter": "bartlett",
    "Further statements in this chapter": "later",
}
_STATEMENT = re.compile(
    r"\[(?P<item>.+?)\]\(#(?P<label>[\w-]+)\): \*\*(?P<verdict>proved|corrected|explained)\*\*\. "
    r"(?P<paper_value>.+) \*Ours:\* (?P<ours>.+)"
)
STAGE = "PAPERLIB_STAGE"  # names the copy of the book that is being built, if it is not the own


def _root() -> Path:
    return Path(os.environ.get(STAGE) or BOOK_ROOT)


def chapters(root: Path | None = None) -> Iterator[tuple[str, list[Any]]]:
    """The name and the cells of each executed chapter, in the book's order."""
    root = root or _root()
    for name in re.findall(r"file: book/chapters/(\w+)", (root / "_toc.yml").read_text("utf-8")):
        path = root / "book" / "chapters" / f"{name}.ipynb"
        if path.exists():
            yield name, json.loads(path.read_text("utf-8"))["cells"]


def outputs(root: Path) -> Iterator[tuple[str, Any]]:
    """Each output of each executed chapter, with the chapter's name."""
    for name, cells in chapters(root):
        yield from ((name, output) for cell in cells for output in cell.get("outputs", []))


def _claim_and_rule(label: str, prose: str) -> dict[str, str]:
    """The paragraphs of the box that states a claim, by their columns."""
    box = re.search(rf"\({label}\)=\n:::.*?\n\n(.*?)\n:::", prose, re.DOTALL)
    paragraphs = re.findall(r"\*\*([\w ]+)\.\*\* (.+?)(?:\n\n|\Z)", box[1] if box else "", re.S)
    found = {_PARAGRAPHS.get(name, name): one_line(words) for name, words in paragraphs}
    if not {"paper_value", "tolerance"} <= found.keys() <= set(COLUMNS):
        raise InputError(f"{label} needs a box above it, with a claim or question and a rule")
    if "Question" in dict(paragraphs):
        found["question"] = found["paper_value"]
    return found


def _statements(prose: str) -> Iterator[dict[str, str]]:
    """The entries of a chapter's lists of the statements that proofs decide."""
    for title, paper in _LISTS.items():
        for entries in re.findall(rf"{{dropdown}} {title}\n- (.*?)\n:::", prose, re.DOTALL):
            for entry in entries.split("\n- "):
                if not (found := _STATEMENT.fullmatch(one_line(entry))):
                    raise InputError(f"cannot read this entry of a list of statements: {entry}")
                yield {"paper": paper, **found.groupdict()}


def collect(root: Path | None = None) -> pd.DataFrame:
    """Every statement and verdict of the book."""
    rows = []
    for chapter, cells in chapters(root):
        prose = "\n\n".join("".join(c["source"]) for c in cells if c["cell_type"] == "markdown")
        judged = [
            claim | _claim_and_rule(claim["label"], prose)
            for cell in cells
            for output in cell.get("outputs", [])
            for claim in output.get("metadata", {}).get("claims", [])
        ]
        rows += [row | {"chapter": chapter} for row in (*_statements(prose), *judged)]
    return pd.DataFrame(rows, columns=COLUMNS, dtype=str).fillna("")
