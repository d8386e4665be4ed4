"""Everything that the two papers can say about one trained classifier."""

import math
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd
from torch.utils.data import DataLoader, Dataset

from paperlib.certificates.bartlett import bartlett_bounds
from paperlib.certificates.evidence import Evidence, cube_around
from paperlib.certificates.intake import naming_the_columns
from paperlib.certificates.jin import C1, jin_bounds
from paperlib.certificates.model_inputs import ModelInputs, model_inputs
from paperlib.certificates.result import RESOLUTION, Certificate
from paperlib.errors import InputError
from paperlib.inputs.copies import distinct_examples
from paperlib.inputs.counting import counted_rows
from paperlib.inputs.groups import Groups
from paperlib.inputs.scaling import in_cube
from paperlib.models.classifier import Outputs, losses
from paperlib.models.features import Features, FrozenFeatures
from paperlib.neighbors.gap import Gap, separation_gap
from paperlib.reporting.baseline import majority_error
from paperlib.reporting.bound import Bound
from paperlib.reporting.summary import listed
from paperlib.system.devices import Device


def certify(
    model: Any,
    x_train: Any,
    y_train: Any = None,
    x_test: Any = None,
    y_test: Any = None,
    *,
    delta_0: float | None = None,
    delta: float = 0.05,
    outputs: Outputs = "auto",
    features: Features | str | None = None,
    keep: Collection[Any] = (),
    group: Any = None,
    row_names: tuple[Sequence[Any], Sequence[Any]] | None = None,
    device: Device = None,
) -> Certificate:
    """What can be proved about this trained classifier? Every bound of both papers.

    The model is a torch module, or a scikit-learn ``MLPClassifier`` or ``Pipeline`` of scalers
    that ends in one. It is judged in evaluation mode, by its own answers, and is not changed. The
    test points must be independent draws that played no part in training or choosing it. Where
    rows are copies of each other, each bound is the worse of its values with and without them. A
    table's groups count once. A bound that the test set contradicts is withdrawn.
    The chapter "What can be proved about your model?" goes through the result.

    Args:
        x_train: The inputs as the model takes them, in any form that ``cover_complexity`` accepts.
            A data frame follows the rule for tables, unscaled. If the model has
            ``feature_names_in_``, it gets those columns, which may be named as by ``get_dummies``.
        y_train: The model's output numbers 0..K-1, or -1 and 1.
        delta_0: A separation gap that you are willing to assume: points closer than this always
            share a label. No sample can show one, and the bounds of Jin et al. need one.
        delta: The probability with which each bound may fail.
        outputs: What the model returns: ``logits`` or ``probabilities``. By default that is read
            off its last operations, and an error asks for it where they do not tell.
        features: As for :func:`cover_certificate`. The model gets its outputs, and all lengths are
            between those.
        keep, group: For a data frame, as for :func:`cover_complexity`.
        row_names: What to call the training and the test rows; by default their places from 0.

    >>> import torch
    >>> from torch import nn
    >>> model = nn.Linear(1, 2)
    >>> model.weight.data = torch.tensor([[-5.0], [5.0]])
    >>> model.bias.data = torch.tensor([2.5, -2.5])
    >>> x = np.r_[np.linspace(0, 0.3, 500), np.linspace(0.7, 1, 500)]
    >>> result = certify(model, x[::2], x[::2] > 0.5, x[1::2], x[1::2] > 0.5, delta_0=0.4)
    >>> result.test_error, result.bounds["Theorem 3.2"].status
    (0.0, 'holds')
    >>> print(result.best)
    Held-out labels: holds, accuracy >= 0.9940, if the rows are independent draws
    """
    if isinstance(y_train, Dataset | DataLoader) and x_test is None:
        y_train, x_test = None, y_train
    if x_test is None:
        raise InputError("certify needs test points that the model has never seen")
    if not 0 < delta < 0.5 or not (delta_0 is None or 0 < delta_0 < math.inf):
        raise InputError("delta must lie between 0 and 1/2, and an assumed delta_0 be positive")
    given = [(x_train, y_train), (x_test, y_test)]
    inputs = model_inputs(model, given, keep, group)
    (train, test), (y_train, y_test) = inputs.points, inputs.labels
    if features is not None:
        frozen = FrozenFeatures(features, train, device)
        train, test = frozen.checked(train), frozen.of(frozen.points(test))
    names = _names(row_names, inputs, [x_train, x_test]) if row_names else inputs.rows

    cube = None if in_cube(train, test) else cube_around(train, delta_0 or 0)
    with naming_the_columns(inputs.names, inputs.notes):
        evidence = Evidence(model, train, y_train, test, y_test, device, outputs=outputs, cube=cube)
    train_error = float((evidence.classifier.answers(train) != evidence.y_train).mean())
    if features is None:
        _check_the_order(evidence, inputs, train_error)
    distinct = distinct_examples(train, y_train).first  # the search is slow among many equal rows
    gap = separation_gap(train[distinct], evidence.y_train[distinct], device=device)
    gap = Gap(gap.distance, (int(distinct[gap.pair[0]]), int(distinct[gap.pair[1]])))
    pair = "training rows {} and {}".format(*(list(names[0])[row] for row in gap.pair))
    refutation = _refutation(evidence, gap, delta_0, pair, list(names[1]))

    right = evidence.test_answers == evidence.y_test
    new = inputs.groups.new_test_rows() if inputs.groups else np.arange(len(test))
    if not len(new):
        refutation = "every test row belongs to a group of the training set"
    # A test row may be a copy of another or of a training row, by accident or by chance.
    counted = counted_rows(evidence.test[new], evidence.y_test[new]) if len(new) else [new]
    test_sets = [new[rows] for rows in counted]
    distinct_tests = test_sets[-1]
    leaked = evidence.distances[np.arange(len(test)), evidence.y_test] == 0
    if leaked[new].any():
        test_sets.append(distinct_tests[~leaked[distinct_tests]])
    by_test_set = [
        jin_bounds(evidence.on_test_rows(rows), gap.distance, delta_0, refutation, delta)
        for rows in test_sets
    ]
    *jin, held_out = map(_worst, zip(*by_test_set, strict=True))
    bounds = [*jin, *bartlett_bounds(evidence, delta, _why_no_training_bound(inputs)), held_out]

    notes = [_groups_note(inputs.groups, right[new])] if inputs.groups else []
    notes += inputs.notes
    if evidence.refusal:
        notes.append(f"No Lipschitz bound, delta_f or radii: {evidence.refusal}.")
    copies = {
        "training rows repeat earlier ones": len(train) - len(distinct),
        "test rows repeat earlier ones": len(new) - len(distinct_tests),
        "test rows are also training rows": leaked[new].sum(),
    }
    if said := [f"{count:,} {what}" for what, count in copies.items() if count]:
        notes.append(f"{'; '.join(said)}. Each bound is the worse of that with and without them.")

    eps = evidence.eps if evidence.eps > 0 else C1 - 0.5
    majority = majority_error(evidence.y_train, evidence.y_test)
    bounds = [bound.judged(float(right.mean()), 1 / evidence.classes, majority) for bound in bounds]
    return Certificate(
        train_loss=float(evidence.train_losses.mean()),
        max_train_loss=evidence.max_loss,
        train_error=train_error,
        test_loss=float(losses(evidence.test_logits, evidence.y_test).mean()),
        test_error=float((~right).mean()),
        majority_error=majority,
        lipschitz=evidence.lipschitz,
        eps=eps,
        smoothness=None if evidence.refusal else evidence.bracket(eps),
        gap=gap,
        bounds={bound.name: bound for bound in bounds},
        held_out_accuracy=held_out.value or 0.0,
        delta=delta,
        notes=tuple(notes),
        radii=np.where(right, evidence.test_radii(), 0.0),
        head=evidence.classifier.head,
        resolution=RESOLUTION * _typical_range(train),
        gap_rows=pair,
    )


