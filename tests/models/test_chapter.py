"""The chapter "What can be proved about your model?" on a reader's files."""

import pickle
import runpy
import sys

import jupytext
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from tables import visits

from booklib.build import notebooks
from paperlib import InputError


@pytest.fixture
def rerun(tmp_path, monkeypatch):
    """Run the chapter's code with these parameters in this process, and return its variables."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])

    def run(**parameters):
        code = []
        for cell in jupytext.read(notebooks.source("your_model")).cells:
            code += [cell.source] * (cell.cell_type == "code")
            if "parameters" in cell.metadata.get("tags", ()):
                code += [f"{name} = {value!r}" for name, value in parameters.items()]
        (tmp_path / "chapter.py").write_text("\n".join(code), "utf-8")
        with plt.rc_context():
            return runpy.run_path("chapter.py")

    return run


def test_rows_are_named_as_the_file_numbers_them(rerun, tmp_path):
    x = np.r_[np.linspace(0, 1, 20), np.linspace(3, 4, 20)]
    x[[7, 26]] = 1.99, 2.01  # under a header, rows 9 and 28
    lines = [f"{value};junk;{'ab'[row >= 20]}" for row, value in enumerate(x)]
    (tmp_path / "table.csv").write_text("\n".join(["size;note;kind", *lines]))
    page = rerun(data="table.csv", label="kind", drop="note")
    assert not page["held_out"][[7, 26]].any()
    assert page["result"].gap_rows == "training rows 9 and 28"


@pytest.mark.parametrize("lender", ["prototypes", "network"])
def test_a_model_borrows_a_bound_from_a_lender_that_sees_the_raw_points(lender, rerun, tmp_path):
    x = np.random.default_rng(0).normal(500, 100, size=(1200, 2))
    np.savez(tmp_path / "data.npz", x=x, y=x[:, 0] > 500)
    page = rerun(data="data.npz", lender=lender)
    assert page["result"].test_error < page["borrowed"] < 0.2
    assert page["certified"].predict([[400, 500], [600, 500]]).tolist() == [0, 1]


def test_pictures_arrive_as_to_tensor_gives_them(rerun, tmp_path):
    rng = np.random.default_rng(0)
    for part in ("train", "test"):
        for channel, name in enumerate(["a_red", "b_green"]):
            (tmp_path / part / name).mkdir(parents=True)
            for number in range(4):
                pixels = rng.integers(50, size=(4, 5, 3), dtype=np.uint8)
                pixels[..., channel] += 200
                Image.fromarray(pixels).save(tmp_path / part / name / f"{number}.png")
    (tmp_path / "mine.py").write_text(
        "import torch\n"
        "class Red(torch.nn.Module):\n"
        "    def forward(self, x): return x[:, :1].mean((2, 3)).neg() + 0.5\n"
        "def load_model(): return Red()\n"
    )
    page = rerun(data="train", test="test", model="mine.py")
    assert page["x"].shape == (8, 3, 4, 5) and page["result"].test_error == 0
    assert ".png and b_green/" in page["result"].gap_rows


@pytest.mark.parametrize(
    "source, cause",
    [
        ("", "must define a function load_model"),
        (
            "from torch import nn\ndef load_model(): return nn.Linear(2, 3)",
            "3 classes, and the data 2",
        ),
        (
            "from torch.nn import *\n"
            "def load_model(): return Sequential(Linear(2, 1), Hardsigmoid())",
            "-p outputs probabilities",
        ),
    ],
)
def test_a_fault_of_the_model_file_is_named(rerun, tmp_path, source, cause):
    x, y = np.random.default_rng(0).random((20, 2)), np.arange(20) % 2
    np.savez(tmp_path / "data.npz", x_train=x[:10], y_train=y[:10], x_test=x[10:], y_test=y[10:])
    (tmp_path / "mine.py").write_text(source)
    with pytest.raises(InputError, match=cause):
        rerun(data="data.npz", model="mine.py")


@pytest.fixture
def trained_on_dummies(tmp_path):
    """Saves two tables and a model in a folder of its own. It returns the model's test error."""

    def save(inputs):
        rng = np.random.default_rng(0)
        table = pd.DataFrame({"soil": rng.choice(["clay", "sand", "loam"], 400)})
        table["grams"], table["metres"] = rng.normal(5e4, 1e4, 400), rng.normal(1, 0.01, 400)
        y = np.where(table.metres + 0.01 * (table.soil == "clay") > 1, "ash", "elm")
        table.loc[399, "soil"] = None
        x = inputs(pd.get_dummies(table, dtype=float))
        model = make_pipeline(StandardScaler(), MLPClassifier(solver="lbfgs", random_state=0))
        (tmp_path / "mine").mkdir()
        (tmp_path / "mine" / "model.pk").write_bytes(pickle.dumps(model.fit(x[:250], y[:250])))
        (tmp_path / "mine" / "neighbour.py").write_text("FILE = 'mine/model.pk'")
        (tmp_path / "mine" / "model.py").write_text(
            "import pathlib, pickle, neighbour\n"
            "def load_model(): return pickle.loads(pathlib.Path(neighbour.FILE).read_bytes())"
        )
        for name, rows in [("train.csv", slice(250)), ("test.csv", slice(250, None))]:
            table.assign(label=y)[rows].to_csv(tmp_path / name, index=False)
        return 1 - model.score(x[250:], y[250:])

    return save


FILES = {"data": "train.csv", "test": "test.csv", "model": "mine/model.py"}


def test_a_pipeline_gets_its_own_order_and_a_readable_curve(rerun, trained_on_dummies):
    error = trained_on_dummies(lambda dummies: dummies)
    page = rerun(**FILES, lender="network")
    assert page["result"].test_error == pytest.approx(error) and error < page["borrowed"]
    proved = page["result"].robust_accuracy(page["radii"])
    assert 0.2 < (proved > 0.5).mean() < 0.8


def test_a_model_that_fails_on_its_training_rows_stops_the_page(rerun, trained_on_dummies):
    trained_on_dummies(lambda dummies: dummies.to_numpy()[:, ::-1])
    with pytest.raises(InputError, match="soil_clay, soil_loam, soil_sand, grams, metres"):
        rerun(**FILES)


def test_patients_are_held_out_whole(rerun, tmp_path):
    table, y = visits()
    table.assign(label=y).to_csv(tmp_path / "visits.csv", index=False)
    page = rerun(data="visits.csv")
    assert page["result"].test_error > 0.3 and page["borrowed"] > 0.5
