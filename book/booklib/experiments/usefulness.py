"""The bounds of Jin et al. on MNIST, for the chapter "How far from useful is the bound?"."""

from collections.abc import Sequence
from itertools import combinations
from pathlib import Path

import numpy as np

from booklib.data.images import load_images
from booklib.experiments.training_curves import train_digit_network
from booklib.sweeps.tasks import Experiment, Row, Task, TaskContext
from paperlib.certificates.evidence import Evidence
from paperlib.certificates.jin import held_out_bounds
from paperlib.datasets.split import Split
from paperlib.neighbors.by_class import nearest_by_class
from paperlib.neighbors.gap import separation_gap
from paperlib.reporting.rounding import round_down
from paperlib.system.devices import Device


def distances_by_task(split: Split, device: Device = None) -> list[Row]:
    """The empirical gap and the mean of R, for each pair of classes and for all."""
    x, y, x_test, y_test = split.flat()
    # From each test point (a row) to the nearest training point of each class.
    to_class = nearest_by_class(x, y, x_test, device=device)
    all_classes = tuple(range(to_class.shape[1]))

    gaps: dict[tuple[int, ...], float] = {}
    for pair in combinations(all_classes, 2):
        kept = np.isin(y, pair)
        gaps[pair] = separation_gap(x[kept], y[kept], device=device).distance
    gaps[all_classes] = min(gaps.values())

    rows = []
    for classes, gap in gaps.items():
        distance = to_class[np.isin(y_test, classes)][:, classes].min(axis=1)  # R
        row = {
            "classes": "v".join(map(str, classes)) if len(classes) == 2 else "all",
            "empirical_gap": gap,
            "mean_distance": distance.mean(),
            "test_points": len(distance),
            "within_half_gap": int((distance < gap / 2).sum()),
        }
        rows.append(row)
    return rows


def _compute_ceilings(context: TaskContext, dataset: str) -> list[Row]:
    return distances_by_task(load_images(dataset), context.device)


MNIST_CEILINGS = Experiment(
    "mnist_ceilings",
    "exact distances between the 55,000 training and 10,000 test images",
    lambda: [Task({"dataset": "mnist"}, 60, data=("mnist",))],
    _compute_ceilings,
)


def certificates_by_gap(
    split: Split,
    gaps: Sequence[float],
    epochs: int,
    seed: int,
    device: Device = None,
    checkpoint: Path | None = None,
) -> list[Row]:
    """The four certificates of Figure 6's network, for each assumed delta_0."""
    x, y, x_test, y_test = split.flat()
    model, _ = train_digit_network(
        x, y, epochs, seed, device=device, checkpoint=checkpoint
    )
    # The network's answers on both sets, and the distances between the sets.
    evidence = Evidence(model, x, y, x_test, y_test, device)
    reserve = evidence.eps
    measured = {
        "max_loss": evidence.max_loss,
        "lower": evidence.delta_f,  # lower <= delta_f <= upper
        "upper": evidence.bracket(reserve).upper if reserve > 0 else 0.0,
        "empirical_gap": separation_gap(x, y, device=device).distance,
        "mean_distance": evidence.distances.min(axis=1).mean(),
    }
    rows = []
    for gap in gaps:
        for bound in held_out_bounds(evidence, gap, delta=0.05):  # 95% confidence
            accuracy = round_down(bound.value or 0, 6)
            row = {"delta_0": gap, "certificate": bound.name, "accuracy": accuracy}
            rows.append(row | measured)
    return rows


def _compute_certificates(
    context: TaskContext, epochs: int, seed: int
) -> list[Row]:
    gaps = np.linspace(0.5, 8, 16).tolist()
    return certificates_by_gap(
        load_images("mnist"), gaps, epochs, seed, context.device, context.checkpoint
    )


MNIST_CERTIFICATES = Experiment(
    "mnist_certificates",
    "the network of Figure 6; Clopper-Pearson limits at 95% on the 10,000 test images",
    lambda: [Task({"epochs": 100, "seed": 0}, 90, data=("mnist",))],
    _compute_certificates,
)
