"""A bound on the error of a network with all its layers trained, from how few examples it needs."""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import nn

from paperlib.certificates.certified import CompressedClassifier
from paperlib.certificates.compression import Lineup
from paperlib.certificates.intake import naming_the_columns, take_in
from paperlib.certificates.rounds import MOST_ROUNDS, Recipe, Round, logits_at, picking_rounds
from paperlib.certificates.start import fresh_start
from paperlib.errors import InputError, check_delta
from paperlib.inputs.arrays import output_labels
from paperlib.models.classifier import Classifier, Outputs
from paperlib.models.features import Features, FrozenFeatures
from paperlib.reporting.baseline import majority_error
from paperlib.reporting.progress import progress
from paperlib.reporting.rounding import round_up
from paperlib.reporting.summary import Lines, listed
from paperlib.system.devices import Device, pick_device
from paperlib.training.cycles import Augment

History = list[tuple[int, int, float]]
_PATIENCE = 8  # rounds without a better bound


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PickedNetwork(CompressedClassifier):
    """A :class:`CertifiedClassifier` that is a network, trained on the examples that it picked.

    Attributes:
        model: The network, in evaluation mode, on the device where it was trained. Its outputs
            stand for ``classes``. ``predict`` has a copy of its own.
        rows: The row numbers of the examples that it learned from, in the order of their picking.
        counted: In each counting, the picks and the other draws that it gets wrong.
        rounds: After how many rounds it was taken.
    """

    model: nn.Module
    rounds: int
    _history: History
    _head: str
    _assumed: str
    _backbone: FrozenFeatures | None = None  # what comes before the network
    _choices = MOST_ROUNDS

    @property
    def history(self) -> pd.DataFrame:
        """A row for each round, with its ``picks``, the other rows ``wrong``, and the ``bound``.

        All these bounds hold together.
        """
        rounds = pd.RangeIndex(1, len(self._history) + 1, name="round")
        return pd.DataFrame(self._history, rounds, ["picks", "wrong", "bound"])

    def _answers(self, points: np.ndarray) -> np.ndarray:
        if self._backbone:
            points = self._backbone.of(self._backbone.points(points))
        logits = logits_at(self._features, self._head, self._features.points(points))
        return self.classes[logits.argmax(1)]

    def lines(self) -> Lines:
        picks, weights = len(self.rows), sum(w.numel() for w in self.model.parameters())
        own = [
            ("Picked", f"{picks:,} of {self.examples[0]:,} examples, by round {self.rounds}"),
            ("Still wrong", f"{self.counted[0] - picks:,} of the others"),
            ("Network", f"{weights:,} weights"),
        ]
        return self._lines_around(own, self._assumed)


