"""The parameters that the two chapters on a reader's own data share."""

from pathlib import Path
from typing import Any

from paperlib.audit.labelled import ReadOptions


def read_options(encoding: str, weights: str, **parameters: Any) -> ReadOptions:
    """From a chapter's parameters, where an empty value means none and commas part several."""
    given: dict[str, Any] = {name: value or None for name, value in parameters.items()}
    for name in ("drop", "keep", "text", "missing"):
        given[name] = [value.strip() for value in parameters[name].split(",") if value]
    return ReadOptions(encoding=encoding, weights=Path(weights) if weights else None, **given)
