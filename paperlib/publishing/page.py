"""What a chapter shows: sentences, tables, figures and sliders, each with its source."""

import base64
import html
from collections.abc import Callable, Sequence
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import HTML, Markdown, display
from matplotlib.figure import Figure

from paperlib.publishing.plots import png
from paperlib.publishing.style import STYLE

HERE = "Computed on this page."
_SYMBOLS = {"δ_f": r"$\delta_f$", "Δ_f": r"$\Delta_f$", "δ_T": r"$\delta_{\mathcal T}$"}
PRINTED = "The paper's printed values."


def use_style() -> None:
    """Give the figures of this notebook the book's look."""
    plt.rcParams.update(STYLE)


def run_of(experiment: str, scale: str, flags: str = "") -> str:
    """The source line for an experiment's results."""
    command = f"`paperlib run {experiment}{' ' * bool(flags)}{flags}`"
    return (
        f"A stored run; {command} remakes it."
        if scale == "stored"
        else f"Run on this machine, as by {command}."
    )


def _markdown(text: str) -> None:
    for plain, formula in _SYMBOLS.items():
        text = text.replace(plain, formula)
    display(Markdown(text))


def say(text: str) -> None:
    """Show a paragraph whose numbers come from the code."""
    _markdown(" ".join(text.split()))


def _caption(caption: str, source: str) -> str:
    return f"{' '.join(caption.split())} *{source}*"


def table(
    frame: pd.DataFrame, caption: str, source: str = HERE, formats: str | Sequence[str] = "z.3f"
) -> None:
    """Show a table, with one number format for all columns or one for each.

    Integers and text are shown as they are, and a missing value reads "not run".
    """

    def text(value: Any, form: str) -> str:
        if pd.isna(value):
            return "not run"
        return format(value, form) if isinstance(value, float) else str(value)

    forms = [formats] * frame.shape[1] if isinstance(formats, str) else formats
    cells = [list(map(text, row, forms)) for row in frame.itertuples(index=False)]
    lines = [list(map(str, frame.columns)), ["---"] * frame.shape[1], *cells]
    grid = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    _markdown(f"{_caption(caption, source)}\n\n{grid}")


def show(alt: str, caption: str, source: str = HERE, figure: Figure | None = None) -> None:
    """Show the current figure. ``alt`` describes it for those who cannot see it."""
    figure = figure or plt.gcf()
    image = {"image/png": base64.b64encode(png(figure)).decode(), "text/plain": alt}
    plt.close(figure)
    display(image, raw=True, metadata={"image/png": {"alt": alt}})
    _markdown(_caption(caption, source))


def slider(
    draw: Callable[[Any], str], values: Sequence[Any], name: str, caption: str, start: int = 0
) -> None:
    """A slider over frames drawn in advance. ``draw`` makes a figure and returns its readout."""
    frames = []
    for place, value in enumerate(values):
        readout = html.escape(draw(value))
        image = base64.b64encode(png(plt.gcf())).decode()
        plt.close()
        frames.append(
            f'<div class="frame"{" hidden" * (place != start)}><p>{readout}</p>'
            f'<img alt="{readout}" src="data:image/png;base64,{image}"></div>'
        )
    turn = (
        "this.closest('.slider').querySelectorAll('.frame')"
        ".forEach((frame, i) => frame.hidden = i != this.value)"
    )
    control = (
        f'<input type="range" min="0" max="{len(frames) - 1}" value="{start}" '
        f'autocomplete="off" oninput="{turn}">'
    )
    display(HTML(f'<div class="slider"><label>{name} {control}</label>{"".join(frames)}</div>'))
    _markdown(_caption(caption, HERE))
