"""A verdict on each claim of the two papers.

``book/statements.csv`` lists them all. Those that a chapter proves or demonstrates carry their
verdict there. The rest are judged here, from the stored results.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from paperlib.experiments import findings, predictor, published, store
from paperlib.files import BOOK_ROOT, atomic

REPRODUCED, CAVEAT, FAILED, NOT_RUN = (
    "reproduced",
    "reproduced with a caveat",
    "not reproduced",
    "not run",
)
VERDICTS = (REPRODUCED, CAVEAT, FAILED, NOT_RUN, "shown", "corrected")


class Judgement(NamedTuple):
    """The paper's value, ours, what it takes to agree, and the verdict."""

    paper_value: str
    ours: str
    tolerance: str
    verdict: str


def _verdict(agrees: bool | np.bool_, caveat: bool | np.bool_ = False) -> str:
    return FAILED if not agrees else CAVEAT if caveat else REPRODUCED


def _table_1() -> Judgement:
    rows = findings.covers(store.load("table1")).query("variant != 'conv'").dropna(subset="units")
    ours = f"{(rows.units <= 1).sum()} of {len(rows)} rows match, by the authors' sum"
    return Judgement(
        "ρ, CD and CC of raw pixels",
        ours,
        "one unit of the last digit",
        _verdict((rows.units <= 1).all()),
    )


def _conv_rows() -> Judgement:
    rows = findings.covers_and_errors(store.load("table1"), store.load("table_k3"))
    rows = rows.query("variant == 'conv'").merge(
        published.table1(), on=published.ROW, suffixes=("", "_printed")
    )
    if rows.empty:
        return Judgement("CC and error", "", "", NOT_RUN)

    def listed(suffix: str, digits: int) -> str:
        values = zip(
            rows.row, rows[f"cover_complexity{suffix}"], rows[f"error{suffix}"], strict=True
        )
        return "; ".join(
            f"{row}: CC {cc:.2f}, error {error:.{digits}f}" for row, cc, error in values
        )

    agrees = np.allclose(rows.cover_complexity, rows.cover_complexity_printed, rtol=0.1)
    agrees &= np.allclose(rows.error, rows.error_printed, rtol=0, atol=0.02)
    cover_differs = not np.allclose(rows.total_cover, rows.total_cover_printed, rtol=0, atol=0.001)
    tolerance = "CC within 10%, error within .02; a caveat if ρ is .001 off"
    return Judgement(
        listed("_printed", 2), listed("", 3), tolerance, _verdict(agrees, cover_differs)
    )


def _other_rows() -> Judgement:
    rows = findings.covers(store.load("table1"))
    missing = rows.row[rows.units.isna()]
    ours = f"Missing: {'; '.join(missing)}" if len(missing) else "All run, and judged above"
    return Judgement(f"{len(rows)} rows in all", ours, "", NOT_RUN if len(missing) else "shown")


def _table_k3() -> Judgement:
    cells = findings.cells(store.load("table_k3"))
    miss = cells.miss.dropna()
    close = miss.abs() <= 0.02
    return Judgement(
        f"{len(cells)} test errors",
        f"{len(miss)} cells run; {close.sum()} agree",
        "none more than .02 above; a caveat if some are that far below, or not run",
        _verdict((miss <= 0.02).all(), close.sum() < len(cells)),
    )


def _figure_3() -> Judgement:
    rows = findings.covers_and_errors(store.load("table1"), store.load("table_k3"))
    slope, fit = predictor.through_origin(rows.cover_complexity, rows.error / np.sqrt(rows.classes))
    return Judgement(
        "Slope .014, R² .92",
        f"Slope {slope:.4f}, R² {fit:.2f}, on {len(rows)} of 15 rows",
        "slope within 15%, R² at least .85; a caveat if rows are missing",
        _verdict(abs(slope / published.LAW_SLOPE - 1) <= 0.15 and fit >= 0.85, len(rows) < 15),
    )


def _law_ratios() -> tuple[pd.DataFrame, pd.Series]:
    tasks = store.load("law")
    return tasks, tasks.error / (published.LAW_SLOPE * tasks.classes**0.5 * tasks.cover_complexity)


def _first_conjecture() -> Judgement:
    tasks, ratio = _law_ratios()
    at_ten = ratio[tasks.classes == 10]
    close = (at_ten / at_ten.median()).between(0.5, 2)
    ours = f"At K = 10, {close.sum()} of {len(close)} new tasks agree with their median"
    return Judgement(
        "Error / CC depends on K alone",
        ours,
        "nine in ten within a factor of 2",
        _verdict(close.mean() >= 0.9),
    )


def _second_conjecture() -> Judgement:
    close = _law_ratios()[1].between(0.5, 2)
    ours = f"{close.sum()} of {len(close)} new tasks agree"
    return Judgement(
        "Error = .014 √K CC",
        ours,
        "nine in ten within a factor of 2",
        _verdict(close.mean() >= 0.9),
    )


