"""A reader adds a row to Table 1 and Table K.3."""

import re
import shlex

import nbformat
import numpy as np
import pytest
from distributed import LocalCluster

from booklib.data import own
from booklib.experiments import published, table_k3, variants
from booklib.experiments.registry import EXPERIMENTS, results
from booklib.paths import BOOK_ROOT
from booklib.sweeps import store
from paperlib import cover_complexity
from paperlib.cli import main
from paperlib.errors import InputError
from paperlib.system.files import results_dir

RNG = np.random.default_rng(0)
Y = np.arange(120) % 3
X = 50 * (RNG.standard_normal((120, 5)) + Y[:, None]) - 1000
COLOUR = RNG.integers(256, size=(120, 4, 6, 3), dtype=np.uint8)
ONE_CELL = ["width=256", "hidden_layers=2", "learning_rate=0.001"]


@pytest.fixture(autouse=True)
def save(empty_cache, monkeypatch):
    """Saves a file in the data folder, where mine.npz already lies. Each cell takes two steps."""
    monkeypatch.setattr(table_k3, "STEPS", 2)

    def save(name, **arrays):
        np.savez(empty_cache / f"{name}.npz", **arrays)

    save("mine", x=X, y=np.array(["cat", "dog", "eel"])[Y])
    return save


def extra(name, scale="stored"):
    return published.not_printed(results(name, scale, extra=True))


def texts_and_claims(path):
    cells = nbformat.read(path, 4).cells
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    assert "stderr" not in [output.get("name") for output in outputs]
    texts = [out.get("text") or out["data"].get("text/markdown", "") for out in outputs]
    return "\n".join(texts), [out.get("metadata", {}).get("claims") for out in outputs]


@pytest.mark.slow
def test_the_documented_commands_show_the_row_and_change_no_verdict(command, tmp_path, monkeypatch):
    page = (BOOK_ROOT / "notebooks" / "rerunning.py").read_text("utf-8")
    section = page.partition("(adding-a-row)=")[2].split("```")[1]
    monkeypatch.chdir(tmp_path)
    for line in re.findall(r"^# paperlib (.*)", section, re.MULTILINE):
        command(*shlex.split(line))
    command("notebook", "table_k3")
    shown = {
        "table1": [r"mine \(added\) \| [\d.]+ \(not printed\)", r"wine \(added\)"],
        "dense_networks": [r"mine \(added\) \| 3 \| not printed \| [\d.]+ \| 12", "The row mine"],
        "table_k3": [],
        "law": [r"\| 1 \| mine \(added\) \| 3 \|"],
    }
    for chapter, patterns in shown.items():
        text, claims = texts_and_claims(f"{chapter}-rerun.ipynb")
        _, in_the_book = texts_and_claims(BOOK_ROOT / "book" / "chapters" / f"{chapter}.ipynb")
        assert all(re.search(pattern, text) for pattern in patterns), chapter
        assert list(filter(None, claims)) == list(filter(None, in_the_book))


@pytest.mark.slow
@pytest.mark.parametrize(
    "experiment, chapter, found",
    [
        ("table1", "table1", True),
        ("table_k3", "dense_networks", True),
        ("table_k3", "table_k3", False),
        ("table1", "law", False),
        ("all", "law", True),
    ],
)
def test_a_chapter_at_paper_scale_needs_no_image_set_and_keeps_a_name_as_text(
    experiment, chapter, found, save, command, tmp_path
):
    name, page = "$a|b_c$ *<i>*", tmp_path / "page.html"
    save(name, x=X, y=Y)
    cell = ONE_CELL if experiment == "table_k3" else []
    command("run", experiment, "--where", f"dataset={name}", *cell)
    command("notebook", chapter, "-p", "scale", "paper", "--out", page)
    assert ("<td>$a|b_c$ *&lt;i&gt;* (added)</td>" in page.read_text("utf-8")) == found


def test_both_tables_run_and_resume_and_the_papers_rows_stay(command):
    before = {name: results(name) for name in ("table1", "table_k3")}
    where = ["--where", "dataset=mine,IRIS,mine,mnist"]
    preview = command("run", "table_k3", *where, "--dry-run")
    assert "36 of 36 tasks" in preview and "dataset=iris variant=original classes=3" in preview
    assert "table_k3: 2 of 3 tasks done" in command("run", "all", *where, *ONE_CELL)
    done = command("run", "all", *where, "--only-new")
    assert "table1: 2 of 2 tasks done" in done and "table_k3: 22 of" in done
    command("run", "table_k3", *where, *ONE_CELL, "--precision", "bfloat16")
    assert table_k3.extra_errors(results("table_k3", extra=True)).cells.tolist() == [12, 12]
    for name, rows in before.items():
        assert results(name)[rows.columns].equals(rows)
        assert extra(name, "paper").task.tolist() == extra(name).task.tolist()
    with pytest.raises(InputError, match="paperlib data mnist"):
        results("table1", "paper")


@pytest.mark.slow
def test_a_worker_computes_the_row(command):
    local = {"host": "127.0.0.1", "dashboard_address": None, "protocol": "tcp://"}
    with LocalCluster(n_workers=1, threads_per_worker=1, **local) as cluster:
        command("run", "all", "--where", "dataset=mine", "--scheduler", cluster.scheduler_address)
    assert (len(extra("table1")), len(extra("table_k3"))) == (1, 12)


@pytest.mark.parametrize(
    "x", [X, X + 1e12, X[:, 0], X > -950, X.astype(np.int16), COLOUR, COLOUR / 255, COLOUR * 1.0]
)
def test_any_points_land_in_the_cube_with_the_librarys_cover(x, save):
    given = x[:90], Y[:90] + 1, x[90:], Y[90:] + 1
    save("mine", **dict(zip(["X_train", "y_train", "X_test", "y_test"], given, strict=True)))
    split = own.load("mine")
    assert split.x_train.min() >= 0 and split.x_train.max() <= 1 and (split.y_test == Y[90:]).all()
    ours = cover_complexity(*split, scale="none").total_cover
    assert ours == pytest.approx(cover_complexity(*given).total_cover, abs=1e-6)


