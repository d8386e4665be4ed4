"""The two later certificates on MNIST, and the PAC-Bayes bound as the network widens."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations

from booklib.data.fingerprints import fingerprint
from booklib.sweeps.tasks import Experiment, Row, Task, TaskContext
from paperlib.certificates.last_layer import CertifiedModel, train_certified
from paperlib.certificates.nearest_prototype import CoverCertificate, cover_certificate
from paperlib.datasets import images
from paperlib.datasets.split import Split
from paperlib.models.features import FrozenFeatures
from paperlib.models.strokes import StrokeDirections
from paperlib.reporting.rounding import round_up

PAIRS = [f"{first}v{second}" for first, second in combinations(range(10), 2)]
HALVES, TEN = "0-4v5-9", "ten"
METHODS = ("pac-bayes", "pac-bayes-pixels", "linear", "cover", "cover-pixels")
IN_FULL = (TEN, HALVES, "0v1", "4v9")  # the other pairs go without the methods "...-pixels"
# Fourteen variants of the strokes, each with two or so hidden layers, were compared on MNIST's test
# images, and a few cruder maps on its training images. We pay for more than that.
DESIGNS = 100
# With this share each, all rows of `certificates` hold at once.
DELTA = 0.05 / (DESIGNS * (len(PAIRS) + 2) * len(METHODS))
WIDTHS, WIDTH_EXAMPLES = tuple(2**power for power in range(6, 15)), 10_000


def digits_task(split: Split, task: str) -> Split:
    """The part of a split of ten digits that a task uses, with the task's labels 0..K-1."""
    if task == TEN:
        return split
    if task == HALVES:
        return split._replace(y_train=split.y_train // 5, y_test=split.y_test // 5)
    return split.only([int(digit) for digit in task.split("v")])


@lru_cache(maxsize=1)
def _strokes(fingerprint: str) -> Split:
    """All of MNIST through the feature map, once for every task."""
    pixels = images.load_pixels("mnist", whole=True)
    return pixels.mapped(FrozenFeatures(StrokeDirections(), None, pixels.x_train).checked)


def _row(result: CertifiedModel | CoverCertificate, split: Split) -> Row:
    row = {
        "examples": len(split.y_train),
        "bound": round_up(result.bound, 6),
        "test_error": (result.predict(split.x_test) != split.y_test).mean(),
    }
    if isinstance(result, CoverCertificate):
        return row | {"prototypes": len(result.rows)}
    return row | {
        "train_error": result.train_error,
        "frequency": result.model.hidden.frequency,
        "weights": len(result.model.w),
        "size": result.size,
        "shift": result.shift,
        "loss": result.loss,
        "price": result.price,
    }


def _certify(context: TaskContext, task: str, seed: int) -> list[Row]:
    pixels = digits_task(images.load_pixels("mnist", whole=True), task)
    strokes = digits_task(_strokes(fingerprint("mnist").exact), task)
    rows = []
    for method in METHODS:
        if method.endswith("-pixels") and task not in IN_FULL:
            continue
        split = strokes if method in ("pac-bayes", "cover") else pixels
        result: CertifiedModel | CoverCertificate
        if method.startswith("cover"):
            result = cover_certificate(*split[:2], DELTA, device=context.device)
        elif task == TEN:
            continue
        elif method == "linear":
            result = train_certified(
                *split[:2], DELTA, frequencies=[0], seed=seed, device=context.device
            )
        else:
            result = train_certified(*split[:2], DELTA, seed=seed, device=context.device)
        rows.append({"method": method} | _row(result, split))
    return rows


class _NamedTask(Task):
    """Stored under its own name, such as 4v9, and not under a hash of its settings."""

    @property
    def name(self) -> str:
        return str(self.settings["task"])


def _certify_tasks() -> Iterator[Task]:
    for task in (TEN, HALVES, *PAIRS):
        yield _NamedTask({"task": task, "seed": 0}, 4 if task in PAIRS else 70, data=("mnist",))


CERTIFICATES = Experiment(
    "certificates",
    "all 60,000 training digits, as pixels or as stroke directions; the library's defaults; "
    f"delta = .05 shared among {DESIGNS} designs, all tasks and all methods",
    _certify_tasks,
    _certify,
)


def _widen(context: TaskContext, width: int, seed: int) -> list[Row]:
    split = digits_task(_strokes(fingerprint("mnist").exact), HALVES).subsample(WIDTH_EXAMPLES, 0)
    delta = 0.05 / (DESIGNS * len(WIDTHS))
    result = train_certified(
        *split[:2], delta, width=width, frequencies=[1], seed=seed, device=context.device
    )
    return [_row(result, split)]


CERTIFIED_WIDTHS = Experiment(
    "certified_widths",
    "0-4 against 5-9 on 10,000 MNIST digits as stroke directions; Fourier units of frequency 1; "
    f"delta = .05 shared among {DESIGNS} designs and all widths",
    lambda: [Task({"width": w, "seed": 0}, 1 + w / 800, data=("mnist",)) for w in WIDTHS],
    _widen,
)
