"""The drawings that several chapters on smoothness share."""

import pandas as pd
from matplotlib.axes import Axes

from booklib.data.toy import SEPARATION
from booklib.pages.display import panels
from paperlib.reporting.style import BLUE, ORANGE

_AXES = {"hidden_layers": "hidden layers", "width": "width", "n": "training points"}


def shade_buffer(axes: Axes) -> None:
    """Grey out the stretch of the 1-D problem where both labels are correct."""
    axes.axvspan(0.5 - SEPARATION / 2, 0.5 + SEPARATION / 2, color="#E6E6E6", lw=0, zorder=0)


def beside_the_paper(points: pd.DataFrame, along: str, title: str) -> None:
    """Figure 7 or 8: our means and spread, and the authors' means, in a panel for each title."""
    titles = points.apply(lambda point: title.format(**point), axis=1)
    groups = points.groupby(titles, sort=False)
    for axes, (name, own) in zip(panels(groups.ngroups), groups, strict=True):
        x, mean, sd = own[along], own["mean"], own.sd
        axes.fill_between(x, mean - sd, mean + sd, alpha=0.12, lw=0)
        axes.errorbar(x, mean, 2 * sd / own.runs**0.5, fmt="o-", color=BLUE, label="ours")
        axes.plot(x, own.mean_printed, "x--", color=ORANGE, label="the authors'")
        axes.set(title=name, xlabel=_AXES[along], ylabel=r"$\delta_f / \delta_T$", ylim=(0, 0.6))
        axes.set(**{"xticks": x[::2]} if along == "hidden_layers" else {"xscale": "log"})
        axes.legend(loc="upper center", ncols=2, borderaxespad=0)
