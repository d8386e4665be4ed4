"""Measuring the cover of a user's data."""

import math
from collections.abc import Collection
from typing import Any

import numpy as np

from paperlib.cover.definition import class_shares, cover_values, mean_distances
from paperlib.cover.interval import FEWEST, bootstrap, groups_of_copies
from paperlib.cover.queries import MOST_EXACT, choose_queries, nearest_others
from paperlib.cover.result import Cover
from paperlib.diagnostics.answers import Answers
from paperlib.inputs.sample import Sample, as_sample
from paperlib.inputs.scaling import Scale
from paperlib.neighbors.search import WORKSPACE, Search
from paperlib.reporting.progress import progress_in_shares
from paperlib.system.devices import Device


def cover_complexity(
    x_train: Any,
    y_train: Any = None,
    x_test: Any = None,
    y_test: Any = None,
    *,
    scale: Scale = "auto",
    weighted: bool = False,
    keep: Collection[Any] = (),
    group: Any = None,
    device: Device = None,
    workspace: int = WORKSPACE,
) -> Cover:
    r"""How hard is this data set to learn? :math:`CC = (1 - \rho) / CD`, by Definition 2.5.

    The total cover :math:`\rho` is high if new points lie near the training set, and the cover
    difference :math:`CD` if they lie nearer to their own class than to the others. The chapter
    "Cover and cover complexity" explains both.

    Args:
        x_train: An array, tensor, list or data frame with one point along the first axis, or a
            torch data set or loader of (point, label) pairs. Two may be passed side by side.
            A data frame follows the rule for tables, and ``auto`` scales it by columns.
        y_train: Labels of any one type, as a vector, a column or one-hot rows.
        x_test: Without it, each training point is measured against the others. The columns of
            two data frames are matched by name.
        scale: ``auto`` leaves values in [0, 1] alone, divides bytes by 255, and else divides all
            columns by one ``common`` factor, which keeps the geometry. ``columns`` maps each
            column to [0, 1] by itself, for features in different units. ``none`` refuses to scale.
        weighted: Weight the classes in CD by their share of the test points (Remark 2.6).
        keep: Columns of a data frame that only look like identifiers.
        group: Its column that says which rows belong together, if no identifier does.
        workspace: About how many bytes to use beyond the data and the result.

    Each test point below lies .1 from its own class and .9 from the other, so CC = .1 / .8.

    >>> cover = cover_complexity([0.0, 1.0], ["a", "b"], [0.1, 0.9], ["a", "b"])
    >>> round(cover.total_cover, 6), round(cover.cover_complexity, 6), cover.classes
    (0.9, 0.125, ('a', 'b'))
    """
    sample = as_sample(x_train, y_train, x_test, y_test, scale, keep, group)
    return measure_cover(sample, weighted=weighted, device=device, workspace=workspace)


