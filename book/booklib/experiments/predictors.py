"""Fitting predictors of a dense network's error, scored on sources that were left out."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from booklib.experiments.published import LAW_SLOPE
from booklib.sweeps import store
from paperlib.diagnostics.curve import FEWEST_SIZES, GROWTH, exponent
from paperlib.diagnostics.predictor import (
    COVERAGE,
    PROBE_ERRORS,
    Predictor,
    probe_rate,
    uncertainty,
)
from paperlib.diagnostics.probes import Errors
from paperlib.system.files import FORMAT, atomic, results_dir

FITTED_TO = ("law", "tables", "probes")  # the experiments behind the stored predictor
_SETTINGS = ["source", "classes", "limit", "pool", "wrong"]
_DAMPINGS = np.arange(11) / 10


class Form(NamedTuple):
    """A kind of predictor: a slope times ``feature(tasks, exponent)``."""

    feature: Callable[[Any, float], Any]
    exponents: Sequence[float] = (0.0,)  # those to try
    slope: float | None = None  # if it is not fitted


def _power_law(tasks: Any, exponent: float) -> Any:
    return tasks.classes**exponent * tasks.cover_complexity


def _from_probe(probe: str) -> Form:
    return Form(lambda tasks, _: probe_rate(probe, tasks))


FROM_CC = {
    "the paper's law": Form(_power_law, (0.5,), LAW_SLOPE),
    "refitted exponent of K": Form(_power_law, [k / 100 for k in range(-50, 151)]),
    "ln K": Form(lambda tasks, _: np.log(tasks.classes) * tasks.cover_complexity),
}
FORMS = {
    **FROM_CC,
    "scaled 1-NN error": Form(lambda tasks, _: tasks.nearest_neighbor_error),
    **{probe: _from_probe(probe) for probe in PROBE_ERRORS},
}


@dataclass(frozen=True)
class Fit:
    """One of ``FORMS`` with its constants."""

    form: str
    slope: float
    exponent: float

    def __call__(self, tasks: Any) -> Any:
        """The predicted errors. Those from CC never exceed the error of a blind guess."""
        ceiling = 1 - 1 / tasks.classes if self.form in FROM_CC else 1
        return np.minimum(self.slope * FORMS[self.form].feature(tasks, self.exponent), ceiling)


def through_origin(
    feature: np.ndarray | pd.Series, error: np.ndarray | pd.Series
) -> tuple[float, float]:
    """The least-squares slope of a line through the origin, and its centred R^2.

    >>> through_origin(np.array([1.0, 2.0]), np.array([2.0, 4.0]))
    (2.0, 1.0)
    """
    x, y = np.asarray(feature), np.asarray(error)
    slope = x @ y / (x @ x)
    return float(slope), float(1 - ((y - slope * x) ** 2).sum() / ((y - y.mean()) ** 2).sum())


def fit(form: str, tasks: pd.DataFrame) -> Fit:
    """Fit the free constants by least squares."""
    feature, exponents, fixed = FORMS[form]
    arrays = tasks.select_dtypes("number").to_records()  # far quicker than a frame
    lines = {a: through_origin(feature(arrays, a), arrays.error) for a in exponents}
    best = max(lines, key=lambda a: lines[a][1])
    return Fit(form, round(fixed or lines[best][0], 6), float(best))


def beside(law: pd.DataFrame, tables: pd.DataFrame, other: pd.DataFrame) -> pd.DataFrame:
    """The rows of an ``other`` experiment on the same tasks, each with its task's measurements."""
    law = law.drop_duplicates(_SETTINGS)  # a task may be stored in two precisions
    other = other.reindex(columns=other.columns.union(_SETTINGS))
    parts = [
        tasks.merge(other[[*keys, *other.columns.difference(tasks.columns).difference(spare)]])
        for tasks, keys, spare in ((law, _SETTINGS, ["label"]), (tables, ["source"], _SETTINGS))
    ]
    return pd.concat(
        [parts[0].assign(kind="law"), parts[1].assign(kind="table")], ignore_index=True
    )


def predictions(tasks: pd.DataFrame) -> pd.DataFrame:
    """Each form's prediction for each task, fitted without any task from the same source."""
    return pd.DataFrame({form: _left_out(form, tasks) for form in FORMS})


def _left_out(form: str, tasks: pd.DataFrame) -> pd.Series:
    feature, exponents, fixed = FORMS[form]
    # CC has no upper limit. Beyond the paper's range, one task would decide a least-squares fit.
    usable = tasks[tasks.cover_complexity < 20] if form in FROM_CC else tasks
    if len(exponents) > 1:
        parts = [fit(form, usable[usable.source != s])(own) for s, own in tasks.groupby("source")]
        return pd.concat(parts).loc[tasks.index]
    # A slope is a ratio of two sums, from which each source's part can be taken away.
    x = feature(usable, exponents[0])
    above, below = (
        part.sum() - tasks.source.map(part.groupby(usable.source).sum()).fillna(0)
        for part in (x * usable.error, x**2)
    )
    return pd.Series(Fit(form, fixed or above / below, exponents[0])(tasks))


