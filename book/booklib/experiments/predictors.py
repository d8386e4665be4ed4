"""Predictors of a dense network's error, scored on sources that were left out of their fit.

The chapter "The law on new data" compares them, and ``paperlib cover`` uses the small network.
The chapter "How far to trust `paperlib cover`" tests its estimates and forecasts.

Most functions take the rows of :func:`join_probes`. In these, ``error`` is the network's
error, which is to be predicted. ``shown`` says whether the probes had "all" of the training
set or parts of a "quarter", and ``mode`` whether they were judged on the "test" set or on the
training set "alone". They ``learned`` from so many points, and ``judged`` so many.
"""

import json
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from booklib.experiments.misses import by_the_law
from booklib.sweeps import store
from booklib.sweeps.tasks import Row
from paperlib.diagnostics.curve import FEWEST_SIZES, GROWTH, exponent
from paperlib.diagnostics.predictor import (
    COVERAGE,
    FORM,
    Predictor,
    rate,
    uncertainty,
)
from paperlib.diagnostics.probes import Trial
from paperlib.system.files import FORMAT, atomic, results_dir

# The experiments behind the stored predictor.
FITTED_TO = ("law", "tables", "probes")
# The columns that name a variant.
_VARIANT = ["source", "classes", "limit", "pool", "wrong"]
_POWERS_OF_K = [k / 100 for k in range(-50, 151)]
_DAMPINGS = [k / 10 for k in range(11)]
# CC has no upper limit. Beyond the paper's range, one task would decide a least-squares fit.
_LARGEST_FITTED_CC = 20


def through_origin(
    feature: np.ndarray | pd.Series, error: np.ndarray | pd.Series
) -> tuple[float, float]:
    """The least-squares slope of a line through the origin, and its centred R^2.

    >>> through_origin(np.array([1.0, 2.0]), np.array([2.0, 4.0]))
    (2.0, 1.0)
    """
    x, y = np.asarray(feature), np.asarray(error)
    slope = x @ y / (x @ x)
    unexplained = ((y - slope * x) ** 2).sum() / ((y - y.mean()) ** 2).sum()
    return float(slope), float(1 - unexplained)


def join_probes(
    variants: pd.DataFrame, tables: pd.DataFrame, probes: pd.DataFrame
) -> pd.DataFrame:
    """Each row of ``probes``, with what ``law`` or ``tables`` measured on the same task.

    The column ``kind`` tells a "variant" from a "table".
    """
    # A variant may be stored in two precisions.
    variants = variants.drop_duplicates(_VARIANT)
    measured = probes.columns.difference([*_VARIANT, "label", "seed", "task"])
    # Unlike indexing, this allows for a run of the tables alone, without a variant's columns.
    of_variants = variants.merge(
        probes.reindex(columns=[*_VARIANT, *measured]), on=_VARIANT
    )
    of_tables = tables.merge(probes[["source", *measured]], on="source")
    parts = [of_variants.assign(kind="variant"), of_tables.assign(kind="table")]
    return pd.concat(parts, ignore_index=True)


def predict_from_other_sources(
    tasks: pd.DataFrame,
    features: Sequence[pd.Series],
    usable: pd.Series | None = None,
) -> pd.Series:
    """Predict each task's error as a slope times a feature, without the task's source.

    The ``usable`` tasks of the other sources, by default all of them, choose the feature and
    its slope by least squares.
    """
    x = np.column_stack(features)
    errors = tasks.error.to_numpy()
    fitted_to = np.ones(len(tasks), bool) if usable is None else usable.to_numpy()
    predicted = np.empty(len(tasks))
    for own in tasks.groupby("source").indices.values():
        others = fitted_to.copy()
        others[own] = False
        lines = [through_origin(feature, errors[others]) for feature in x[others].T]
        slopes, r_squared = np.transpose(lines)
        best = r_squared.argmax()
        predicted[own] = slopes[best] * x[own, best]
    return pd.Series(predicted, tasks.index)


