"""Reading a wide CSV beside pandas, and the command's start beside its unavoidable imports."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from harness import race, save
from sklearn.datasets import load_iris

from paperlib.audit.user_data import read


def row(job, other, seconds, target):
    return {
        "Job": job,
        "paperlib": f"{seconds['ours']:.2f} s",
        "Beside": f"{other}: {seconds['theirs']:.2f} s",
        "Ratio": f"{seconds['ours'] / seconds['theirs']:.2f}",
        "Target": f"at most {target}",
    }


def wide(columns):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(100, columns)).round(4))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "wide.csv")
        table.add_prefix("gene ").assign(label=np.arange(100) % 2).to_csv(path, index=False)
        seconds, results = race(
            {"ours": lambda: read(str(path)).train.x, "theirs": lambda: pd.read_csv(path)}, rounds=5
        )
    assert np.allclose(results["ours"], results["theirs"].drop(columns="label"))
    return row(f"Reading 100 rows of {columns:,} columns", "`pandas.read_csv`", seconds, 3)


def start(data, name):
    def python(*arguments):
        return lambda: subprocess.run([sys.executable, *arguments], check=True, capture_output=True)

    contenders = {
        "ours": python("-m", "paperlib", "cover", data),
        "theirs": python("-c", "import torch, pandas"),
    }
    seconds, _ = race(contenders, rounds=5)
    return row(f"`paperlib cover {name}`", "`import torch, pandas`", seconds, 1.5)


def start_on_a_file():
    with tempfile.TemporaryDirectory() as folder:
        load_iris(as_frame=True).frame.to_csv(path := Path(folder, "iris.csv"), index=False)
        return start(path, path.name)


if __name__ == "__main__":
    save("reading", [wide(4000), wide(20_000), start_on_a_file(), start("iris", "iris")], "pandas")