def _the_law() -> Judgement:
    miss = predictor.scores(store.load("law")).miss
    law = miss["the paper's law"]
    return Judgement(
        "Error / √K is linear in CC",
        f"On new tasks it misses by {law:.3f}; the {miss.idxmin().removeprefix('the ')} by "
        f"{miss.min():.3f}",
        "as Figure 3; a caveat if the second conjecture fails",
        _verdict(_figure_3().verdict != FAILED, _second_conjecture().verdict == FAILED),
    )


def _figure_4() -> Judgement:
    values = store.load("random_labels").cover_complexity
    least, negative = values.abs().min(), (values < 0).sum()
    return Judgement(
        "The least absolute CC is about 300",
        f"{least:.0f}; {negative} of {len(values)} values are negative",
        "within a factor of 2; a caveat if signs differ",
        _verdict(150 <= least <= 600, negative > 0),
    )


def _table_2() -> Judgement:
    printed = published.table2().set_index("n")
    readings = (
        findings.table2(store.load("toy_smoothness")).groupby(["measure", "when", "n"]).median()
    )

    def agrees(ours: pd.DataFrame) -> bool:
        return bool(
            (ours.total_cover.round(3) == printed.total_cover).all()
            and ((ours.delta - printed.delta).abs() <= 0.01).all()
        )

    best = readings.loc["outside", "peak"]
    return Judgement(
        f"δ = {', '.join(f'{value:.3f}' for value in printed.delta)}",
        f"δ = {', '.join(f'{value:.3f}' for value in best.delta)}, at the peak and without the "
        "buffer",
        "ρ to the printed digits, δ within .01; a caveat if not so on the whole cube at the last "
        "step",
        _verdict(agrees(best), not agrees(readings.loc["everywhere", "last step"])),
    )


def _figure_5() -> Judgement:
    turns = findings.figure_5_turns(store.load("toy_smoothness"))
    close, outside = (
        (turns[loss] / turns.peak).between(0.5, 2) for loss in ("least_loss", "least_loss_outside")
    )
    return Judgement(
        "δ_f peaks near the least test loss",
        f"So in {close.sum()} of {len(turns)} runs; without the buffer, in {outside.sum()}",
        "steps within a factor of 2, in most runs; a caveat if only with the buffer",
        _verdict(close.mean() > 0.5, outside.mean() <= 0.5),
    )


def _figure_6() -> Judgement:
    mnist = store.load("mnist_smoothness")
    low, at, high = (findings.figure_6_turns(mnist, c).median() for c in (0.5, 0.9, 0.99))
    return Judgement(
        "Δ_f peaks near the least test loss",
        f"Epochs {at.peak:.0f} and {at.least_loss:.0f}; c moves the peak from {low.peak:.0f} to "
        f"{high.peak:.0f}",
        "median epochs within a factor of 2; a caveat if c moves the peak further",
        _verdict(0.5 <= at.least_loss / at.peak <= 2, high.peak > 2 * low.peak),
    )


def _consistency() -> Judgement:
    verdicts = [_figure_5().verdict, _figure_6().verdict]
    return Judgement(
        "The two turn together",
        f"Figure 5: {verdicts[0]}. Figure 6: {verdicts[1]}",
        "the worse of the two",
        max(verdicts, key=VERDICTS.index),
    )


def _stopping() -> Judgement:
    error = (
        findings.stopping_rules(store.load("mnist_smoothness"))
        .groupby(["wrong", "rule"])
        .test_error.mean()[0.2]
    )
    peak, never, validated = error[["peak, c = 0.9", "no stopping", "validation split"]]
    return Judgement(
        "It prevents overfitting",
        f"With 20% wrong labels the error is {peak:.3f}, against {never:.3f} without stopping and "
        f"{validated:.3f} with "
        "validation",
        "half of the gain that a validation split makes",
        _verdict(peak <= (never + validated) / 2),
    )


def _points_agree(figures: tuple[str, ...]) -> Judgement:
    points = findings.kappa_points(store.load("kappa"))
    points = points[points.figure.isin(figures)]
    close, short = points.z.abs() <= 3, (points.runs < 50).sum()
    return Judgement(
        f"{len(points)} means of 50 runs",
        f"{close.sum()} agree" + f"; {short} have fewer runs" * bool(short),
        "nine in ten within 3 combined standard errors; a caveat if runs are fewer",
        _verdict(close.mean() >= 0.9, short > 0),
    )


def _network_size() -> Judgement:
    kappa = store.load("kappa")
    depth = findings.trends(findings.figure_runs(kappa, "7A"), "hidden_layers", ["width"])
    width = findings.trends(findings.figure_runs(kappa, "7B"), "width", ["hidden_layers"])
    both = pd.concat([depth, width])
    return Judgement(
        "δ_f / δ_T falls with depth and width",
        f"By {-depth.slope.mean():.3f} and {-width.slope.mean():.3f} for each doubling",
        "every slope negative; a caveat if one is within 2 standard errors of 0",
        _verdict((both.slope < 0).all(), (both.slope > -2 * both.error).any()),
    )


