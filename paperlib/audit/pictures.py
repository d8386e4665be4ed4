"""Opening one picture as a viewer shows it, with all of its bits."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image, ImageFile
from PIL.TiffImagePlugin import BITSPERSAMPLE, PLANAR_CONFIGURATION

from paperlib.errors import InputError

_ENDINGS = [
    ".jpg",
    ".jpeg",
    ".jfif",
    ".png",
    ".ppm",
    ".pgm",
    ".bmp",
    ".tif",
    ".tiff",
    ".webp",
    ".gif",
    ".avif",
]
# For the orientations from 2 on. Pillow's exif_transpose fails where it cannot rewrite a tag.
_TURNS = "FLIP_LEFT_RIGHT ROTATE_180 FLIP_TOP_BOTTOM TRANSPOSE ROTATE_270 TRANSVERSE ROTATE_90"
_OTHER_ORDER = {"B": "L", "L": "B", "N": "B" if sys.byteorder == "little" else "L"}


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        # Given a name, Pillow maps an uncompressed TIFF into memory, and turns it wrongly.
        with path.open("rb") as stream, Image.open(stream) as file:
            yield file
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(
            f"the picture {path} cannot be read ({error}); mend or remove it"
        ) from error


def is_picture(path: Path) -> bool:
    """Whether Pillow can open the file, or its name says that it should."""
    if path.suffix.lower() in _ENDINGS:
        return True
    if not path.is_file():
        return False
    try:
        with _opened(path) as file:  # some formats it knows by name, but cannot decode itself
            return not (isinstance(file, ImageFile.StubImageFile) or file.format in ("EPS", "MPEG"))
    except InputError:
        return False


def _upright(file: Any) -> Image.Image:
    file.load()  # which turns a TIFF, and removes its tag
    turn = dict(enumerate(_TURNS.split(), 2)).get(file.getexif().get(ExifTags.Base.Orientation))
    return file.transpose(Image.Transpose[turn]) if turn else file.copy()


def _deep_colour(file: Any) -> bool:
    return any(re.search(r"(RGB[AX]?|LA);16[BLN]", str(tile[3])) for tile in file.tile)


def has_16_bits(path: Path) -> bool:
    """Whether :func:`open_picture` gives more than bytes. It reads the file's header only."""
    with _opened(path) as file:
        return bool(file.mode.startswith("I") or _deep_colour(file))


def _low_bytes(path: Path) -> np.ndarray:
    """Pillow keeps the high byte of 16-bit colour. Told the other byte order, it keeps the low."""

    def swapped(mode: str) -> str:
        return "RGBA" if mode == "LA;16B" else mode[:-1] + _OTHER_ORDER[mode[-1]]

    with _opened(path) as file:
        # Grey with alpha has no other order. Its four bytes are read as four channels.
        channels = [1, 1, 1, 3] if file.tile[0].args == "LA;16B" else slice(None)
        file.tile = [
            t._replace(args=swapped(a) if isinstance(a := t.args, str) else (swapped(a[0]), *a[1:]))
            for t in file.tile
        ]
        return np.asarray(_upright(file))[..., channels]


def open_picture(path: Path) -> np.ndarray:
    """Upright, on white where transparent, and of shape (height, width, 3) in 8 or 16 bits."""
    with _opened(path) as file:
        deep, tags = _deep_colour(file), getattr(file, "tag_v2", {})
        in_planes = tags.get(PLANAR_CONFIGURATION) == 2 and 16 in tags.get(BITSPERSAMPLE, ())
        wide_ppm = any(
            t[0] in ("ppm", "ppm_plain") and file.mode == "RGB" and t[3][1] > 255 for t in file.tile
        )
        if file.mode.startswith("RGB") and (in_planes or wide_ppm):
            raise ValueError("its 16-bit colour would lose bits; save it as PNG")
        image = _upright(file)
        if image.mode.startswith(("I", "F")):
            grey = np.asarray(image)
            if image.mode == "F" or grey.min() < 0 or grey.max() >= 2**16:
                raise ValueError("32-bit pixels have no fixed range; put them in an .npz")
            return np.repeat(grey.astype(np.uint16)[..., None], 3, axis=2)
        if not deep:
            white = Image.new("RGBA", image.size, "white")
            return np.array(Image.alpha_composite(white, image.convert("RGBA")).convert("RGB"))
    pixels = 256.0 * np.asarray(image) + _low_bytes(path)
    opacity = pixels[..., 3:] / 65535 if image.mode == "RGBA" else 1
    return np.round(opacity * pixels[..., :3] + (1 - opacity) * 65535).astype(np.uint16)


def as_bytes(picture: np.ndarray, white: int) -> np.ndarray:
    """A picture in 8 bits. In one of 16 bits, the value ``white`` becomes 255."""
    return picture if picture.itemsize == 1 else (picture * (255 / white)).round().astype(np.uint8)
