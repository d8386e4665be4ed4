"""What a reader of users' files is told, and what it returns."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from paperlib.errors import InputError

WORKBOOKS, PARQUET = (".xlsx", ".xlsm", ".xls", ".ods"), (".parquet", ".pq")
_CHOICES = {
    "na_label": ("missing", "class"),
    "label_case": ("keep", "ignore"),
    "header": ("yes", "no"),
    "decimal": (".", ","),
}


@dataclass(frozen=True)
class ReadOptions:
    """The reading options of ``paperlib cover``, under the names of their flags."""

    label: str | None = None
    drop: Sequence[str] = ()
    keep: Sequence[str] = ()
    group: str | None = None
    text: Sequence[str] = ()
    missing: Sequence[str] = ()
    na_label: str | None = None
    label_case: str | None = None
    separator: str | None = None
    skip: int | None = None
    header: str | None = None
    sheet: str | None = None
    decimal: str | None = None
    encoding: str = "utf-8"
    resize: int | None = None
    features: str | None = None
    weights: Path | None = None
    device: str | None = None

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if (value := getattr(self, name)) not in (None, *choices):
                flag = name.replace("_", "-")
                raise InputError(f"--{flag} takes {' or '.join(choices)}, not {value!r}")
        if self.weights and not self.features:
            raise InputError("--weights needs --features, the name of the backbone")
        if (self.skip or 0) < 0:
            raise InputError(f"--skip must be at least 0, not {self.skip}")
        try:
            io.TextIOWrapper(io.BytesIO(), self.encoding)
        except LookupError as error:
            raise InputError(f"--encoding knows no {self.encoding!r}; try cp1252") from error


@dataclass(frozen=True)
class Labelled:
    """One set of points, unscaled and in the order of its source.

    Attributes:
        x: An array or, from a table, a data frame of floats and categories whose index is the
            row number that a spreadsheet shows.
        files: For a folder, the picture behind each point, below ``root``.
        keep: The columns that were said to be no identifiers, as the table spells them.
        group: Likewise, the column that was said to make groups.
    """

    x: Any
    y: np.ndarray
    files: Sequence[Path] = ()
    notes: list[str] = field(default_factory=list)
    root: Path = Path()
    keep: Sequence[str] = ()
    group: str | None = None

    @property
    def of_pictures(self) -> bool:
        """Whether the points come from pictures, or are grey or colour planes of pixels."""
        sides = sorted(side for side in self.x.shape[1:] if side > 1)
        colour = len(sides) == 3 and 3 in (self.x.shape[1], self.x.shape[-1])
        return bool(self.files) or ((colour or len(sides) == 2) and sides[-2] >= 8)

    def number(self, row: Any) -> Any:
        """The number by which the user knows a row, or several. Arrays count from 0."""
        return self.x.index[row] if isinstance(self.x, pd.DataFrame) else row

    def name(self, row: int) -> str:
        """How the user would find this point."""
        if self.files:
            return self.files[row].relative_to(self.root).as_posix()
        return f"{'picture' if self.of_pictures else 'row'} {self.number(row)}"
