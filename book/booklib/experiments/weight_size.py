"""The size of the weights against their number."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from booklib.data.changes import pooled, with_wrong_labels
from booklib.data.images import load_images
from booklib.methods.budget import train_within_budget
from booklib.sweeps.tasks import Experiment, Row, Task, TaskContext
from paperlib.datasets.split import Split
from paperlib.errors import check_choice
from paperlib.training.loop import predict
from paperlib.weights.size_bound import weight_certificate

FIXED_WIDTH, FIXED_BUDGET = 100, 8.0
WRONG_SHARE = 0.2


def odd_or_even(n: int, seed: int) -> Split:
    """``n`` MNIST digits at 14 x 14, with label 1 for odd and 0 for even."""
    split = load_images("mnist").subsample(n, seed).mapped(lambda x: pooled(x, 2)).flat()
    return split._replace(y_train=split.y_train % 2, y_test=split.y_test % 2)


def budget_run(
    context: TaskContext, split: Split, width: int, budget: float, seed: int, steps: int = 800
) -> Row:
    """Train two tanh layers with one budget for all units, on labels 0 and 1."""
    x, x_test, y, y_test = split.x_train, split.x_test, 2 * split.y_train - 1, 2 * split.y_test - 1
    model = train_within_budget(
        x,
        y,
        [width],
        [budget, budget],
        steps=steps,
        learning_rate=0.02,
        seed=seed,
        device=context.device,
    )
    margins = y * predict(model, x)[:, 0].numpy()
    low, median, high = np.quantile(margins, [0.1, 0.5, 0.9])
    return {
        "weights": sum(part.numel() for part in model.parameters()),
        "train_error": (margins <= 0).mean(),
        "test_error": (y_test * predict(model, x_test)[:, 0].numpy() <= 0).mean(),
        "margin_low": float(low),
        "margin_median": float(median),
        "margin_high": float(high),
        "certificate": weight_certificate(model, x, y).bound,
    }


def _sweep(context: TaskContext, width: int, budget: float, labels: str, seed: int) -> list[Row]:
    check_choice("labels", labels, ("real", "random", "noisy"))
    split = odd_or_even(1000, seed)
    if labels == "random":
        rng = np.random.default_rng([seed, 1])
        split = split._replace(
            y_train=rng.integers(2, size=1000), y_test=rng.integers(2, size=len(split.y_test))
        )
    elif labels == "noisy":
        split = split._replace(
            y_train=with_wrong_labels(split.y_train, WRONG_SHARE, seed),
            y_test=with_wrong_labels(split.y_test, WRONG_SHARE, seed),
        )
    return [budget_run(context, split, width, budget, seed)]


def _sweep_tasks(kinds: Sequence[str], seeds: int) -> Iterator[Task]:
    sizes = [(width, FIXED_BUDGET) for width in (4, 20, 500)]
    for width, budget in sizes + [(FIXED_WIDTH, 2.0**power) for power in range(6)]:
        for labels in kinds:
            for seed in range(seeds):
                settings = {"width": width, "budget": budget, "labels": labels, "seed": seed}
                yield Task(settings, 1 + width / 40, data=("mnist",))


_PROTOCOL = (
    "odd against even on 1,000 MNIST digits at 14 x 14; two tanh layers under an l1 budget; "
    "squared error; 800 projected full-batch steps"
)
WEIGHT_SWEEP = Experiment(
    "weight_sweep", _PROTOCOL, partial(_sweep_tasks, ("real", "random"), 5), _sweep
)
NOISY_SWEEP = Experiment(
    "noisy_sweep",
    f"{_PROTOCOL}; a fifth of the training and test labels flipped",
    partial(_sweep_tasks, ("noisy",), 3),
    _sweep,
)
