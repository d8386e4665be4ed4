import gzip
import hashlib
import io
import pickle
import tarfile
import threading
import zipfile
from dataclasses import replace
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat
from torchvision import datasets

from paperlib.datasets import images, official
from paperlib.datasets.official import SOURCES, File
from paperlib.errors import InputError, MissingDataError

PIXELS = np.random.default_rng(0).integers(256, size=(6, 32, 32, 3), dtype=np.uint8)
LABELS = np.arange(6)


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


@pytest.fixture
def server():
    """Serves `files` on loopback. With `cut`, each one breaks off halfway."""

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_response(200 if self.path in site.files else 404)
            self.send_header("Content-Length", len(site.files.get(self.path, b"")))
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            content = site.files.get(self.path, b"")
            self.wfile.write(content[: len(content) // 2] if site.cut else content)

    with HTTPServer(("127.0.0.1", 0), Handler) as site:
        site.files, site.cut, site.url = {}, False, f"http://127.0.0.1:{site.server_port}"
        threading.Thread(target=site.serve_forever, args=[0.01], daemon=True).start()
        yield site
        site.shutdown()


@pytest.fixture(params=["fashion-mnist", "coil100"])
def hosted(request, server, empty_cache, monkeypatch):
    """A tiny copy of a set on the server: one with checksums, and one without."""
    source, files = SOURCES[request.param], []
    if request.param == "coil100":
        layout = ("coil-100", 2, (4, 4, 3), 5)
        source, contents = (
            replace(source, read=partial(official.read_coil, *layout)),
            [coil_archive(*layout)],
        )
    else:
        contents = [
            idx(PIXELS[..., 0] if "images" in file.path else LABELS) for file in source.files
        ]
    for file, content in zip(source.files, contents, strict=True):
        server.files[f"/{file.path}"] = content
        mirrors = (f"{server.url}/gone", f"{server.url}/{file.path}")
        files.append(File(file.path, mirrors, file.md5 and md5(content)))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setitem(SOURCES, request.param, replace(source, files=tuple(files)))
    return request.param


def test_the_command_fetches_what_is_named(hosted, command):
    assert "present" not in command("data")
    assert [
        line.split()[0] for line in command("data", hosted).splitlines() if line.endswith("present")
    ] == [hosted]
    split = images.load_pixels(hosted)
    if hosted == "coil100":
        assert split.x_test[:, 0, 0, 0].tolist() == list(range(0, 144, 6))
        assert split.y_train.tolist() == [0] * 60 + [1] * 60
    else:
        assert (split.x_train == PIXELS[..., 0]).all() and (split.y_test == LABELS).all()


def test_a_download_cut_short_leaves_nothing_behind(hosted, server, empty_cache):
    server.cut = True
    with pytest.raises(MissingDataError, match=f"could not download.* as {empty_cache}"):
        images.fetch(hosted)
    assert not list(empty_cache.iterdir())
    server.cut = False
    assert images.load_images(hosted, download=True).x_train.max() <= 1


def test_a_missing_set_says_where_to_put_which_file(empty_cache):
    with pytest.raises(
        MissingDataError, match=f"paperlib data cifar10.*{empty_cache}/cifar-10-python"
    ):
        images.load_images("cifar10")


def test_a_damaged_file_is_named(empty_cache):
    (empty_cache / "cifar10.npz").write_bytes(b"PK\x03\x04 half")
    with pytest.raises(InputError, match="damaged"):
        images.load_images("cifar10")


def test_svhn_in_its_official_format(empty_cache, monkeypatch):
    for part in ("train", "test"):
        path = empty_cache / f"{part}_32x32.mat"
        savemat(path, {"X": PIXELS.transpose(1, 2, 3, 0), "y": np.array([[10, 1, 2, 3, 4, 5]]).T})
        monkeypatch.setitem(datasets.SVHN.split_list, part, ["", path.name, md5(path.read_bytes())])
    split = images.load_images("svhn", grey=True)
    np.testing.assert_allclose(split.x_test, PIXELS.mean(3) / 255, rtol=1e-6)
    assert (split.y_train == LABELS).all()  # the file calls the digit zero 10


def test_cifar100_in_its_official_format(empty_cache, monkeypatch):
    rows = PIXELS.transpose(0, 3, 1, 2).reshape(6, -1)
    batch = pickle.dumps(
        {"data": rows, "fine_labels": list(range(6)), "coarse_labels": [0, 0, 0, 1, 1, 1]}
    )
    meta = pickle.dumps({"fine_label_names": list("abcdef")})
    with tarfile.open(empty_cache / "cifar-100-python.tar.gz", "w:gz") as archive:
        for name, content in {"train": batch, "test": batch, "meta": meta}.items():
            entry = tarfile.TarInfo(f"cifar-100-python/{name}")
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    for part in ("train", "test"):
        monkeypatch.setattr(datasets.CIFAR100, f"{part}_list", [[part, md5(batch)]])
    monkeypatch.setitem(datasets.CIFAR100.meta, "md5", md5(meta))
    fine, coarse = images.load_pixels("cifar100"), images.load_pixels("cifar100", coarse=True)
    assert (fine.x_train == PIXELS).all() and (fine.y_test == LABELS).all()
    assert coarse.y_train.tolist() == [0, 0, 0, 1, 1, 1]


@pytest.mark.parametrize(
    "name, stored, first, count",
    [("mnist", 60_000, 5000, 55_000), ("cifar10", 50_000, 0, 49_000), ("svhn", 73_257, 0, 50_000)],
)
def test_the_splits_of_appendix_k(empty_cache, name, stored, first, count):
    x, y = np.zeros((stored, 1, 1), np.uint8), np.arange(stored)
    np.savez(empty_cache / f"{name}.npz", x_train=x, y_train=y, x_test=x[:10], y_test=y[:10])
    assert images.load_images(name).y_train.tolist() == list(range(first, first + count))