def test_every_class_is_on_both_sides_and_a_single_point_is_reported(save, command):
    save("mine", x=X[:23], y=[0] * 20 + [1, 1, 2])
    split = own.load("mine")
    assert np.bincount(split.y_train).tolist() == [15, 1]
    assert np.bincount(split.y_test).tolist() == [5, 1]
    assert "mine: Left out" in command("run", "table1", "--where", "dataset=mine")


def test_grey_takes_colours_first_or_last(save, command):
    save("last", x=COLOUR, y=Y)
    save("first", x=np.moveaxis(COLOUR, 3, 1), y=Y)
    command("run", "table1", "--where", "dataset=first,last", "variant=grey")
    rows = extra("table1")
    assert rows.dimension.tolist() == [24, 24] and rows.cover_difference.nunique() == 1


def test_the_cnn_never_gets_a_batch_of_one(save):
    save("mine", x=RNG.random((5, 32, 32, 3)), y=[0, 0, 0, 1, 1])
    (task,) = EXPERIMENTS["table1"].select(where={"dataset": "mine", "variant": "conv"})
    split = variants.load_variant(**task.settings | {"cnn_epochs": 1, "cnn_batch": 2})
    assert split.x_train.shape == (3, 1024)


@pytest.mark.parametrize("dataset, variant", [("fashion-mnist", "original"), ("coil100", "grey")])
def test_an_image_set_is_asked_for_and_then_measured(dataset, variant, save, command, capsys):
    arguments = ["run", "table1", "--where", f"dataset={dataset}", f"variant={variant}"]
    assert main(arguments) == 1 and f"`paperlib data {dataset}`" in capsys.readouterr().out
    save(dataset, x_train=COLOUR[:90], y_train=Y[:90], x_test=COLOUR[90:], y_test=Y[90:])
    assert f"variant={variant} classes=3" in command(*arguments, "--dry-run")


@pytest.mark.parametrize("name", ["NA", "007", "1e3", "None", " a.b ", "MNIST", "数"])
def test_a_name_survives_the_csv(name, save, command):
    save(name, x=X, y=Y)
    command("run", "table1", "--where", f"dataset={name}")
    command("run", "table1", "--where", "dataset=wine")
    assert set(extra("table1").dataset) == set(extra("table1", "paper").dataset) == {name, "wine"}


@pytest.mark.parametrize(
    "where, arrays, words",
    [
        (["dataset=mine,yours"], None, "fashion-mnist.*iris, or save your own as .*NAME.npz"),
        (["dataset=../data/mine"], None, "no data set is called"),
        (["dataset=mine", "variant=grey"], None, r"colour images.*mine have the shape \(5,\)"),
        (["dataset=bad", "variant=conv"], {"x": COLOUR, "y": Y}, r"shape \(32, 32, 3\)"),
        (["dataset=mine", "variant=pca"], None, "variant must be"),
        (["dataset=mine,bad"], {"a": X}, "bad.npz must hold x and y"),
        (["dataset=mine,bad"], {"x": X, "y": Y[1:]}, "bad.npz: .* 120 points"),
        (["dataset=mine,bad"], {"x": X * np.nan, "y": Y}, "bad.npz: .* nan"),
        (["dataset=mine,bad"], {"x": 1e308 * (Y - 1), "y": Y}, "bad.npz: overflow"),
        (["dataset=mine,bad"], {"x": X, "y": 0 * Y}, "bad.npz: .* two classes"),
        (["dataset=mine,bad"], {"x": X, "y": Y.astype(object)}, "pickle"),
    ],
)
def test_bad_input_gets_one_line_before_anything_is_stored(where, arrays, words, save, refusal):
    if arrays:
        save("bad", **arrays)
    assert re.search(words, refusal("run", "all", "--where", *where))
    assert not results_dir().exists()


def test_a_changed_file_is_refused_until_its_lines_are_deleted(save, command, refusal):
    command("run", "table1", "--where", "dataset=mine")
    before = store.load("table1")
    save("mine", x=X[::-1], y=Y)
    for arguments in (["table1"], ["table1", "--only-new"], ["table_k3"]):
        line = refusal("run", *arguments, "--where", "dataset=mine")
        assert "mine has changed" in line and "paperlib data" not in line
    with pytest.raises(InputError, match="mine has changed"):
        extra("table1", "paper")
    assert store.load("table1").equals(before)

    before.query("dataset != 'mine'").to_csv(results_dir() / "table1.csv", index=False)
    command("run", "table1", "--where", "dataset=mine")
    assert extra("table1").total_cover.item() != before.total_cover.iloc[-1]


def test_a_file_that_changes_during_a_task_stores_nothing(save, refusal, monkeypatch):
    def train_and_change(*arguments, **keywords):
        save("mine", x=X[:60], y=Y[:60])
        return error_curve(*arguments, **keywords)

    error_curve = table_k3.error_curve
    monkeypatch.setattr(table_k3, "error_curve", train_and_change)
    assert "changed while" in refusal("run", "table_k3", "--where", "dataset=mine", *ONE_CELL)
    assert not results_dir().exists()


def test_a_row_outlives_its_file(command, empty_cache):
    command("run", "table1", "--where", "dataset=mine,iris")
    (empty_cache / "mine.npz").unlink()
    assert extra("table1").dataset.tolist() == ["iris", "mine"]
    assert extra("table1", "paper").dataset.tolist() == ["iris"]
