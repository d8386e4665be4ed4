"""Reading a wide CSV beside pandas."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from harness import race, save

from paperlib.audit.user_data import read


def wide(columns):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(100, columns)).round(4))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "wide.csv")
        table.add_prefix("gene ").assign(label=np.arange(100) % 2).to_csv(path, index=False)
        seconds, results = race(
            {"ours": lambda: read(str(path)).train.x, "theirs": lambda: pd.read_csv(path)}, rounds=5
        )
    assert np.allclose(results["ours"], results["theirs"].drop(columns="label"))
    return {
        "Table": f"100 rows of {columns:,} columns",
        "paperlib": f"{seconds['ours']:.2f} s",
        "`pandas.read_csv`": f"{seconds['theirs']:.2f} s",
        "Ratio": f"{seconds['ours'] / seconds['theirs']:.2f}",
    }


if __name__ == "__main__":
    save("reading", [wide(4000), wide(20_000)], "pandas")
