"""The low runs of Figure 8, trained on past the authors' stop.

See the chapter "Figure 8: is there a positive kappa?".
"""

from collections.abc import Iterator

import pandas as pd

from booklib.experiments.kappa import (
    EVERY,
    KAPPA,
    MAX_STEPS,
    SETTING,
    FirstFall,
    Setting,
    draw_ensemble,
    polyline_of,
    seconds_per_run,
)
from booklib.experiments.kappa_summaries import figure_runs
from booklib.methods.ensemble import Snapshot
from booklib.sweeps import store
from booklib.sweeps.tasks import Experiment, Row, Task, TaskContext
from paperlib.reporting.rounding import round_down, round_up
from paperlib.smoothness.modulus import polyline_modulus
from paperlib.system.devices import Device

# The kappa that Equation 4 is tested with: a tenth of the most that Theorem 3.3 allows.
TRIAL_KAPPA = 0.05
# A run below its target is given up after this many steps without a new best.
PATIENCE = 1000


def certified_ratio(network: Snapshot, n: int) -> tuple[float, float]:
    """A lower and an upper bound on delta_f / delta_T."""
    reserve = network.least_confidence - 0.5
    if reserve > 0:
        gap = 1 / (n - 1)
        line = polyline_of(network)
        delta_f = polyline_modulus(line, reserve, tolerance=1e-4 * gap)
        return delta_f.lower / gap, delta_f.upper / gap
    return 0.0, 0.0


def carry_on(
    setting: Setting,
    seed: int,
    target: float = TRIAL_KAPPA,
    max_steps: int = MAX_STEPS,
    device: Device = None,
) -> tuple[Row, pd.DataFrame]:
    """Train past the authors' stop, until the ratio meets the target or stalls.

    Returns the run's result, and the certified ratio at each check.
    """
    ensemble = draw_ensemble(setting, [seed], device)
    rule = FirstFall(setting.n)
    checks = []
    best, best_step = 0.0, 0
    for step in range(EVERY, max_steps + 1, EVERY):
        for _ in range(EVERY):
            ensemble.step()
        (network,) = ensemble.snapshots()
        if not rule.stopped:
            rule.check(step, network)
        lower, upper = certified_ratio(network, setting.n)
        checks.append({"step": step, "lower": lower, "upper": upper})
        if lower > best:
            best, best_step = lower, step
        waited = step - max(best_step, rule.steps)
        if rule.stopped and (best >= target or waited >= PATIENCE):
            break
    history = pd.DataFrame(checks)
    result = rule.result() | {
        "best_lower": round_down(best, 6),
        "best_upper": round_up(history.upper.max(), 6),
        "best_step": best_step,
        "last_step": step,
    }
    return result, history


def _compute(
    context: TaskContext, hidden_layers: int, width: int, n: int, seed: int
) -> list[Row]:
    setting = Setting(hidden_layers, width, n)
    result, _ = carry_on(setting, seed, device=context.device)
    return [result]


def _tasks() -> Iterator[Task]:
    """The stored runs of Figure 8 that the authors' rule leaves below the trial kappa."""
    stored = store.read(KAPPA.name).rows
    if stored.empty:
        return
    runs = figure_runs(stored, "8")
    low = runs[runs.certified_ratio < TRIAL_KAPPA]
    for run in low[[*SETTING, "seed"]].to_dict("records"):
        setting = Setting(run["hidden_layers"], run["width"], run["n"])
        yield Task(run, seconds=3 * seconds_per_run(setting))


KAPPA_BEST = Experiment(
    "kappa_best",
    "a run of kappa again, certified every 10 steps and carried past the authors' stop until its "
    "ratio reaches .05, or for 1,000 steps without a new best, or to step 10,000",
    _tasks,
    _compute,
)
