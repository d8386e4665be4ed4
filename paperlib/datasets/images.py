"""Finding and loading the image sets, with the splits of Appendix K."""

from pathlib import Path

import numpy as np

from paperlib.datasets.download import by_hand, download_files
from paperlib.datasets.official import DAMAGE, SOURCES, Arrays, Source
from paperlib.datasets.split import Split
from paperlib.errors import InputError, MissingDataError
from paperlib.system.files import data_dir

# The rows that Appendix K keeps of the official training and test sets.
_APPENDIX_K = {
    "mnist": (slice(-55_000, None), slice(None)),
    "cifar10": (slice(49_000), slice(None)),
    "cifar100": (slice(49_000), slice(None)),
    "svhn": (slice(50_000), slice(10_000)),
}


def _source(name: str) -> Source:
    if name not in SOURCES:
        raise InputError(f"no data set is called {name!r}; choose from {', '.join(SOURCES)}")
    return SOURCES[name]


def places(name: str) -> list[Path]:
    """Every file or folder from which the set may be read."""
    source = _source(name)
    files = [f"{name}.npz", *(file.path for file in source.files), source.unpacked]
    return [data_dir() / file for file in files if file]


def is_present(name: str) -> bool:
    """Whether the data folder has ``<name>.npz`` or the set's official files."""
    source, root = _source(name), data_dir()
    return (
        (root / f"{name}.npz").exists()
        or (source.unpacked is not None and (root / source.unpacked).is_dir())
        or all((root / file.path).exists() for file in source.files)
    )


def fetch(name: str) -> None:
    """Download a set unless it is present."""
    if not is_present(name):
        download_files(name, _source(name))


def _read(name: str) -> Arrays:
    if not is_present(name):
        raise MissingDataError(
            f"{name} is not on this machine. Run `paperlib data {name}`, or "
            + by_hand(_source(name))
        )
    packed = data_dir() / f"{name}.npz"
    try:
        if packed.exists():
            with np.load(packed) as arrays:
                return dict(arrays)
        return _source(name).read(data_dir())
    except DAMAGE as error:
        raise InputError(
            f"the files of {name} in {data_dir()} are damaged ({error}). "
            f"Delete them and run `paperlib data {name}`"
        ) from error


def load_pixels(name: str, *, coarse: bool = False, whole: bool = False) -> Split:
    """An image set as bytes with the channels last, split as in Appendix K of Jin et al.

    Args:
        coarse: Use the 20 superclasses of CIFAR-100.
        whole: Keep the official split, without the cuts of Appendix K.
    """
    if coarse and name != "cifar100":
        raise InputError(f"only cifar100 has coarse labels, not {name}")
    arrays = _read(name)
    labels = "_coarse" if coarse else ""
    wanted = ["x_train", f"y_train{labels}", "x_test", f"y_test{labels}"]
    complete = set(wanted) <= set(arrays)
    if not (complete and arrays["x_train"].dtype == arrays["x_test"].dtype == np.uint8):
        raise InputError(f"{name}.npz must hold {', '.join(wanted)}, with the images as uint8")
    x_train, y_train, x_test, y_test = (arrays[key] for key in wanted)
    if name in _APPENDIX_K and not whole:
        train, test = _APPENDIX_K[name]
        x_train, y_train = x_train[train], y_train[train]
        x_test, y_test = x_test[test], y_test[test]
    return Split(x_train, y_train.astype(np.int64), x_test, y_test.astype(np.int64))
