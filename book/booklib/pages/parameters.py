"""The parameters that the two chapters on a reader's own data share."""

import re
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from paperlib.audit.labelled import ReadOptions
from paperlib.reporting.summary import Lines, Summary

# Each flag of `paperlib cover` that a note may advise, and what does the same in a chapter.
_INSTEAD = {
    **{f"--{f.name.replace('_', '-')}": f"-p {f.name}" for f in fields(ReadOptions)},
    "--suspects": "-p suspects",
    "--exact": "-p exact True",
    "--json": "found.to_dict()",
}


def read_options(encoding: str, weights: str, **parameters: Any) -> ReadOptions:
    """From a chapter's parameters, where an empty value means none and commas part several."""
    given: dict[str, Any] = {name: value or None for name, value in parameters.items()}
    for name in ("drop", "keep", "text", "missing"):
        given[name] = [value.strip() for value in parameters[name].split(",") if value]
    return ReadOptions(encoding=encoding, weights=Path(weights) if weights else None, **given)


def without_flags(note: str) -> str:
    """A note of ``paperlib cover``, with advice that the reader of a chapter can follow.

    >>> without_flags("Read the sheet '--sheet'; --sheet picks another.")
    "Read the sheet '--sheet'; -p sheet picks another."
    """
    return re.sub(r"(?<!\S)--[a-z-]+", lambda flag: _INSTEAD.get(flag[0], flag[0]), note)


@dataclass(frozen=True, repr=False)
class WithoutFlags(Summary):
    """:func:`without_flags` for each line of a summary."""

    summary: Summary

    def lines(self) -> Lines:
        return [(heading, without_flags(text)) for heading, text in self.summary.lines()]
