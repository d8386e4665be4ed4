"""`paperlib cover` as a whole process, beside cleanlab over cross-validated boosting.

It needs MNIST, and the Adult census table as `adult.data` in the data folder.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd
from harness import race, save
from sklearn.datasets import load_iris, make_classification

from paperlib.system.files import data_dir

CLEANLAB = """
import sys
import pandas as pd
from cleanlab.filter import find_label_issues
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import cross_val_predict

x = pd.read_csv(sys.argv[1])
y = pd.factorize(x.pop("label"))[0]
x = x.astype(dict.fromkeys(x.select_dtypes(exclude="number"), "category"))
probabilities = cross_val_predict(HistGradientBoostingClassifier(), x, y, method="predict_proba")
print(find_label_issues(y, probabilities, n_jobs=1).sum())
"""
# A process inherits its parent's peak memory, so a small one stands between.
PEAK = """
import resource, subprocess, sys
subprocess.run([sys.executable, *sys.argv[1:]], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6)
"""
IMPORTS = ("`import torch, pandas`", "-c", "import torch, pandas")


def python(*arguments):
    return lambda: subprocess.run([sys.executable, *arguments], check=True, capture_output=True)


def row(name, data, peer, *arguments):
    ours = "-m", "paperlib", "cover", data
    seconds, _ = race({"ours": python(*ours), "theirs": python(*arguments)}, rounds=3)
    gigabytes = float(python("-c", PEAK, *ours)().stdout)
    return {
        "Data": name,
        "paperlib": f"{seconds['ours']:.1f} s, {gigabytes:.1f} GB",
        "Beside": f"{peer}: {seconds['theirs']:.1f} s",
        "Ratio": f"{seconds['ours'] / seconds['theirs']:.2f}",
    }


def tables():
    census = pd.read_csv(data_dir() / "adult.data", header=None, skipinitialspace=True)
    census = census.add_prefix("column ").rename(columns={"column 14": "label"})
    for rows in (3000, 32_000):
        yield f"Census, {rows:,} rows", census[:rows]
    x, y = make_classification(300_000, 20, n_informative=10, random_state=1)
    for rows in (30_000, 300_000):
        table = pd.DataFrame(x.round(4)).add_prefix("x").assign(label=y)
        yield f"20 numbers, {rows:,} rows", table[:rows]


if __name__ == "__main__":
    if not (data_dir() / "adult.data").exists():
        sys.exit(f"Save adult.data from the UCI repository in {data_dir()}")
    with tempfile.TemporaryDirectory() as folder:
        load_iris(as_frame=True).frame.to_csv(path := Path(folder, "table.csv"), index=False)
        rows = [row("A table of 150 rows", path, *IMPORTS)]
        for name, table in tables():
            table.to_csv(path, index=False)
            rows.append(row(name, path, "cleanlab", "-c", CLEANLAB, path))
    rows.append(row("MNIST", "mnist", *IMPORTS))
    save("command", rows, "cleanlab", "scikit-learn")
