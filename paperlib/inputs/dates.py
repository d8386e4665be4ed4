"""Reading a column of dates, without guessing whether the day or the month comes first."""

import re

import numpy as np
import pandas as pd

from paperlib.errors import InputError

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_YEAR, _CLOCK = r"[12]\d{3}", r"([ T]\d\d?:\d\d.*)?"
_IN_NUMBERS = re.compile(rf"(\d\d?)([./-])(\d\d?)\2({_YEAR}|\d\d){_CLOCK}")
_UNAMBIGUOUS = re.compile(
    rf"({_YEAR}[./-]\d\d?[./-]\d\d?|{_YEAR}-(0\d|1[0-2])|(\d\d?\.?[ -])?{_MONTH}[ -]{_YEAR}"
    rf"|\d\d?[ -]{_MONTH}[ -]\d\d|{_MONTH} \d\d?,? {_YEAR}),?{_CLOCK}",
    re.IGNORECASE,
)


def _in_numbers(text: str) -> re.Match[str] | None:
    """The parts of a date such as 31.12.2024. A version such as 1.2.10 is none."""
    found = _IN_NUMBERS.fullmatch(text)
    return found if found and (found[2] == "/" or len(text) >= 8) else None


def is_date(text: str) -> bool:
    """Whether a cell has the form of a date, with or without a time of day."""
    return bool(_UNAMBIGUOUS.fullmatch(text) or _in_numbers(text))


def _day_comes_first(dates: list[re.Match[str]]) -> bool:
    if any(int(date[1]) > 12 or date[2] == "." for date in dates):
        return True
    doubtful = [date[0] for date in dates if int(date[1]) != int(date[3])]
    if doubtful and all(int(date[3]) <= 12 for date in dates):
        raise InputError(f"{doubtful[0]!r} could start with the day or with the month")
    return False


def times(texts: list[str]) -> np.ndarray:
    """Each text's time in UTC, or NaT. Any one of them may show that the day comes first.

    >>> times(["01/02/2024", "13/02/2024 06:30", "soon"]).astype(str).tolist()
    ['2024-02-01T00:00:00.000000', '2024-02-13T06:30:00.000000', 'NaT']
    """
    found = {text: parts for text in texts if (parts := _in_numbers(text))}
    month_first = r"\3/\1/\4\5" if _day_comes_first([*found.values()]) else r"\1/\3/\4\5"
    spelled = [found[text].expand(month_first) if text in found else text for text in texts]
    dates = [text if is_date(text) else None for text in spelled]
    # pandas would swap a month beyond 12 with the day.
    dates = [None if d and (parts := _in_numbers(d)) and int(parts[1]) > 12 else d for d in dates]
    parsed = pd.to_datetime(pd.Series(dates), format="mixed", errors="coerce", utc=True)
    return np.asarray(parsed.dt.tz_localize(None), "datetime64[us]")
