"""Small experiments for the runner's tests. Workers and subprocesses import this file by name."""

import os
import signal
from pathlib import Path

from booklib.data.toy import load_table
from booklib.sweeps import runner
from booklib.sweeps.tasks import Experiment, Task
from paperlib.training.loop import train
from paperlib.training.networks import dense_network


def compute(context, seed):
    """Train briefly. Files in $SWEEP_FOLDER count the calls, and order a failure or a death."""
    folder = Path(os.environ["SWEEP_FOLDER"])
    with (folder / "calls").open("a") as calls:
        calls.write(f"{seed}\n")
    if (folder / f"die-{seed}").exists():
        (folder / f"die-{seed}").unlink()
        os.kill(os.getpid(), signal.SIGKILL)
    if (folder / f"fail-{seed}").exists():
        raise ArithmeticError("as ordered")
    model = dense_network([13, 3], seed=seed)
    train(model, *load_table("wine")[:2], steps=5, batch_size=8, seed=seed, device="cpu")
    return [{"weight": model[0].weight.sum().item()}]


SWEEP = Experiment(
    "sweep", "five steps", lambda: [Task({"seed": seed}, 60) for seed in range(6)], compute
)

if __name__ == "__main__":
    runner.run(SWEEP, SWEEP.select())
