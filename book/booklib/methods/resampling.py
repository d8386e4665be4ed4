"""Intervals for rows that come in families, and rivals made by shuffling rows."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from booklib.methods.uncertainty import Estimate, mean_of

SHUFFLES = 200


def jackknifed(
    statistic: Callable[[pd.DataFrame], float],
    rows: pd.DataFrame,
    unit: str,
    limits: tuple[float, float] = (-np.inf, np.inf),
) -> Estimate:
    """A statistic, with the interval from leaving out one independent unit at a time.

    Args:
        unit: The column that says which rows belong together.
        limits: What the statistic cannot exceed. With fewer than three units, the interval.
    """
    value, units = float(statistic(rows)), rows[unit].unique()
    if len(units) < 3:
        return Estimate(value, *limits)
    without = np.array([statistic(rows[rows[unit] != one]) for one in units])
    if not np.isfinite(without).all():  # one unit carries the whole statistic
        return Estimate(value, *limits)
    spread = mean_of((len(units) - 1) * without)
    reach = spread.high - spread.value
    return Estimate(value, max(value - reach, limits[0]), min(value + reach, limits[1]))


def shuffles(
    rows: pd.DataFrame, columns: list[str], within: str | None = None
) -> Iterator[pd.DataFrame]:
    """Copies of the rows, in which these columns have moved together to random other rows.

    Args:
        within: A column whose value a row must share with the one that it takes from.
    """
    rng = np.random.default_rng(0)
    groups = rows.groupby(within).indices.values() if within else [np.arange(len(rows))]
    for _ in range(SHUFFLES):
        order = np.arange(len(rows))
        for places in groups:
            order[places] = rng.permutation(places)
        yield rows.assign(**{name: rows[name].to_numpy()[order] for name in columns})


def by_chance(rival: str, passes: list[bool]) -> dict[str, bool]:
    """A random rival as a verdict takes it. It passes if it meets the rule over 5% of the time.

    >>> by_chance("Shuffled CC", [True] + [False] * 99)
    {'Shuffled CC meets the rule in 1 of 100 tries, which is not over 5%': False}
    """
    often = bool(np.mean(passes) > 0.05)
    score = f"{sum(passes)} of {len(passes)} tries, which is {'over' if often else 'not over'} 5%"
    return {f"{rival} meets the rule in {score}": often}
