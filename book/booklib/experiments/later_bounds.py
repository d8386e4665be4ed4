"""The later certificates on MNIST and Fashion-MNIST, and PAC-Bayes as the network widens.

See the chapter "Weights that certify", and the chapter "A cover that certifies".
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

import numpy as np
from sklearn.svm import SVC

from booklib.data.fingerprints import fingerprint
from booklib.experiments.network_bounds import (
    PAID_DESIGNS,
    Design,
    Predict,
    hold_out,
    load_pictures,
    network_rows,
)
from booklib.sweeps.tasks import Experiment, Row, Task, TaskContext
from paperlib.certificates.last_layer import FREQUENCIES, train_certified
from paperlib.certificates.nearest_prototype import cover_certificate
from paperlib.datasets import images
from paperlib.datasets.split import Split
from paperlib.models.features import Features, FrozenFeatures
from paperlib.models.strokes import StrokeDirections
from paperlib.reporting.rounding import round_up
from paperlib.system.devices import Device

# The tasks, by the names under which they are stored.
_DIGITS_OF_PAIR = {f"{a}v{b}": (a, b) for a, b in combinations(range(10), 2)}
PAIRS = list(_DIGITS_OF_PAIR)
HALVES = "0-4v5-9"
TEN = "ten"
TASKS = (TEN, HALVES, *PAIRS)  # on MNIST
FASHION = "fashion"


class Method(NamedTuple):
    """A way to certify, and the tasks on which we try it."""

    tasks: Sequence[str]
    on_strokes: bool = False  # or else on the pixels
    by_cover: bool = False  # or else by PAC-Bayes, with these frequencies
    frequencies: Sequence[float] = FREQUENCIES


METHODS = {
    "pac-bayes": Method([HALVES, *PAIRS], on_strokes=True),
    "pac-bayes-pixels": Method([HALVES, "0v1", "4v9"]),
    "linear": Method([HALVES, *PAIRS], frequencies=[0]),
    "cover": Method(TASKS, on_strokes=True, by_cover=True),
    "cover-pixels": Method([TEN, HALVES, "0v1", "4v9"], by_cover=True),
}
# Fourteen variants of the strokes, each with two or so hidden layers, were compared on MNIST's test
# images, and a few cruder maps on its training images. We pay for more than that.
DESIGNS = 100
# With this share each, all rows of these methods hold at once. They leave enough shares unused for
# the rows of `holdout-strokes` to hold with them.
DELTA = 0.05 / (DESIGNS * len(TASKS) * len(METHODS))
# The tasks on which a network is trained too, with their seconds on one core.
NETWORKS = {
    TEN: (Design(32, warp=1.0, steps=500), 1200),
    FASHION: (Design(24, warp=0.3, steps=1000), 1200),
    HALVES: (Design(16, warp=1.0, steps=1000), 400),
    "0v1": (Design(16, warp=1.0, steps=1000), 30),
    "4v9": (Design(16, warp=1.0, steps=1000), 100),
}
WIDTHS = tuple(2**power for power in range(6, 15))
WIDTH_EXAMPLES = 10_000


def digits_task(split: Split, task: str) -> Split:
    """The part of a split of ten digits that a task uses, with the task's labels 0..K-1."""
    if task == TEN:
        return split
    if task == HALVES:
        return split._replace(y_train=split.y_train // 5, y_test=split.y_test // 5)
    return split.only(_DIGITS_OF_PAIR[task])


def as_strokes(pixels: Split) -> Split:
    """Each image as its 400 stroke features, which depend on no other image."""
    strokes = FrozenFeatures(StrokeDirections(), points=pixels.x_train)
    return pixels.mapped(strokes.checked)


def certify_weights(
    split: Split,
    delta: float,
    seed: int,
    device: Device = None,
    width: int = 2048,
    frequencies: Sequence[float] = FREQUENCIES,
) -> Row:
    """Train the output weights for their PAC-Bayes bound, and then test them."""
    x, y, x_test, y_test = split
    result = train_certified(
        x, y, delta, width=width, frequencies=frequencies, seed=seed, device=device
    )
    return {
        "examples": len(y),
        "bound": round_up(result.bound, 6),
        "test_error": (result.predict(x_test) != y_test).mean(),
        "train_error": result.train_error,
        "frequency": result.model.hidden.frequency,
        "weights": len(result.model.w),
        "size": result.size,  # the length of w
        "shift": result.shift,  # s
        "loss": result.loss,  # q
        "price": result.price,  # what m b holds beside |w|^2 / 2
    }


def certify_cover(
    split: Split,
    delta: float,
    device: Device = None,
    features: Features | None = None,
) -> Row:
    """Pick prototypes, bound their error by their number, and then test them."""
    x, y, x_test, y_test = split
    result = cover_certificate(x, y, delta, features, device=device)
    return {
        "examples": len(y),
        "bound": round_up(result.bound, 6),
        "test_error": (result.predict(x_test) != y_test).mean(),
        "prototypes": len(result.prototypes),
    }


def _fit_kernel_machine(x: np.ndarray, y: np.ndarray) -> Predict:
    return SVC(C=10).fit(x, y).predict


@lru_cache(maxsize=1)
def _cached_strokes(data_fingerprint: str) -> Split:
    return as_strokes(images.load_pixels("mnist", whole=True))


def _mnist_strokes() -> Split:
    """All of MNIST as strokes. The tasks share them, unless the images change."""
    return _cached_strokes(fingerprint("mnist").exact)


def _fixed_feature_rows(context: TaskContext, task: str, seed: int) -> list[Row]:
    pixels = digits_task(images.load_pixels("mnist", whole=True), task)
    strokes = digits_task(_mnist_strokes(), task)
    rows = []
    for name, method in METHODS.items():
        if task not in method.tasks:
            continue
        split = strokes if method.on_strokes else pixels
        if method.by_cover:
            row = certify_cover(split, DELTA, context.device)
        else:
            row = certify_weights(
                split, DELTA, seed, context.device, frequencies=method.frequencies
            )
        rows.append({"method": name} | row)
    held_out = hold_out(strokes, _fit_kernel_machine, DELTA, seed)
    return [*rows, {"method": "holdout-strokes"} | held_out]


def _network_rows(context: TaskContext, task: str, seed: int) -> list[Row]:
    if task == FASHION:
        split = load_pictures("fashion-mnist")
    else:
        split = digits_task(load_pictures("mnist"), task)
    design, _ = NETWORKS[task]
    return [*network_rows(split, design, seed, context.device, task == TEN)]


def _compute_methods(context: TaskContext, task: str, seed: int) -> list[Row]:
    networks = _network_rows(context, task, seed) if task in NETWORKS else []
    fixed = _fixed_feature_rows(context, task, seed) if task in TASKS else []
    return fixed + networks


class _NamedTask(Task):
    """Stored under its own name, such as 4v9, and not under a hash of its settings."""

    @property
    def name(self) -> str:
        return str(self.settings["task"])


def _method_tasks() -> Iterator[Task]:
    for task in (*TASKS, FASHION):
        seconds = NETWORKS[task][1] if task in NETWORKS else 6
        dataset = "fashion-mnist" if task == FASHION else "mnist"
        yield _NamedTask({"task": task, "seed": 0}, seconds, data=(dataset,))


CERTIFICATES = Experiment(
    "certificates",
    "all 60,000 training images, as pixels or as stroke directions; on fixed features, the "
    f"library's defaults and delta = .05 shared among {DESIGNS} designs, all tasks and all "
    f"methods; for networks, delta = .05 shared among {PAID_DESIGNS} designs; a sixth is held out",
    _method_tasks,
    _compute_methods,
)


def _compute_width(context: TaskContext, width: int, seed: int) -> list[Row]:
    split = digits_task(_mnist_strokes(), HALVES).subsample(WIDTH_EXAMPLES, seed=0)
    delta = 0.05 / (DESIGNS * len(WIDTHS))
    row = certify_weights(
        split, delta, seed, context.device, width, frequencies=[1]
    )
    return [row]


def _width_tasks() -> Iterator[Task]:
    for width in WIDTHS:
        yield Task({"width": width, "seed": 0}, 1 + width / 800, data=("mnist",))


CERTIFIED_WIDTHS = Experiment(
    "certified_widths",
    "0-4 against 5-9 on 10,000 MNIST digits as stroke directions; Fourier units of frequency 1; "
    f"delta = .05 shared among {DESIGNS} designs and all widths",
    _width_tasks,
    _compute_width,
)
