"""Sweeps over a network's width, and over its budget.

See the chapter "The size of the weights against their number".
"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product

import numpy as np

from booklib.data.changes import pooled, with_wrong_labels
from booklib.data.images import load_images
from booklib.methods.budget import train_within_budget
from booklib.sweeps.tasks import Experiment, Row, Task, TaskContext
from paperlib.datasets.split import Split
from paperlib.errors import check_choice
from paperlib.system.devices import Device
from paperlib.training.loop import predict
from paperlib.weights.size_bound import weight_certificate

FIXED_WIDTH = 100  # while the budget changes
FIXED_BUDGET = 8.0  # while the width changes
EXAMPLES = 1000
WRONG_SHARE = 0.2


def odd_or_even(n: int, seed: int) -> Split:
    """``n`` MNIST digits at 14 x 14, with label 1 for odd and 0 for even."""
    digits = load_images("mnist").subsample(n, seed)
    split = digits.mapped(lambda x: pooled(x, 2)).flat()
    return split._replace(y_train=split.y_train % 2, y_test=split.y_test % 2)


def budget_run(
    split: Split,
    width: int,
    budget: float,
    seed: int,
    device: Device = None,
    steps: int = 800,
    learning_rate: float = 0.02,
) -> Row:
    """Train a tanh layer and an output, with one budget for all their units."""
    x, y, x_test, y_test = split
    y, y_test = 2 * y - 1, 2 * y_test - 1  # from labels 0 and 1 to -1 and 1
    model = train_within_budget(
        x,
        y,
        widths=[width],
        budgets=[budget, budget],
        steps=steps,
        learning_rate=learning_rate,
        seed=seed,
        device=device,
    )
    margins = y * predict(model, x)[:, 0].numpy()
    test_margins = y_test * predict(model, x_test)[:, 0].numpy()
    low, median, high = np.quantile(margins, [0.1, 0.5, 0.9])
    return {
        "weights": sum(part.numel() for part in model.parameters()),
        "train_error": (margins <= 0).mean(),
        "test_error": (test_margins <= 0).mean(),
        "margin_low": float(low),
        "margin_median": float(median),
        "margin_high": float(high),
        "certificate": weight_certificate(model, x, y).bound,
    }


def _compute(
    context: TaskContext, width: int, budget: float, labels: str, seed: int
) -> list[Row]:
    check_choice("labels", labels, ("real", "random", "noisy"))
    x, y, x_test, y_test = odd_or_even(EXAMPLES, seed)
    if labels == "random":
        rng = np.random.default_rng([seed, 1])
        y = rng.integers(2, size=len(y))
        y_test = rng.integers(2, size=len(y_test))
    elif labels == "noisy":
        y = with_wrong_labels(y, WRONG_SHARE, seed)
        y_test = with_wrong_labels(y_test, WRONG_SHARE, seed)
    split = Split(x, y, x_test, y_test)
    return [budget_run(split, width, budget, seed, context.device)]


def _tasks(kinds: Sequence[str], seeds: int) -> Iterator[Task]:
    by_width = [(width, FIXED_BUDGET) for width in (4, 20, 500)]
    by_budget = [(FIXED_WIDTH, 2.0**power) for power in range(6)]
    for width, budget in by_width + by_budget:
        for labels, seed in product(kinds, range(seeds)):
            yield Task(
                {"width": width, "budget": budget, "labels": labels, "seed": seed},
                seconds=1 + width / 40,
                data=("mnist",),
            )


_PROTOCOL = (
    "odd against even on 1,000 MNIST digits at 14 x 14; two tanh layers under an l1 budget; "
    "squared error; 800 projected full-batch steps"
)
WEIGHT_SWEEP = Experiment(
    "weight_sweep",
    _PROTOCOL,
    partial(_tasks, ("real", "random"), seeds=5),
    _compute,
)
NOISY_SWEEP = Experiment(
    "noisy_sweep",
    f"{_PROTOCOL}; a fifth of the training and test labels flipped",
    partial(_tasks, ("noisy",), seeds=3),
    _compute,
)
