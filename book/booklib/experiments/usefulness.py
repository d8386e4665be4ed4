"""How far the bounds of Jin et al. are from useful on MNIST, for each assumed separation gap."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from booklib.data.images import load_images
from booklib.sweeps.tasks import Experiment, Row, Task, TaskContext
from paperlib.certificates.evidence import Evidence
from paperlib.certificates.jin import held_out_bounds
from paperlib.datasets.split import Split
from paperlib.neighbors.by_class import nearest_by_class
from paperlib.neighbors.gap import separation_gap
from paperlib.reporting.rounding import round_down
from paperlib.training.loop import train
from paperlib.training.networks import dense_network


def certificates_by_gap(
    context: TaskContext, split: Split, gaps: Sequence[float], epochs: int, seed: int
) -> list[Row]:
    """Train Figure 6's network, and take the four certificates under each assumed delta_0."""
    x, y, x_test, y_test = split.flat()
    model = dense_network([x.shape[1], 100, 100, int(y.max()) + 1], seed=seed)
    train(
        model,
        x,
        y,
        steps=epochs * -(-len(x) // 300),
        batch_size=300,
        sampling="epochs",
        checkpoint=context.checkpoint,
        seed=seed,
        device=context.device,
    )
    seen = Evidence(model, x, y, x_test, y_test, context.device)
    bracket = seen.bracket(seen.eps) if seen.eps > 0 else None
    lower, upper = (bracket.lower, bracket.upper) if bracket else (0.0, 0.0)
    shared = {
        "max_loss": seen.max_loss,
        "lower": lower,
        "upper": upper,
        "empirical_gap": separation_gap(x, y, device=context.device).distance,
        "mean_distance": seen.distances.min(1).mean(),
    }
    return [
        {
            "delta_0": gap,
            "certificate": bound.name,
            "accuracy": round_down((bound.value or 0), 6),
            **shared,
        }
        for gap in gaps
        for bound in held_out_bounds(seen, gap, delta=0.05)
    ]


def _mnist(context: TaskContext, epochs: int, seed: int) -> list[Row]:
    gaps = [half / 2 for half in range(1, 17)]
    return certificates_by_gap(context, load_images("mnist"), gaps, epochs, seed)


MNIST_CERTIFICATES = Experiment(
    "mnist_certificates",
    "the network of Figure 6; Clopper-Pearson limits at 95% on the 10,000 test images",
    lambda: [Task({"epochs": 100, "seed": 0}, 90, data=("mnist",))],
    _mnist,
)


def distances_by_task(context: TaskContext, split: Split) -> list[Row]:
    """What caps Theorem 3.2 for every network: for each pair of classes, and for all at once."""
    x, y, x_test, y_test = split.flat()
    to_class = nearest_by_class(x, y, x_test, device=context.device)
    classes = range(to_class.shape[1])
    gaps: dict[tuple[int, ...], float] = {}
    for pair in combinations(classes, 2):
        kept = np.isin(y, pair)
        gaps[pair] = separation_gap(x[kept], y[kept], device=context.device).distance
    gaps[tuple(classes)] = min(gaps.values())
    rows = []
    for chosen, gap in gaps.items():
        distance = to_class[np.isin(y_test, chosen)][:, chosen].min(1)
        rows.append(
            {
                "classes": "v".join(map(str, chosen)) if len(chosen) == 2 else "all",
                "empirical_gap": gap,
                "mean_distance": distance.mean(),
                "test_points": len(distance),
                "within_half_gap": int((distance < gap / 2).sum()),
            }
        )
    return rows


MNIST_CEILINGS = Experiment(
    "mnist_ceilings",
    "exact distances between the 55,000 training and 10,000 test images",
    lambda: [Task({"dataset": "mnist"}, 60, data=("mnist",))],
    lambda context, dataset: distances_by_task(context, load_images(dataset)),
)
