"""Figures 7 and 8: the peak of delta_f / delta_T as the network and the data grow."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from scipy.special import expit
from scipy.stats import linregress
from torch import nn

from booklib.data.toy import gaussian_process_labels
from booklib.experiments import published
from booklib.methods.ensemble import Ensemble
from booklib.methods.grid_estimate import first_violation
from booklib.sweeps import store
from booklib.sweeps.tasks import Experiment, Row, Task, TaskContext
from paperlib.models.dense import Layer
from paperlib.reporting.rounding import round_down, round_up
from paperlib.smoothness.enclosures import Polyline, linear_pieces
from paperlib.smoothness.modulus import polyline_modulus
from paperlib.training.networks import dense_network

SETTING = ["hidden_layers", "width", "n"]
GRID = np.linspace(0, 1, 10_000)
MAX_STEPS, EVERY = 10_000, 10
TRIAL_KAPPA = 0.05  # the floor that Equation 4 is tested with: a tenth of Theorem 3.3's ceiling
PATIENCE = 1000  # a run below that floor is given up after this many steps without a new best


@dataclass(frozen=True)
class Setting:
    """One point of a figure."""

    hidden_layers: int
    width: int
    n: int

    @property
    def weights(self) -> int:
        """About how many weights a network has."""
        return self.width * (4 + self.width * (self.hidden_layers - 1))

    @property
    def seconds(self) -> float:
        """A rough cost of one run on one CPU core."""
        return 0.05 + 4e-7 * self.weights + 6e-6 * self.n * self.weights**0.5 * (self.n >= 100)

    def draw(self, seed: int) -> tuple[nn.Sequential, np.ndarray]:
        """The initial network and the labels of one run."""
        rng = np.random.default_rng([seed, self.hidden_layers, self.width, self.n])
        labels = gaussian_process_labels(self.n, rng)
        sizes, dtype = [1, *[self.width] * self.hidden_layers, 2], torch.float64
        return dense_network(
            sizes, seed=int(rng.integers(2**31)), init="torch", dtype=dtype
        ), labels


@dataclass
class _Run:
    """The authors' rule: stop when the grid's delta_f first falls, and keep its peak."""

    n: int
    peak: float = 0.0
    at_peak: tuple[Polyline, float] | None = None
    steps: int = 0
    stopped: bool = False
    diverged: bool = False

    @property
    def finished(self) -> bool:
        return self.stopped

    def observe(self, step: int, eps: float, line: Polyline | None) -> None:
        delta = 0.0
        if line is not None:
            p = expit(np.interp(GRID, line.knots, line.logits[:, 1] - line.logits[:, 0]))
            delta = first_violation(p, eps) / (len(GRID) - 1)
        self.steps, self.diverged = step, math.isnan(eps)
        self.stopped = self.diverged or delta < self.peak
        if line is not None and not self.stopped:
            self.peak, self.at_peak = delta, (line, eps)

    def row(self) -> Row:
        certified = polyline_modulus(*self.at_peak).lower if self.at_peak else 0.0
        return {
            "status": "diverged" if self.diverged else "ok" if self.peak else "never fitted",
            "ratio": self.peak * (self.n - 1),
            "certified_ratio": round_down(certified * (self.n - 1), 6),
            "steps": self.steps,
        }


@dataclass
class _LongerRun(_Run):
    """Also brackets the best ratio of any checkpoint, and goes on while that is too low."""

    lower: float = 0.0
    upper: float = 0.0
    best_step: int = 0
    last_step: int = 0

    @property
    def finished(self) -> bool:
        waited = self.last_step - max(self.best_step, self.steps)
        return self.stopped and (self.lower >= TRIAL_KAPPA or waited >= PATIENCE)

    def observe(self, step: int, eps: float, line: Polyline | None) -> None:
        if not self.stopped:
            super().observe(step, eps, line)
        self.last_step = step
        if line is not None:
            gap = 1 / (self.n - 1)
            bracket = polyline_modulus(line, eps, tolerance=1e-4 * gap)
            self.upper = max(self.upper, bracket.upper / gap)
            if bracket.lower / gap > self.lower:
                self.lower, self.best_step = bracket.lower / gap, step

    def row(self) -> Row:
        return super().row() | {
            "best_lower": round_down(self.lower, 6),
            "best_upper": round_up(self.upper, 6),
            "best_step": self.best_step,
            "last_step": self.last_step,
        }


def _pieces(layers: list[tuple[np.ndarray, np.ndarray]]) -> Polyline:
    *hidden, last = layers
    return linear_pieces([*(Layer(*layer, "relu") for layer in hidden), Layer(*last)])


def _train(
    setting: Setting, seeds: Sequence[int], runs: Sequence[_Run], device: torch.device
) -> list[Row]:
    """Train a network for each seed, as one batched model. Only the checks wait for the device."""
    networks, labels = zip(*map(setting.draw, seeds), strict=True)
    x = torch.linspace(0, 1, setting.n, dtype=torch.float64, device="cpu")[:, None]
    ensemble = Ensemble(networks, x, torch.from_numpy(np.stack(labels)), device)
    for step in range(EVERY, MAX_STEPS + 1, EVERY):
        for _ in range(EVERY):
            ensemble.step()
        for member, snapshot in zip(ensemble.members, ensemble.snapshots(), strict=True):
            eps = snapshot.least_confidence - 0.5
            runs[member].observe(step, eps, _pieces(snapshot.layers) if eps > 0 else None)
        ensemble.keep(lambda member: not runs[member].finished)
        if not ensemble.members:
            break
    return [{"seed": seed, **run.row()} for seed, run in zip(seeds, runs, strict=True)]


def run_seeds(setting: Setting, seeds: Sequence[int], device: torch.device) -> list[Row]:
    """One run for each seed, under the authors' rule."""
    return _train(setting, seeds, [_Run(setting.n) for _ in seeds], device)


