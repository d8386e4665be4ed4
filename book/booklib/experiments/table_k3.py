"""Table K.3, for the chapter "Table 1 in full: the errors".

The chapter "Table K.3, cell by cell" compares it with the paper's.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import nn

from booklib.experiments import published
from booklib.experiments.variants import (
    CNN_SECONDS,
    extra_rows,
    is_mixed,
    load_variant,
    variant_settings,
)
from booklib.sweeps.tasks import Experiment, Row, Task, TaskContext, Where
from paperlib.datasets.split import Split
from paperlib.system.devices import Device, pick_device
from paperlib.training.loop import error_rate, predict, train
from paperlib.training.networks import dense_network

STEPS = 10_000


def dense_error(
    model: nn.Sequential, x: torch.Tensor, y: np.ndarray, mixed: bool
) -> float:
    """The error rate. The last layer is never in bfloat16, where logits tie."""
    if mixed:
        hidden = predict(model[:-1], x, mixed_precision=True)
        return error_rate(model[-1], hidden, y)
    return error_rate(model, x, y)


def error_curve(
    split: Split,
    hidden_layers: int,
    width: int,
    learning_rate: float,
    steps: int,
    seed: int,
    device: Device = None,
    every: int = 100,
    mixed: bool = False,
    checkpoint: Path | None = None,
) -> pd.Series:
    """Train one setting, and return its test error at each check, by step."""
    x_train, y_train, x_test, y_test = split
    test_inputs = torch.as_tensor(x_test, device=pick_device(device))
    sizes = [x_train.shape[1], *[width] * hidden_layers, int(y_train.max()) + 1]
    network = dense_network(sizes, seed=seed, dtype=test_inputs.dtype)  # Kaiming

    def check(_: nn.Module) -> Row:
        return {"error": dense_error(network, test_inputs, y_test, mixed)}

    history = train(  # by Adam, on the cross-entropy
        network,
        x_train,
        y_train,
        steps=steps,
        learning_rate=learning_rate,
        batch_size=300,
        callbacks=[check],
        every=every,
        mixed_precision=mixed,
        checkpoint=checkpoint,
        seed=seed,
        device=device,
    )
    return history.set_index("step").error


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
    device = context.device
    split = load_variant(
        dataset, variant, classes, device, precision=precision, **cnn
    )
    errors = error_curve(
        split,
        hidden_layers,
        width,
        learning_rate,
        steps,
        seed,
        device,
        mixed=is_mixed(precision),
        checkpoint=context.checkpoint,
    )
    cell = {
        "best_error": errors.min(),
        "best_step": errors.idxmin(),
        "final_error": errors.iloc[-1],
    }
    return [cell]


def _cells(row: Row, dimension: int, pays_for_cnn: int = 0) -> Iterator[Task]:
    """A row's twelve tasks. The cost of a conv row's CNN is counted with one of them."""
    added = {"precision": "float32"} | variant_settings(row["variant"])
    settings = published.table_k4()[published.SETTING].to_dict("records")
    for place, setting in enumerate(settings):
        width, hidden_layers = setting["width"], setting["hidden_layers"]
        weights = width * (dimension + width * (hidden_layers - 1))
        seconds = 20 + 2e-4 * weights
        if row["variant"] == "conv" and place == pays_for_cnn:
            seconds += CNN_SECONDS
        yield Task(
            row | setting | {"steps": STEPS, "seed": 0} | added,
            seconds,
            data=(row["dataset"],),
            added=tuple(added),
        )


def _tasks() -> Iterator[Task]:
    """Without ``--full``: all of MNIST, and the paper's best cell of each other set of pixels."""
    dimensions = published.table1().set_index(published.ROW).dimension
    for key, printed in published.table_k3().groupby(published.ROW, sort=False):
        row = printed[published.ROW].to_dict("records")[0]
        best = int(printed.error.argmin())  # of several, the smallest network
        cells = _cells(row, dimensions[key], pays_for_cnn=best)
        for place, task in enumerate(cells):
            best_of_pixels = place == best and row["variant"] != "conv"
            by_default = row["dataset"] == "mnist" or best_of_pixels
            yield replace(task, full_only=not by_default)


def _extra_tasks(where: Where) -> Iterator[Task]:
    for row, dimension in extra_rows(where):
        yield from _cells(row, dimension)


TABLE_K3 = Experiment(
    "table_k3",
    "ReLU, Kaiming-normal, Adam, batches of 300 drawn afresh, test error every 100 steps",
    _tasks,
    _compute,
    extra_tasks=_extra_tasks,
    shown_with="table1",
)


def size_of_test_set(dataset: str) -> int:
    """How many test images one of the paper's collections has, by its Appendix K."""
    return {"coil20": 240, "coil100": 1200}.get(dataset, 10_000)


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


def extra_cells(trained: pd.DataFrame) -> pd.DataFrame:
    """The twelve cells of each row that the paper lacks, with our errors where trained."""
    rows = published.not_printed(trained)[
        [*published.ROW, "name"]
    ].drop_duplicates()
    cells = rows.merge(published.table_k4(), "cross")
    return cells.merge(trained, "left", published.ROW + published.SETTING)


def extra_errors(trained: pd.DataFrame) -> pd.DataFrame:
    """:func:`least_errors` of the rows that the paper lacks, each with its ``name``."""
    cells = published.not_printed(trained).groupby([*published.ROW, "name"])
    return cells.best_error.agg(error="min", cells="count").reset_index()