def _curves(rows: pd.DataFrame, predictor: Predictor) -> pd.DataFrame:
    """For each curve on a quarter of the data: its end, its exponent, and what was hidden."""
    rows = rows.assign(estimate=predictor.estimate(rows))
    hidden = rows[rows.shown == "all"].set_index(["task", "mode"]).estimate
    curves = []
    for key, own in rows[rows.shown == "quarter"].groupby(["task", "mode"]):
        if len(own) >= FEWEST_SIZES:
            last = own.iloc[-1].to_dict()
            fall = exponent(own.learned.tolist(), own.estimate.tolist(), last["judged"])
            curves.append(last | {"exponent": fall, "hidden": hidden[key]})
    return pd.DataFrame(curves)


def _spreads(
    rows: pd.DataFrame, guess: pd.Series, truth: pd.Series, shape: pd.Series
) -> dict[str, float]:
    """For each mode, the factor that a new task's miss stays below with probability 90%."""
    spreads = {}
    for mode, misses in ((guess**0.5 - truth**0.5).abs() / shape).groupby(rows["mode"]):
        rank = min(int(np.ceil(COVERAGE * (len(misses) + 1))), len(misses))
        spreads[str(mode)] = round(float(np.sort(misses)[rank - 1]), 6)
    return spreads


def _best_estimate(tasks: pd.DataFrame) -> Predictor:
    guesses = {form: _left_out(form, tasks) for form in PROBE_ERRORS}
    form = min(guesses, key=lambda form: (guesses[form] - tasks.error).abs().mean())
    spread = _spreads(tasks, guesses[form], tasks.error, uncertainty(tasks.judged))
    tested = {
        "learned": tasks.learned.min(),
        "judged": tasks.judged.min(),
        "classes": tasks.classes.max(),
    }
    slope = fit(form, tasks).slope
    return Predictor(form, slope, spread, 0.0, {}, {k: int(v) for k, v in tested.items()})


def _with_forecast(known: Predictor, curves: pd.DataFrame) -> Predictor:
    guesses = {d: curves.estimate / GROWTH ** (d * curves.exponent) for d in _DAMPINGS.tolist()}
    damping = min(guesses, key=lambda d: (guesses[d] - curves.hidden).abs().mean())
    shape = uncertainty(curves.judged, curves.learned)
    spread = _spreads(curves, guesses[damping], curves.hidden, shape)
    return replace(known, damping=damping, curve_spread=spread)


def best(rows: pd.DataFrame) -> Predictor:
    """Choose the probe, its slope, the damping and the ranges, from the rows of ``probes``."""
    known = _best_estimate(rows[rows.shown == "all"])
    return _with_forecast(known, _curves(rows, known))


def trial(rows: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """What ``paperlib cover`` would say of each source, had all choices been made without it.

    Returns:
        The estimates and the forecasts, both with the columns ``predicted``, ``low`` and ``high``.
    """
    estimates, forecasts, curves = [], [], {}
    for source, own in rows.groupby("source"):
        known = _best_estimate(rows[(rows.source != source) & (rows.shown == "all")])
        if known.probe not in curves:
            curves[known.probe] = _curves(rows, replace(known, slope=1))
        others = curves[known.probe].query("source != @source").copy()
        others[["estimate", "hidden"]] *= known.slope
        known = _with_forecast(known, others)
        for (_, mode), task in own.groupby(["task", "mode"]):
            *quarter, whole = task.sort_values("learned").to_dict("records")
            *curve, end = (Errors(*map(row.get, Errors._fields)) for row in (*quarter, whole))
            said = dict(zip(("predicted", "low", "high"), known.predict(end, mode), strict=True))
            outside = known.outside(end.learned, end.judged, whole["classes"])
            estimates.append(whole | said | {"outside": bool(outside)})
            if ahead := known.forecast(curve, mode):
                ends = {"start": known.estimate(curve[-1]), "hidden": said["predicted"]}
                said = {"predicted": ahead.error, "low": ahead.low, "high": ahead.high}
                forecasts.append(quarter[-1] | ends | said)
    return pd.DataFrame(estimates), pd.DataFrame(forecasts)


def save() -> None:
    """Store the best predictor for the stored tasks, if they are enough to fit one."""
    rows = beside(*map(store.load, FITTED_TO))
    if rows.source.nunique() < 10:
        return
    with atomic(results_dir() / "predictor.json") as scratch:
        constants = asdict(best(rows))
        line = Fit(constants.pop("probe"), constants.pop("slope"), exponent=0.0)
        content = {"format": FORMAT, "fit": asdict(line), **constants}
        scratch.write_text(json.dumps(content, indent=1) + "\n", "utf-8")
