"""Reading whatever ``paperlib cover`` is given: a known name, arrays, a table or a folder.

Each reader is imported when it is needed, since some take seconds to load.
"""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import pandas as pd

from paperlib.audit.archives import read_npz
from paperlib.audit.labelled import PARQUET, WORKBOOKS, Labelled, ReadOptions
from paperlib.datasets.builtin import BUILT_IN, load_built_in
from paperlib.errors import InputError

Kind = Literal["text", "workbook", "parquet", "arrays", "folder", "known"]
_ENDINGS: dict[Kind, tuple[str, ...]] = {
    "text": (".csv", ".tsv", ".tab", ".txt", ".data", ".dat", ".train", ".test"),
    "workbook": WORKBOOKS,
    "parquet": PARQUET,
    "arrays": (".npz",),
}
_TABLES = ("text", "workbook", "parquet")
# Options that only some kinds of data take: (those kinds, the same in words, the options).
_OPTIONS_OF = [
    (_TABLES, "table", ("label", "drop", "keep", "text", "missing", "na_label", "label_case")),
    (_TABLES, "table", ("group", "decimal")),
    (("text", "workbook"), "text table or a workbook", ("skip", "header")),
    (("text",), "text table", ("separator",)),
    (("workbook",), "workbook", ("sheet",)),
    (("folder",), "folder", ("resize", "features", "weights")),
]


@dataclass(frozen=True)
class UserData:
    """A training set, and a test set if there is one."""

    title: str
    train: Labelled
    test: Labelled | None

    @property
    def parts(self) -> list[Labelled]:
        """The one or two sets."""
        return [self.train] if self.test is None else [self.train, self.test]


def _kind(source: str) -> Kind:
    path = Path(source).expanduser()
    if path.is_dir():
        return "folder"
    if path.exists():
        for kind, endings in _ENDINGS.items():
            if path.suffix.lower() in endings:
                return kind
        raise InputError(
            f"{path.name} is not a CSV, TSV, Excel, Parquet or .npz file; save it as one"
        )
    if source.lower() not in BUILT_IN:
        from paperlib.datasets.official import SOURCES

        if source.lower() not in SOURCES:
            known = ", ".join([*BUILT_IN, *SOURCES])
            raise InputError(f"{source} is neither a file, a folder nor one of {known}")
    return "known"


def _known(name: str) -> list[Labelled]:
    if name not in BUILT_IN:
        from paperlib.datasets.images import load_pixels

        split = load_pixels(name)
        return [Labelled(*split[:2]), Labelled(*split[2:])]
    loaded = load_built_in(name)
    labels = loaded.target_names[loaded.target]
    if name == "digits":
        return [Labelled(loaded.images, labels)]
    return [Labelled(pd.DataFrame(loaded.data, columns=loaded.feature_names), labels)]


def _checked_kind(source: str, options: ReadOptions) -> Kind:
    kind = _kind(source)
    for kinds, owner, names in _OPTIONS_OF:
        for name in names:
            if getattr(options, name) and kind not in kinds:
                flag = name.replace("_", "-")
                raise InputError(f"--{flag} is for a {owner}, and {source} is not one")
    return kind


def _sets(source: str, options: ReadOptions) -> list[Labelled]:
    kind, path = _checked_kind(source, options), Path(source).expanduser()
    if kind == "folder":
        return _folders([source], options)
    if kind in _TABLES:
        from paperlib.audit.tables import read_table

        return [read_table(path, options)]
    return _known(source.lower()) if kind == "known" else read_npz(path)


def _folders(sources: list[str], options: ReadOptions) -> list[Labelled]:
    from paperlib.audit.folders import read_folders, split_of

    (roots, notes), *test = (split_of(Path(source).expanduser()) for source in sources)
    if test and len(roots) > 1:
        raise InputError(f"{sources[0]} has a test set of its own; leave --test out")
    sets = read_folders([*roots, *(folders[-1] for folders, _ in test)], options)
    sets[0].notes.extend(notes)
    return sets


def _matched(train: Labelled, test: Labelled, options: ReadOptions) -> tuple[Labelled, Labelled]:
    """Let two files differ in the letter case of their column names, and in their labels' type."""
    if isinstance(train.x, pd.DataFrame) and isinstance(test.x, pd.DataFrame):
        from paperlib.audit.tables import check_spellings

        check_spellings(map(str, {*train.y, *test.y}), options)
        spelling = {name.casefold(): name for name in train.x.columns}
        if len(spelling) == train.x.shape[1]:
            test.x.columns = [spelling.get(name.casefold(), name) for name in test.x.columns]
    if "U" in (train.y.dtype.kind, test.y.dtype.kind):
        return replace(train, y=train.y.astype(str)), replace(test, y=test.y.astype(str))
    return train, test


def read(source: str, test: str | None = None, options: ReadOptions | None = None) -> UserData:
    """Read a data set, and its test set if that is given apart."""
    options = options or ReadOptions()
    if test and {_checked_kind(name, options) for name in (source, test)} == {"folder"}:
        sets = _folders([source, test], options)
    else:
        sets = _sets(source, options)
        if test is not None and len(sets) > 1:
            raise InputError(f"{source} has a test set of its own; leave --test out")
        if test is not None:
            sets.append(_sets(test, options)[-1])
    parts = _matched(sets[0], sets[1], options) if len(sets) > 1 else (sets[0], None)
    return UserData(Path(source).resolve().name, *parts)