def best_checkpoints(setting: Setting, seeds: Sequence[int], device: torch.device) -> list[Row]:
    """The same runs, carried on until a checkpoint's certified ratio reaches ``TRIAL_KAPPA``."""
    return _train(setting, seeds, [_LongerRun(setting.n) for _ in seeds], device)


def _compute(
    context: TaskContext, hidden_layers: int, width: int, n: int, repeats: int, first_seed: int
) -> list[Row]:
    setting = Setting(hidden_layers, width, n)
    numbers = setting.weights + n * width * hidden_layers
    group = max(1, 50_000_000 // numbers)
    if context.device.type == "cpu":  # where a network that trains alone can skip its dead units
        group = 1 if n >= 100 else max(1, 600_000 // numbers)
    rows: list[Row] = []
    # As in the paper, a run that never fits is replaced. Here it also stays on record.
    while lacking := repeats - sum(row["status"] == "ok" for row in rows):
        if len(rows) + lacking > 100 * repeats:
            raise RuntimeError(f"{len(rows)} runs gave only {repeats - lacking} that fit")
        start = first_seed + len(rows)
        rows += run_seeds(setting, range(start, start + min(group, lacking)), context.device)
    return rows


def _tasks() -> Iterator[Task]:
    for settings in published.figures_7_8()[SETTING].drop_duplicates().to_dict("records"):
        setting = Setting(**settings)
        block = (
            5 if setting.width >= 2000 else 50 if setting.width < 500 and setting.n < 100 else 10
        )
        for done in range(0, 50, block):
            yield Task(
                settings | {"repeats": block, "first_seed": 100 * done},
                seconds=block * setting.seconds,
                full_only=done > 0 and 50 * setting.seconds > 300,
            )


KAPPA = Experiment(
    "kappa",
    "full-batch Adam at 1e-3 in float64, PyTorch's initialisation, delta_f on 10,000 points "
    "every 10 steps, stop at its first fall or step 10,000",
    _tasks,
    _compute,
)


def figure_runs(kappa: pd.DataFrame, figure: str) -> pd.DataFrame:
    """Those rows of ``kappa`` that lie behind Figure 7A, 7B or 8."""
    points = published.figures_7_8()
    return kappa.merge(points.loc[points.figure == figure, SETTING])


def figure_points(kappa: pd.DataFrame, figure: str) -> pd.DataFrame:
    """Each point of a figure beside ours. ``z`` is the miss in combined standard errors."""
    ratios = kappa[kappa.status == "ok"].groupby(SETTING).ratio
    ours = ratios.agg(runs="size", mean="mean", sd="std").reset_index()
    printed = published.figures_7_8()
    rows = ours.merge(printed[printed.figure == figure], on=SETTING, suffixes=("", "_printed"))
    error = np.sqrt(rows.sd**2 / rows.runs + rows.sd_printed**2 / rows.runs_printed)
    return rows.assign(z=(rows["mean"] - rows.mean_printed) / error)


def trends(runs: pd.DataFrame, along: str, of: str = "ratio") -> pd.DataFrame:
    """The change in ``of`` for each doubling of one setting, the other two being held fixed."""
    within = [name for name in SETTING if name != along]
    lines = {
        key: linregress(np.log2(group[along]), group[of])
        for key, group in runs[runs.status == "ok"].groupby(within)
    }
    rows = [(*key, line.slope, line.stderr) for key, line in lines.items()]
    return pd.DataFrame(rows, columns=[*within, "slope", "error"])


def _low_runs() -> Iterator[Task]:
    """The stored runs of Figure 8 that the authors' rule leaves below the trial floor."""
    stored = store.read(KAPPA.name).rows
    if stored.empty:
        return
    runs = figure_runs(stored, "8")
    for run in runs.loc[runs.certified_ratio < TRIAL_KAPPA, [*SETTING, "seed"]].to_dict("records"):
        yield Task(run, seconds=3 * Setting(*(run[name] for name in SETTING)).seconds)


def _carry_on(context: TaskContext, hidden_layers: int, width: int, n: int, seed: int) -> list[Row]:
    return best_checkpoints(Setting(hidden_layers, width, n), [seed], context.device)


KAPPA_BEST = Experiment(
    "kappa_best",
    "a run of kappa again, certified every 10 steps and carried past the authors' stop until its "
    "ratio reaches .05, or for 1,000 steps without a new best, or to step 10,000",
    _low_runs,
    _carry_on,
)
