"""The cells of a text table: CleverCSV names the separator, ``csv`` splits, pandas converts."""

import csv
import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import accumulate, compress, dropwhile, islice, zip_longest
from typing import TextIO

import numpy as np
import pandas as pd

from paperlib.audit.labelled import ReadOptions
from paperlib.errors import InputError
from paperlib.inputs.cells import (
    SWAP_MARKS,
    as_written,
    comparable,
    decimal_mark,
    is_missing,
    number,
)
from paperlib.inputs.identifiers import named_as_identifier
from paperlib.inputs.limits import MAX_ROWS, check_size
from paperlib.reporting.progress import progress
from paperlib.reporting.summary import listed

USUAL_LABELS = ("label", "class", "target")
_HEAD, _BLOCK = 24, 2**16  # rows that show the layout; cells that are converted at once
_MARKS = ",;\t|"
_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " "}


def _is_number(cell: str) -> bool:
    return not (math.isnan(number(cell)) and math.isnan(number(cell, ",")))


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


def _is_header(first: list[str], below: list[list[str]], label: str | None) -> bool:
    """A header names the label, or holds no number and no text that its column repeats."""
    labels = {comparable(label)} if label else set(USUAL_LABELS)
    if any(comparable(cell) in labels and not _is_number(cell) for cell in first[::-1]):
        return True
    if len(first) > 2 and first == list(map(str, range(len(first)))):  # pandas' default names
        return True
    like_data = like_names = False
    for cell, *column in zip(first, *below, strict=False):
        if _is_number(cell) or (cell and cell in map(str.strip, column)):
            like_data = True
        elif not is_missing(cell) and (
            any(map(_is_number, column)) or 2 * len(set(column)) <= len(column)
        ):
            like_names = True
    if like_data and like_names:
        raise InputError(
            f"the row {listed(first)} may or may not hold the columns' names; name the labels' "
            "column with --label, say --header yes or --header no, or pass a title with --skip"
        )
    return not like_data


def _are_names(header: list[str]) -> bool:
    """Whether each column has a name of its own. The first may hold the rows' names instead."""
    return len(set(header)) == len(header) and all(header[1:])


def _is_more_header(
    first: list[str], second: list[str], below: list[list[str]], missing: Sequence[str]
) -> bool:
    """Whether the second row has words above numbers, and nothing that data would have."""
    columns = [(cell, rest) for cell, *rest in zip(second, *below, strict=False) if cell]
    if len(below) < 3 or any(_is_number(cell) or cell in rest for cell, rest in columns):
        return False
    words = sum(
        not is_missing(cell, missing) and 2 * sum(map(_is_number, rest)) > len(rest)
        for cell, rest in columns
    )
    return words >= (2 if _are_names(first) else 1)


def _joined(upper: list[str], lower: list[str]) -> list[str]:
    """One name for each column. Below whole names stand units, and below headings names."""
    pairs = list(zip_longest(upper, lower, fillvalue=""))
    for names in (upper, [low or up for up, low in pairs]):
        if _are_names(names):
            return names
    headings = pd.Series(upper).replace("", None).ffill().fillna("")
    pairs = list(zip_longest(headings, lower, fillvalue=""))
    return [" ".join(dict.fromkeys(pair)).strip() for pair in pairs]


def _names(header: list[str], below: list[list[str]]) -> list[str]:
    header = header[: max((place + 1 for place, name in enumerate(header) if name), default=0)]
    starts = {row[0] for row in below if row[0].isdigit() and any(row[len(header) :])}
    if len(starts) == len(below) > 1 and not named_as_identifier(header[0]):
        header = ["", *header]  # R's write.table gives its row numbers no header cell
    leading = next(place for place, name in enumerate(header) if name)
    unnamed = [f"(row names {i + 1})" if i else "(row names)" for i in range(leading)]
    return unnamed + header[leading:]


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
            not options.header and _is_header(first, below, options.label)
        ):
            second = list(map(as_written, below[0])) if below else []
            self.headers = [head[top][1]]
            if not options.header and _is_more_header(first, second, below[1:], options.missing):
                self.notes.append(f"Row {head[top + 1][0]} is taken for a part of the header.")
                self.headers.append(below.pop(0))
                row, first = head[top + 1][0], _joined(first, second)
            self.start, self.names = row + 1, _names(first, below)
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
