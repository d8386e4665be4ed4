"""Training a two-class network whose error is bounded by the size of its output weights."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from torch import Tensor

from paperlib.certificates.certified import CertifiedClassifier
from paperlib.certificates.fixed_layer import FixedLayer, FixedLayerClassifier
from paperlib.certificates.intake import take_in
from paperlib.certificates.pac_bayes import (
    PricedCounting,
    best_shift,
    margin_bound,
    matvec,
    minimise_bound,
)
from paperlib.errors import InputError, check_delta
from paperlib.inputs.copies import distinct_examples
from paperlib.inputs.counting import countings
from paperlib.inputs.limits import check_size
from paperlib.inputs.tensors import as_tensor
from paperlib.models.features import Features, FrozenFeatures
from paperlib.reporting.baseline import majority_error
from paperlib.reporting.summary import Lines
from paperlib.system.devices import Device, pick_device
from paperlib.system.precision import true_float32

FREQUENCIES = (0.0, 0.5, 1.0, 2.0, 4.0, 8.0)
REFERENCE_SIZES = 2 ** np.arange(9)
_TRIAL_ROWS, _TRIAL_WIDTH = 2048, 512


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CertifiedModel(CertifiedClassifier):
    """A :class:`CertifiedClassifier` for two classes, of which only the last layer was trained.

    Attributes:
        model: Maps a batch of points, in their own units, to one float64 logit for each class.
        reference: The numbers of the rows that set the centre and the scale. They do not count
            among the ``examples``.
        size: The Euclidean length of the output weights, the only ones that were trained.
        shift: The margin that the bound asks for.
    """

    model: FixedLayerClassifier
    reference: np.ndarray
    size: float
    shift: float
    train_error: float
    _losses: tuple[float, ...]  # one for each counting
    _prices: tuple[float, ...]

    def _bounds_at(self, delta: float) -> tuple[float, ...]:
        extra = math.log(self.delta / delta)
        return tuple(
            margin_bound(loss, self.size, self.shift, price + extra, m)
            for loss, price, m in zip(self._losses, self._prices, self.examples, strict=True)
        )

    @property
    def loss(self) -> float:
        """The smoothed margin error, in the counting with the worst bound."""
        return self._losses[self.bounds.index(self.bound)]

    @property
    def price(self) -> float:
        """What that counting adds to ``size``:sup:`2` / 2, for the confidence and every choice."""
        return self._prices[self.bounds.index(self.bound)]

    def _answers(self, points: np.ndarray) -> np.ndarray:
        return self.classes[(self.model.outputs(points) > 0).astype(int)]

    def lines(self) -> Lines:
        hidden = self.model.hidden
        layer = f"{len(hidden.mean):,} fixed Fourier units of frequency {hidden.frequency:g}"
        own = [
            ("Training error", f"{self.train_error:.3f}"),
            ("Hidden layer", layer if hidden.frequency else "none: the classifier is linear"),
            ("Trained", f"{len(self.model.w):,} output weights of length {self.size:.0f}"),
            ("Examples", f"{self.examples[0]:,}, and {len(self.reference)} that set the scale"),
        ]
        return self._lines_around(own, "" if self._features.map is None else "the features")


def set_aside(
    counts: np.ndarray, delta: float, choices: int, seed: int
) -> tuple[np.ndarray, list[PricedCounting]]:
    """Reference rows, drawn from distinct examples with these counts, and the rest's countings.

    If copies are draws too, the reference is no uniform choice among the draws. That counting pays
    the logarithm of how much likelier the choice was than a uniform one.
    """
    distinct = len(counts)
    most = max(distinct / 16, min(8, distinct / 2))
    size = max(size for size in REFERENCE_SIZES if size <= most)
    reference = np.random.default_rng([seed, 0]).permutation(distinct)[:size]
    taken, earlier = np.bincount(reference, minlength=distinct), np.arange(size)
    penalty, ways = math.log(choices * len(REFERENCE_SIZES)), []
    for each in countings(counts):
        bias = np.log((each.sum() - earlier) / ((distinct - earlier) * each[reference])).sum()
        ways.append(PricedCounting.of(each - taken, delta, penalty + max(0.0, bias)))
    return reference, ways


class _Fit(NamedTuple):
    bound: float  # an estimate, in float32
    layer: FixedLayer
    w: np.ndarray


def _fit(
    layer: FixedLayer, values: Tensor, signs: np.ndarray, ways: Sequence[PricedCounting]
) -> _Fit:
    """Train the output weights on this layer. It works where ``values`` lie."""
    with true_float32(values.device):
        table = layer.to(values.device).table(values)
        table *= as_tensor(signs[:, None], values.device)
        signed = table.numpy() if table.is_cpu else table  # NumPy is the faster there
        w = minimise_bound(signed, ways)
        bound, _ = best_shift(matvec(signed, w), float(np.linalg.norm(w)), ways)
    return _Fit(bound, layer, w)


def train_certified(
    x: Any,
    y: Any,
    delta: float = 0.05,
    features: Features | str | None = None,
    *,
    width: int = 2048,
    frequencies: Sequence[float] = FREQUENCIES,
    seed: int = 0,
    keep: Collection[Any] = (),
    group: Any = None,
    device: Device = None,
) -> CertifiedModel:
    """Train a classifier for two classes, and bound its error from the training set alone.

    The network is ``features``, then a fixed random hidden layer, then one output. Only the
    output is trained, by minimising its PAC-Bayes bound, which the chapter "Weights that certify"
    proves. Up to 256 rows, drawn by ``seed``, set the centre and the scale: they do not count as
    examples. The choices between scaling the columns alike or one by one, and among the
    frequencies, are made here and paid for.

    The rows must be independent draws from a population with two classes. They may have been
    copied; but if equal rows also occur by chance, all rows must have been copied equally often.
    If you call this several times and keep the best, divide ``delta`` by their number.

    Args:
        x: Points of any shape, in any units. Do not standardise them by their own statistics.
        delta: The chance, over the training set and the seed, that the bound is wrong.
        features: A torch module that was fixed without these examples, such as a backbone
            pretrained on other data. It is copied and frozen. A function of a batch of tensors
            will do too, if it never changes. A name such as ``resnet18`` stands for that backbone.
        width: The number of hidden units, which the bound does not depend on. It must be even.
        frequencies: Of the hidden units, for inputs of length about 1. Higher ones can draw finer
            boundaries, and 0 stands for no hidden layer.
        keep, group: For a data frame, as for :func:`cover_complexity`.
        device: Where the output is trained; the model comes back on the CPU. If it is given,
            ``features`` runs there too, and stays there.

    Raises:
        InputError: There are not exactly two classes, or ``features`` is random or mixes the rows.

    >>> x = np.random.default_rng(0).normal(size=(2000, 2))
    >>> result = train_certified(x, x[:, 0] > 0, frequencies=[0])
    >>> result.bound < 0.2, result.predict([[-1, 0], [1, 0]]).tolist()
    (True, [False, True])
    """
    check_delta(delta)
    if width < 2 or width % 2:
        raise InputError(f"width must be even and positive, not {width}")
    ladder = sorted(set(map(float, frequencies)))
    if not ladder or not all(0 <= frequency < math.inf for frequency in ladder):
        raise InputError(f"frequencies must be finite numbers from 0 up, not {frequencies}")
    intake = take_in(x, y, keep, group)
    points, labels, classes = intake.points, intake.labels, intake.classes
    codes = np.searchsorted(classes, labels)
    if len(classes) != 2:
        raise InputError(
            f"train_certified needs two classes, and y has {len(classes)}; "
            "cover_certificate and pick_to_learn take any number"
        )
    first, _, counts = distinct_examples(points, codes)
    if len(first) < 2:
        raise InputError("train_certified needs at least two independent rows")
    frozen = FrozenFeatures(features, points, device)
    distinct = points if len(first) == len(points) else points[first]
    values = frozen.checked(distinct)
    units = width if ladder[-1] else 0
    check_size(len(first), max(units, values.shape[1]), "the hidden layer", 4)
    signs = (2 * codes[first] - 1).astype(np.float32)
    reference, ways = set_aside(counts, delta, 2 * len(ladder), seed)

    def layer(by_column: bool, step: int, units: int = width) -> FixedLayer:
        return FixedLayer(values[reference], by_column, ladder[step], units, seed)

    # A small trial picks the layer. More examples favour a finer one, so the next is tried too.
    some = np.random.default_rng([seed, 2]).permutation(len(first))[:_TRIAL_ROWS]
    on_device = as_tensor(values, pick_device(device))
    trial = (
        on_device[some],
        signs[some],
        [PricedCounting(way.counts[some], way.price) for way in ways],
    )
    trial_bounds = {
        (by_column, step): _fit(layer(by_column, step, min(width, _TRIAL_WIDTH)), *trial).bound
        for by_column, step in product((False, True), range(len(ladder)))
    }
    by_column, step = min(trial_bounds, key=trial_bounds.__getitem__)
    finalists = [layer(by_column, near) for near in range(len(ladder))[step : step + 2]]
    fits = [_fit(finalist, on_device, signs, ways) for finalist in finalists]
    _, hidden, w = min(fits, key=lambda fit: fit.bound)
    model = FixedLayerClassifier(frozen, hidden.cpu(), w)

    # Nothing above enters the bound but through the answers of the model that is returned.
    outputs, size = model.outputs(distinct), float(np.linalg.norm(w))
    margins = signs * outputs
    shift = best_shift(margins, size, ways)[1]
    return CertifiedModel(
        model=model,
        classes=classes,
        examples=tuple(int(counting.counts.sum()) for counting in ways),
        reference=intake.rows[first[reference]],
        size=size,
        shift=shift,
        train_error=float(np.average((outputs > 0) != (signs > 0), weights=counts)),
        majority_error=majority_error(labels, labels),
        delta=delta,
        _features=frozen,
        _training_keys=intake.keys,
        _rule=intake.rule,
        _notes=intake.notes,
        _losses=tuple(counting.loss(margins, shift) for counting in ways),
        _prices=tuple(counting.price for counting in ways),
    )
