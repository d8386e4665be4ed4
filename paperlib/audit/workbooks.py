"""A workbook's sheet as a text table, with the cells that a person sees in it."""

import csv
import io
import math
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from paperlib.audit.labelled import ReadOptions
from paperlib.audit.sheets import Sheet
from paperlib.errors import InputError
from paperlib.inputs.cells import as_written, decimal_mark, number
from paperlib.reporting.summary import listed


def _cells(sheet: CalamineSheet, merges: bool) -> list[list[Any]]:
    """A merged cell holds for its whole range, unless it spans columns as a title or heading."""
    rows: list[list[Any]] = sheet.to_python()
    first_row, first_column = sheet.start or (0, 0)
    for (top, left), (bottom, right) in sorted(sheet.merged_cell_ranges) if merges else ():
        down = range(top - first_row, min(bottom + 1 - first_row, sheet.height))
        across = range(left - first_column, min(right + 1 - first_column, sheet.width))
        if not (down and across) or min(down[0], across[0]) < 0:
            continue
        below_data = down[0] > 0 and 2 * rows[down[0] - 1].count("") < sheet.width
        if len(across) == 1 or (below_data and rows[down[0]].count("") < sheet.width - 1):
            for row, column in product(down, across):
                rows[row][column] = rows[down[0]][across[0]]
    return [[]] * first_row + rows


def _as_text(rows: list[list[Any]], decimal: str | None) -> str:
    """CSV with decimal points, also where numbers were stored as text with decimal commas."""
    texts = {cell for row in rows for cell in row if isinstance(cell, str)}
    marked = {text: text.strip() for text in sorted(texts) if "," in text or "." in text}
    numbers = {}
    if (decimal or decimal_mark(marked.values(), doubt_points=False)) == ",":
        numbers = {text: number(bare, ",") for text, bare in marked.items()}
    numbers = {text: value for text, value in numbers.items() if math.isfinite(value)}
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [as_written(numbers.get(cell, cell)) for cell in row] for row in rows
    )
    return text.getvalue()


def open_workbook(path: Path, options: ReadOptions) -> Sheet:
    """The sheet that is asked for, or else the first that is neither empty nor hidden."""
    try:
        book = CalamineWorkbook.from_path(path)
        in_sight = sorted(book.sheets_metadata, key=lambda s: s.visible != SheetVisibleEnum.Visible)
        merges = path.suffix.lower() != ".ods"  # calamine cannot see them there
        sheets = {
            s.name: book.get_sheet_by_name(s.name, load_merged_cells=merges) for s in in_sight
        }
        used = [name for name, sheet in sheets.items() if sheet.height]
        if not used:
            raise InputError("the table is empty")
        if options.sheet not in (None, *used):
            raise InputError(f"there is no sheet {options.sheet!r}; choose from {listed(used, 12)}")
        sheet = sheets[options.sheet or used[0]]
        text = _as_text(_cells(sheet, merges), options.decimal)
    except CalamineError as error:
        raise InputError(f"it cannot be read as a workbook ({error})") from error
    found = Sheet(partial(io.StringIO, text), replace(options, separator=",", decimal="."))
    if len(used) > 1:
        found.notes.append(f"Read the sheet {sheet.name!r}; --sheet picks another.")
    return found
