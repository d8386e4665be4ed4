"""The two how-to chapters, each run once on a reader's files."""

import html
import re
from contextlib import chdir

import nbformat
import pytest
from sklearn.datasets import load_iris

from booklib.build import notebooks
from booklib.build.single_page import write_page
from booklib.paths import BOOK_ROOT
from paperlib.cli import main

pytestmark = pytest.mark.slow
# Names that Markdown, MathJax or a browser would take for markup.
TRAIN, TEST, MODEL = "*my* $1 &amp; $2.csv", "[test](x) `a`.csv", "__mine__.py"
NAMED = {"your_data": [TRAIN, TEST], "your_model": [TRAIN, TEST, MODEL]}
BY_PETAL_LENGTH = """import torch

def load_model():
    model = torch.nn.Linear(4, 3)
    model.weight.data = torch.outer(torch.arange(3.0), torch.eye(4)[2])
    model.bias.data = torch.tensor([0, -2.5, -7.4])
    return model
"""


@pytest.fixture(scope="module")
def reruns(tmp_path_factory):
    """Both notebooks, on a table with an identifier, a copied row and a wrong label."""
    folder = tmp_path_factory.mktemp("reader")
    iris = load_iris(as_frame=True).frame.rename(columns={"target": "species"})
    iris.loc[0, "species"] = 2
    iris[::2].to_csv(folder / TRAIN, sep=";", decimal=",")
    iris[1::2].to_csv(folder / TEST, index=False)
    (folder / MODEL).write_text(BY_PETAL_LENGTH)
    own = [BOOK_ROOT / notebooks.CHAPTERS / f"{name}.ipynb" for name in NAMED]
    committed = [path.read_bytes() for path in own]

    files = ["-p", "data", TRAIN, "-p", "test", TEST, "-p", "label", "species"]
    with chdir(folder):
        assert main(["notebook", "your_data", *files]) == 0
        assert main(["notebook", "your_model", *files, "-p", "model", MODEL]) == 0
    assert [path.read_bytes() for path in own] == committed
    return {name: nbformat.read(folder / f"{name}-rerun.ipynb", 4) for name in NAMED}


def outputs(notebook):
    """All the text that the cells put out."""
    texts = []
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            data = output.get("data", {"text/plain": output.get("text")})
            texts += [text for kind, text in data.items() if kind.startswith("text/")]
    return "\n".join(texts)


def test_the_how_tos_run_on_a_readers_files(reruns):
    assert "75 training points, 75 test points" in outputs(reruns["your_data"])
    assert "the model has 3" in outputs(reruns["your_model"])


@pytest.mark.parametrize("name", NAMED)
def test_a_page_names_its_files_as_plain_text(name, reruns, tmp_path):
    write_page(reruns[name], tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    printed = re.search("<pre>(Data: .*?)</pre>", page, re.S)
    assert re.findall("'(.*)'", html.unescape(printed[1])) == NAMED[name]


@pytest.mark.parametrize("name", NAMED)
def test_no_output_advises_a_flag(name, reruns):
    assert not re.findall(r"--[a-z][a-z-]*", outputs(reruns[name]))


def test_the_advice_is_in_the_chapters_terms(reruns):
    for advice in ("-p keep", "-p suspects FILE.csv", "found.to_dict() lists all"):
        assert advice in outputs(reruns["your_data"])
