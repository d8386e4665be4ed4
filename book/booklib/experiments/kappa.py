"""Figures 7 and 8: the peak of delta_f / delta_T as the network and the data grow.

See the chapter "Figure 7: smoothness and the size of the network".
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from scipy.special import expit
from torch import nn

from booklib.data.toy import gaussian_process_labels
from booklib.experiments import published
from booklib.methods.ensemble import Ensemble, Snapshot
from booklib.methods.grid_estimate import first_violation
from booklib.sweeps.tasks import Experiment, Row, Task, TaskContext
from paperlib.models.dense import Layer
from paperlib.reporting.rounding import round_down
from paperlib.smoothness.enclosures import Polyline, linear_pieces
from paperlib.smoothness.modulus import polyline_modulus
from paperlib.system.devices import Device, pick_device
from paperlib.training.networks import dense_network

SETTING = ["hidden_layers", "width", "n"]  # the columns that make up a Setting
GRID = np.linspace(0, 1, 10_000)
MAX_STEPS = 10_000
EVERY = 10  # steps from one check to the next
REPEATS = 50  # the paper's runs for each setting


@dataclass(frozen=True)
class Setting:
    """A network's shape, and the number n of evenly spaced training points."""

    hidden_layers: int
    width: int
    n: int

    def draw(self, seed: int) -> tuple[nn.Sequential, np.ndarray]:
        """The initial network and the labels of one run."""
        rng = np.random.default_rng([seed, self.hidden_layers, self.width, self.n])
        labels = gaussian_process_labels(self.n, rng)
        sizes = [1] + [self.width] * self.hidden_layers + [2]
        network = dense_network(
            sizes, seed=int(rng.integers(2**31)), init="torch", dtype=torch.float64
        )
        return network, labels


def draw_ensemble(
    setting: Setting, seeds: Sequence[int], device: Device
) -> Ensemble:
    """The seeds' networks, each with its own labels, stacked into one batch."""
    networks, labels = zip(*map(setting.draw, seeds), strict=True)
    x = torch.linspace(0, 1, setting.n, dtype=torch.float64, device="cpu")[:, None]
    y = torch.from_numpy(np.stack(labels))
    return Ensemble(networks, x, y, pick_device(device))


def polyline_of(network: Snapshot) -> Polyline:
    """A ReLU network's logits on [0, 1], which are straight between its kinks."""
    *hidden, last = network.layers
    layers = [Layer(weight, bias, "relu") for weight, bias in hidden]
    return linear_pieces([*layers, Layer(*last)])


def on_the_grid(line: Polyline, eps: float) -> float:
    """The authors' estimate of delta_f(eps), from 10,000 evenly spaced points."""
    lead = line.logits[:, 1] - line.logits[:, 0]
    probability = expit(np.interp(GRID, line.knots, lead))
    return first_violation(probability, eps) / (len(GRID) - 1)


@dataclass
class FirstFall:
    """The authors' rule for one run: stop when delta_f falls, and keep its peak."""

    n: int
    steps: int = 0
    stopped: bool = False
    status: str = "never fitted"
    peak: float = 0.0
    at_peak: tuple[Polyline, float] | None = None  # the network, and its reserve

    def check(self, step: int, network: Snapshot) -> None:
        self.steps = step
        reserve = network.least_confidence - 0.5
        if math.isnan(reserve):
            self.status = "diverged"
            self.stopped = True
        elif reserve <= 0:  # so delta_f is 0
            self.stopped = self.peak > 0
        else:
            self.status = "ok"
            line = polyline_of(network)
            delta_f = on_the_grid(line, reserve)
            self.stopped = delta_f < self.peak
            if not self.stopped:
                self.peak = delta_f
                self.at_peak = line, reserve

    def result(self) -> Row:
        """The peak over delta_T = 1 / (n - 1): on the grid, and certified."""
        certified = polyline_modulus(*self.at_peak).lower if self.at_peak else 0.0
        return {
            "status": self.status,
            "ratio": self.peak * (self.n - 1),
            "certified_ratio": round_down(certified * (self.n - 1), 6),
            "steps": self.steps,
        }


def run_seeds(
    setting: Setting, seeds: Sequence[int], device: Device = None
) -> list[Row]:
    """Train a network for each seed, all at once, until the rule stops each."""
    ensemble = draw_ensemble(setting, seeds, device)
    runs = [FirstFall(setting.n) for _ in seeds]
    for step in range(EVERY, MAX_STEPS + 1, EVERY):  # 10, 20, ..., 10,000
        for _ in range(EVERY):
            ensemble.step()  # full-batch Adam
        networks = ensemble.snapshots()
        for member, network in zip(ensemble.members, networks, strict=True):
            runs[member].check(step, network)
        ensemble.keep(lambda member: not runs[member].stopped)
        if not ensemble.members:
            break
    return [{"seed": seed} | runs[i].result() for i, seed in enumerate(seeds)]


def _weight_count(setting: Setting) -> int:
    """About how many weights a network has."""
    return setting.width * (4 + setting.width * (setting.hidden_layers - 1))


def seconds_per_run(setting: Setting) -> float:
    """A rough cost on one CPU core."""
    weights = _weight_count(setting)
    seconds = 0.05 + 4e-7 * weights
    if setting.n >= 100:
        seconds += 6e-6 * setting.n * weights**0.5
    return seconds


def _ensemble_size(setting: Setting, device: torch.device) -> int:
    """How many networks to train at once. It changes a run only by rounding."""
    activations = setting.n * setting.width * setting.hidden_layers
    numbers = _weight_count(setting) + activations
    if device.type != "cpu":
        return max(1, 50_000_000 // numbers)
    if setting.n >= 100:  # a network that trains alone can skip its dead units
        return 1
    return max(1, 600_000 // numbers)


def _compute(
    context: TaskContext,
    hidden_layers: int,
    width: int,
    n: int,
    repeats: int,
    first_seed: int,
) -> list[Row]:
    setting = Setting(hidden_layers, width, n)
    at_once = _ensemble_size(setting, context.device)
    rows: list[Row] = []
    # As in the paper, a run that never fits is replaced. Here it also stays on record.
    while lacking := repeats - sum(row["status"] == "ok" for row in rows):
        if len(rows) + lacking > 100 * repeats:
            fitted = repeats - lacking
            raise RuntimeError(f"{len(rows)} runs gave only {fitted} that fit")
        start = first_seed + len(rows)
        seeds = range(start, start + min(at_once, lacking))
        rows += run_seeds(setting, seeds, context.device)
    return rows


def _repeats_per_task(setting: Setting) -> int:
    """The repeats of a costly setting are spread over several tasks."""
    if setting.width >= 2000:
        return 5
    if setting.width >= 500 or setting.n >= 100:
        return 10
    return REPEATS


def _tasks() -> Iterator[Task]:
    points = published.figures_7_8()[SETTING].drop_duplicates()
    for point in points.to_dict("records"):
        setting = Setting(**point)
        repeats = _repeats_per_task(setting)
        seconds = seconds_per_run(setting)
        for done in range(0, REPEATS, repeats):
            yield Task(
                point | {"repeats": repeats, "first_seed": 100 * done},
                seconds=repeats * seconds,
                full_only=done > 0 and REPEATS * seconds > 300,
            )


KAPPA = Experiment(
    "kappa",
    "full-batch Adam at 1e-3 in float64, PyTorch's initialisation, delta_f on 10,000 points "
    "every 10 steps, stop at its first fall or step 10,000",
    _tasks,
    _compute,
)
