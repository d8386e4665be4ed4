"""A reader's own data sets: an ``.npz`` in the data folder, or one of scikit-learn's tables.

The chapter "Rerunning the book" shows how one becomes an extra row of Table 1.
"""

from pathlib import Path
from typing import Any

import numpy as np

from booklib.data.toy import load_table
from paperlib.audit.archives import read_npz
from paperlib.datasets.builtin import BUILT_IN
from paperlib.datasets.official import SOURCES
from paperlib.datasets.split import Split
from paperlib.errors import InputError
from paperlib.inputs.sample import Sample, as_sample
from paperlib.system.files import data_dir

_KNOWN = (*SOURCES, *BUILT_IN)


def is_own(name: str) -> bool:
    """Whether the name is none of the image sets that ``paperlib data`` fetches."""
    return name not in SOURCES


def _files() -> dict[str, Path]:
    """By name. A name is only ever looked up here, so none can lead out of the data folder."""
    files = {path.stem: path for path in data_dir().glob("*.npz")}
    return {name: path for name, path in files.items() if is_own(name) and name.isprintable()}


def is_present(name: str) -> bool:
    """Whether this machine has an own set of this name."""
    return name in BUILT_IN or name in _files()


def places(name: str) -> list[Path]:
    """The set's file, if it has one."""
    return [path for stem, path in _files().items() if stem == name]


def checked_name(name: str) -> str:
    """A file's name as it is, or that of a known set in lower case."""
    if name in _files():
        return name
    if name.lower() in _KNOWN:
        return name.lower()
    raise InputError(
        f"no data set is called {name!r}; choose from {', '.join(_KNOWN)}, "
        f"or save your own as {data_dir() / 'NAME.npz'} and give its NAME"
    )


def _read(path: Path) -> tuple[Sample, tuple[int, ...]]:
    """The file's checked points, and the shape of each."""
    parts = read_npz(path)
    arrays: list[Any] = [array for part in parts for array in (part.x, part.y)]
    try:
        with np.errstate(over="raise"):
            sample = as_sample(*arrays)
    except (InputError, FloatingPointError) as error:
        raise InputError(f"{path.name}: {error}") from error
    return sample, parts[0].x.shape[1:]


def notes(name: str) -> list[str]:
    """What a reader should know about their file, such as a class that is too small to use."""
    return [note for path in places(name) for note in _read(path)[0].warnings]


def _in_unit_cube(sample: Sample) -> list[np.ndarray]:
    """The sample's sets, scaled by its divisor. A shift, where they need one, moves no distance."""
    sets = sample.measured()
    low = np.min([x.min(0) for x in sets], axis=0).astype(float)
    if low.min() >= 0 and max(float(x.max()) for x in sets) <= sample.divisor:
        low[:] = 0
    return [((x - low) / sample.divisor).astype(np.float32) for x in sets]


def _split_by_class(x: np.ndarray, y: np.ndarray) -> Split:
    """A random quarter of each class, and at least one point of it, becomes the test set."""
    rng = np.random.default_rng(0)
    test = np.zeros(len(y), bool)
    for label in np.unique(y):
        members = rng.permutation(np.flatnonzero(y == label))
        test[members[: max(1, len(members) // 4)]] = True
    return Split(x[~test], y[~test], x[test], y[test])


def load(name: str) -> Split:
    """The set as float32 in the unit cube, with the labels 0..K-1 and any colours last."""
    name = checked_name(name)
    if name not in _files():
        return load_table(name).mapped(lambda x: x.astype(np.float32))
    sample, shape = _read(_files()[name])
    points = [x.reshape(len(x), *shape) for x in _in_unit_cube(sample)]
    if len(shape) == 3 and shape[0] == 3 and shape[2] != 3:  # as torch lays out an image
        points = [np.ascontiguousarray(np.moveaxis(x, 1, 3)) for x in points]
    labels = [sample.codes(part, rows) for part, rows in enumerate(sample.kept)]
    if len(points) == 1:
        return _split_by_class(points[0], labels[0])
    return Split(points[0], labels[0], points[1], labels[1])