def measure_cover(
    sample: Sample,
    *,
    weighted: bool = False,
    exact: bool = True,
    device: Device = None,
    workspace: int = WORKSPACE,
) -> Cover:
    """The cover of data that has been checked and scaled.

    Args:
        exact: Otherwise many test points are sampled. Each is measured to all training points.
    """
    leave_one_out, sets = len(sample.sets) == 1, sample.measured()
    train, test, rows = sets[0], sets[-1], sample.kept[-1]
    train_codes, codes = sample.codes(0, sample.kept[0]), sample.codes(-1, rows)
    search, weights = Search(train, test, device, workspace), np.ones(len(test))
    with progress_in_shares("Measuring distances") as bar:
        if exact or len(test) <= MOST_EXACT:
            nearest = search.by_class(train_codes, skip_self=leave_one_out, progress=bar.update)
        else:
            places, weights = choose_queries(codes)
            test, rows, codes = test[places], rows[places], codes[places]
            if leave_one_out:
                nearest = nearest_others(search, train_codes, places, bar.update)
            else:
                nearest = search.only(query=places).by_class(train_codes, progress=bar.update)
    distances = np.divide(nearest.distance, sample.divisor, out=nearest.distance)
    neighbors = sample.kept[0].astype(np.int32)[nearest.row]

    dimension, shares = train.shape[1], class_shares(codes, weighted, weights)
    values = cover_values(distances, codes, dimension, weighted=weighted, weights=weights)
    cover_matrix = 1 - mean_distances(distances, codes) / math.sqrt(dimension)
    self_cover = float(shares @ np.diag(cover_matrix))
    draws = copies = groups_of_copies(test, codes, distances)
    if sample.groups:
        groups = np.unique(sample.groups[-1][rows], return_inverse=True)[1]
        draws = groups if FEWEST <= groups.max() + 1 <= copies.max() else copies
    interval, resolved = bootstrap(distances, codes, draws, shares, weights, leave_one_out)

    least, own = distances.min(1), distances[np.arange(len(codes)), codes]
    tied_classes = (distances == least[:, None]).sum(1)
    duplicates = int((least == 0).sum())
    conflicts = int(((distances == 0).sum(1) > (own == 0)).sum())
    nearest_rows = neighbors[np.arange(len(codes)), distances.argmin(1)]
    warnings = _warnings(sample, resolved, duplicates, conflicts, rows, nearest_rows)
    return Cover(
        total_cover=values.total_cover,
        self_cover=self_cover,
        mutual_cover=self_cover - values.cover_difference,
        cover_difference=values.cover_difference,
        cover_complexity=values.cover_complexity if values.cover_difference > 0 else math.inf,
        interval=interval,
        resolved=resolved,
        nearest_neighbor_error=float(
            1 - np.average((own == least) / tied_classes, weights=weights)
        ),
        classes=tuple(sample.classes.tolist()),
        n_train=len(train),
        n_test=len(sets[-1]),
        n_measured=len(test),
        n_distinct=int(copies.max()) + 1,
        dimension=dimension,
        leave_one_out=leave_one_out,
        weighted=weighted,
        duplicates=duplicates,
        scaling=sample.rule,
        notes=(*warnings, *sample.steps),
        warnings=warnings,
        cover_matrix=cover_matrix,
        distances=distances,
        neighbors=neighbors,
        codes=codes,
        rows=rows,
        weights=weights,
        answers=Answers(sample, resolved, duplicates / len(test), device),
    )


def _warnings(
    sample: Sample,
    resolved: bool,
    duplicates: int,
    conflicts: int,
    measured: np.ndarray,
    nearest: np.ndarray,
) -> tuple[str, ...]:
    """``nearest`` has the nearest training row to each of the rows ``measured``."""
    warnings, rows = [], f"{sample.noun()}s"
    if len(measured) < len(sample.kept[-1]):
        warnings.append(
            f"Distances, and what is counted from them, are from a sample of {len(measured):,} "
            f"{rows} to all training {rows}. --exact measures from every one."
        )
    if not resolved:
        warnings.append(
            "Cover difference cannot be told from 0: distances say nothing sure about these labels."
        )
    groups = sample.groups
    if groups and (own := np.mean(groups[-1][measured] == groups[0][nearest])) > 0.5:
        warnings.append(
            f"For {own:.0%} of the {rows}, the nearest neighbour has the same "
            f"{sample.group_column!r}. So the cover complexity and the 1-NN error make the set "
            "look easier than it is for a new group."
        )
    if duplicates:
        which = f"{rows} have an exact twin"
        if len(sample.sets) > 1:
            which = f"test {rows} are also in the training set"
        warnings.append(
            f"{duplicates:,} of {len(measured):,} {which}: they make the set look easy."
        )
    warnings += sample.warnings
    if conflicts:
        which = f"test {rows}" if len(sample.sets) > 1 else rows
        warnings.append(f"{conflicts:,} {which} also occur under another label, so the gap is 0.")
    return tuple(warnings)
