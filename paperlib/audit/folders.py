"""Reading a folder with one subfolder of pictures for each class, as pixels or as features."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from unicodedata import normalize

import numpy as np
import torch
from torchvision.transforms.functional import resize

from paperlib.audit.labelled import Labelled, ReadOptions
from paperlib.audit.pictures import as_bytes, has_16_bits, is_picture, open_picture
from paperlib.errors import InputError
from paperlib.inputs.limits import check_size
from paperlib.models.backbones import backbone
from paperlib.reporting.progress import progress

_PARTS = [
    re.compile(rf"(\w+[ _-])?({words})([ _-]?(set|data|dataset|images|imgs))?", re.IGNORECASE)
    for words in ("train|training", "test|testing", "val|valid|validation|dev|eval")
]


def _visible(name: str) -> bool:
    return not name.startswith((".", "__MACOSX"))


def _subfolders(folder: Path) -> list[Path]:
    return [entry for entry in sorted(folder.iterdir()) if entry.is_dir() and _visible(entry.name)]


def split_of(root: Path) -> tuple[list[Path], list[str]]:
    """The folders of the training set and, if there is one, of the test set; and notes."""
    inside = _subfolders(root)
    train, test, val = ([sub for sub in inside if part.fullmatch(sub.name)] for part in _PARTS)
    parts = [*train, *test, *val]
    usable = [part for part in parts if _subfolders(part)]
    # Among buses and boats, a train is a class.
    is_split = len(parts) > 1 and (usable or 2 * len(parts) >= len(inside))
    only_training = bool(inside) and inside == train == usable
    if not (is_split or only_training):
        return [root], []
    names = ", ".join(f"{part.name}/" for part in parts)
    if len(train) != 1 or train[0] not in usable:
        raise InputError(
            f"{root} is split into {names}, which are not classes; it needs one training folder "
            "with a subfolder of pictures for each class"
        )
    if len(usable) == 1 < len(parts):
        raise InputError(
            f"{parts[1]} has no subfolder for each class, so its labels are unknown; "
            f"to do without it, measure {train[0]}"
        )
    read = " and ".join(f"{part.name}/" for part in usable[:2])
    unused = ", ".join(f"{sub.name}/" for sub in inside if sub not in usable[:2])
    return usable[:2], [f"Read {read}, and not {unused}."] if unused else []


def _files(folder: Path, above: tuple[str, ...] = ()) -> Iterator[Path]:
    """Every file below a folder, through links too, unless they lead in a circle."""
    if (real := os.path.realpath(folder)) not in above:
        inside = _subfolders(folder)
        yield from (e for e in sorted(folder.iterdir()) if _visible(e.name) and not e.is_dir())
        for subfolder in inside:
            yield from _files(subfolder, (*above, real))


def _pixels(files: Sequence[Path], side: int | None) -> np.ndarray:
    if side is not None and side < 1:
        raise InputError(f"--resize must be at least 1, not {side}")
    height, width = (side, side) if side else open_picture(files[0]).shape[:2]
    check_size(len(files), 3 * height * width, "the folder (--resize shrinks it)", bytes_each=1)
    x = np.zeros((len(files), height, width, 3), np.uint8)
    with progress("Reading pictures", len(files)) as bar:
        for row, file in enumerate(files):
            picture = open_picture(file)
            if picture.itemsize > x.itemsize:
                check_size(len(x), x[0].size, "the folder (--resize shrinks it)", bytes_each=2)
                x = x * np.uint16(257)
            elif picture.itemsize < x.itemsize:
                picture = picture * np.uint16(257)
            if side:
                planes = torch.from_numpy(picture.transpose(2, 0, 1).astype(np.float32))
                picture = resize(planes, [side, side]).round().permute(1, 2, 0).numpy()
            elif picture.shape[:2] != (height, width):
                raise InputError(
                    f"{file} is {picture.shape[1]} x {picture.shape[0]} pixels, but {files[0]} is "
                    f"{width} x {height}; give all pictures one size with, say, --resize 32"
                )
            x[row] = picture
            bar.update()
    return x


def _features(files: Sequence[Path], name: str, options: ReadOptions) -> np.ndarray:
    network = backbone(name, options.weights, options.resize)
    # A camera of 10 or 12 bits saves 16-bit files, whose white is 1,023 or 4,095.
    brightest = max((int(open_picture(f).max()) for f in files if has_16_bits(f)), default=0)
    white = 2 ** max(8, brightest.bit_length()) - 1
    width = network.features([as_bytes(open_picture(files[0]), white)], options.device).size
    check_size(len(files), width, "the table of features", bytes_each=8)
    with progress(f"Running {name}", len(files)) as bar:
        pictures = (as_bytes(open_picture(file), white) for file in files)
        return network.features(pictures, options.device, bar.update)


def read_folders(roots: Sequence[Path], options: ReadOptions) -> list[Labelled]:
    """For each root, the pictures below its subfolders, labelled by the subfolder's name."""
    listings = []
    for root in roots:
        found = list(_files(root))
        files = [file for file in found if file.parent != root and is_picture(file)]
        if not files:
            raise InputError(f"{root} has no subfolder with pictures; it needs one for each class")
        notes = [f"Measured by the features of {options.features}."] if options.features else []
        if strays := sorted(set(found) - set(files)):
            example = strays[0].relative_to(root).as_posix()
            notes.append(f"Skipped {len(strays):,} stray file(s), such as {example}.")
        listings.append((root, files, notes))
    everything = [file for _, files, _ in listings for file in files]  # one depth and size for all
    x = (
        _features(everything, options.features, options)
        if options.features
        else _pixels(everything, options.resize)
    )
    sets = []
    for root, files, notes in listings:
        labels = np.array([normalize("NFC", file.relative_to(root).parts[0]) for file in files])
        sets.append(Labelled(x[: len(files)], labels, files, notes, root))
        x = x[len(files) :]
    return sets
