"""The runs of ``kappa``, summed up as Figures 7 and 8 need them.

See the chapter "Figure 7: smoothness and the size of the network".
"""

import numpy as np
import pandas as pd
from scipy.stats import linregress

from booklib.experiments import published
from booklib.experiments.kappa import SETTING


def figure_runs(kappa: pd.DataFrame, figure: str) -> pd.DataFrame:
    """Those rows of ``kappa`` that lie behind Figure 7A, 7B or 8."""
    points = published.figures_7_8()
    return kappa.merge(points.loc[points.figure == figure, SETTING])


def figure_points(kappa: pd.DataFrame, figure: str) -> pd.DataFrame:
    """Each point of a figure beside ours. ``z`` is the miss in combined standard errors."""
    ratios = kappa[kappa.status == "ok"].groupby(SETTING).ratio
    ours = ratios.agg(runs="size", mean="mean", sd="std").reset_index()
    printed = published.figures_7_8()
    printed = printed[printed.figure == figure]
    both = ours.merge(printed, on=SETTING, suffixes=("", "_printed"))
    error = np.sqrt(both.sd**2 / both.runs + both.sd_printed**2 / both.runs_printed)
    return both.assign(z=(both["mean"] - both.mean_printed) / error)


def trends(runs: pd.DataFrame, along: str, of: str = "ratio") -> pd.DataFrame:
    """The change in column ``of`` for each doubling of ``along``, with the other two fixed."""
    fixed = [name for name in SETTING if name != along]
    rows = []
    for values, group in runs[runs.status == "ok"].groupby(fixed):
        line = linregress(np.log2(group[along]), group[of])
        rows.append((*values, line.slope, line.stderr))
    return pd.DataFrame(rows, columns=[*fixed, "slope", "error"])
