"""Every set, in its official format but tiny, from a server on loopback."""

import gzip
import hashlib
import io
import pickle
import re
import shlex
import tarfile
import threading
import zipfile
from dataclasses import replace
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pooch.core
import pytest
from PIL import Image
from scipy.io import savemat
from torchvision import datasets

from booklib import paths
from booklib.data.images import load_images
from booklib.experiments.registry import EXPERIMENTS
from booklib.sweeps import store
from paperlib.datasets import download, images, official
from paperlib.datasets.images import fetch
from paperlib.datasets.official import SOURCES, File
from paperlib.errors import MissingDataError

PIXELS = np.random.default_rng(0).integers(256, size=(6, 32, 32, 3), dtype=np.uint8)
LABELS = np.array([0, 1, 9] * 2)
FINE = 11 * LABELS  # of CIFAR-100


def md5(content):
    return hashlib.md5(content).hexdigest()


def idx(array):
    header = bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes()
    return gzip.compress(header + array.astype(np.uint8).tobytes())


def coil_archive(folder, objects, shape, step):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(f"{folder}/readme.txt", "not an image")
        for number in range(objects * 72):
            with archive.open(
                f"{folder}/obj{number // 72 + 1}__{number % 72 * step}.png", "w"
            ) as file:
                Image.fromarray(np.full(shape, number, np.uint8)).save(file, "png")
    return buffer.getvalue()


def cifar_archive(kind, labels, monkeypatch):
    batch = pickle.dumps({"data": PIXELS.transpose(0, 3, 1, 2).reshape(6, -1), **labels})
    members = {kind.meta["filename"]: pickle.dumps({kind.meta["key"]: list("abc")})}
    monkeypatch.setitem(kind.meta, "md5", md5(*members.values()))
    for part in ("train_list", "test_list"):
        name = getattr(kind, part)[0][0]
        members[name] = batch
        monkeypatch.setattr(kind, part, [[name, md5(batch)]])
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, content in members.items():
            entry = tarfile.TarInfo(f"{kind.base_folder}/{name}")
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return buffer.getvalue()


def svhn_files(monkeypatch):
    buffer = io.BytesIO()  # the format calls the digit zero 10
    savemat(buffer, {"X": PIXELS.transpose(1, 2, 3, 0), "y": np.where(LABELS, LABELS, 10)[:, None]})
    for part in ("train", "test"):
        entry = [*datasets.SVHN.split_list[part][:2], md5(buffer.getvalue())]
        monkeypatch.setitem(datasets.SVHN.split_list, part, entry)
    return [buffer.getvalue()] * 2


