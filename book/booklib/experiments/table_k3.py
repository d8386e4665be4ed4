"""Table K.3: the test error of dense networks under the twelve settings of Table K.4."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import nn

from booklib.experiments import published
from booklib.experiments.variants import CNN_SECONDS, is_mixed, load_variant, variant_settings
from booklib.sweeps.tasks import Experiment, Row, Task, TaskContext
from paperlib.datasets.split import Split
from paperlib.training.loop import error_rate, predict, train
from paperlib.training.networks import dense_network


def dense_error(model: nn.Sequential, x: torch.Tensor, y: np.ndarray, mixed: bool) -> float:
    """The error rate, with the last layer always in float32 so that logits do not tie."""
    if mixed:
        return error_rate(model[-1], predict(model[:-1], x, mixed_precision=True), y)
    return error_rate(model, x, y)


def train_setting(
    context: TaskContext,
    split: Split,
    sizes: list[int],
    rate: float,
    steps: int,
    seed: int,
    precision: str = "float32",
) -> Row:
    """Train one cell of the table, checking the test error every 100 steps."""
    model = dense_network(sizes, seed=seed)
    mixed = is_mixed(precision)
    x_test, y_test = torch.as_tensor(split.x_test, device=context.device), split.y_test
    history = train(
        model,
        split.x_train,
        split.y_train,
        steps=steps,
        learning_rate=rate,
        batch_size=300,
        callbacks=[lambda _: {"error": dense_error(model, x_test, y_test, mixed)}],
        every=100,
        mixed_precision=mixed,
        checkpoint=context.checkpoint,
        seed=seed,
        device=context.device,
    )
    return {
        "best_error": history.error.min(),
        "best_step": history.step[history.error.idxmin()],
        "final_error": history.error.iloc[-1],
    }


def _compute(
    context: TaskContext,
    dataset: str,
    variant: str,
    classes: int,
    hidden_layers: int,
    width: int,
    learning_rate: float,
    steps: int,
    seed: int,
    precision: str,
    **cnn: Any,
) -> list[Row]:
    split = load_variant(dataset, variant, classes, context.device, precision=precision, **cnn)
    sizes = [split.x_train.shape[1], *[width] * hidden_layers, classes]
    return [train_setting(context, split, sizes, learning_rate, steps, seed, precision)]


def _tasks() -> Iterator[Task]:
    dimensions = published.table1().set_index(published.ROW).dimension
    for row, cells in published.table_k3().groupby(published.ROW, sort=False):
        dataset, variant, _ = row
        best = cells.error.idxmin()  # the first, and so the smallest, of the paper's best settings
        for index, cell in cells.iterrows():
            weights = cell.width * (dimensions[row] + cell.width * (cell.hidden_layers - 1))
            settings = cell[published.ROW + published.SETTING].to_dict()
            added = {"precision": "float32"} | variant_settings(str(variant))
            yield Task(
                settings | {"steps": 10_000, "seed": 0} | added,
                seconds=20 + 2e-4 * weights + CNN_SECONDS * (variant == "conv" and index == best),
                data=(str(dataset),),
                full_only=variant == "conv" or (dataset != "mnist" and index != best),
                added=tuple(added),
            )


TABLE_K3 = Experiment(
    "table_k3",
    "ReLU, Kaiming-normal, Adam, batches of 300 drawn afresh, test error every 100 steps",
    _tasks,
    _compute,
)


def cells_beside_printed(trained: pd.DataFrame) -> pd.DataFrame:
    """All 180 cells of Table K.3, with ours where trained.

    ``name`` is the row in words. ``miss`` is our best error less the paper's ``error_printed``.
    """
    printed = published.table_k3().rename(columns={"error": "error_printed"})
    cells = printed.merge(trained, "left", published.ROW + published.SETTING)
    # Rounded, so that a miss of exactly 0.02 is not taken for a hair more.
    miss = (cells.best_error - cells.error_printed).round(9)
    return cells.assign(name=published.row_names(cells), miss=miss)


def least_errors(trained: pd.DataFrame) -> pd.DataFrame:
    """Table 1's last column: each row's least ``error``, and the number of ``cells`` behind it."""
    cells = cells_beside_printed(trained).groupby(published.ROW, sort=False)
    return cells.best_error.agg(error="min", cells="count").reset_index()
