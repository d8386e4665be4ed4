"""The plots that several pages share. Each draws on the axes that it is given."""

import io
from collections.abc import Callable
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from paperlib.experiments import published
from paperlib.measures.certificate import Certificate
from paperlib.measures.cover import Cover
from paperlib.publishing.style import BLUE, GREY, ORANGE, RED, STYLE


def png(figure: Figure) -> bytes:
    """The figure as a PNG file."""
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", metadata={"Software": None})
    return buffer.getvalue()


class _Displayed(Figure):
    """A figure that a notebook shows once, as a cell's value, without pyplot."""

    def _repr_png_(self) -> bytes:
        return png(self)


def side_by_side(result: Any, *panels: Callable[[Axes, Any], None]) -> Figure:
    """A figure with one panel for each drawing function."""
    with mpl.rc_context(STYLE):
        figure = _Displayed(figsize=(2.4 + 2.9 * len(panels), 3.5))
        for axes, draw in zip(
            figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True
        ):
            draw(axes, result)
    return figure


def cover_curve(axes: Axes, cover: Cover) -> None:
    """h(r), between the same curve for a point's own class and for the others."""
    own = np.arange(len(cover.classes)) == cover.codes[:, None]
    shares = np.linspace(0, 1, 201)
    for distances, style, label in (
        (cover.distances.min(1), "-", "any class: h(r)"),
        (cover.distances[own], "--", "own class"),
        (cover.distances[~own], ":", "each other class"),
    ):
        axes.plot(np.quantile(distances, shares, method="inverted_cdf"), shares, style, label=label)
    axes.set(xlabel="radius r", ylabel="share of points covered", xlim=(0, None))
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2)


def cover_matrix(axes: Axes, cover: Cover) -> None:
    """How well each class is covered by the training points of each class."""
    axes.figure.colorbar(axes.imshow(cover.cover_matrix, interpolation="nearest"), label="cover")
    ticks = range(0, len(cover.classes), -(-len(cover.classes) // 20))
    names = [str(cover.classes[tick]) for tick in ticks]
    names = [name if len(name) <= 14 else name[:13] + "…" for name in names]
    text: dict[str, Any] = {"parse_math": False, "usetex": False, "fontsize": 8}
    axes.set_xticks(ticks, names, rotation=90 * (max(map(len, names)) > 2), **text)
    axes.set_yticks(ticks, names, **text)
    axes.set(xlabel="training points of class", ylabel="test points of class")


def among_the_papers(axes: Axes, cover: Cover) -> None:
    """The set's CC among those that Table 1 prints for raw images."""
    rows = published.table1().query("variant == 'original'")
    bars = [
        (row.cover_complexity, f"{row.dataset}, {row.classes} classes", GREY)
        for row in rows.itertuples()
    ]
    if cover.resolved:
        bars.append((cover.cover_complexity, f"your data, {len(cover.classes)} classes", RED))
    values, names, colours = zip(*sorted(bars), strict=True)
    axes.bar_label(axes.barh(names, values, color=colours), fmt="%.3g", padding=3)
    axes.set(xlabel="cover complexity (grey: as the paper prints it)", xmargin=0.15)


def growth(axes: Axes, covers: list[Cover]) -> None:
    """CC and its interval for training sets of growing size."""
    sizes = [cover.n_train for cover in covers]
    axes.plot(sizes, [cover.cover_complexity for cover in covers], "o-")
    axes.vlines(sizes, *np.reshape([cover.interval for cover in covers], (-1, 2)).T)
    axes.set(xlabel="training points", ylabel="cover complexity", xscale="log")
    axes.set_xticks(sizes, [f"{size:,}" for size in sizes])
    axes.set_xticks([], minor=True)


def robust_accuracy(axes: Axes, certificate: Certificate) -> None:
    """The share of test points whose certified radius is at least r."""
    radii = np.linspace(0, certificate.radii.max() or 1, 300)
    axes.step(radii, certificate.robust_accuracy(radii), where="pre")
    axes.set(xlabel="l2 radius", ylabel="certified robust accuracy", ylim=(0, 1.02))


def beside_the_paper(figure: Figure, points: pd.DataFrame, along: str, title: str) -> None:
    """Figure 7 or 8: our means and spread, and the authors' means, in a panel for each title."""
    names = {"hidden_layers": "hidden layers", "width": "width", "n": "training points"}
    titles = points.apply(lambda point: title.format(**point), axis=1)
    figure.set_size_inches(7.4, 2.9)
    panels = figure.subplots(1, titles.nunique(), sharey=True)
    for axes, (name, own) in zip(panels, points.groupby(titles, sort=False), strict=True):
        x, mean, sd = own[along], own["mean"], own.sd
        axes.fill_between(x, mean - sd, mean + sd, alpha=0.12, lw=0, label="our runs, ± 1 sd")
        axes.errorbar(x, mean, 2 * sd / own.runs**0.5, fmt="o-", color=BLUE, label="our mean")
        axes.plot(x, own.mean_printed, "x--", color=ORANGE, label="the authors' mean")
        axes.set(title=name, xlabel=names[along], ylim=(0, 0.55))
        axes.set(**{"xticks": x[::2]} if along == "hidden_layers" else {"xscale": "log"})
    panels[0].set_ylabel(r"$\delta_f / \delta_T$")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
