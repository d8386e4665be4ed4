"""The measures of both papers, on the same networks."""

import math
from collections.abc import Iterator

import numpy as np
from torch import nn

from booklib.data.changes import with_wrong_labels
from booklib.data.images import load_images
from booklib.experiments.digit_pairs import OBJECTIVES, signed, small_network
from booklib.experiments.later_bounds import HALVES, digits_task
from booklib.experiments.weight_size import odd_or_even
from booklib.sweeps.tasks import Experiment, Row, Task, TaskContext
from paperlib.certificates.evidence import Evidence
from paperlib.cover.definition import uncovered
from paperlib.datasets.split import Split
from paperlib.neighbors.gap import separation_gap
from paperlib.reporting.rounding import round_down, round_up
from paperlib.smoothness import theorems
from paperlib.smoothness.held_out import clopper_pearson
from paperlib.smoothness.lipschitz import lipschitz_bound
from paperlib.system.devices import Device
from paperlib.training.loop import predict, train
from paperlib.training.networks import dense_network
from paperlib.weights.normal_form import l1_size, normalised_outputs, unit_layers
from paperlib.weights.size_bound import weight_certificate

BASELINE = {"width": 32, "depth": 1, "wrong": 0.0, "n": 1000}
AXES = {
    "width": (8, 32, 128, 512),
    "depth": (1, 2, 3, 4),
    "wrong": (0.0, 0.1, 0.2, 0.4),
    "n": (250, 1000, 4000, 8000),
}
SAME_TASKS = {"0v1": 3000, "4v9": 3000, HALVES: 12_000}  # with their steps of training


def free_network(
    split: Split, width: int, depth: int, seed: int, steps: int = 1500, device: Device = None
) -> nn.Sequential:
    """A tanh network with two logits, trained on labels 0 and 1 with no limit on its weights."""
    x, y = split[:2]
    sizes = [x.shape[1], *[width] * depth, 2]
    model = dense_network(sizes, seed=seed, activation=nn.Tanh, init="torch")
    train(model, x, y, steps=steps, learning_rate=3e-3, batch_size=250, seed=seed, device=device)
    return model


def _jin_bound(seen: Evidence, gap: float) -> float:
    """Theorem 3.2 on the error, with delta_0 as large as the training set's ``gap`` allows."""
    dimension = seen.train.shape[1]
    jin = theorems.theorem_3_2(
        total_cover=1 - uncovered(seen.distances, dimension),
        dimension=dimension,
        max_loss=seen.max_loss,
        delta_0=gap,
        delta_f=seen.delta_f,
    )
    return math.nan if jin.value is None else 1 - jin.value


def _error(model: nn.Module, x: np.ndarray, y: np.ndarray) -> float:
    return float((predict(model, x).argmax(1).numpy() != y).mean())


def both_papers(model: nn.Module, split: Split, device: Device = None) -> Row:
    """The measures and the bounds of both papers for a :func:`free_network`."""
    x, y = split[:2]
    seen, layers = Evidence(model, *split, device), unit_layers(model)
    bracket = seen.bracket(0.25)
    margin = np.median((2 * y - 1) * normalised_outputs(layers, x))
    return {
        "train_error": _error(model, x, y),
        "test_error": _error(model, *split[2:]),
        "l1_size": math.prod(map(l1_size, layers)) / margin,
        "spectral_product": lipschitz_bound(model, method="product"),
        "delta_f_lower": bracket.lower,
        "delta_f_upper": bracket.upper,
        "jin_bound": _jin_bound(seen, separation_gap(x, y, device=device).distance),
        "bartlett_bound": weight_certificate(model, x, 2 * y - 1).bound,
    }


