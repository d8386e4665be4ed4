"""A stored row is never lost. format_1/ holds files exactly as each release wrote them."""

import csv
import json
import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from booklib.data import fingerprints
from booklib.experiments.registry import EXPERIMENTS, results
from booklib.paths import find_result
from booklib.sweeps import runner, store
from booklib.sweeps.tasks import Experiment, Task
from paperlib.errors import InputError
from paperlib.system.files import results_dir

FORMAT_1 = Path(__file__).with_name("format_1")


@pytest.fixture
def released(request, empty_cache):
    """A release's results and task records, in the user's folders. By default those of 0.1."""
    folder = FORMAT_1 / getattr(request, "param", "0.1")
    shutil.copytree(folder, results_dir(), ignore=shutil.ignore_patterns("runs"))
    shutil.copytree(folder / "runs", empty_cache / "runs")
    return folder


def record_of(task, **row):
    return {"task": task.name, "settings": task.settings, "rows": [row], "origin": {"data": {}}}


def finish(experiment, task, **row):
    store.merge(experiment, [(task, record_of(task, **row))])


def cells(name):
    """Each stored row as the text of its cells that are not empty."""
    with find_result(f"{name}.csv").open(encoding="utf-8", newline="") as file:
        return [{key: cell for key, cell in row.items() if cell} for row in csv.DictReader(file)]


RELEASED = [
    ("0.1", "table_k3", 20),
    ("0.1", "law", 51),
    ("0.1", "table1", 9),
    ("0.2", "table1", 12),
    ("0.2", "certified_widths", 9),
]


@pytest.mark.parametrize("released, name, count", RELEASED, indirect=["released"])
def test_released_results_open_whole(released, name, count):
    plain = pd.read_csv(released / f"{name}.csv", dtype={"task": str})
    origins = json.loads((released / f"{name}.provenance.json").read_text())["tasks"]
    pd.testing.assert_frame_equal(store.load(name), plain)
    assert store.provenance(name) == origins and len(origins) == count


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
@pytest.mark.parametrize("released, name, count", RELEASED, indirect=["released"])
def test_a_released_row_yields_only_to_a_run_with_its_own_settings(
    released, name, count, precision
):
    experiment, before, origins = EXPERIMENTS[name], cells(name), store.provenance(name)
    tasks = experiment.select(True, precision=precision)
    store.merge(experiment, [(task, record_of(task, value=1)) for task in tasks])
    after, settings = cells(name), [{k: str(v) for k, v in t.settings.items()} for t in tasks]
    for row in before:
        rerun = any(each.items() <= row.items() for each in settings)
        assert (row not in after) == rerun
        assert rerun or store.provenance(name)[row["task"]] == origins[row["task"]]


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_a_run_changes_no_cell_of_the_books_other_rows(name, empty_cache):
    before, origins = cells(name), store.provenance(name)
    finish(EXPERIMENTS[name], Task({"seed": -1}, 1), value=1)
    assert cells(name)[:-1] == before and origins.items() < store.provenance(name).items()


def test_text_that_looks_missing_or_like_a_number_survives_a_run(sweep):
    first, second = sweep.select()[:2]
    finish(sweep, first, label="None", code="007", count=2**60 + 1)
    finish(sweep, second, weight=0.5)
    assert (
        cells("sweep")[0].items()
        > {"label": "None", "code": "007", "count": str(2**60 + 1)}.items()
    )


@pytest.mark.parametrize("precision, shown", [("bfloat16", "earlier"), ("float32", "new")])
def test_a_rerun_stands_beside_a_row_of_unknown_precision(precision, shown, released, command):
    command("run", "law", "--where", "source=iris", "wrong=0.0", "--precision", precision)
    both = store.load("law").query("source == 'iris' and wrong == 0")
    earlier, new = both[both.precision.isna()], both[both.precision == precision]
    assert (len(store.load("law")), len(earlier), len(new)) == (52, 1, 1)
    (task,) = results("law").query("source == 'iris' and wrong == 0").task
    assert task == {"earlier": earlier, "new": new}[shown].task.item() and len(results("law")) == 51


def test_a_released_cell_counts_if_it_shows_todays_settings(released):
    stored = store.read("table_k3")
    held = [task.settings for task in EXPERIMENTS["table_k3"].select(True) if stored.holds(task)]
    # Not the twelve in bfloat16, nor the one whose CNN is not on record.
    assert len(held) == 7 and not [s for s in held if "mnist" in s.values() or "conv" in s.values()]
    assert set(results("table_k3").precision) == {"float32"}