def _names(row_names: Sequence[Any], inputs: ModelInputs, given: list[Any]) -> list[np.ndarray]:
    """Those of the rows that are used. A frame may have more, without a label."""
    for names, rows, x in zip(row_names, inputs.rows, given, strict=True):
        if len(names) != len(x if isinstance(x, pd.DataFrame) else rows):
            raise InputError("row_names needs a name for each training row and each test row")
    return [np.asarray(names)[rows] for names, rows in zip(row_names, inputs.rows, strict=True)]


def _groups_note(groups: Groups, right: np.ndarray) -> str:
    error = f", of which {(~right).mean():.2%} are wrong" if len(right) else ""
    return (
        f"Column {groups.column!r} makes groups. The test error is over all rows, but the bounds "
        f"count one row of each group that the training set lacks: {len(right):,}{error}. "
        f"{groups.advice}"
    )


def _check_the_order(evidence: Evidence, inputs: ModelInputs, train_error: float) -> None:
    """Refuse a model that knows its training rows far better in the order of ``get_dummies``."""
    if inputs.as_dummies is None:
        return
    answers = evidence.classifier.answers(evidence.train[:, inputs.as_dummies])
    error, labels = (answers != evidence.y_train).mean(), evidence.y_train
    if error < min(train_error - 2 / len(labels) ** 0.5, majority_error(labels, labels)):
        raise InputError(
            f"the model gets {train_error:.0%} of its training rows wrong with the inputs "
            f"{listed(inputs.names, 12)}, and {error:.0%} in the order of pd.get_dummies. Name its "
            "inputs: model.feature_names_in_ = list(pd.get_dummies(table))"
        )


def _why_no_training_bound(inputs: ModelInputs) -> str:
    """A bound from the training rows needs them independent, and read in a fixed way."""
    if (groups := inputs.groups) and groups.of_row[: groups.n_train].max() + 1 < groups.n_train:
        return "the training rows come in groups"
    return "the training rows settled the table's texts or medians" if inputs.learned else ""


def _typical_range(train: np.ndarray) -> float:
    """The median among the columns that vary. In raw units, the widest would mislead."""
    ranges = train.max(0).astype(float) - train.min(0)
    return float(np.quantile(ranges[ranges > 0], 0.5, method="lower")) if ranges.any() else 1.0


def _refutation(
    evidence: Evidence, gap: Gap, delta_0: float | None, pair: str, test_names: Sequence[Any]
) -> str:
    """Why no theorem that rests on a separation gap can be used, if the data shows that."""
    if gap.distance == 0:
        return f"{pair} are one point under two labels"
    if delta_0 is None:
        return ""
    if delta_0 > gap.distance * (1 + 1e-9):
        return f"{pair} are closer than delta_0 = {delta_0:g}"
    own = evidence.y_test[:, None] == np.arange(evidence.classes)
    to_rival = np.where(own, np.inf, evidence.distances).min(1)
    if delta_0 > to_rival.min() * (1 + 1e-9):
        row = test_names[to_rival.argmin()]
        return f"test row {row} is closer than delta_0 = {delta_0:g} to another class"
    return ""


def _worst(bounds: Sequence[Bound]) -> Bound:
    """The one that promises the least accuracy. One that does not apply is the worst."""
    return min(bounds, key=lambda bound: -math.inf if bound.value is None else bound.accuracy or 0)