def _data_size() -> Judgement:
    runs = findings.figure_runs(store.load("kappa"), "8")
    slope = findings.trends(runs, "n", ["hidden_layers", "width"]).slope.abs().max()
    power = np.polyfit(np.log(runs.n), np.log(runs.certified_ratio.clip(1e-6) / (runs.n - 1)), 1)[0]
    return Judgement(
        "Smoothness is insensitive to n",
        f"δ_f / δ_T moves by {slope:.3f} for each doubling, but δ_f goes as n to the power "
        f"{power:.1f}",
        "at most .01 for each doubling; a caveat if δ_f itself changes",
        _verdict(slope <= 0.01, abs(power) > 0.5),
    )


def _kappa() -> Judgement:
    ratio = findings.figure_runs(store.load("kappa"), "8").certified_ratio
    return Judgement(
        "δ_f / δ_T stays above a positive κ",
        f"The mean is {ratio.mean():.2f}, and the least of {len(ratio):,} runs "
        f"{math.floor(ratio.min() * 1e4) / 1e4:.4f}",
        "no run below a tenth of the mean",
        _verdict(ratio.min() >= ratio.mean() / 10),
    )


def _figure_8() -> Judgement:
    means, no_floor = _points_agree(("8",)), _kappa().verdict == FAILED
    return means._replace(
        ours=means.ours + ", but single runs have no floor" * no_floor,
        tolerance=f"{means.tolerance} or Equation 4 fails",
        verdict=_verdict(means.verdict != FAILED, means.verdict == CAVEAT or no_floor),
    )


def _meaningful_bound() -> Judgement:
    at = store.load("mnist_certificates").iloc[0]
    ceiling = 1 - 2 * at.mean_distance / at.empirical_gap
    toy = (
        findings.table2(store.load("toy_smoothness"))
        .query("n == 80 and when == 'peak' and measure == 'everywhere'")
        .bound.median()
    )
    return Judgement(
        "A quantitative bound on the accuracy",
        f"{math.floor(100 * toy) / 100:.2f} in one dimension; on MNIST at most {ceiling:.1f}, for "
        "any "
        "network",
        "positive in one dimension; a caveat if not on MNIST",
        _verdict(toy > 0, ceiling <= 0),
    )


def _size_not_number() -> Judgement:
    by_width, by_budget = findings.gaps_by_size(store.load("weight_sweep"), "real")
    width, budget = np.ptp(by_width), np.ptp(by_budget)
    return Judgement(
        "Size matters more than number",
        f"The generalization gap moves by {budget:.3f} with size, and {width:.3f} with number",
        "at least twice as much with size",
        _verdict(budget >= 2 * width),
    )


def _more_weights() -> Judgement:
    pairs = store.load("digit_pairs")
    best = pairs.loc[pairs.certificate.idxmin()]
    return Judgement(
        "It may explain such networks",
        f"Error at most {math.ceil(best.certificate * 1000) / 1000:.3f}, with {best.weights:,} "
        f"weights and {best.examples:,} examples",
        "below .5; a caveat if it takes a sharper route than the paper's covers",
        _verdict(best.certificate < 0.5 and best.weights > best.examples, best.covering_gap >= 0.5),
    )


JUDGES: dict[str, Callable[[], Judgement]] = {
    "Abstract: the law": _the_law,
    "Abstract: a meaningful bound": _meaningful_bound,
    "Abstract: test loss follows smoothness": _consistency,
    "Abstract: larger networks are less smooth": _network_size,
    "Abstract: data size does not matter": _data_size,
    "Equation 4": _kappa,
    "Table 1": _table_1,
    "Table 1: CNN features": _conv_rows,
    "Table 1: the other rows": _other_rows,
    "Table 2": _table_2,
    "Table K.3": _table_k3,
    "Figure 3": _figure_3,
    "Figure 4": _figure_4,
    "Figure 5": _figure_5,
    "Figure 6": _figure_6,
    "Figure 7": lambda: _points_agree(("7A", "7B")),
    "Figure 8": _figure_8,
    "Section 5: first conjecture": _first_conjecture,
    "Section 5: second conjecture": _second_conjecture,
    "Section 5: stop at the peak": _stopping,
    "Abstract: size, not number": _size_not_number,
    "Abstract: more weights than examples": _more_weights,
}


def judge() -> pd.DataFrame:
    """Every claim with its verdict. ``tolerance`` is empty where no number decides it."""
    statements = pd.read_csv(BOOK_ROOT / "book" / "statements.csv", keep_default_na=False)
    return pd.DataFrame(
        row | ({"tolerance": ""} if row["verdict"] else JUDGES[row["item"]]()._asdict())
        for row in statements.to_dict("records")
    )


def save() -> None:
    """Write ``claims.csv`` beside the results."""
    with atomic(store.results_dir() / "claims.csv") as scratch:
        judge().to_csv(scratch, index=False, lineterminator="\n")
