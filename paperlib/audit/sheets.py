"""The cells of a text table: CleverCSV names the separator, ``csv`` splits, pandas converts."""

import csv
import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import accumulate, compress, dropwhile, islice
from typing import TextIO

import numpy as np
import pandas as pd

from paperlib.audit.headers import column_names, is_header, is_more_header, joined_names
from paperlib.audit.labelled import ReadOptions
from paperlib.errors import InputError
from paperlib.inputs.cells import (
    SWAP_MARKS,
    as_written,
    decimal_mark,
    is_missing,
)
from paperlib.inputs.limits import MAX_ROWS, check_size
from paperlib.reporting.progress import progress
from paperlib.reporting.summary import listed

_HEAD, _BLOCK = 24, 2**16  # rows that show the layout; cells that are converted at once
_MARKS = ",;\t|"
_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " "}


def _separator(lines: list[str]) -> str:
    text, marked = "\n".join(lines), sum(bool(set(line) & set(_MARKS)) for line in lines)
    # Spaces part the words of prose too, so they count only where other marks are rare.
    marks = _MARKS + " " if 3 * marked < len(lines) else _MARKS
    if set(marks) & set(text) <= {","}:
        return ","
    from clevercsv import Detector  # it takes a while to load

    dialect = Detector().detect(text.replace("\0", ""), delimiters=marks)
    return (dialect and dialect.delimiter) or ","


def _plain_numbers(
    cells: np.ndarray, decimal: str | None, missing: Sequence[str]
) -> tuple[np.ndarray, np.ndarray]:
    """The cells as floats, and which columns hold something that is neither a float nor a gap."""
    flat = cells.ravel().tolist()
    joined = "\0".join(flat)
    if flat and (decimal == "," or "_" in joined):  # Python would read 2021_03 as a number
        flat = joined.translate(SWAP_MARKS if decimal == "," else {}).replace("_", "#").split("\0")
    try:
        values = np.array(flat, float).reshape(cells.shape)
    except ValueError:
        values = pd.to_numeric(flat, errors="coerce").astype(float).reshape(cells.shape)
    unread = np.isnan(values)
    unread[unread] = [not is_missing(cell.strip(), missing) for cell in cells[unread]]
    return values, unread.any(0)


def _holds_whole_rows(text: str, width: int, mark: str) -> bool:
    """Whether a row's text has a row's separators for each line break, as no prose does."""
    return f"{mark} " not in text and text.count(mark) == text.count("\n") * (width - 1)


