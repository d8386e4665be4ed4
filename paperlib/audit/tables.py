"""Reading a labelled table: its labels, and its other columns as numbers or categories."""

import glob
import re
import shlex
from collections.abc import Hashable, Iterable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from paperlib.audit.headers import USUAL_LABELS
from paperlib.audit.labelled import PARQUET, WORKBOOKS, Labelled, ReadOptions
from paperlib.audit.sheets import Sheet
from paperlib.audit.workbooks import open_workbook
from paperlib.errors import InputError
from paperlib.inputs.cells import (
    as_written,
    comparable,
    decimal_mark,
    holds_lists,
    is_missing,
    number,
    typed,
)
from paperlib.inputs.identifiers import named_as_identifier
from paperlib.inputs.limits import check_size
from paperlib.reporting.summary import listed


def _parquet(path: Path) -> pd.DataFrame:
    import duckdb

    try:
        with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
            # DuckDB reads a path as a pattern.
            rows = database.read_parquet(glob.escape(str(path.resolve())), hive_partitioning=False)
            check_size(*rows.shape, what="the table", bytes_each=16)
            # In Jupyter without ipywidgets, the bar is off and setting it is an error.
            if database.sql("SELECT current_setting('enable_progress_bar')").fetchall()[0][0]:
                database.execute("SET enable_progress_bar = false")
            frame = rows.df()
    except duckdb.Error as error:
        raise InputError(f"it cannot be read as Parquet: {str(error)[:200]}") from error
    return frame.set_axis(frame.index + 2)


def _find(names: list[str], wanted: str) -> int:
    """A column by its name, by that name in any letter case, or by its number."""
    places = [i for i, name in enumerate(names) if name == wanted]
    places = places or [i for i, name in enumerate(names) if comparable(name) == comparable(wanted)]
    places = places or [i for i in range(len(names)) if str(i + 1) == wanted]
    if len(places) != 1:
        raise InputError(
            f"there is {'more than one' if places else 'no'} column {wanted!r} among "
            f"{listed(names, 16)}. If that is not the header, give --separator, --skip or --header"
        )
    return places[0]


def _bare(label: str) -> str:
    return comparable(label).removesuffix(".")


def check_spellings(labels: Iterable[str], options: ReadOptions) -> None:
    """Refuse to guess whether ``Cat`` and ``cat.`` are one class."""
    spellings = pd.Series(sorted(set(labels)), dtype=object)
    twins = spellings[spellings.map(_bare).duplicated(keep=False)]
    if len(twins) and not options.label_case:
        raise InputError(
            f"the labels {listed(sorted(twins, key=_bare)[:2])} differ only in case, spacing or "
            "a period; pass --label-case ignore to merge them, or --label-case keep"
        )


def _labels(column: pd.Series, options: ReadOptions) -> pd.Series:
    """The labels of the rows that have one."""
    cells = column.dropna().astype(object)
    if not all(isinstance(cell, Hashable) for cell in cells.iloc[:1]):
        raise InputError(f"column {column.name!r} must hold one label in each row")
    text = cells.map({cell: as_written(cell) for cell in cells.unique()}).astype(object)
    text = text[~text.isin(["", *options.missing])]
    unclear = text.isin([label for label in text.unique() if is_missing(label)])
    if unclear.any() and not options.na_label:
        row = unclear.idxmax()
        raise InputError(
            f"row {row} has the label {text[row]!r}; pass --na-label missing to leave such rows "
            "out, or --na-label class if it names a class"
        )
    text = text[~unclear] if options.na_label == "missing" else text
    spellings = pd.Series(text.unique(), dtype=object)
    if spellings.empty:
        raise InputError(f"no row has a label in column {column.name!r}")
    if all(re.fullmatch(r"[-+]?(0|[1-9]\d{0,14})([.,]0{1,2})?", label) for label in spellings):
        return text.map({label: int(re.split("[.,]", label)[0]) for label in spellings})
    check_spellings(spellings, options)
    return text.map(_bare) if options.label_case == "ignore" else text


def _advice(name: str, cell: str) -> str:
    column, word = shlex.quote(name), shlex.quote(cell[:40])
    missing = f"--missing={word}, " if cell.startswith("-") else f"--missing {word}, "
    return f"Mend it, or pass {missing if cell else ''}--text {column} or --drop {column}"


def _open(path: Path, options: ReadOptions) -> pd.DataFrame | Sheet:
    if path.suffix.lower() in PARQUET:
        return _parquet(path)
    if path.suffix.lower() in WORKBOOKS:
        return open_workbook(path, options)
    encoding = "utf-8-sig" if options.encoding.lower() in ("utf-8", "utf8") else options.encoding
    return Sheet(partial(path.open, "r", encoding=encoding), options)


