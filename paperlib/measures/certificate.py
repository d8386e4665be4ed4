"""Everything that the two papers can say about one trained classifier."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from torch import nn
from torch.utils.data import DataLoader, Dataset

from paperlib.devices import Device
from paperlib.errors import InputError, UnsupportedModelError
from paperlib.measures import bounds, margins
from paperlib.measures.bounds import Bound
from paperlib.measures.inputs import as_codes, as_labelled, as_rows, in_same_order
from paperlib.measures.lipschitz import lipschitz_bound
from paperlib.measures.modulus import Bracket, inverse_modulus
from paperlib.measures.neighbors import Gap, nearest_by_class, separation_gap
from paperlib.measures.robustness import (
    certified_radii,
    inside_balls,
    logits_of,
    losses,
    margin_constants,
)
from paperlib.measures.scaling import in_cube
from paperlib.measures.weight_size import unit_layers, weight_certificate

JIN = ("Proposition 3.1", "Theorem 3.2", "Theorem 3.3", "Theorem 3.4")
BARTLETT = ("Bartlett's Theorem 1", "Weight size")
_C1 = 0.75  # Proposition 3.1 is taken from this confidence down to 1/2


@dataclass(frozen=True, eq=False)
class Certificate:
    """Measurements of a classifier, and each bound with its status.

    Attributes:
        lipschitz: A true l2 bound for the logits; ``None`` if a part of the model has none.
        smoothness: The bracket of delta_f(``eps``) on the unit cube, or ``None`` likewise.
        eps: exp(-largest training loss) - 1/2 where that is positive, else 1/4.
        gap: The closest two training points with different labels.
        bounds: By name. Each holds with probability 1 - ``delta`` on its own.
        held_out_accuracy: The Clopper-Pearson limit from the test labels.
        radii: For each test point, an l2 radius within which the answer stays right.
    """

    train_loss: float
    max_train_loss: float
    train_error: float
    test_loss: float
    test_error: float
    lipschitz: float | None
    eps: float
    smoothness: Bracket | None
    gap: Gap
    bounds: dict[str, Bound]
    held_out_accuracy: float
    delta: float
    notes: tuple[str, ...]
    radii: np.ndarray = field(repr=False)

    def robust_accuracy(self, radius: Any) -> np.ndarray:
        """The share of test points that stay right under every change shorter than ``radius``."""
        radii = np.sort(self.radii[self.radii > 0])
        return np.asarray((len(radii) - np.searchsorted(radii, radius)) / len(self.radii))


class Evidence:
    """A model's answers on two labelled sets, with what the certificates share."""

    def __init__(
        self, model: nn.Module, train: np.ndarray, y_train: np.ndarray,
        test: np.ndarray, y_test: np.ndarray, device: Device = None,
    ) -> None:  # fmt: skip
        self.model, self.train, self.device = model, train, device
        self.test = as_rows(train, test)[1].reshape(-1, *train.shape[1:])
        self.train_logits, self.test_logits = (
            logits_of(model, x, device) for x in (train, self.test)
        )
        self.classes = self.train_logits.shape[1]
        self.y_train, self.y_test = as_codes(y_train, self.classes), as_codes(y_test, self.classes)
        self.train_losses = losses(self.train_logits, self.y_train)
        self.max_loss = float(self.train_losses.max())
        self.eps = math.exp(-self.max_loss) - 0.5 - 1e-12
        self.distances = np.full((len(test), self.classes), np.inf)
        self.distances[:, np.unique(self.y_train)] = nearest_by_class(
            train, self.y_train, self.test, device=device
        )
        self.refusal = ""
        try:
            self.lipschitz: float | None = lipschitz_bound(model, train.shape[1:])
            self.constants = margin_constants(model, train.shape[1:], self.lipschitz, self.classes)
        except UnsupportedModelError as error:
            self.refusal, self.lipschitz = str(error), None
            self.constants = np.full((self.classes,) * 2, np.inf)

    def bracket(self, eps: float) -> Bracket:
        """delta_f(eps), with the search started from training points."""
        starts = self.train if in_cube(self.train) else None
        shape = self.train.shape[1:]
        return inverse_modulus(
            self.model, eps, input_shape=shape, starts=starts, device=self.device
        )

    def held_out(self, delta_f: float, delta_0: float | None, delta: float) -> list[Bound]:
        """The four certificates from held-out points."""
        radii = np.minimum(
            certified_radii(self.train_logits, self.y_train, self.constants), delta_0 or 0
        )
        inside = self.distances.min(1) < radii.max()
        if inside.any():
            inside[inside] = inside_balls(self.train, radii, self.test[inside], self.device)
        return bounds.held_out_certificates(
            distances=self.distances, inside_margin_ball=inside,
            predicted=_answers(self.test_logits), labels=self.y_test,
            delta_f=delta_f, delta_0=delta_0, delta=delta,
        )  # fmt: skip


