"""Timing contenders side by side, and storing the tables of the performance page."""

import os
import platform
import time
from importlib.metadata import version
from pathlib import Path

import pandas as pd
import torch

from booklib.paths import BOOK_ROOT
from paperlib.system.devices import hardware

FOLDER = BOOK_ROOT / "book" / "results" / "benchmarks"

# The OpenBLAS inside faiss takes a slow kernel on processors newer than itself, or where the
# environment names one, which would flatter us. It reads this as it loads: import faiss later.
KERNEL = {"AVX512": "SkylakeX", "AVX2": "Haswell"}.get(torch.backends.cpu.get_cpu_capability())
if KERNEL:
    os.environ["OPENBLAS_CORETYPE"] = KERNEL


def timings(contenders, rounds):
    """Each contender's time in every round, and its last result. They take turns."""
    seconds, results = {name: [] for name in contenders}, {}
    for _ in range(rounds):
        for name, run in contenders.items():
            started = time.perf_counter()
            results[name] = run()
            seconds[name].append(time.perf_counter() - started)
    return seconds, results


def race(contenders, rounds):
    """Each contender's least time and its last result."""
    seconds, results = timings(contenders, rounds)
    return {name: min(times) for name, times in seconds.items()}, results


def machine(*packages):
    """The processor, the threads and the versions, in words."""
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    model = next(
        (line.split(": ")[1] for line in lines if "model name" in line), platform.processor()
    )
    versions = ", ".join(f"{package} {version(package)}" for package in ("torch", *packages))
    return f"{model}, {hardware(torch.device('cpu'))}; {versions}"


def save(name, rows, *packages, machines=None):
    """Write a table, and beside it a line on this machine, or on those that measured it."""
    FOLDER.mkdir(exist_ok=True)
    table = pd.DataFrame(rows)
    table.to_csv(FOLDER / f"{name}.csv", index=False)
    (FOLDER / f"{name}.txt").write_text(f"*{'. '.join(machines or [machine(*packages)])}.*\n")
    print(table.to_string(index=False), flush=True)