@torch.inference_mode(False)
@torch.enable_grad()
def pick_to_learn(
    model: nn.Module,
    x: Any,
    y: Any,
    delta: float = 0.05,
    augment: Augment | None = None,
    *,
    features: Features | str | None = None,
    pretrained: bool = False,
    rounds: int | None = None,
    steps: int = 2000,
    learning_rate: float = 5e-3,
    outputs: Outputs = "auto",
    seed: int = 0,
    keep: Collection[Any] = (),
    group: Any = None,
    device: Device = None,
) -> PickedNetwork:
    """Train a copy of a classifier on a few examples that it picks, and bound its error.

    Each round trains the network further on the picks alone, and then picks some more of the
    examples that it gets wrong. The bound counts the picks and the examples that are still wrong,
    so nothing is held out, and the size of the network plays no part. The round with the best
    bound is kept, and that choice is paid for. The order of the rows does not matter, except in a
    frame with groups, text, dates or gaps. The chapter "A network that certifies" proves the bound.

    The rows must be independent draws. They may have been copied; but if equal rows also occur by
    chance, all rows must have been copied equally often. If you call this several times and keep
    the best, divide ``delta`` by their number.

    Args:
        model: Gives one logit or probability for each class, or a single one for the second of
            two. It is not changed. The copy's weights are drawn afresh, by torch's rule for each
            layer. Frozen weights are kept, and so are buffers other than running statistics.
        x: Points in the shape that the model takes. It gets them as floats. Do not standardise
            them by their own statistics: begin the model with batch normalization, which learns
            from the picks. For a frame with text, ``nn.LazyBatchNorm1d`` and ``nn.LazyLinear``
            find their widths by themselves.
        y: The numbers of the model's outputs, or as many labels as it has classes, which it then
            gives in sorted order.
        delta: The share of training sets on which the bound may be wrong.
        augment: Changes a batch of picks at random, as :class:`RandomWarp` does. It must have
            been fixed without these examples. What it draws from torch follows ``seed``.
        features: As for :func:`cover_certificate`. The model and ``augment`` then get its outputs.
        pretrained: Start from the model's own weights. If those were trained on these examples,
            the bound is void.
        rounds: Run so many rounds, 64 at most, and keep the last. By default the rounds go on
            until eight in a row have brought no better bound. They always end when no example is
            left to pick.
        steps: The most that a round takes, each with 64 picks. Early rounds take fewer.
        learning_rate: AdamW's, at its highest. A pretrained network may need a smaller one.
        outputs: As for :func:`certify`.
        keep, group: For a data frame, as for :func:`cover_complexity`.

    Raises:
        InputError: The data does not fit the model, or the model's answer for a point is random or
            depends on other points.

    >>> x = np.random.default_rng(0).normal(size=(2000, 2))
    >>> model = nn.Sequential(nn.Linear(2, 16), nn.ReLU(), nn.Linear(16, 2))
    >>> result = pick_to_learn(model, x, x[:, 0] > 0)
    >>> result.bound < 0.05, result.predict([[-1, 0], [1, 0]]).tolist()
    (True, [False, True])
    """
    check_delta(delta)
    _check_settings(rounds, steps, learning_rate, augment, seed)
    intake, backbone = take_in(x, y, keep, group), None
    points, labels = intake.points, intake.labels
    values = points
    if features is not None:
        backbone = FrozenFeatures(features, points, device)
        values = backbone.checked(points)
    with naming_the_columns(intake.rule.names, intake.notes):
        start = fresh_start(model, values.shape[1:], pretrained, int(seed))
    learner = Classifier(start, values.shape[1:], outputs=outputs)
    start.to(pick_device(device))
    classes = output_labels(intake.classes, learner.classes)
    codes = np.searchsorted(classes, labels)
    lineup = Lineup.of(points, codes)
    recipe = Recipe(steps, learning_rate, augment, seed)
    all_rounds = picking_rounds(
        learner, values[lineup.rows], codes[lineup.rows], lineup.tickets, recipe
    )

    chosen, history = _best_round(all_rounds, lineup, delta, rounds)
    result = PickedNetwork(
        model=chosen.model,
        rows=intake.rows[lineup.rows[chosen.picks]],
        rounds=chosen.number,
        classes=classes,
        examples=lineup.examples,
        counted=lineup.counted(chosen.picks, chosen.wrong),
        majority_error=majority_error(codes, codes),
        delta=delta,
        _features=chosen.network,
        _training_keys=intake.keys,
        _rule=intake.rule,
        _notes=intake.notes,
        _backbone=backbone,
        _history=history,
        _head=learner.head,
        _assumed=("the features, " if backbone else "") + _assumed(model, pretrained),
    )
    # The rows now come in other company than during the rounds.
    if not np.array_equal((result._answers(points) != labels)[lineup.rows], chosen.wrong):
        raise chosen.network.no_fixed_function()
    return result


def _best_round(
    all_rounds: Iterator[Round], lineup: Lineup, delta: float, rounds: int | None
) -> tuple[Round, History]:
    """The round with the least bound, or the last of so many; and the figures of each."""
    history: History = []
    best = math.inf
    with progress("Picking", rounds or 0, unit=" rounds", delay=0) as bar:
        for latest in islice(all_rounds, rounds):
            counted, picks = lineup.counted(latest.picks, latest.wrong), len(latest.picks)
            bound = max(PickedNetwork.bounds_of(counted, lineup.examples, delta))
            history.append((picks, counted[0] - picks, bound))
            if rounds or bound < best:
                best, chosen = bound, latest
            bar.set_postfix_str(f"{picks:,} picks, bound {round_up(best, 4):.4f}")
            bar.update()
            if latest.number - chosen.number == _PATIENCE:
                break
    return chosen, history


def _check_settings(
    rounds: int | None, steps: int, learning_rate: float, augment: Any, seed: int
) -> None:
    if rounds is not None and not (isinstance(rounds, Integral) and 1 <= rounds <= MOST_ROUNDS):
        raise InputError(f"rounds must be a whole number from 1 to {MOST_ROUNDS}, not {rounds}")
    if not (isinstance(steps, Integral) and steps >= 1):
        raise InputError(f"steps must be a whole number from 1 up, not {steps}")
    if not (isinstance(seed, Integral) and seed >= 0):
        raise InputError(f"seed must be a whole number from 0 up, not {seed}")
    if not 0 < learning_rate < math.inf:
        raise InputError(f"learning_rate must be positive and finite, not {learning_rate}")
    if augment is not None and not callable(augment):
        raise InputError(f"augment must be a function of a batch, not {type(augment).__name__}")


def _assumed(model: nn.Module, pretrained: bool) -> str:
    """What the bound takes on trust."""
    if pretrained:
        return "the model and all its weights"
    if frozen := [name for name, weight in model.named_parameters() if not weight.requires_grad]:
        return f"the model and its frozen weights {listed(frozen, 3)}"
    return "the model's layers and constants"
