import os

import pytest
from sklearn.datasets import load_wine
from sklearn.model_selection import train_test_split

from paperlib.cli import main
from paperlib.datasets.split import Split
from paperlib.system.devices import pick_device

NEEDS_GPU = pytest.mark.skipif(pick_device().type == "cpu", reason="no GPU")


@pytest.fixture(
    params=[
        pytest.param("cpu", marks=pytest.mark.on_cpu),
        pytest.param("cuda", marks=[pytest.mark.on_cuda, NEEDS_GPU]),
    ]
)
def device(request):
    return request.param


@pytest.fixture(scope="session")
def wine():
    """scikit-learn's wine in its own units, split 75/25 by class."""
    x, y = load_wine(return_X_y=True)
    x_train, x_test, y_train, y_test = train_test_split(
        x, y, test_size=0.25, stratify=y, random_state=0
    )
    return Split(x_train, y_train, x_test, y_test)


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    """A data folder and a results folder of the test's own."""
    monkeypatch.setenv("PAPERLIB_DATA", os.fspath(tmp_path / "data"))
    monkeypatch.setenv("PAPERLIB_RESULTS", os.fspath(tmp_path / "results"))
    (tmp_path / "data").mkdir()
    return tmp_path / "data"


@pytest.fixture
def command(capsys):
    """Run `paperlib ...` and return what it prints."""

    def run(*arguments):
        status = main(list(map(str, arguments)))
        printed = capsys.readouterr()
        assert status == 0, printed.err
        return printed.out

    return run


@pytest.fixture
def refusal(capsys):
    """Run `paperlib ...`, which must fail with one line, and return that line."""

    def run(*arguments):
        assert main(list(map(str, arguments))) == 1
        (line,) = capsys.readouterr().err.splitlines()
        return line

    return run
