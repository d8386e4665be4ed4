"""Certificates from the size of the weights, for each pair of MNIST digits.

See the chapter "A certificate".
"""

import copy
import math
from collections.abc import Sequence
from itertools import combinations, pairwise, product

import numpy as np
import torch
from torch import Tensor, nn

from booklib.data.changes import pooled
from booklib.data.images import load_images
from booklib.methods.budget import squared_error, train_within_budget
from booklib.sweeps.tasks import Experiment, Row, Task, TaskContext
from paperlib.datasets.split import Split
from paperlib.errors import check_choice
from paperlib.inputs.counting import counted_rows
from paperlib.reporting.rounding import round_up
from paperlib.system.devices import Device
from paperlib.training.loop import predict
from paperlib.training.step import Loss
from paperlib.weights.gaps import rademacher_complexity
from paperlib.weights.normal_form import unit_layers
from paperlib.weights.size_bound import (
    certificates_by_counting,
    weight_certificate,
)

DELTA = 0.05
NEGLIGIBLE = 1e-4  # a weight no larger than this is not in use


def signed(split: Split) -> Split:
    """Flat inputs from [0, 1], and labels from {0, 1}, stretched to [-1, 1]."""
    return Split(*(2 * array - 1 for array in split.flat()))


def small_network(
    split: Split,
    seed: int,
    device: Device = None,
    widths: Sequence[int] = (32,),
    loss: Loss = squared_error,
) -> nn.Sequential:
    """Tanh units and an output, each with the budget 1, for a signed split."""
    return train_within_budget(
        split.x_train,
        split.y_train,
        widths,
        budgets=[1] * (len(widths) + 1),
        steps=1500,
        batch_size=256,
        learning_rate=0.2,
        loss=loss,
        seed=seed,
        device=device,
    )


def answers(model: nn.Module, x: np.ndarray) -> np.ndarray:
    """The sign of the output at each point."""
    return np.where(predict(model, x)[:, 0] >= 0, 1, -1)


def certify_pair(model: nn.Module, split: Split) -> Row:
    """The certificate and its parts, beside the test error that it never saw."""
    x, y, x_test, y_test = split
    certificate = weight_certificate(model, x, y, DELTA)
    return {
        "examples": len(x),
        "inputs": certificate.inputs,
        "weights": sum(part.numel() for part in model.parameters()),
        "test_error": (answers(model, x_test) != y_test).mean(),
        "margin": certificate.margin,
        "margin_error": certificate.training_term,
        "penalty": certificate.penalty,
        "covering_gap": certificate.covering_gap,
        "rademacher_gap": certificate.rademacher_gap,
        "certificate": round_up(certificate.bound, 6),
    }


def anatomy(model: nn.Sequential, x: np.ndarray) -> Row:
    """How much of a two-layer network is in use, and what its answers need."""
    pruned = copy.deepcopy(model).requires_grad_(False)
    weights = list(pruned.parameters())
    for part in weights:
        part[part.abs() <= NEGLIGIBLE] = 0

    hidden, _tanh, output = model
    linearised = nn.Sequential(hidden, output)

    original = answers(model, x)
    return {
        "weights": sum(part.numel() for part in weights),
        "weights_in_use": sum(int(part.count_nonzero()) for part in weights),
        "pixels_in_use": int(weights[0].any(dim=0).sum()),
        "test_images": len(x),
        "changed_by_pruning": int((answers(pruned, x) != original).sum()),
        "changed_by_linearising": int((answers(linearised, x) != original).sum()),
    }


def smoothed_bound(outputs: Tensor, labels: Tensor) -> Tensor:
    """A smooth margin error at t = 2^(-3/4), plus a pull on points far below t."""
    shortfall = 2**-0.75 - labels * outputs[:, 0]
    return (torch.sigmoid(shortfall / 0.03) + shortfall.relu()).mean()


# The networks of `tightening`: the side of the square that becomes one input, and the loss.
POOLS = (1, 2, 4, 7)
OBJECTIVES = {"squared error": squared_error, "bound": smoothed_bound}


