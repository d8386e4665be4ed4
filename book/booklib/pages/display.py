"""What a chapter shows: sentences, tables, figures and sliders, each with its source."""

import base64
import html
import inspect
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import HTML, Markdown, display
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

from paperlib.reporting.rounding import round_up
from paperlib.reporting.style import STYLE, png

HERE = "Computed on this page."
PRINTED = "The paper's printed values."
_SYMBOLS = {"δ_f": r"$\delta_f$", "Δ_f": r"$\Delta_f$", "δ_T": r"$\delta_{\mathcal T}$"}
_CODE_WIDTH = 84
_PIXELS_PER_INCH, _PHONE = 100, 340  # on the page; the room for a picture on a screen of 390 pixels


def use_style() -> None:
    """Give the figures of this notebook the book's look."""
    plt.rcParams.update(STYLE)


def note_if_changed(changed: bool) -> bool:
    """Tell a reader who has changed a parameter that the text was not written for this run."""
    if changed:
        print("The text and the captions describe the default run; the outputs are from yours.")
    return changed


def run_of(experiment: str, scale: str, flags: str = "") -> str:
    """The source line for an experiment's results."""
    command = f"paperlib run {experiment} {flags}".strip()
    if scale == "stored":
        return f"A stored run; `{command}` remakes it."
    return f"Run on this machine, as by `{command}`."


def up(bound: float, decimals: int = 3) -> str:
    """An upper bound as text, rounded upward.

    >>> up(0.1201), up(0.1201, 2)
    ('0.121', '0.13')
    """
    return f"{round_up(bound, decimals):.{decimals}f}"


def one_line(text: str) -> str:
    """The text without its line breaks and indents."""
    return " ".join(text.split())


def in_markdown(name: str) -> str:
    r"""A row's name, which a reader may have chosen, as Markdown that shows it as it is.

    >>> print(in_markdown("my_set|$2"))
    my\_set\|\$2
    """
    return re.sub(r"[\\`*_\[\]<>&$|~]", r"\\\g<0>", name)


def markdown(text: str, **metadata: Any) -> None:
    """Show MyST Markdown. The metadata stays in the executed notebook."""
    for plain, formula in _SYMBOLS.items():
        text = text.replace(plain, formula)
    display(Markdown(text), metadata=metadata)


def say(text: str) -> None:
    """Show prose whose numbers come from the code. An empty line starts a new paragraph."""
    markdown("\n\n".join(map(one_line, re.split(r"\n\s*\n", text.strip()))))


def finding(text: str) -> None:
    """Say one of the book's main findings, which the front page and the README then quote."""
    markdown(one_line(text), finding=one_line(text))


def not_run(names: Iterable[str]) -> str:
    """Say which parts of an experiment have no result, if any, and return them for its verdict."""
    if missing := ", ".join(names):
        markdown(f"*Not run:* {missing}.")
    return missing


def show_code(*functions: Callable[..., Any]) -> None:
    """Show functions or classes from their source, so that the page has the code that ran."""
    source = "\n\n".join(map(inspect.getsource, functions))
    if max(map(len, source.splitlines())) > _CODE_WIDTH:
        raise ValueError(f"the page has room for lines of {_CODE_WIDTH} characters")
    modules = ", ".join(dict.fromkeys(f"`{function.__module__}`" for function in functions))
    names = [f"{function.__module__}.{function.__qualname__}" for function in functions]
    display(Markdown(f"```python\n{source}```\n\n*From {modules}.*"), metadata={"code": names})


def _credit(source: str) -> str:
    """Set like the caption, which is a block quote at the top of the next Markdown cell."""
    return f"> *{source}*"


def grid(headings: Sequence[Any], rows: Iterable[Sequence[Any]]) -> str:
    """A table in Markdown."""
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def table(
    frame: pd.DataFrame, source: str = HERE, *, formats: str | Sequence[str] = "z.3f"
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
    markdown(f"{grid(frame.columns, cells)}\n\n{_credit(source)}")


def panels(count: int, size: tuple[float, float] = (3.35, 3.0)) -> list[Axes]:
    """Axes in a figure each. They stand side by side, or on a phone one below the other."""
    return [plt.subplots(figsize=size)[1] for _ in range(count)]


def _pictures(figures: Sequence[Figure] = ()) -> list[tuple[str, dict[str, Any]]]:
    """These figures, or all open ones, each with its width and its least text size on a phone."""
    pictures = []
    for figure in figures or [plt.figure(number) for number in plt.get_fignums()]:
        image, inches = base64.b64encode(png(figure)).decode(), figure.get_figwidth()
        sizes = [t.get_fontsize() for t in figure.findobj(Text) if t.get_visible() and t.get_text()]
        width = round(_PIXELS_PER_INCH * inches)
        least = float(min(sizes, default=72)) / 72 * min(width, _PHONE) / inches
        pictures.append((image, {"width": width, "least_text": round(least, 1)}))
        plt.close(figure)
    return pictures


def show(alt: str, source: str = HERE, *, figure: Figure | None = None, save_as: str = "") -> None:
    """Show the open figures. ``alt`` describes them for those who cannot see them.

    With ``save_as``, the build also writes the figure to ``book/_static/<save_as>.png``.
    """
    for image, about in _pictures([figure] if figure else []):
        about |= {"alt": alt} | ({"save_as": save_as} if save_as else {})
        display({"image/png": image, "text/plain": alt}, raw=True, metadata={"image/png": about})
    markdown(_credit(source))


def slider(draw: Callable[[Any], str], values: Sequence[Any], name: str, start: int = 0) -> None:
    """A slider over frames drawn in advance. ``draw`` makes a figure and returns its readout."""
    frames = []
    for place, value in enumerate(values):
        readout = html.escape(draw(value))
        images = "".join(
            f'<img alt="{readout}" width="{about["width"]}" '
            f'data-least-text="{about["least_text"]}" src="data:image/png;base64,{image}">'
            for image, about in _pictures()
        )
        # JupyterLab strips the attribute `hidden` from a notebook that it has not run itself.
        hidden = "" if place == start else ' style="display: none"'
        frames.append(f'<div class="frame"{hidden}><p>{readout}</p>{images}</div>')
    turn = (
        "this.closest('.slider').querySelectorAll('.frame')"
        ".forEach((frame, i) => frame.style.display = i == this.value ? '' : 'none')"
    )
    control = (
        f'<input type="range" min="0" max="{len(frames) - 1}" value="{start}" '
        f'autocomplete="off" oninput="{turn}">'
    )
    display(HTML(f'<div class="slider"><label>{name} {control}</label>{"".join(frames)}</div>'))
    markdown(_credit(HERE))
