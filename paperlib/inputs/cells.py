"""Telling what a table's column holds: numbers or dates, with or without gaps, or categories."""

import math
import re
from collections.abc import Callable, Collection, Iterable
from itertools import compress
from unicodedata import normalize

import numpy as np
import pandas as pd

from paperlib.errors import InputError
from paperlib.inputs.dates import is_date, times

_MISSING = frozenset({"", "?", "na", "n/a", "#n/a", "<na>", "nan", "null"})  # in any letter case
LISTS = (list, tuple, np.ndarray)
_CODES = "AED|AUD|BRL|CAD|CHF|CNY|CZK|DKK|EUR|GBP|HKD|HUF|IDR|ILS|INR|JPY|KRW|MXN|NGN|NOK|NZD|PLN"
_CODES += r"|RUB|SEK|SGD|THB|TRY|UAH|USD|ZAR|Rs\.?|Rp|RM|R(?= )|kr\.?|Fr\.|zł|Kč"
_CURRENCY = rf"(?:[A-Z]{{1,2}}\$|[$¢-¥฿\u20a0-\u20c0]|{_CODES})"
# Typeset numbers have a true minus sign, a unit, and spaces or apostrophes between thousands.
_ORNAMENT = re.compile(
    rf"(?:^|(?<=^-)){_CURRENCY}\s?|\s?(?:%|{_CURRENCY})$|(?<=\d)[\s'’](?=\d{{3}}(?!\d))"
)
_PRICE = re.compile(rf"[-(]?{_CURRENCY}.*,")  # its comma parts thousands, if three digits follow
_ABROAD = re.compile("€|Rp|IDR|EUR|kr")  # a point may part their thousands
_WHOLE = r"\d+|[1-9]\d{0,2}(,\d{3})+|[1-9]\d?(,\d\d)+,\d{3}"  # the last as in India
_NUMBER = re.compile(rf"[-+]?(({_WHOLE})(\.\d*)?|\.\d+)([eE][-+]?\d+)?", re.ASCII)
_PLAIN = {mark: re.compile(rf"-?\d+([{mark}]\d+)?", re.ASCII) for mark in ".,"}
_DEBIT = re.compile(r"^\((.+)\)$|^(.+)-$")  # a negative number, as accountants write it
_WITH_UNIT = re.compile(r"([-+]?[\d.,]*\d) ?([^\W\d_][\w/]{0,7}|°[CF]?)")
_QUOTES_AND_DASHES = str.maketrans("‘’“”–—", "''\"\"--")
SWAP_MARKS = str.maketrans(",.", ".,")
_WORDS = {"true": 1.0, "false": 0.0, "inf": np.inf, "-inf": -np.inf}


def is_missing(cell: str, further_marks: Collection[str] = ()) -> bool:
    """Whether a cell is empty, or says that its value is unknown."""
    return cell.lower() in _MISSING or cell in further_marks


def number(cell: str, decimal: str = ".") -> float:
    """The number that a cell spells, or else NaN.

    >>> number("1,234.5"), number("−1.234,5 €", decimal=","), number("2021_03")
    (1234.5, -1234.5, nan)
    """
    if _PLAIN[decimal].fullmatch(cell):
        return float(cell.replace(",", "."))
    plain = _ORNAMENT.sub("", _DEBIT.sub(r"-\1\2", cell.replace("\u2212", "-")))
    plain = _DEBIT.sub(r"-\1\2", plain)  # the currency may stand outside the brackets
    plain = plain if decimal == "." else plain.translate(SWAP_MARKS)
    if _NUMBER.fullmatch(plain):
        return float(plain.replace(",", ""))
    return _WORDS.get(cell.lower(), np.nan)


def comparable(name: str) -> str:
    """A name without its letter case and its odd spaces."""
    return " ".join(normalize("NFKC", name).split()).casefold()


def as_written(cell: object) -> str:
    """A cell's text, tidied. A whole number has no decimals, whichever type holds it."""
    if isinstance(cell, float | np.floating) and cell.is_integer():
        return str(int(cell))
    return normalize("NFC", str(cell).strip())


def decimal_mark(cells: Iterable[str], doubt_points: bool) -> str | None:
    """The mark that most numbers prove. ``1,234`` proves nothing, and is an error if alone.

    >>> decimal_mark(["1,234", "0,5"], False), decimal_mark(["7", "1.234"], False)
    (',', None)
    """
    votes, doubtful = 0, ""
    for cell in cells:
        point, comma = number(cell), number(cell, ",")
        votes += math.isnan(comma) - math.isnan(point)
        in_doubt = not _PRICE.match(cell) if "," in cell else doubt_points or _ABROAD.search(cell)
        if abs(point - comma) > 0 and in_doubt:
            doubtful = cell
    if doubtful and not votes:
        raise InputError(
            f"{doubtful!r} could have a decimal mark or a thousands separator; "
            "name the decimal mark with --decimal . or --decimal ,"
        )
    return "." if votes > 0 else "," if votes else None