def predictions_from_cc(tasks: pd.DataFrame) -> pd.DataFrame:
    """A column for each formula in CC. None exceeds the error of a blind guess."""
    k, cc = tasks.classes, tasks.cover_complexity
    usable = cc < _LARGEST_FITTED_CC
    powers = [k**power * cc for power in _POWERS_OF_K]
    formulas = {
        "the paper's law": by_the_law(tasks, cap=False),
        "refitted exponent of K": predict_from_other_sources(tasks, powers, usable),
        "ln K": predict_from_other_sources(tasks, [np.log(k) * cc], usable),
    }
    return pd.DataFrame(formulas).clip(upper=1 - 1 / k, axis="index")


def _scaled(tasks: pd.DataFrame, error: pd.Series) -> pd.Series:
    """A cheap classifier's error, times the slope that suits the other sources."""
    return predict_from_other_sources(tasks, [error]).clip(upper=1)


def predictions_from_probes(tasks: pd.DataFrame) -> pd.DataFrame:
    """A column for each probe."""
    errors = {
        "neighbour vote": tasks.vote_error,
        FORM: tasks.network_error,
        "blend of both": tasks.blend_error,
    }
    errors["least of the three"] = pd.DataFrame(errors).min(axis="columns")
    return pd.DataFrame(
        {name: _scaled(tasks, rate(e, tasks.judged)) for name, e in errors.items()}
    )


def predictions(tasks: pd.DataFrame) -> pd.DataFrame:
    """A column for every predictor, each fitted without the source of the task."""
    nearest = _scaled(tasks, tasks.nearest_neighbor_error).rename(
        "scaled 1-NN error"
    )
    parts = [predictions_from_cc(tasks), nearest, predictions_from_probes(tasks)]
    return pd.concat(parts, axis="columns")


def _closest(candidates: pd.DataFrame, truth: pd.Series) -> Any:
    """The name of the column with the least mean miss."""
    return candidates.sub(truth, axis="index").abs().mean().idxmin()


def _spreads(
    predicted: pd.Series, truth: pd.Series, scale: pd.Series, modes: pd.Series
) -> dict[str, float]:
    """For each mode, the multiple of ``scale`` that bounds a new miss with chance ``COVERAGE``.

    Misses are taken between square roots. The bound is the quantile of conformal prediction.
    """
    all_misses = (predicted**0.5 - truth**0.5).abs() / scale
    spreads = {}
    for mode, misses in all_misses.groupby(modes):
        rank = min(math.ceil(COVERAGE * (len(misses) + 1)), len(misses))
        spreads[str(mode)] = round(float(np.sort(misses)[rank - 1]), 6)
    return spreads


def _fit_estimate(rows: pd.DataFrame) -> Predictor:
    """Choose the slope and the range. The result cannot forecast yet."""
    tasks = rows[rows.shown == "all"]
    rates = rate(tasks.network_error, tasks.judged)
    slope, _ = through_origin(rates, tasks.error)
    scale = uncertainty(tasks.judged)
    return Predictor(
        slope=round(slope, 6),
        spread=_spreads(_scaled(tasks, rates), tasks.error, scale, tasks["mode"]),
        damping=0.0,
        curve_spread={},
        tested={
            "learned": int(tasks.learned.min()),
            "judged": int(tasks.judged.min()),
            "classes": int(tasks.classes.max()),
        },
    )


def _curve_ends(rows: pd.DataFrame, predictor: Predictor) -> pd.DataFrame:
    """The last row of each learning curve on a quarter of the data, with three more columns.

    They are its ``estimate``, the curve's ``exponent``, and the estimate from all the data,
    which was ``hidden``.
    """
    rows = rows.assign(estimate=predictor.estimate(as_trial(rows)))
    hidden = rows[rows.shown == "all"].set_index(["task", "mode"]).estimate
    ends = []
    for key, curve in rows[rows.shown == "quarter"].groupby(["task", "mode"]):
        if len(curve) >= FEWEST_SIZES:
            end = curve.iloc[-1].to_dict()
            sizes = curve.learned.tolist()
            end["exponent"] = exponent(
                sizes, curve.estimate.tolist(), end["judged"]
            )
            end["hidden"] = hidden[key]
            ends.append(end)
    return pd.DataFrame(ends)