def _answers(logits: np.ndarray) -> np.ndarray:
    tied = (logits == logits.max(1, keepdims=True)).sum(1) > 1
    return np.where(tied, -1, logits.argmax(1))


def measure_model(
    model: nn.Module, x_train: Any, y_train: Any = None, x_test: Any = None, y_test: Any = None,
    *, delta_0: float | None = None, delta: float = 0.05, device: Device = None,
) -> Certificate:  # fmt: skip
    """The computation behind :func:`paperlib.certify`, which documents the arguments."""
    if isinstance(y_train, Dataset | DataLoader) and x_test is None:
        y_train, x_test = None, y_train
    if x_test is None:
        raise InputError("certify needs test points that the model has never seen")
    if not 0 < delta < 0.5 or not (delta_0 is None or delta_0 > 0):
        raise InputError("delta must lie between 0 and 1/2, and an assumed delta_0 be positive")
    seen = Evidence(
        model, *as_labelled(x_train, y_train, "_train"),
        *as_labelled(in_same_order(x_test, x_train), y_test, "_test"), device,
    )  # fmt: skip
    gap = separation_gap(seen.train, seen.y_train, device=device)
    eps = seen.eps if seen.eps > 0 else _C1 - 0.5
    smoothness = None if seen.refusal else seen.bracket(eps)

    void = _refutation(seen, gap, delta_0)
    outside = "" if in_cube(seen.train, seen.test) else "the inputs lie outside the unit cube"
    if smoothness is None or void or outside:
        found = [Bound.refused(name, void or seen.refusal or outside) for name in JIN]
        delta_f = 0.0
    else:
        found = _jin_bounds(seen, smoothness, gap, delta_0, delta)
        delta_f = smoothness.lower if seen.eps > 0 else 0.0
    *assuming, held_out = seen.held_out(delta_f, None if void else delta_0, delta)
    found += [Bound.refused(bound.name, void) if void else bound for bound in assuming]
    found += [*_bartlett_bounds(seen, delta), held_out]

    notes = [f"No Lipschitz bound, delta_f or radii: {seen.refusal}."] if seen.refusal else []
    if copies := int((seen.distances.min(1) == 0).sum()):
        notes.append(
            f"{copies:,} of {len(seen.test):,} test rows are also training rows. If they were "
            "copied, the test set is not held out, and no bound drawn from it is valid."
        )
    return Certificate(
        train_loss=float(seen.train_losses.mean()),
        max_train_loss=seen.max_loss,
        train_error=float((_answers(seen.train_logits) != seen.y_train).mean()),
        test_loss=float(losses(seen.test_logits, seen.y_test).mean()),
        test_error=float((_answers(seen.test_logits) != seen.y_test).mean()),
        lipschitz=seen.lipschitz,
        eps=eps,
        smoothness=smoothness,
        gap=gap,
        bounds={bound.name: bound for bound in found},
        held_out_accuracy=held_out.value or 0.0,
        delta=delta,
        notes=tuple(notes),
        radii=certified_radii(seen.test_logits, seen.y_test, seen.constants),
    )