@pytest.fixture
def server():
    """Serves `files`. `faults` lists, for a path, what goes wrong with its next requests."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            content, fault = (
                site.files.get(self.path),
                next(site.faults.get(self.path, iter("")), ""),
            )
            if fault == "stall":
                finished.wait(60)
                return
            content = b"<html>Moved</html>" if fault == "page" else content
            self.send_response(503 if fault == "busy" else 200 if content else 404)
            self.send_header("Content-Length", len(content or b""))
            self.end_headers()
            self.wfile.write((content or b"")[: 40 if fault == "cut" else None])

        def log_message(self, *_):
            pass

    finished = threading.Event()
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as site:
        site.files, site.faults = {}, {}
        threading.Thread(target=site.serve_forever, args=[0.01], daemon=True).start()
        yield site
        finished.set()
        site.shutdown()


@pytest.fixture(autouse=True)
def hosted(server, empty_cache, monkeypatch):
    """Each file has the two addresses /1/PATH and /2/PATH."""
    fine = {"fine_labels": list(FINE), "coarse_labels": list(FINE // 5)}
    contents = {
        "cifar10": [cifar_archive(datasets.CIFAR10, {"labels": list(LABELS)}, monkeypatch)],
        "cifar100": [cifar_archive(datasets.CIFAR100, fine, monkeypatch)],
        "svhn": svhn_files(monkeypatch),
    }
    for name, source in SOURCES.items():
        if name.startswith("coil"):
            folder, _, shape, step = source.read.args
            layout = (folder, 2, (4, 4, *shape[2:]), step)
            source = replace(source, read=partial(official.read_coil, *layout))
            contents[name] = [coil_archive(*layout)]
        elif "mnist" in name:
            contents[name] = [
                idx(PIXELS[..., 0] if "images" in f.path else LABELS) for f in source.files
            ]
        local = []
        for file, content in zip(source.files, contents[name], strict=True):
            paths = [f"/{mirror}/{file.path}" for mirror in (1, 2)]
            server.files |= dict.fromkeys(paths, content)
            urls = tuple(f"http://127.0.0.1:{server.server_port}{path}" for path in paths)
            local.append(File(file.path, urls, file.md5 and md5(content)))
        monkeypatch.setitem(SOURCES, name, replace(source, files=tuple(local)))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(pooch.core, "time", type("Impatient", (), {"sleep": lambda _: None}))


def present(printed):
    return [line.split()[0] for line in printed.splitlines() if line.endswith("present")]


@pytest.mark.parametrize("name", SOURCES)
def test_the_command_fetches_what_is_named(name, command):
    assert not present(command("data"))
    assert present(command("data", name)) == [name]
    split = images.load_pixels(name)
    if name.startswith("coil"):
        assert split.x_test.reshape(24, -1)[:, 0].tolist() == list(range(0, 144, 6))
        assert split.y_train.tolist() == [0] * 60 + [1] * 60
    else:
        assert (split.x_train == (PIXELS[..., 0] if "mnist" in name else PIXELS)).all()
        assert (split.y_test == (FINE if name == "cifar100" else LABELS)).all()


def test_grey_and_coarse_variants():
    fetch("cifar100")
    grey = load_images("cifar100", grey=True, coarse=True)
    np.testing.assert_allclose(grey.x_test, PIXELS.mean(3) / 255, rtol=1e-6)
    assert (grey.y_train == FINE // 5).all()


@pytest.mark.parametrize("name", ["svhn", "coil100"])  # with checksums, and without
@pytest.mark.parametrize("fault", ["busy", "cut", "stall"])
def test_a_passing_fault_is_tried_again(fault, name, server, monkeypatch):
    path = SOURCES[name].files[0].path
    del server.files[f"/2/{path}"]
    server.faults[f"/1/{path}"] = iter([fault])
    monkeypatch.setattr(download, "TIMEOUT", 1.0)
    fetch(name)
    assert len(load_images(name).y_train)


@pytest.mark.parametrize("name", ["svhn", "coil100"])
@pytest.mark.parametrize("fault", ["busy", "cut", "page"])
def test_a_lasting_fault_needs_the_second_address(fault, name, server, empty_cache):
    path = SOURCES[name].files[-1].path
    server.faults = {f"/{mirror}/{path}": iter([fault] * 99) for mirror in (1, 2)}
    with pytest.raises(MissingDataError, match=f"could not download.* as {empty_cache}"):
        images.fetch(name)
    assert not list(empty_cache.iterdir())
    del server.faults[f"/2/{path}"]
    fetch(name)
    assert len(load_images(name).y_train)


def test_one_set_that_fails_leaves_the_others(server, refusal, command):
    server.files = {path: file for path, file in server.files.items() if "cifar-10-" not in path}
    assert "could not download cifar10 " in refusal("data", "all")
    assert present(command("data")) == [name for name in SOURCES if name != "cifar10"]


@pytest.mark.slow
def test_make_paper_fills_table_1_from_the_downloads(command, tmp_path, monkeypatch):
    """The recipe's own commands, on a book without results, with one step for each training."""
    recipe = re.search(
        r"^paper:.*\n((?:\t.*\n)+)", (paths.BOOK_ROOT / "Makefile").read_text(), re.M
    )
    fetch, run, build = (shlex.split(line)[1:] for line in recipe[1].splitlines())

    def brief(experiment):
        tasks = [
            task for task in experiment.tasks() if task.settings.get("learning_rate", 1e-3) == 1e-3
        ]
        tasks = [
            task
            for task in tasks
            if task.settings.get("width", 256) == 256 and task.settings.get("hidden_layers", 2) == 2
        ]
        for task in tasks:
            task.settings.update(dict.fromkeys(task.settings.keys() & {"steps", "cnn_epochs"}, 1))
            if task.settings["dataset"].startswith("coil"):
                task.settings["classes"] = 2  # the objects in the small archives
        return replace(experiment, tasks=lambda: tasks)

    for name, experiment in list(EXPERIMENTS.items()):
        short = (
            brief(experiment) if name in ("table1", "table_k3") else replace(experiment, tasks=list)
        )
        monkeypatch.setitem(EXPERIMENTS, name, short)
    monkeypatch.setattr(paths, "SHIPPED", tmp_path / "none")
    assert present(command(*fetch)) == list(SOURCES)
    command(*run)
    for name in ("table1", "table_k3"):
        rows = store.load(name)
        assert len(rows) == 15 and (rows.dataset == "svhn").sum() == 3
    assert build == ["book"]