class Sheet:
    """A text table whose first rows have been seen. ``opened`` gives its text from the top."""

    def __init__(self, opened: Callable[[], TextIO], options: ReadOptions) -> None:
        self.opened, self.options, self.skip = opened, options, options.skip or 0
        self.decimal = options.decimal
        csv.field_size_limit(2**31 - 1)
        self.separator = _SEPARATORS.get(options.separator or "", options.separator)
        if not self.separator:
            with self._below_title() as file:
                self.separator = _separator(
                    [line[:200].rstrip("\n") for line in islice(file, _HEAD)]
                )
        if len(self.separator) != 1 or self.separator in '"\r\n':
            raise InputError(
                f"--separator takes one character, tab or space, not {self.separator!r}"
            )
        head = list(islice(self._rows(), _HEAD))
        if not head:
            raise InputError("the table is empty")
        filled = np.array([len(cells) - cells.count("") for _, cells in head])
        # A title fills far fewer cells than the rows do.
        top = int((2 * filled > np.median(filled)).argmax()) if options.skip is None else 0
        (row, first), below = head[top], [cells for _, cells in head[top + 1 :] if cells[1:]]
        first = list(map(as_written, first))
        self.notes = [f"Passed over what stands above row {row}, as a title."] if top else []
        if options.header == "yes" or (
            not options.header and is_header(first, below, options.label)
        ):
            second = list(map(as_written, below[0])) if below else []
            self.headers = [head[top][1]]
            if not options.header and is_more_header(first, second, below[1:], options.missing):
                self.notes.append(f"Row {head[top + 1][0]} is taken for a part of the header.")
                self.headers.append(below.pop(0))
                row, first = head[top + 1][0], joined_names(first, second)
            self.start, self.names = row + 1, column_names(first, below)
        else:
            self.headers = []
            self.start, self.names = row, [str(place + 1) for place in range(len(first))]
            self.notes.append("There is no header, so the columns go by number, from 1.")
        with opened() as file:  # counting is far quicker than reading
            ends = (part.count("\n") for part in iter(partial(file.read, 2**22), ""))
            if any(count >= self.start + MAX_ROWS for count in accumulate(ends)):
                raise InputError(f"it has too many lines; the limit is {MAX_ROWS:,} rows")

    def _below_title(self) -> TextIO:
        file = self.opened()
        for _ in range(self.skip):
            file.readline()
        return file

    def _rows(self) -> Iterator[tuple[int, list[str]]]:
        """The rows that are not empty, each with the number that a spreadsheet shows."""
        row, mark = self.skip, str(self.separator)
        with self._below_title() as file:
            reader = csv.reader(file, delimiter=mark, skipinitialspace=True, strict=True)
            try:
                for cells in reader:
                    text = "".join(cells)
                    if "\n" in text and _holds_whole_rows(text, len(cells), mark):
                        raise csv.Error("it swallows the rows below")
                    row += 1
                    if "\0" in text:
                        raise InputError(
                            f"row {row} holds a NUL; mend it, or try --encoding utf-16-le"
                        )
                    if text.strip():
                        yield row, cells
            except csv.Error as error:
                raise InputError(
                    f"row {row + 1} has a stray or unclosed quote ({error})"
                ) from error

    def _blocks(self) -> Iterator[tuple[list[int], np.ndarray]]:
        """The data, many rows at a time, each with its number and one cell for each column."""
        rows, flat, width, total, remark = [], [], len(self.names), 0, None
        for row, cells in dropwhile(lambda item: item[0] < self.start, self._rows()):
            cells[0] = cells[0].removeprefix("\ufeff")  # where files were joined
            if cells in self.headers:
                continue
            if len(cells) == 1 < width and total:  # harmless if no further row follows
                remark = remark or (row, cells)
                continue
            if remark or len(cells) < width or "".join(cells[width:]).strip():
                row, cells = remark or (row, cells)
                fault = "a cell under no column name" if len(cells) > width else "too few cells"
                raise InputError(
                    f"row {row} has {fault}: {len(cells):,} for the {width:,} columns "
                    f"{listed(self.names)}. Mend it, or pass --separator, --skip or --header"
                )
            rows.append(row)
            flat += cells[:width]
            total += 1
            if len(flat) >= _BLOCK:
                check_size(total, width, "the start of the table", bytes_each=16)
                yield rows, np.array(flat, object).reshape(-1, width)
                rows, flat = [], []
        if not total:
            raise InputError("there are no rows below the header")
        self.remark_row = remark[0] if remark else None
        yield rows, np.array(flat, object).reshape(-1, width)

    def read(self, text: list[int], others: list[int]) -> pd.DataFrame:
        """These columns under their places. The first rows may settle the decimal mark.

        Those of ``others`` that hold only plain numbers and gaps are floats, and all else is text.
        """
        rows: list[int] = []
        words, floats, odd = [], [], np.zeros(len(others), bool)
        with progress("Reading the table", math.inf, unit=" rows") as bar:
            for numbers, block in self._blocks():
                cells = block[:, others]
                if not rows and not self.decimal:
                    marked = (cell.strip() for cell in cells.flat if "." in cell or "," in cell)
                    self.decimal = decimal_mark(islice(marked, 1000), self.separator == ";")
                values, unread = _plain_numbers(cells, self.decimal, self.options.missing)
                odd |= unread
                if odd.any() and not rows:
                    break
                rows += numbers
                words.append(block[:, text])
                floats.append(values)
                bar.update(len(numbers))
        if odd.any():  # once more, keeping those columns as they are written
            return self.read([*text, *compress(others, odd)], [*compress(others, ~odd)])
        if self.remark_row:
            self.notes.append(f"Passed over the remark from row {self.remark_row} on.")
        written = pd.DataFrame(np.concatenate(words), rows, text, dtype=object)
        return pd.concat([pd.DataFrame(np.concatenate(floats), rows, others), written], axis=1)
