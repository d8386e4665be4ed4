"""Telling which of a table's first rows name its columns, and what those names are."""

import math
from collections.abc import Sequence
from itertools import zip_longest

import pandas as pd

from paperlib.errors import InputError
from paperlib.inputs.cells import (
    comparable,
    is_missing,
    number,
)
from paperlib.inputs.identifiers import named_as_identifier
from paperlib.reporting.summary import listed

USUAL_LABELS = ("label", "class", "target")


def _is_number(cell: str) -> bool:
    return not (math.isnan(number(cell)) and math.isnan(number(cell, ",")))


def is_header(first: list[str], below: list[list[str]], label: str | None) -> bool:
    """A header names the label, or holds no number and no text that its column repeats."""
    labels = {comparable(label)} if label else set(USUAL_LABELS)
    if any(comparable(cell) in labels and not _is_number(cell) for cell in first[::-1]):
        return True
    if len(first) > 2 and first == list(map(str, range(len(first)))):  # pandas' default names
        return True
    columns = list(zip(first, *below, strict=False))
    recurring = [cell for cell, *column in columns if cell and cell in map(str.strip, column)]
    if sum(not _is_number(cell) for cell in recurring) > 2 and first not in below:
        return False
    like_data = like_names = False
    for cell, *column in columns:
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


def is_more_header(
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


def joined_names(upper: list[str], lower: list[str]) -> list[str]:
    """One name for each column. Below whole names stand units, and below headings names."""
    pairs = list(zip_longest(upper, lower, fillvalue=""))
    for names in (upper, [low or up for up, low in pairs]):
        if _are_names(names):
            return names
    headings = pd.Series(upper).replace("", None).ffill().fillna("")
    pairs = list(zip_longest(headings, lower, fillvalue=""))
    return [" ".join(dict.fromkeys(pair)).strip() for pair in pairs]


def column_names(header: list[str], below: list[list[str]]) -> list[str]:
    header = header[: max((place + 1 for place, name in enumerate(header) if name), default=0)]
    starts = {row[0] for row in below if row[0].isdigit() and any(row[len(header) :])}
    if len(starts) == len(below) > 1 and not named_as_identifier(header[0]):
        header = ["", *header]  # R's write.table gives its row numbers no header cell
    leading = next(place for place, name in enumerate(header) if name)
    unnamed = [f"(row names {i + 1})" if i else "(row names)" for i in range(leading)]
    return unnamed + header[leading:]