def _fit_forecast(predictor: Predictor, ends: pd.DataFrame) -> Predictor:
    """Add the damping that best foretells what was hidden, and the forecast's range."""
    candidates = pd.DataFrame(
        {d: ends.estimate / GROWTH ** (d * ends.exponent) for d in _DAMPINGS}
    )
    damping = float(_closest(candidates, ends.hidden))
    scale = uncertainty(ends.judged, ends.learned)
    spread = _spreads(candidates[damping], ends.hidden, scale, ends["mode"])
    return replace(predictor, damping=damping, curve_spread=spread)


def fit_predictor(rows: pd.DataFrame) -> Predictor:
    """Choose the slope, the damping and the ranges, from all these rows."""
    predictor = _fit_estimate(rows)
    return _fit_forecast(predictor, _curve_ends(rows, predictor))


def _fit_without_each_source(rows: pd.DataFrame) -> dict[str, Predictor]:
    """For each source, the predictor that the other sources choose."""
    # Fitting the curves is slow, so it is done once, at a slope of 1.
    unscaled_ends = _curve_ends(rows, replace(_fit_estimate(rows), slope=1))
    predictors = {}
    for source in rows.source.unique():
        predictor = _fit_estimate(rows[rows.source != source])
        ends = unscaled_ends[unscaled_ends.source != source].copy()
        ends[["estimate", "hidden"]] *= predictor.slope
        predictors[source] = _fit_forecast(predictor, ends)
    return predictors


def as_trial(row: Any) -> Trial:
    """A row of the experiment ``probes``, or many, as a :class:`Predictor` takes them."""
    return Trial(row["network_error"], row["learned"], row["judged"])


def _estimate(predictor: Predictor, row: Row) -> Row:
    """The row with its expected error, and whether it lies outside the tested sizes."""
    error, low, high = predictor.predict(as_trial(row), row["mode"])
    outside = predictor.outside(row["learned"], row["judged"], row["classes"])
    return row | {
        "predicted": error,
        "low": low,
        "high": high,
        "outside": bool(outside),
    }


def cross_validate(rows: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """What ``paperlib cover`` would say of each source, had all choices been made without it.

    Returns:
        The estimates and the forecasts, both with the columns ``predicted``, ``low`` and
        ``high``. A forecast also has the estimate from a quarter of the data, its ``start``,
        and that from all of it, which was ``hidden``.
    """
    predictors = _fit_without_each_source(rows)
    estimates, forecasts = [], []
    for (source, _, mode), task in rows.groupby(["source", "task", "mode"]):
        predictor = predictors[source]
        *quarter, whole = task.sort_values("learned").to_dict("records")
        estimate = _estimate(predictor, whole)
        estimates.append(estimate)

        curve = [as_trial(row) for row in quarter]
        if forecast := predictor.forecast(curve, mode):
            outcome = {
                "start": predictor.estimate(curve[-1]),
                "hidden": estimate["predicted"],
                "predicted": forecast.error,
                "low": forecast.low,
                "high": forecast.high,
            }
            forecasts.append(quarter[-1] | outcome)
    return pd.DataFrame(estimates), pd.DataFrame(forecasts)


def save() -> None:
    """Store the predictor for the stored tasks, if they are enough to fit one."""
    rows = join_probes(*map(store.load, FITTED_TO))
    if rows.source.nunique() < 10:
        return
    predictor = fit_predictor(rows)
    content = {
        "format": FORMAT,
        # The format has room for a power of K, which is not used.
        "fit": {"form": FORM, "slope": predictor.slope, "exponent": 0.0},
        "spread": predictor.spread,
        "damping": predictor.damping,
        "curve_spread": predictor.curve_spread,
        "tested": predictor.tested,
    }
    with atomic(results_dir() / "predictor.json") as scratch:
        scratch.write_text(json.dumps(content, indent=1) + "\n", "utf-8")