def later_norms(model: nn.Sequential, x: np.ndarray, y: np.ndarray) -> Row:
    """The measure in Section 5 of Jin et al., and two path norms, each over the median margin.

    The margin is the right logit less the wrong one. Biases are left out.
    """
    logits = predict(model, x).double().numpy()
    margin = np.median((2 * y - 1) * (logits[:, 1] - logits[:, 0]))
    weights = [w.detach().cpu().double().numpy() for w in model.parameters() if w.ndim == 2]
    spectral = math.prod(len(w) * np.linalg.norm(w, 2) ** 2 for w in weights)

    def path_norm(power: int) -> float:
        total = np.linalg.multi_dot([np.abs(w) ** power for w in weights[::-1]]).sum()
        return float(total ** (1 / power) / margin)

    return {"spectral": spectral / margin**2, "l1_path": path_norm(1), "l2_path": path_norm(2)}


def _noisy(wrong: float, n: int, seed: int) -> Split:
    split = odd_or_even(n, seed)
    return split._replace(y_train=with_wrong_labels(split.y_train, wrong, seed))


def _compare(
    context: TaskContext, width: int, depth: int, wrong: float, n: int, seed: int
) -> list[Row]:
    split = _noisy(wrong, n, seed)
    model = free_network(split, width, depth, seed, device=context.device)
    return [both_papers(model, split, context.device)]


def _norms(
    context: TaskContext, width: int, depth: int, wrong: float, n: int, seed: int
) -> list[Row]:
    split = _noisy(wrong, n, seed)
    model = free_network(split, width, depth, seed, device=context.device)
    return [{"test_error": _error(model, *split[2:])} | later_norms(model, *split[:2])]


def _compare_tasks() -> Iterator[Task]:
    changes = [
        {axis: value}
        for axis, values in AXES.items()
        for value in values
        if value != BASELINE[axis]
    ]
    for change in [{}, *changes]:
        for seed in range(3):
            yield Task(BASELINE | change | {"seed": seed}, 4, data=("mnist",))


def _same_task(context: TaskContext, digits: str, steps: int, seed: int) -> list[Row]:
    split, device = digits_task(load_images("mnist", whole=True).flat(), digits), context.device
    x, y, x_test, y_test = split
    free = free_network(split, 64, 1, seed, steps, device)
    seen, gap = Evidence(free, *split, device), separation_gap(x, y, device=device).distance
    error = _error(free, x_test, y_test)
    right = round((1 - error) * len(y_test))
    bounded = {
        "theorem-3.2": _jin_bound(seen, gap),
        "l1-free": weight_certificate(free, x, 2 * y - 1).bound,
        "held-out": 1 - clopper_pearson(right, len(y_test)),
    }
    rows = [{"method": m, "bound": round_up(b, 6), "test_error": error} for m, b in bounded.items()]
    # Theorem 3.3 holds delta_f below half the gap, whatever the network.
    floor = float(seen.distances.min(1).mean()) / (gap / 2)
    rows.append({"method": "theorem-3.2-floor", "bound": round_down(floor, 6)})
    x, y, x_test, y_test = split = signed(split)
    small = small_network(split, OBJECTIVES[0], seed, device)
    error = float((y_test * predict(small, x_test)[:, 0].numpy() <= 0).mean())
    bound = round_up(weight_certificate(small, x, y).bound, 6)
    return [*rows, {"method": "l1-budget", "bound": bound, "test_error": error}]


_PROTOCOL = (
    "odd against even on MNIST at 14 x 14; tanh; cross-entropy; Adam at 3e-3; 1,500 batches of 250"
)
BOTH_PAPERS = Experiment("both_papers", _PROTOCOL, _compare_tasks, _compare)
LATER_NORMS = Experiment("later_norms", _PROTOCOL, _compare_tasks, _norms)
SAME_TASK = Experiment(
    "same_tasks",
    "all of MNIST's training digits; 64 free tanh units, by Adam at 3e-3 in batches of 250; "
    "and the network of digit_pairs; delta = .05 for each bound",
    lambda: [
        Task({"digits": digits, "steps": steps, "seed": 0}, steps / 100, data=("mnist",))
        for digits, steps in SAME_TASKS.items()
    ],
    _same_task,
)
