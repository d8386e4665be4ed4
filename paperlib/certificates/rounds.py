"""A network that picks its own training set, round by round.

The book's chapter "A network that certifies" proves what this file must keep true: the network
depends on the picks alone, and whether an example is picked depends only on the earlier picks and
on how it compares with each other example.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from paperlib.errors import InputError
from paperlib.models.classifier import Classifier, logits_of, losses
from paperlib.models.features import FrozenFeatures
from paperlib.models.running import private_copy
from paperlib.training.cycles import Augment, Cycles

MOST_ROUNDS = 64
_GROWTH, _LEAST_PICKS = 0.1, 10
_STEPS_PER_PICK, _LEAST_STEPS = 8, 100
_SMOOTHING = 0.3
_FLOOR = 1e-30  # of a probability, whose logarithm must be finite


class Round(NamedTuple):
    """The picks so far, the network that they have trained, and which examples it gets wrong."""

    number: int  # from 1
    picks: np.ndarray
    model: nn.Module
    network: FrozenFeatures  # the same, which answers each point alone
    wrong: np.ndarray


class Recipe(NamedTuple):
    """The arguments of ``pick_to_learn`` that say how to train."""

    steps: int
    learning_rate: float
    augment: Augment | None
    seed: int


def logits_at(network: FrozenFeatures, head: str, points: np.ndarray) -> np.ndarray:
    """Each point's logits, which do not depend on the other points."""
    return logits_of(torch.from_numpy(network.of(points)), head, _FLOOR).numpy()


def picking_rounds(
    learner: Classifier,
    points: np.ndarray,
    codes: np.ndarray,
    tickets: np.ndarray,
    recipe: Recipe,
) -> Iterator[Round]:
    """Train the learner's model in place, on ever more of the examples of a ``Lineup``."""
    model, head = learner.model, learner.head

    def loss(outputs: Tensor, labels: Tensor) -> Tensor:
        if not isinstance(outputs, Tensor):
            raise InputError("the model must return one tensor in training mode too")
        logits = logits_of(outputs, head, _FLOOR)
        return cross_entropy(logits, labels, label_smoothing=_SMOOTHING)

    cycles = Cycles(model, learner.shape, loss, recipe.learning_rate, recipe.augment, recipe.seed)
    least = max(_LEAST_PICKS, learner.classes)
    picks = np.arange(min(least, len(codes)))
    for number in range(1, MOST_ROUNDS + 1):
        steps = max(_LEAST_STEPS, _STEPS_PER_PICK * len(picks))
        cycles.run(points[picks], codes[picks], min(steps, recipe.steps))
        _check_weights(model)
        network = FrozenFeatures(model, points, name="the model")
        network.checked(points[picks])
        logits = logits_at(network, head, points)
        wrong = logits.argmax(1) != codes
        yield Round(number, picks, private_copy(model), network, wrong)
        waiting = np.setdiff1d(np.flatnonzero(wrong), picks)
        if not len(waiting):
            return
        queue = waiting[_near_misses_first(logits[waiting], codes[waiting], tickets[waiting])]
        picks = np.r_[picks, queue[: max(least, int(_GROWTH * len(picks)))]]


def _near_misses_first(logits: np.ndarray, codes: np.ndarray, tickets: np.ndarray) -> np.ndarray:
    """The order of each ticket over the squared probability of its example's label.

    A hopeless example, such as one with a wrong label, teaches little. Yet where there are many,
    as of a class that no pick shows, some of them have small tickets.
    """
    return np.argsort(np.log(tickets) + 2 * losses(logits, codes), kind="stable")


def _check_weights(model: nn.Module) -> None:
    if not all(weight.isfinite().all() for weight in model.parameters()):
        raise InputError(
            "training made the weights NaN or infinite: scale the inputs down by a fixed factor, "
            "or lower learning_rate"
        )
