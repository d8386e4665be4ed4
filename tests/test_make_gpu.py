"""`make gpu`, as far as a CPU can show it."""

import ast
import os
import subprocess
import sys
from contextlib import nullcontext
from importlib import import_module
from pathlib import Path

import pandas as pd
import pytest
from pretend_gpu import pretend_gpu

from booklib.paths import BOOK_ROOT
from paperlib.system import devices

pytestmark = pytest.mark.slow
TESTS = Path(__file__).parent
# What the project depends on, and an environment for training with torch need not have.
ABSENT = (
    "clevercsv duckdb python_calamine pooch matplotlib nbval distributed jupytext papermill timm"
)


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(TESTS / "benchmarks")
    monkeypatch.setattr(os, "environ", os.environ.copy())  # the harness sets a variable
    return import_module("gpu")


def test_it_finds_every_test_that_takes_a_device(script):
    def takes_one(file):
        functions = (
            n
            for n in ast.walk(ast.parse(file.read_text("utf-8")))
            if isinstance(n, ast.FunctionDef)
        )
        return any(
            f.name.startswith("test_") and "device" in [a.arg for a in f.args.args]
            for f in functions
        )

    assert set(script.files_with_a_device()) == {
        str(f) for f in TESTS.rglob("test_*.py") if takes_one(f)
    }


def test_it_imports_only_what_it_says_that_it_needs(script):
    code = f"import sys; sys.modules.update(dict.fromkeys({ABSENT.split()}))\n"
    code += f"sys.path.insert(0, {str(TESTS / 'benchmarks')!r}); import beside_torch, pytest\n"
    code += "sys.exit(pytest.main(sys.argv[1:]))"
    options = [
        "--collect-only",
        "--disable-plugin-autoload",
        "-o",
        "addopts=--import-mode=importlib",
    ]
    done = subprocess.run(
        [sys.executable, "-c", code, *options, *script.files_with_a_device()],
        cwd=BOOK_ROOT,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_table_is_written_with_the_cards_name(script, tmp_path, monkeypatch):
    jobs = import_module("beside_torch")
    monkeypatch.setattr(import_module("harness"), "FOLDER", tmp_path)
    monkeypatch.setattr(jobs, "race", lambda both, rounds, race=jobs.race: race(both, 1))
    with pretend_gpu():
        jobs.show_or_save(devices.pick_device(), share=0.002, store=True)
    table, shipped = (
        pd.read_csv(f / "gpu.csv") for f in (tmp_path, BOOK_ROOT / "book/results/benchmarks")
    )
    assert list(table) == list(shipped) and (table["Torch / paperlib"] > 0).sum() == len(jobs.JOBS)
    assert "Pretend GPU" in (tmp_path / "gpu.txt").read_text("utf-8")


@pytest.mark.parametrize(
    "name, passed, stored", [("cuda", True, True), ("cuda", False, False), ("cpu", True, False)]
)
def test_only_a_gpu_that_passed_its_tests_is_stored(name, passed, stored, script, monkeypatch):
    calls = []
    monkeypatch.setattr(script, "tests_pass", lambda kind: passed)
    monkeypatch.setattr(
        import_module("beside_torch"), "show_or_save", lambda *_, **k: calls.append(k)
    )
    with (
        pretend_gpu(),
        nullcontext() if passed else pytest.raises(SystemExit, match="Tests failed"),
    ):
        script.main(name)
    assert calls[0]["store"] == stored and (calls[0]["share"] == 1) == (name == "cuda")
