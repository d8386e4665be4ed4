"""Smoothness during training: Table 2, Figures 5 and 6, and stopping at the peak."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd
import torch
from torch import nn

from booklib.data.changes import with_wrong_labels
from booklib.data.images import load_images
from booklib.data.toy import Problem, interval_problem, ring_problem
from booklib.methods.accuracy import c_accuracy
from booklib.methods.grid_estimate import grid_estimate
from booklib.sweeps.tasks import Experiment, Row, Task, TaskContext
from paperlib.datasets.split import Split
from paperlib.models.classifier import losses
from paperlib.reporting.rounding import round_down, round_up
from paperlib.smoothness.lipschitz import lipschitz_bound
from paperlib.smoothness.modulus import inverse_modulus
from paperlib.training.loop import Callback, error_rate, predict, train
from paperlib.training.networks import dense_network


def toy_network(dimension: int, seed: int) -> nn.Sequential:
    """The paper's "3-layer" network: two hidden layers of 30 units, in float64."""
    return dense_network([dimension, 30, 30, 2], seed=seed, dtype=torch.float64)


def watch(problem: Problem) -> Callback:
    """A callback for the losses, the accuracy and the bracket of delta_f(exp(-max loss) - 1/2)."""
    single, targets = problem.single, problem.tags / problem.tags.sum(1, keepdims=True)

    def measure(model: nn.Module) -> Row:
        max_loss = losses(predict(model, problem.x_train).numpy(), problem.y_train).max()
        eps = math.exp(-max_loss) - 0.5
        bracket = inverse_modulus(model, eps) if eps > 0 else None
        log_p = predict(model, problem.x_test).log_softmax(1).numpy()
        test_loss = -np.einsum("nk,nk->n", targets, log_p)  # the buffer's target is (1/2, 1/2)
        return {
            "max_loss": max_loss,
            "lower": bracket.lower if bracket else 0.0,
            "upper": bracket.upper if bracket else 0.0,
            "test_loss": test_loss.mean(),
            "test_loss_outside": test_loss[single].mean(),
            "accuracy": c_accuracy(np.exp(log_p), problem.tags, 0.5),
        }

    return measure


def toy_history(problem: Problem, steps: int, seed: int) -> pd.DataFrame:
    """Train under the protocol of Section 4.2.1, measuring every 10 steps."""
    model = toy_network(problem.x_train.shape[1], seed)
    return train(
        model,
        problem.x_train,
        problem.y_train,
        steps=steps,
        callbacks=[watch(problem)],
        device="cpu",
    )


def _toy(context: TaskContext, dimension: int, n: int, steps: int, seed: int) -> list[Row]:
    problem = interval_problem(n) if dimension == 1 else ring_problem(math.isqrt(n))
    history = toy_history(problem, steps, seed)
    # Short numbers keep the file small; the bracket is rounded outward.
    history["lower"], history["upper"] = (
        round_down(history.lower, 7),
        round_up(history.upper, 7),
    )
    rows = history.round(7).to_dict("records")
    if dimension == 2:  # the authors' estimate is costly, so it is taken at the peak only
        peak = rows[history.upper.argmax()]
        model = toy_network(2, seed)
        train(model, problem.x_train, problem.y_train, steps=peak["step"], device="cpu")
        peak["grid_estimate"] = grid_estimate(model, math.exp(-peak["max_loss"]) - 0.5)
    return rows


def _toy_tasks() -> Iterator[Task]:
    for seed in range(10):
        for n in (10, 20, 40, 80):
            yield Task({"dimension": 1, "n": n, "steps": 1000, "seed": seed}, 1)
        yield Task({"dimension": 2, "n": 400, "steps": 2000, "seed": seed}, 80)


def epoch_history(
    split: Split,
    epochs: int,
    seed: int,
    *,
    held_out: int = 0,
    wrong: float = 0.0,
    batch_size: int = 300,
    context: TaskContext | None = None,
) -> pd.DataFrame:
    """Train Figure 6's network and measure after each epoch.

    Args:
        held_out: Keep this many training points back for validation.
        wrong: The share of wrong labels, among the validation points too.
    """
    context = context or TaskContext()
    x, y, x_test, y_test = split.flat()
    y, n = with_wrong_labels(y, wrong, seed), len(y) - held_out
    model = dense_network(
        [x.shape[1], 100, 100, int(y.max()) + 1], seed=seed, dtype=torch.as_tensor(x).dtype
    )

    def measure(_: nn.Module) -> Row:
        logits = predict(model, x_test).numpy()
        return {
            "train_loss": losses(predict(model, x[:n]).numpy(), y[:n]).mean(),
            "test_loss": losses(logits, y_test).mean(),
            "test_error": (logits.argmax(1) != y_test).mean(),
            "validation_error": error_rate(model, x[n:], y[n:]) if held_out else math.nan,
            "spectral_product": lipschitz_bound(model, method="product"),
        }

    per_epoch = -(-n // batch_size)
    history = train(
        model,
        x[:n],
        y[:n],
        steps=epochs * per_epoch,
        batch_size=batch_size,
        sampling="epochs",
        callbacks=[measure],
        every=per_epoch,
        checkpoint=context.checkpoint,
        seed=seed,
        device=context.device,
    )
    return history.assign(step=history.step // per_epoch).rename(columns={"step": "epoch"})


def _mnist(context: TaskContext, wrong: float, held_out: int, epochs: int, seed: int) -> list[Row]:
    history = epoch_history(
        load_images("mnist"), epochs, seed, held_out=held_out, wrong=wrong, context=context
    )
    return history.round(6).to_dict("records")


def _mnist_tasks() -> Iterator[Task]:
    for wrong in (0.0, 0.2):
        for held_out in (0, 5000):
            for seed in range(3):
                settings = {"wrong": wrong, "held_out": held_out, "epochs": 100, "seed": seed}
                yield Task(settings, 60, data=("mnist",))


TOY_SMOOTHNESS = Experiment(
    "toy_smoothness",
    "two hidden layers of 30, Kaiming-normal, full-batch Adam at 1e-3, float64, every 10 steps",
    _toy_tasks,
    _toy,
    cpu_only=True,  # the networks are tiny, and the bracket is NumPy's work
)
MNIST_SMOOTHNESS = Experiment(
    "mnist_smoothness",
    "two hidden layers of 100, Kaiming-normal, Adam at 1e-3, shuffled batches of 300, float32",
    _mnist_tasks,
    _mnist,
)