def _refutation(seen: Evidence, gap: Gap, delta_0: float | None) -> str:
    """Why no theorem that rests on a separation gap can be used, if the data shows that."""
    pair = f"training rows {gap.pair[0]} and {gap.pair[1]}"
    if gap.distance == 0:
        return f"{pair} are one point under two labels"
    if delta_0 is None:
        return ""
    if delta_0 > gap.distance * (1 + 1e-9):
        return f"{pair} are closer than delta_0 = {delta_0:g}"
    own = seen.y_test[:, None] == np.arange(seen.classes)
    to_rival = np.where(own, np.inf, seen.distances).min(1)
    if delta_0 > to_rival.min() * (1 + 1e-9):
        return f"test row {to_rival.argmin()} is closer than delta_0 = {delta_0:g} to another class"
    return ""


def _jin_bounds(
    seen: Evidence, smoothness: Bracket, gap: Gap, delta_0: float | None, delta: float
) -> list[Bound]:
    d = seen.train[0].size
    cover = 1 - seen.distances.min(1).mean() / math.sqrt(d)
    shared: dict[str, Any] = {"total_cover": cover, "dimension": d, "delta_0": delta_0}
    accurate, share, delta_f = seen.train_losses < -math.log(_C1), 0.0, 0.0
    if delta_0 is not None and accurate.any():
        near = nearest_by_class(
            seen.train[accurate], np.zeros(accurate.sum()), seen.test, device=seen.device
        )
        share = (1 - near.mean() / math.sqrt(d)) / (cover or 1)
        delta_f = (seen.bracket(_C1 - 0.5) if seen.eps > 0 else smoothness).lower
    fitted: dict[str, Any] = {
        "max_loss": seen.max_loss + 2e-12,
        "delta_f": smoothness.lower,
        **shared,
    }
    kappa = min(smoothness.lower / gap.distance, 0.5) * (1 - 1e-12)
    first, second, fourth = (
        bounds.with_sampling_error(bound, len(seen.test), delta)
        for bound in (
            bounds.proposition_3_1(
                empirical_accuracy=share, c1=_C1, c2=0.5, delta_f=delta_f, **shared
            ),
            bounds.theorem_3_2(**fitted),
            bounds.theorem_3_4(empirical_gap=gap.distance, kappa=kappa, **fitted),
        )
    )
    return [
        first,
        second,
        bounds.theorem_3_3(empirical_gap=gap.distance, max_loss=seen.max_loss),
        fourth,
    ]


def _bartlett_bounds(seen: Evidence, delta: float) -> list[Bound]:
    try:
        if seen.classes != 2:
            raise InputError(f"the proof is for two classes; the model has {seen.classes}")
        size = weight_certificate(seen.model, seen.train, 2 * seen.y_train - 1, delta)
        if seen.test.min() < -1 or seen.test.max() > 1:
            raise InputError("the proof needs inputs in [-1, 1], and test inputs lie outside")
    except InputError as error:
        return [Bound.refused(name, str(error)) for name in BARTLETT]
    explicit = Bound.on_error(BARTLETT[1], size.bound, f"{size.route} route, training set alone")
    try:
        if [layer.activation for layer in unit_layers(seen.model, seen.train.shape[1:])] != [
            "tanh",
            "none",
        ]:
            raise InputError("Theorem 2's explicit form covers one hidden layer of sigmoid units")
        # The output's bias is one more base function, which costs a further dimension.
        fat = margins.theorem_2_explicit(size.margin / 16, 1, 2, size.inputs + 1)
        gap = margins.theorem_1_gap(fat, size.examples, delta * math.exp(-size.penalty))
        return [Bound.on_error(BARTLETT[0], size.training_term + gap), explicit]
    except InputError as error:
        return [Bound.refused(BARTLETT[0], str(error)), explicit]
