"""Where ``paperlib cover`` may write, and its list of suspects, safe to open in a spreadsheet."""

import csv
import re
from collections.abc import Sequence
from pathlib import Path

from paperlib.audit.findings import Findings
from paperlib.errors import InputError
from paperlib.system.files import atomic

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]")


def _inert(cell: object) -> object:
    """Text that a spreadsheet would run as a formula, behind an apostrophe.

    >>> [_inert(cell) for cell in ("=1+1", "elm", -1)]
    ["'=1+1", 'elm', -1]
    """
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def check_targets(
    sources: Sequence[str | None], report: Path | None, suspects: Path | None
) -> None:
    """Refuse a file's name before the work starts."""
    if report and report.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--report must end in .html, not {report.name}")
    if suspects and suspects.suffix.lower() != ".csv":
        raise InputError(f"--suspects must end in .csv, not {suspects.name}")
    for source in (Path(name).expanduser() for name in sources if name):
        if suspects and suspects.exists() and source.exists() and suspects.samefile(source):
            raise InputError(f"--suspects would overwrite {source}, the data; choose another name")


def write_suspects(found: Findings, path: Path) -> None:
    """Write every measured row, the most suspicious first, with all text in quotes."""
    table = found.suspects().round({"score": 6}).map(_inert)
    text = table.to_csv(index=False, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    with atomic(path) as scratch:
        # Excel takes a file for UTF-8 only if it starts with a byte-order mark.
        scratch.write_text(text, "ascii" if text.isascii() else "utf-8-sig", errors="replace")
