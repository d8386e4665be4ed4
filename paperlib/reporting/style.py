"""One colour-blind-safe look for every figure."""

import io
from collections.abc import Callable
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

# The Okabe-Ito palette.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9")
BLUE, ORANGE, GREEN, RED, PURPLE, SKY = COLOURS
GREY = "#666666"

STYLE: dict[Any, Any] = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "figure.constrained_layout.use": True,
    "figure.dpi": 130,
    "figure.facecolor": "white",
    "figure.figsize": (4.7, 3.3),
    "font.size": 10,
    "image.cmap": "cividis",
    "legend.edgecolor": "0.7",  # a frame, so that no key looks like a data point
    "legend.facecolor": "none",
    "legend.fontsize": 9,
    "lines.markersize": 4.5,
}


def png(figure: Figure) -> bytes:
    """The figure as a PNG file."""
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", metadata={"Software": None})
    return buffer.getvalue()


class _Displayed(Figure):
    """A figure that a notebook shows once, as a cell's value, without pyplot."""

    def _repr_png_(self) -> bytes:
        return png(self)


def figure_of(*panels: Callable[[Axes], None]) -> Figure:
    """A figure with one panel for each drawing function."""
    with mpl.rc_context(STYLE):
        figure = _Displayed(figsize=(2.4 + 2.9 * len(panels), 3.5))
        row = figure.subplots(1, len(panels), squeeze=False)[0]
        for axes, draw in zip(row, panels, strict=True):
            draw(axes)
    return figure
