"""The measures of both papers, on the same networks.

See the chapter "Thirty years on".
"""

import math
from collections.abc import Iterator

import numpy as np
from torch import nn

from booklib.data.changes import with_wrong_labels
from booklib.data.images import load_images
from booklib.experiments.digit_pairs import signed, small_network
from booklib.experiments.later_bounds import HALVES, digits_task
from booklib.experiments.weight_size import odd_or_even
from booklib.methods.budget import layers_of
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
from paperlib.training.loop import error_rate, predict, train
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
SEEDS = 10  # each draws its own training sets and first weights
# The tasks of `same_tasks`, with their steps of training.
SAME_TASKS = {"0v1": 3000, "4v9": 3000, HALVES: 12_000}


def ordinary_network(
    split: Split,
    width: int,
    depth: int,
    seed: int,
    device: Device = None,
    steps: int = 1500,
) -> nn.Sequential:
    """Tanh layers and two logits, trained with no limit on their weights."""
    sizes = [split.x_train.shape[1], *[width] * depth, 2]
    model = dense_network(sizes, seed=seed, activation=nn.Tanh, init="torch")
    train(
        model,
        split.x_train,
        split.y_train,
        steps=steps,
        learning_rate=3e-3,
        batch_size=250,
        seed=seed,
        device=device,
    )
    return model


def jin_bound(evidence: Evidence, gap: float) -> float:
    """Theorem 3.2 on the error with delta_0 = gap; NaN if it does not apply."""
    dimension = evidence.train.shape[1]
    accuracy = theorems.theorem_3_2(
        total_cover=1 - uncovered(evidence.distances, dimension),
        dimension=dimension,
        max_loss=evidence.max_loss,
        delta_0=gap,
        delta_f=evidence.delta_f,
    )
    return math.nan if accuracy.value is None else 1 - accuracy.value


def same_task(
    split: Split, steps: int, seed: int, device: Device = None
) -> list[Row]:
    """Both papers on one ordinary network, and then each paper at its best."""
    x, y, x_test, y_test = split
    model = ordinary_network(
        split, width=64, depth=1, seed=seed, device=device, steps=steps
    )
    evidence = Evidence(model, x, y, x_test, y_test, device)
    gap = separation_gap(x, y, device=device).distance
    error = error_rate(model, x_test, y_test)
    right = round((1 - error) * len(y_test))
    bounds = {
        "theorem-3.2": jin_bound(evidence, gap),
        "l1-free": weight_certificate(model, x, 2 * y - 1).bound,
        "held-out": 1 - clopper_pearson(right, len(y_test)),
    }
    rows = [
        {"method": method, "bound": round_up(bound, 6), "test_error": error}
        for method, bound in bounds.items()
    ]

    # Jin et al. at best: Theorem 3.3 holds delta_f below half the gap.
    to_nearest = evidence.distances.min(axis=1)
    least = float(to_nearest.mean()) / (gap / 2)
    rows.append({"method": "theorem-3.2-floor", "bound": round_down(least, 6)})

    # Bartlett at best: a network that is trained under a budget.
    stretched = signed(split)
    x, y, x_test, y_test = stretched
    model = small_network(stretched, seed, device)
    error = float((y_test * predict(model, x_test)[:, 0].numpy() <= 0).mean())
    bound = round_up(weight_certificate(model, x, y).bound, 6)
    rows.append({"method": "l1-budget", "bound": bound, "test_error": error})
    return rows


