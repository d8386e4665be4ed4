"""Measuring the cover of a user's data."""

import math
from collections.abc import Collection
from typing import Any

import numpy as np

from paperlib.cover.definition import class_shares, cover_values, mean_distances
from paperlib.cover.interval import bootstrap, groups_of_copies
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
        workspace: About how many bytes to use beyond the data and the result.

    Each test point below lies .1 from its own class and .9 from the other, so CC = .1 / .8.

    >>> cover = cover_complexity([0.0, 1.0], ["a", "b"], [0.1, 0.9], ["a", "b"])
    >>> round(cover.total_cover, 6), round(cover.cover_complexity, 6), cover.classes
    (0.9, 0.125, ('a', 'b'))
    """
    sample = as_sample(x_train, y_train, x_test, y_test, scale, keep)
    return measure_cover(sample, weighted=weighted, device=device, workspace=workspace)


def measure_cover(
    sample: Sample, *, weighted: bool = False, device: Device = None, workspace: int = WORKSPACE
) -> Cover:
    """The cover of data that has been checked and scaled."""
    leave_one_out, sets = len(sample.sets) == 1, sample.measured()
    train, test = sets[0], sets[-1]
    train_codes, codes = sample.codes(0, sample.kept[0]), sample.codes(-1, sample.kept[-1])
    with progress_in_shares("Measuring distances") as bar:
        search = Search(train, test, device, workspace)
        nearest = search.by_class(train_codes, skip_self=leave_one_out, progress=bar.update)
    distances = np.divide(nearest.distance, sample.divisor, out=nearest.distance)

    dimension, shares = train.shape[1], class_shares(codes, weighted)
    values = cover_values(distances, codes, dimension, weighted=weighted)
    cover_matrix = 1 - mean_distances(distances, codes) / math.sqrt(dimension)
    self_cover = float(shares @ np.diag(cover_matrix))
    groups = groups_of_copies(test, codes, distances)
    interval, resolved = bootstrap(distances, codes, groups, shares, leave_one_out)

    least, own = distances.min(1), distances[np.arange(len(codes)), codes]
    tied_classes = (distances == least[:, None]).sum(1)
    duplicates = int((least == 0).sum())
    conflicts = int(((distances == 0).sum(1) > (own == 0)).sum())
    warnings = _warnings(sample, resolved, duplicates, conflicts)
    return Cover(
        total_cover=values.total_cover,
        self_cover=self_cover,
        mutual_cover=self_cover - values.cover_difference,
        cover_difference=values.cover_difference,
        cover_complexity=values.cover_complexity if values.cover_difference > 0 else math.inf,
        interval=interval,
        resolved=resolved,
        nearest_neighbor_error=float(1 - ((own == least) / tied_classes).mean()),
        classes=tuple(sample.classes.tolist()),
        n_train=len(train),
        n_test=len(test),
        n_distinct=int(groups.max()) + 1,
        dimension=dimension,
        leave_one_out=leave_one_out,
        weighted=weighted,
        duplicates=duplicates,
        scaling=sample.rule,
        notes=(*warnings, *sample.steps),
        warnings=warnings,
        cover_matrix=cover_matrix,
        distances=distances,
        neighbors=sample.kept[0].astype(np.int32)[nearest.row],
        codes=codes,
        rows=sample.kept[-1],
        answers=Answers(sample, resolved, duplicates / len(test), device),
    )


def _warnings(sample: Sample, resolved: bool, duplicates: int, conflicts: int) -> tuple[str, ...]:
    warnings, rows = [], f"{sample.noun()}s"
    if not resolved:
        warnings.append(
            "Cover difference cannot be told from 0: distances say nothing sure about these labels."
        )
    if duplicates:
        which = f"{rows} have an exact twin"
        if len(sample.sets) > 1:
            which = f"test {rows} are also in the training set"
        total = len(sample.kept[-1])
        warnings.append(f"{duplicates:,} of {total:,} {which}: they make the set look easy.")
    warnings += sample.warnings
    if conflicts:
        warnings.append(f"{conflicts:,} {rows} also occur under another label, so the gap is 0.")
    return tuple(warnings)