@pytest.mark.parametrize(
    "where, replaced",
    [
        ({"dataset": "mnist"}, 0),
        ({"dataset": "coil20"}, 1),
    ],
)
def test_a_rerun_replaces_a_released_row_only_of_its_own_precision(where, replaced, released):
    experiment, before = EXPERIMENTS["table_k3"], store.read("table_k3")
    finish(experiment, experiment.select(where=where)[0], best_error=0.5)
    after = store.read("table_k3")
    kept = after.rows[after.rows.task.isin(before.rows.task)]
    assert len(after.rows) == 21 - replaced and len(kept) == 20 - replaced
    assert len(kept.merge(before.rows)) == len(kept)
    assert all(after.origins[task] == before.origins[task] for task in kept.task)


@pytest.mark.parametrize(
    "released, name", [("0.1", "kappa"), ("0.2", "law")], indirect=["released"]
)
def test_a_released_task_record_is_not_computed_again(released, name):
    (path,) = (released / "runs" / name).iterdir()
    record, experiment = json.loads(path.read_text()), replace(EXPERIMENTS[name], compute=None)
    (task,) = (task for task in experiment.tasks() if task.name == record["task"])
    assert runner.run(experiment, [task]) == [record]


def test_a_later_format_is_refused_and_left_alone(released):
    path = results_dir() / "law.provenance.json"
    path.write_text(later := path.read_text().replace('"format": 1', '"format": 2'))
    with pytest.raises(InputError, match="format 2"):
        store.load("law")
    with pytest.raises(InputError, match="format 2"):
        finish(EXPERIMENTS["law"], EXPERIMENTS["law"].select()[0], error=0.5)
    assert path.read_text() == later


@pytest.mark.parametrize("writes", [0, 1, 2])
def test_a_kill_between_two_files_loses_nothing(writes, sweep, command, monkeypatch):
    command("run", "sweep", "--where", "seed=0")
    atomic, left = store.atomic, iter(range(writes))
    with monkeypatch.context() as patch, pytest.raises(StopIteration):
        patch.setattr(store, "atomic", lambda path: (next(left), atomic(path))[1])
        runner.run(sweep, sweep.select()[1:2])
    rows, origins = store.read("sweep")
    assert list(rows.task) == list(origins) and len(rows) == 1 + (writes > 0)
    command("run", "sweep", "--only-new")
    assert pd.read_csv(results_dir() / "sweep.csv").seed.tolist() == list(range(6))
    assert len(store.provenance("sweep")) == 6


def test_a_row_that_only_the_provenance_knows_is_stored_again(sweep, command):
    command("run", "sweep")
    store.load("sweep")[:-1].to_csv(results_dir() / "sweep.csv", index=False)
    command("run", "sweep", "--only-new")
    assert store.load("sweep").seed.tolist() == list(range(6))


def test_runs_with_two_data_folders_share_their_results(sweep, tmp_path, monkeypatch):
    read = store.read

    def slowly(name):
        stored = read(name)
        os.environ["PAPERLIB_DATA"] = str(tmp_path / str(time.monotonic_ns()))
        time.sleep(0.05)
        return stored

    monkeypatch.setattr(store, "read", slowly)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda task: finish(sweep, task, weight=1), sweep.select()))
    assert store.load("sweep").seed.tolist() == list(range(6))


def save_images(folder, name, x):
    y = np.arange(len(x)) % 2
    np.savez(folder / f"{name}.npz", x_train=x, y_train=y, x_test=x[:4] * 0, y_test=y[:4])
    fingerprints._fingerprint.cache_clear()


def test_other_images_never_replace_the_books_rows(empty_cache, refusal):
    save_images(
        empty_cache, "mnist", np.random.default_rng(0).integers(256, size=(200, 28, 28), dtype="u1")
    )
    assert "fingerprint of mnist" in refusal("run", "table1", "--where", "dataset=mnist")
    assert not results_dir().exists()


def test_only_the_order_within_a_class_may_differ(empty_cache):
    task, x = Task({}, 1, ("svhn",)), np.arange(6, dtype="u1").reshape(6, 1, 1)
    experiment = Experiment("own", "", lambda: [task], lambda context: [{"value": 1}])
    for order in ([0, 1, 2, 3, 4, 5], [2, 1, 0, 3, 4, 5]):
        save_images(empty_cache, "svhn", x[order])
        assert runner.run(experiment, [task])[0]["status"] == "ok"
    save_images(empty_cache, "svhn", x[[1, 0, 2, 3, 4, 5]])
    with pytest.raises(InputError, match="fingerprint of svhn"):
        runner.run(experiment, [task])
    with pytest.raises(InputError, match="fingerprint of svhn"):
        store.merge(experiment, [(task, runner.execute(experiment, task, "cpu"))])