def retyped(cell: object) -> str:
    """A cell without what keyboards and word processors vary: widths, spaces, quotes, dashes."""
    if not (isinstance(cell, str) and cell.isascii()):
        cell = normalize("NFKC", as_written(cell)).translate(_QUOTES_AND_DASHES)
    return " ".join(cell.split())


def _numbers(texts: list[str], decimal: str) -> list[float]:
    """Each text's number. A unit does no harm if all of many values have the same."""
    if len(texts) > 5 and (first := _WITH_UNIT.fullmatch(texts[0])):
        bare = [number(text.removesuffix(first[2]).rstrip(), decimal) for text in texts]
        if all(text.endswith(first[2]) for text in texts) and np.isfinite(bare).all():
            return bare
    return [number(text, decimal) for text in texts]


def _are_damage(stray: np.ndarray, values: np.ndarray, counts: np.ndarray) -> bool:
    """Whether the distinct cells that are no numbers spoil a column of measurements.

    Codes such as 2, 4 and "more" are categories instead, and so are tickets such as "A/5 21171".
    """
    numeric = np.isfinite(values)
    odd, numbers = counts[stray].sum(), counts[numeric].sum()
    most_odd = max(1, numbers // 20)
    rare = odd <= most_odd and numbers > most_odd + 1
    few_words = stray.sum() <= 3 and numeric.sum() > 20
    among_fractions = (values[numeric] % 1 > 0).sum() > 10 and numbers > odd
    return bool(rare or few_words or among_fractions)


def holds_lists(column: pd.Series) -> bool:
    """Whether the cells are lists, such as embeddings."""
    mixed = column.dtype == object and pd.api.types.infer_dtype(column) != "string"
    return mixed and any(isinstance(cell, LISTS) for cell in column)


def _stray_cell(
    column: pd.Series, row: int, cell: str, expected: str, advice: Callable[[str], str]
) -> InputError:
    return InputError(
        f"row {column.index[row]}, column {column.name!r} holds {cell[:40]!r} where {expected} "
        f"is expected. {advice(cell)}"
    )


def _as_times(
    column: pd.Series, texts: np.ndarray, places: np.ndarray, advice: Callable[[str], str]
) -> pd.Series | None:
    """A column of dates, from its distinct texts, which are empty for missing cells.

    If many are no dates, as seasons and codes may be, it is none.
    """
    some = texts[texts != ""][:100]
    if not len(some) or sum(map(is_date, some)) < 0.8 * len(some):
        return None
    try:
        values = times(texts.tolist())
    except InputError as error:
        raise InputError(f"in column {column.name!r}, {error}. {advice('')}") from error
    stray = (np.isnat(values) & (texts != ""))[places]
    if stray.mean() > 0.1:
        return None
    if stray.any():
        row = int(stray.argmax())
        raise _stray_cell(column, row, texts[places[row]], "a date", advice)
    return pd.Series(values[places], column.index, name=column.name)


def typed(
    column: pd.Series,
    decimal: str = ".",
    missing: Collection[str] = (),
    *,
    as_text: bool = False,
    advice: Callable[[str], str] = lambda _: 'Mend it, or make the column .astype("category")',
) -> pd.Series:
    """A column as floats, times or categories, in each case with a gap where a cell is missing.

    Numbers with a few other cells among them are neither, and the error names such a cell.

    >>> typed(pd.Series(["1.5", "?", "2"])).tolist(), typed(pd.Series(["2", "more"])).dtype.name
    ([1.5, nan, 2.0], 'category')
    """
    if column.dtype.kind == "M" and not as_text:
        return pd.to_datetime(column, utc=True).dt.tz_localize(None)
    try:
        places, distinct = pd.factorize(column.to_numpy(object))
    except TypeError as error:
        raise InputError(f"column {column.name!r} holds neither numbers nor text") from error
    texts = [*map(retyped, distinct), ""]  # the place of an empty cell is -1
    absent = np.array([is_missing(text, missing) for text in texts])
    if not as_text:
        filled = np.where(absent, "", np.array(texts, object))
        if (dates := _as_times(column, filled, places, advice)) is not None:
            return dates
        values = np.full(len(texts), np.nan)
        values[~absent] = _numbers(list(compress(texts, ~absent)), decimal)
        stray = ~np.isfinite(values) & ~absent
        if not stray.any():
            return pd.Series(values[places], column.index, name=column.name)
        counts = np.bincount(places % len(texts), minlength=len(texts))
        other_mark = "," if decimal == "." else "."
        if _are_damage(stray, values, counts) or all(
            math.isfinite(number(text, other_mark)) for text in compress(texts, stray)
        ):
            row = int(stray[places].argmax())
            expected = f"a number like 1{decimal}5"
            raise _stray_cell(column, row, texts[places[row]], expected, advice)
    names = sorted({text for text, gap in zip(texts, absent, strict=True) if not gap})
    code = {name: place for place, name in enumerate(names)}
    codes = np.array([code.get(text, -1) for text in texts])
    categories = pd.Categorical.from_codes(codes[places], names)
    return pd.Series(categories, column.index, name=column.name)
