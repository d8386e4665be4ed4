"""Certificates from the size of the weights, for each pair of MNIST digits."""

import copy
import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, pairwise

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
from paperlib.weights.gaps import rademacher_complexity
from paperlib.weights.normal_form import unit_layers
from paperlib.weights.size_bound import (
    WeightCertificate,
    certificates_by_counting,
    weight_certificate,
)

POOLS, OBJECTIVES = (1, 2, 4, 7), ("squared error", "bound")
NEGLIGIBLE = 1e-4  # a weight no larger than this is not in use


def signed(split: Split) -> Split:
    """Flat inputs from [0, 1], and labels from {0, 1}, stretched to [-1, 1]."""
    return Split(*(2 * array - 1 for array in split.flat()))


def smoothed_bound(outputs: Tensor, labels: Tensor) -> Tensor:
    """A smooth stand-in for the margin error at 2^(-3/4), with a hinge for points far below it."""
    shortfall = 2**-0.75 - labels * outputs[:, 0]
    return (torch.sigmoid(shortfall / 0.03) + shortfall.relu()).mean()


def small_network(
    split: Split, objective: str, seed: int, device: Device = None, widths: Sequence[int] = (32,)
) -> nn.Sequential:
    """Tanh units and an output, each of l1 size 1, trained on a :func:`signed` split."""
    check_choice("objective", objective, OBJECTIVES)
    return train_within_budget(
        split.x_train,
        split.y_train,
        widths,
        [1] * (len(widths) + 1),
        steps=1500,
        batch_size=256,
        learning_rate=0.2,
        loss=smoothed_bound if objective == "bound" else squared_error,
        seed=seed,
        device=device,
    )


def _with_own_norm(certificate: WeightCertificate, x: np.ndarray) -> float:
    """The Rademacher route with Massart's lemma on the longest column of ``x``.

    A complexity that depends on the sample triples the confidence term.
    """
    m, price = len(x), math.log(2 / certificate.delta) + certificate.penalty
    longest = float(np.linalg.norm(x.astype(float), axis=0).max())
    first = (longest * math.sqrt(2 * math.log(2 * x.shape[1])) + math.sqrt(m)) / m  # with the bias
    complexity = rademacher_complexity(certificate.sizes, first, m)
    gap = 2 * complexity / certificate.margin + 3 * math.sqrt(price / (2 * m))
    return certificate.training_term + gap


def own_norm_bound(model: nn.Module, x: np.ndarray, y: np.ndarray) -> float:
    """That bound at delta = .05. Where pooling has made copies, the worse counting holds."""
    codes = (y > 0).astype(int)
    found = certificates_by_counting(unit_layers(model, x.shape[1:]), x, codes, 0.05)
    return max(map(_with_own_norm, found, (x[rows] for rows in counted_rows(x, codes))))


def _two_digits(first: int, second: int, pool: int = 1) -> Split:
    split = load_images("mnist", whole=True).only([first, second])
    return signed(split.mapped(lambda x: pooled(x, pool, np.max)))


def _answers(model: nn.Module, x: np.ndarray) -> np.ndarray:
    return np.where(predict(model, x)[:, 0] >= 0, 1, -1)


def _pair(
    context: TaskContext, first: int, second: int, pool: int, objective: str, seed: int
) -> list[Row]:
    split = _two_digits(first, second, pool)
    model = small_network(split, objective, seed, context.device)
    x, y = split[:2]
    certificate = weight_certificate(model, x, y)
    row = {
        "examples": len(x),
        "inputs": certificate.inputs,
        "weights": sum(part.numel() for part in model.parameters()),
        "test_error": (_answers(model, split.x_test) != split.y_test).mean(),
        "margin": certificate.margin,
        "margin_error": certificate.training_term,
        "penalty": certificate.penalty,
        "covering_gap": certificate.covering_gap,
        "rademacher_gap": certificate.rademacher_gap,
    }
    # Choosing afterwards among all networks and all three forms of the bound divides delta.
    split_delta = 0.05 / (3 * len(POOLS) * len(OBJECTIVES))
    found = {
        "certificate": certificate.bound,
        "own_norm": own_norm_bound(model, x, y),
        "ramp": weight_certificate(model, x, y, ramp=True).bound,
        "ramp_after_choice": weight_certificate(model, x, y, split_delta, ramp=True).bound,
    }
    return [row | {name: round_up(bound, 6) for name, bound in found.items()}]


def _linear_pair(context: TaskContext, first: int, second: int, seed: int) -> list[Row]:
    x, y, x_test, y_test = split = _two_digits(first, second)
    model = small_network(split, OBJECTIVES[0], seed, context.device, widths=())
    bound = round_up(weight_certificate(model, x, y).bound, 6)
    return [{"test_error": (_answers(model, x_test) != y_test).mean(), "certificate": bound}]


def anatomy(model: nn.Sequential, x: np.ndarray) -> Row:
    """How much of a two-layer network is in use, and how its answers at ``x`` depend on it."""
    pruned = copy.deepcopy(model).requires_grad_(False)
    for part in pruned.parameters():
        part[part.abs() <= NEGLIGIBLE] = 0
    answers, linearised = _answers(model, x), nn.Sequential(model[0], model[2])
    return {
        "weights": sum(part.numel() for part in pruned.parameters()),
        "weights_in_use": sum(int(part.count_nonzero()) for part in pruned.parameters()),
        "pixels_in_use": int(next(pruned.parameters()).any(dim=0).sum()),
        "test_images": len(x),
        "changed_by_pruning": int((_answers(pruned, x) != answers).sum()),
        "changed_by_linearising": int((_answers(linearised, x) != answers).sum()),
    }


def _pair_anatomy(context: TaskContext, first: int, second: int, seed: int) -> list[Row]:
    split = _two_digits(first, second)
    model = small_network(split, OBJECTIVES[0], seed, context.device)
    bound = round_up(weight_certificate(model, *split[:2]).bound, 6)
    return [anatomy(model, split.x_test) | {"certificate": bound}]


def _plain_tasks(pairs: Iterable[tuple[int, ...]]) -> list[Task]:
    return [Task({"first": a, "second": b, "seed": 0}, 5, data=("mnist",)) for a, b in pairs]


def _task(first: int, second: int, pool: int = 1, objective: str = OBJECTIVES[0]) -> Task:
    settings = {"first": first, "second": second, "pool": pool, "objective": objective, "seed": 0}
    return Task(settings, 5, data=("mnist",))


def _tightening_tasks() -> Iterator[Task]:
    return (_task(0, 1, pool, objective) for pool in POOLS for objective in OBJECTIVES)


_PROTOCOL = (
    "all 60,000 training digits, max-pooled, in [-1, 1]; 32 tanh units and one output, each of "
    "l1 size 1; 1,500 projected batches of 256; delta = .05"
)
DIGIT_PAIRS = Experiment(
    "digit_pairs", _PROTOCOL, lambda: [_task(*pair) for pair in combinations(range(10), 2)], _pair
)
TIGHTENING = Experiment("tightening", _PROTOCOL, _tightening_tasks, _pair)
LINEAR_PAIRS = Experiment(
    "linear_pairs",
    "as digit_pairs, with no hidden layer: one linear unit of l1 size 1",
    lambda: _plain_tasks(combinations(range(10), 2)),
    _linear_pair,
)
PAIR_ANATOMY = Experiment(
    "pair_anatomy",
    "the networks of digit_pairs for consecutive digits, without their weights of at most 1e-4, "
    "and without their tanh",
    lambda: _plain_tasks(pairwise(range(10))),
    _pair_anatomy,
)
