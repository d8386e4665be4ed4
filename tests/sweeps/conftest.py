from importlib import import_module
from pathlib import Path

import pytest

from booklib.experiments import registry


@pytest.fixture
def sweep(empty_cache, tmp_path, monkeypatch):
    """The small experiment of sweeps.py, known to the command."""
    monkeypatch.setenv("SWEEP_FOLDER", str(tmp_path))
    monkeypatch.syspath_prepend(Path(__file__).parent)
    experiment = import_module("sweeps").SWEEP
    monkeypatch.setitem(registry.EXPERIMENTS, "sweep", experiment)
    return experiment