def own_norm_bound(model: nn.Module, x: np.ndarray, y: np.ndarray) -> float:
    """The Rademacher route, with Massart's lemma on the longest column of x."""
    layers = unit_layers(model, x.shape[1:])
    codes = (y > 0).astype(int)
    certificates = certificates_by_counting(layers, x, codes, DELTA)
    bounds = []  # one for each way to count repeated rows
    for plain, rows in zip(certificates, counted_rows(x, codes), strict=True):
        m, n = x[rows].shape
        longest = float(np.linalg.norm(x[rows].astype(float), axis=0).max())
        massart = longest * math.sqrt(2 * math.log(2 * n))
        first_layer = (massart + math.sqrt(m)) / m  # the root is for the bias
        complexity = rademacher_complexity(plain.sizes, first_layer, m)
        price = math.log(2 / DELTA) + plain.penalty
        gap = 2 * complexity / plain.margin + 3 * math.sqrt(price / (2 * m))
        bounds.append(plain.training_term + gap)
    return max(bounds)


def other_bounds(model: nn.Module, x: np.ndarray, y: np.ndarray) -> Row:
    """Two more forms of the bound, and the ramp as the best of all that we try."""
    attempts = 3 * len(POOLS) * len(OBJECTIVES)  # three forms for each network
    ramp = weight_certificate(model, x, y, DELTA, ramp=True)
    after_choice = weight_certificate(model, x, y, DELTA / attempts, ramp=True)
    return {
        "own_norm": round_up(own_norm_bound(model, x, y), 6),
        "ramp": round_up(ramp.bound, 6),
        "ramp_after_choice": round_up(after_choice.bound, 6),
    }


def _two_digits(first: int, second: int, pool: int = 1) -> Split:
    split = load_images("mnist", whole=True).only([first, second])
    return signed(split.mapped(lambda x: pooled(x, pool, np.max)))


def _compute_pair(
    context: TaskContext,
    first: int,
    second: int,
    pool: int,
    objective: str,
    seed: int,
) -> list[Row]:
    check_choice("objective", objective, tuple(OBJECTIVES))
    split = _two_digits(first, second, pool)
    model = small_network(split, seed, context.device, loss=OBJECTIVES[objective])
    others = other_bounds(model, split.x_train, split.y_train)
    return [certify_pair(model, split) | others]


def _compute_linear(
    context: TaskContext, first: int, second: int, seed: int
) -> list[Row]:
    split = _two_digits(first, second)
    model = small_network(split, seed, context.device, widths=())
    row = certify_pair(model, split)
    return [{"test_error": row["test_error"], "certificate": row["certificate"]}]


def _compute_anatomy(
    context: TaskContext, first: int, second: int, seed: int
) -> list[Row]:
    split = _two_digits(first, second)
    model = small_network(split, seed, context.device)
    certificate = certify_pair(model, split)["certificate"]
    return [anatomy(model, split.x_test) | {"certificate": certificate}]


def _task(first: int, second: int, **network: int | str) -> Task:
    settings = {"first": first, "second": second, **network, "seed": 0}
    return Task(settings, seconds=5, data=("mnist",))


def _pair_tasks() -> list[Task]:
    return [
        _task(first, second, pool=1, objective="squared error")
        for first, second in combinations(range(10), 2)
    ]


def _tightening_tasks() -> list[Task]:
    return [
        _task(0, 1, pool=pool, objective=objective)
        for pool, objective in product(POOLS, OBJECTIVES)
    ]


_PROTOCOL = (
    "all 60,000 training digits, max-pooled, in [-1, 1]; 32 tanh units and one output, each of "
    "l1 size 1; 1,500 projected batches of 256; delta = .05"
)
DIGIT_PAIRS = Experiment("digit_pairs", _PROTOCOL, _pair_tasks, _compute_pair)
TIGHTENING = Experiment("tightening", _PROTOCOL, _tightening_tasks, _compute_pair)
LINEAR_PAIRS = Experiment(
    "linear_pairs",
    "as digit_pairs, with no hidden layer: one linear unit of l1 size 1",
    lambda: [_task(*pair) for pair in combinations(range(10), 2)],
    _compute_linear,
)
PAIR_ANATOMY = Experiment(
    "pair_anatomy",
    "the networks of digit_pairs for consecutive digits, without their weights of at most 1e-4, "
    "and without their tanh",
    lambda: [_task(*pair) for pair in pairwise(range(10))],
    _compute_anatomy,
)
