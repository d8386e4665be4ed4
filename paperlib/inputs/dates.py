"""Reading a column of dates, without guessing whether the day or the month comes first."""

import re

import numpy as np
import pandas as pd

from paperlib.errors import InputError

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_YEAR, _CLOCK = r"[12]\d{3}", r"([ T]\d\d?:\d\d.*)?"
_IN_NUMBERS = re.compile(rf"(\d\d?)([./-])(\d\d?)\2({_YEAR}|\d\d){_CLOCK}")
_UNAMBIGUOUS = re.compile(
    rf"({_YEAR}[./-]\d\d?[./-]\d\d?|{_YEAR}-(0\d|1[0-2])|(\d\d?\.?[ -]?)?{_MONTH}[ -]?{_YEAR}"
    rf"|\d\d?[ -]{_MONTH}[ -]\d\d|{_MONTH} \d\d?,? {_YEAR}),?{_CLOCK}",
    re.IGNORECASE,
)
# The day of the week says nothing new, and pandas knows no zone by a name such as EST.
_TRIMMINGS = re.compile(r"^(?i:mon|tue|wed|thu|fri|sat|sun)\w*,? |(?<=:\d\d) [A-Z]{3,4}$")


def _in_numbers(text: str) -> re.Match[str] | None:
    """The parts of a date such as 31.12.2024. A version such as 1.2.10 is none."""
    found = _IN_NUMBERS.fullmatch(text)
    return found if found and (found[2] == "/" or len(text) >= 8) else None


def is_date(text: str) -> bool:
    """Whether a cell has the form of a date, with or without a time of day."""
    text = _TRIMMINGS.sub("", text)
    return bool(_UNAMBIGUOUS.fullmatch(text) or _in_numbers(text))


def _day_comes_first(dates: list[re.Match[str]]) -> bool:
    first, second, last = ({int(date[part]) for date in dates} for part in (1, 3, 4))
    doubt = f"{dates[0][0]!r} could be read in several ways; write the year first, with four digits"
    if max(last) <= 31 and max(second) <= 12 and len(last) > max(len(first), 12):
        raise InputError(doubt)  # the days seem to come last
    if max(first | second) > 12:
        return max(first) > 12
    if {1} in (first, second):  # the first of each month
        return first == {1}
    if dates[0][2] != "." and any(int(date[1]) != int(date[3]) for date in dates):
        raise InputError(doubt)
    return True


def times(texts: list[str]) -> np.ndarray:
    """Each text's time, or NaT. Any one of them may show that the day comes first.

    >>> times(["01/02/2024", "13/02/2024 06:30", "soon"]).astype(str).tolist()
    ['2024-02-01T00:00:00.000000', '2024-02-13T06:30:00.000000', 'NaT']
    """
    dates = [_TRIMMINGS.sub("", text) if is_date(text) else None for text in texts]
    found = {place: parts for place, text in enumerate(dates) if (parts := _in_numbers(text or ""))}
    day, month = (1, 3) if found and _day_comes_first([*found.values()]) else (3, 1)
    for place, parts in found.items():
        month_first = f"{parts[month]}/{parts[day]}/{parts[4]}{parts[5] or ''}"
        dates[place] = month_first if int(parts[month]) <= 12 else None  # pandas would swap them
    parsed = pd.to_datetime(pd.Series(dates), format="mixed", errors="coerce", utc=True)
    return np.asarray(parsed.dt.tz_localize(None), "datetime64[us]")
