"""The self-contained page of ``paperlib cover --report``."""

import base64
import io
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from PIL import Image

from paperlib.audit.findings import Findings, Point
from paperlib.audit.pictures import as_bytes, open_picture
from paperlib.reporting.style import COLOURS, SKY, STYLE, png
from paperlib.system.files import atomic

SUSPECTS_SHOWN, GROUPS_SHOWN, CONFLICTS_SHOWN, MEMBERS_SHOWN = 20, 20, 200, 8
_LIGHT: dict[Any, Any] = STYLE | {"figure.dpi": 200, "figure.figsize": (3.6, 3.2)}
_INK = ("text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color")
_DARK: dict[Any, Any] = (
    _LIGHT
    | dict.fromkeys(_INK, "#e4e6e9")
    | dict.fromkeys(("figure.facecolor", "axes.facecolor"), "#16181c")
    | {"axes.prop_cycle": cycler(color=(SKY, *COLOURS[1:-1]))}
)


def _embedded(png: bytes) -> str:
    return "data:image/png;base64," + base64.b64encode(png).decode()


def thumbnail(point: Point) -> Image.Image:
    """A small copy of a point that is a picture. Arrays and dim 16-bit files are stretched."""
    if point.part.files:
        pixels = open_picture(point.part.files[point.row])
        pixels = as_bytes(pixels, white=int(pixels.max()) or 1)
    else:
        pixels = np.squeeze(point.part.x[point.row]).astype(float)
        if pixels.ndim == 3 and pixels.shape[2] != 3:
            pixels = pixels.transpose(1, 2, 0)
        pixels = (255 * (pixels - pixels.min()) / (np.ptp(pixels) or 1)).astype(np.uint8)
    image = Image.fromarray(pixels)
    image.thumbnail((144, 144))
    return image


def _picture(point: Point) -> str | None:
    if not point.part.of_pictures:
        return None
    buffer = io.BytesIO()
    thumbnail(point).save(buffer, "png")
    return _embedded(buffer.getvalue())


def _in_both_themes(draw: Callable[[Axes], None]) -> list[str]:
    images = []
    for theme in (_LIGHT, _DARK):
        with mpl.rc_context(theme), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph")  # the list of classes spells every name out
            figure = Figure()
            draw(figure.subplots())
            images.append(_embedded(png(figure)))
    return images


def write_report(found: Findings, path: Path) -> None:
    """Write the page. It loads nothing from outside, and users' text is escaped."""
    cover, curve = found.cover, found.cover.learning_curve()
    copies, conflicts = found.twins
    drawn = len(curve.sizes) > 1
    templates = Environment(
        loader=PackageLoader("paperlib.audit", ""), autoescape=True, undefined=StrictUndefined
    )
    page = templates.get_template("report.html").render(
        found=found,
        noun=found.noun,
        answers=cover.answers,
        suspects=found.suspicious(SUSPECTS_SHOWN),
        groups=[(len(g), found.members(g[:MEMBERS_SHOWN])) for g in copies[:GROUPS_SHOWN]],
        conflicts=[found.members(g[:MEMBERS_SHOWN]) for g in conflicts[:CONFLICTS_SHOWN]],
        picture=_picture,
        learning_curve=drawn and _in_both_themes(partial(curve.draw, noun=found.noun)),
        cover_curve=_in_both_themes(cover.draw_curve),
        cover_matrix=_in_both_themes(cover.draw_matrix),
    )
    with atomic(path) as scratch:
        scratch.write_text(page, "utf-8", errors="replace")
