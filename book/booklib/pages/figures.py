"""The drawings that several chapters on smoothness share.

See the chapter "The bounds on accuracy" for the buffer, and the chapter
"Figure 7: smoothness and the size of the network" for the comparison with the paper.
"""

import pandas as pd
from matplotlib.axes import Axes

from booklib.data.toy import SEPARATION
from booklib.pages.display import panels
from paperlib.reporting.style import BLUE, ORANGE

_AXIS_LABELS = {"hidden_layers": "hidden layers", "width": "width", "n": "training points"}


def shade_buffer(axes: Axes) -> None:
    """Grey out the stretch of the 1-D problem where both labels are correct."""
    axes.axvspan(0.5 - SEPARATION / 2, 0.5 + SEPARATION / 2, color="#E6E6E6", lw=0, zorder=0)


def beside_the_paper(points: pd.DataFrame, along: str, title: str) -> None:
    """Figure 7 or 8: our means and spread, and the authors' means, against one setting.

    The other two settings are fixed in each panel, and fill in its ``title``.
    """
    fixed = [name for name in _AXIS_LABELS if name != along]
    groups = points.groupby(fixed, sort=False)
    for axes, (_, own) in zip(panels(groups.ngroups), groups, strict=True):
        x, mean = own[along], own["mean"]
        standard_error = own.sd / own.runs**0.5
        axes.fill_between(x, mean - own.sd, mean + own.sd, alpha=0.12, lw=0)
        axes.errorbar(x, mean, 2 * standard_error, fmt="o-", color=BLUE, label="ours")
        axes.plot(x, own.mean_printed, "x--", color=ORANGE, label="the authors'")
        axes.set_title(title.format(**own[fixed].iloc[0]))
        axes.set(xlabel=_AXIS_LABELS[along], ylabel=r"$\delta_f / \delta_T$", ylim=(0, 0.6))
        if along == "hidden_layers":
            axes.set_xticks(x[::2])
        else:
            axes.set_xscale("log")
        axes.legend(loc="upper center", ncols=2, borderaxespad=0)
