"""How far the law, or a rival, is from the errors that networks made on many tasks.

The chapter "The law on new data" explains these. A task is a row with its ``source``,
its number of ``classes``, its ``cover_complexity`` and a network's ``error``.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
import pandas as pd

from booklib.experiments.published import LAW_SLOPE
from booklib.methods.resampling import jackknifed
from booklib.methods.uncertainty import Estimate

PerTask: TypeAlias = float | pd.Series  # for one task, or a column for many
Guesser = Callable[[pd.DataFrame], pd.Series]


def law(classes: PerTask, cc: PerTask, cap: bool = True) -> PerTask:
    error = LAW_SLOPE * np.sqrt(classes) * cc
    return np.minimum(error, 1 - 1 / classes) if cap else error


def by_the_law(tasks: pd.DataFrame, cap: bool = True) -> pd.Series:
    return law(tasks.classes, tasks.cover_complexity, cap)


def by_a_constant(tasks: pd.DataFrame) -> pd.Series:
    return tasks.groupby("classes").error.transform("median")


def mean_miss(tasks: pd.DataFrame, predictor: Guesser = by_the_law) -> float:
    return (predictor(tasks) - tasks.error).abs().mean()


def miss_of(tasks: pd.DataFrame, predictor: Guesser = by_the_law) -> Estimate:
    """The mean miss, with its interval."""
    return jackknifed(
        lambda some: mean_miss(some, predictor), tasks, "source", (0, 1)
    )