def _typed_columns(
    frame: pd.DataFrame,
    used: list[int],
    names: list[str],
    text: set[int],
    decimal: str | None,
    options: ReadOptions,
) -> pd.DataFrame:
    """The ``used`` columns, by their places, as floats or categories. ``text`` are categories."""
    kinds = frame.dtypes.to_dict()
    untyped = [i for i in used if kinds[i].kind not in "biuf" or i in text]
    if not decimal:
        cells = (
            str(cell)
            for i in untyped
            if i not in text and not holds_lists(frame[i])
            for cell in frame[i].dropna().unique()
        )
        decimal = decimal_mark(cells, doubt_points=False) or "."
    done = {i: frame[i] for i in untyped}
    for i, column in done.items():
        if not holds_lists(column):
            as_text, advice = i in text or kinds[i] == "category", partial(_advice, names[i])
            named = column.rename(names[i])
            done[i] = typed(named, decimal, options.missing, as_text=as_text, advice=advice)
    numeric = [i for i in used if i not in done]
    floats = frame[numeric].to_numpy(np.float64, na_value=np.nan)
    if options.missing:
        marks = [number(word, decimal) for word in options.missing]
        floats = np.where(np.isin(floats, marks), np.nan, floats)
    x = pd.DataFrame(floats, frame.index, numeric, copy=False)
    return pd.concat([x, pd.DataFrame(done)], axis=1)[used] if done else x


def _read(path: Path, options: ReadOptions) -> Labelled:
    source = _open(path, options)
    names, notes = (source.names, source.notes) if isinstance(source, Sheet) else ([*source], [])

    def places(wanted: Sequence[str]) -> set[int]:
        return {_find(names, name) for name in wanted}

    usual = [name for name in names if comparable(name) in USUAL_LABELS]
    if not options.label:
        if len(usual) != 1:
            ask = f"name the column of the labels with --label: {listed(names, 16)}."
            raise InputError(" ".join([ask, *notes]))
        notes.append(f"The labels are column {usual[0]!r}.")
    label, kept = _find(names, options.label or usual[0]), places(options.keep)
    used = sorted(set(range(len(names))) - {label} - places(options.drop))
    group = places([options.group] if options.group else [])
    if not group <= set(used):
        raise InputError("--group must name a column that is neither the label nor dropped")
    named = {i for i in used if named_as_identifier(names[i])}
    text = places(options.text) | ((named | group) - kept)
    if isinstance(source, Sheet):
        frame = source.read([*{label, *text}], [i for i in used if i not in text])
        decimal = source.decimal
    else:
        frame, decimal = source.set_axis(range(len(names)), axis=1), options.decimal
    for place in used:
        if not names[place] and (filled := frame[place].fillna("") != "").any():
            raise InputError(
                f"row {filled.idxmax()} has a cell under no column name; "
                f"name that column, or pass --drop {place + 1}"
            )

    y = _labels(frame[label].rename(names[label]), options)
    if unlabelled := len(frame) - len(y):
        example = frame.index.difference(y.index)[0]
        notes.append(f"Left out {unlabelled:,} row(s) without a label, such as row {example}.")
        frame = frame.loc[y.index]
    used = [i for i in used if names[i]]
    columns = pd.Index([names[i] for i in used])
    if columns.has_duplicates:
        twice = columns[columns.duplicated()][0]
        raise InputError(f"there is more than one column {twice!r}; rename it, or pass --skip")
    if not used:
        raise InputError("there is no column beside the labels; is --separator needed?")
    x = _typed_columns(frame, used, names, text, decimal, options).set_axis(columns, axis=1)
    return Labelled(
        x,
        np.array(y.tolist()),
        notes=notes,
        keep=[names[i] for i in kept & set(used)],
        group=names[group.pop()] if group else None,
    )


def read_table(path: Path, options: ReadOptions) -> Labelled:
    """The rows that have a label. Every error names the file."""
    try:
        return _read(path, options)
    except UnicodeError as error:
        raise InputError(
            f"{path.name} is not {options.encoding} text: save it as UTF-8, or pass "
            "--encoding cp1252 (Windows) or --encoding utf-16"
        ) from error
    except InputError as error:
        where = path.name
        if path.suffix.lower() in WORKBOOKS and not options.sheet:
            where += ", first sheet (--sheet picks another)"
        raise InputError(f"{where}: {error}") from error