def both_papers(model: nn.Module, split: Split, device: Device = None) -> Row:
    """The errors of a network, with the measures and the bounds of both papers."""
    x, y, x_test, y_test = split
    signs = 2 * y - 1
    layers = unit_layers(model)  # with one output, whose size is 1
    margin = np.median(signs * normalised_outputs(layers, x))

    evidence = Evidence(model, x, y, x_test, y_test, device)
    delta_f = evidence.bracket(eps=0.25)
    gap = separation_gap(x, y, device=device).distance
    return {
        "train_error": error_rate(model, x, y),
        "test_error": error_rate(model, x_test, y_test),
        "l1_size": math.prod(l1_size(layer) for layer in layers) / margin,
        "spectral_product": lipschitz_bound(model, method="product"),
        "delta_f_lower": delta_f.lower,
        "delta_f_upper": delta_f.upper,
        "jin_bound": jin_bound(evidence, gap),
        "bartlett_bound": weight_certificate(model, x, signs).bound,
    }


def later_norms(model: nn.Sequential, x: np.ndarray, y: np.ndarray) -> Row:
    """The measure of Section 5, and two path norms. Biases are left out."""
    logits = predict(model, x).double().numpy()
    margin = np.median((2 * y - 1) * (logits[:, 1] - logits[:, 0]))
    linears = layers_of(model)
    matrices = [layer.weight.detach().cpu().double().numpy() for layer in linears]
    spectral = math.prod(len(w) * np.linalg.norm(w, 2) ** 2 for w in matrices)

    def path_norm(p: int) -> float:
        # An entry of a product of matrices is a sum over the paths to it.
        powers = [np.abs(w) ** p for w in reversed(matrices)]
        return np.linalg.multi_dot(powers).sum() ** (1 / p)

    return {
        "spectral": spectral / margin**2,
        "l1_path": path_norm(1) / margin,
        "l2_path": path_norm(2) / margin,
    }


def _noisy_split(wrong: float, n: int, seed: int) -> Split:
    split = odd_or_even(n, seed)
    return split._replace(y_train=with_wrong_labels(split.y_train, wrong, seed))


def _compute_both_papers(
    context: TaskContext, width: int, depth: int, wrong: float, n: int, seed: int
) -> list[Row]:
    split = _noisy_split(wrong, n, seed)
    model = ordinary_network(split, width, depth, seed, context.device)
    return [both_papers(model, split, context.device)]


def _compute_norms(
    context: TaskContext, width: int, depth: int, wrong: float, n: int, seed: int
) -> list[Row]:
    split = _noisy_split(wrong, n, seed)
    model = ordinary_network(split, width, depth, seed, context.device)
    error = error_rate(model, split.x_test, split.y_test)
    return [
        {"test_error": error} | later_norms(model, split.x_train, split.y_train)
    ]


def _sweep_tasks() -> Iterator[Task]:
    """The baseline, and then one change of it at a time."""
    changed = [
        BASELINE | {axis: value}
        for axis, values in AXES.items()
        for value in values
        if value != BASELINE[axis]
    ]
    for settings in [BASELINE, *changed]:
        for seed in range(SEEDS):
            yield Task(settings | {"seed": seed}, seconds=4, data=("mnist",))


def _compute_same_task(
    context: TaskContext, digits: str, steps: int, seed: int
) -> list[Row]:
    split = digits_task(load_images("mnist", whole=True).flat(), digits)
    return same_task(split, steps, seed, context.device)


def _same_tasks() -> Iterator[Task]:
    for digits, steps in SAME_TASKS.items():
        settings = {"digits": digits, "steps": steps, "seed": 0}
        yield Task(settings, seconds=steps / 100, data=("mnist",))


_PROTOCOL = (
    "odd against even on MNIST at 14 x 14; tanh; cross-entropy; Adam at 3e-3; "
    "1,500 batches of 250"
)
BOTH_PAPERS = Experiment(
    "both_papers", _PROTOCOL, _sweep_tasks, _compute_both_papers
)
LATER_NORMS = Experiment("later_norms", _PROTOCOL, _sweep_tasks, _compute_norms)
SAME_TASK = Experiment(
    "same_tasks",
    "all of MNIST's training digits; 64 free tanh units, by Adam at 3e-3 in batches of 250; "
    "and the network of digit_pairs; delta = .05 for each bound",
    _same_tasks,
    _compute_same_task,
)
