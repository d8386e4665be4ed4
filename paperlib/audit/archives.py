"""Reading labelled arrays from an ``.npz`` file."""

import math
import re
import zipfile
import zlib
from pathlib import Path

import numpy as np
from numpy.lib import format as npy

from paperlib.audit.labelled import Labelled
from paperlib.errors import InputError
from paperlib.inputs.limits import check_size

_OTHER_NAMES = {
    "data": "x",
    "features": "x",
    "images": "x",
    "embeddings": "x",
    "labels": "y",
    "label": "y",
    "target": "y",
    "targets": "y",
}


def _role(key: str) -> str:
    """``X``, ``train_images`` and ``Ytest`` as ``x``, ``x_train`` and ``y_test``."""
    part = re.search("train|test", key.lower())
    rest = re.sub("train|test|[ _-]", "", key.lower())
    return _OTHER_NAMES.get(rest, rest) + (f"_{part[0]}" if part else "")


def _check_entry(archive: zipfile.ZipFile, entry: str, what: str) -> None:
    with archive.open(entry) as file:
        short = npy.read_magic(file) == (1, 0)
        shape, _, dtype = (npy.read_array_header_1_0 if short else npy.read_array_header_2_0)(file)
    if dtype.hasobject:
        raise InputError(
            f"{what} needs pickle, which can run code; save it as numbers or .astype(str)"
        )
    check_size(math.prod(shape[:1]), math.prod(shape[1:]), what, dtype.itemsize)


def read_npz(path: Path) -> list[Labelled]:
    """Its one set, or its training set and its test set."""
    try:
        with zipfile.ZipFile(path) as archive, np.load(path) as arrays:
            # An array that is called x or y outright comes last, and so wins.
            keys = {_role(key): key for key in sorted(arrays, key=lambda k: _role(k) == k.lower())}
            parts = [part for part in ("_train", "_test") if {f"x{part}", f"y{part}"} & set(keys)]
            parts = parts if "_train" in parts else ["", *parts]
            wanted = [axis + part for part in parts for axis in "xy"]
            if set(wanted) - set(keys):
                raise InputError(
                    f"{path.name} must hold x and y, or x_train, y_train, x_test and y_test; "
                    f"it holds {', '.join(arrays) or 'nothing'}"
                )
            for key in wanted:
                _check_entry(archive, f"{keys[key]}.npy", f"{keys[key]} in {path.name}")
            return [Labelled(arrays[keys[f"x{part}"]], arrays[keys[f"y{part}"]]) for part in parts]
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, ValueError, EOFError, KeyError) as error:
        raise InputError(f"{path.name} is not a whole .npz file ({error})") from error
