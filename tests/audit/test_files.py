"""`paperlib cover` on known names, arrays and image folders."""

import struct
import subprocess
import sys
import zipfile
import zlib
from functools import partial

import numpy as np
import pytest
import torch
from PIL import Image
from scipy.spatial.distance import cdist
from sklearn import datasets
from torchvision import models
from torchvision.datasets import ImageFolder

from paperlib import InputError, cover_complexity
from paperlib.audit.labelled import ReadOptions
from paperlib.audit.pictures import open_picture
from paperlib.audit.user_data import read
from paperlib.datasets.builtin import BUILT_IN
from paperlib.training.networks import seeded

DIGITS = datasets.load_digits()
X, Y = (
    (15 * DIGITS.images[DIGITS.target < 3][:36]).astype(np.uint8),
    DIGITS.target[DIGITS.target < 3][:36],
)


@pytest.fixture
def folder(tmp_path):
    """Images in grey and in colour, among stray files."""
    for row, (image, label) in enumerate(zip(X, Y, strict=True)):
        path = tmp_path / "images" / f"digit {label}" / f"{row:02}.{'PNG' if row % 5 else 'bmp'}"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).convert(["L", "RGB", "RGBA", "P"][row % 4 if row % 5 else 0]).save(
            path
        )
    for stray in (".DS_Store", "digit 0/notes.txt", "digit 1/._01.png"):
        (tmp_path / "images" / stray).write_text("not an image")
    return tmp_path / "images"


def test_help_does_not_import_torch():
    code = "import sys, paperlib.cli as c\ntry: c.main(['cover', '--help'])\n"
    code += "finally: assert 'torch' not in sys.modules"
    assert (
        "--label"
        in subprocess.run(
            [sys.executable, "-c", code], capture_output=True, text=True, check=True
        ).stdout
    )


def test_a_known_set_with_its_closest_pair(measured):
    result = measured("digits")
    assert result["cover_complexity"] == pytest.approx(
        cover_complexity(DIGITS.data, DIGITS.target).cover_complexity
    )
    distances = np.where(
        DIGITS.target[:, None] != DIGITS.target, cdist(DIGITS.data, DIGITS.data), np.inf
    )
    rows = tuple(int(name.split()[1]) for name in result["closest_pair"]["points"])
    assert (
        distances[rows] == distances.min() == pytest.approx(16 * result["closest_pair"]["distance"])
    )
    error, low, high = result["expected_error"]
    assert low < error < high


def test_arrays_in_one_file_or_two(tmp_path, measured):
    np.savez(tmp_path / "both.npz", x_train=X[:24], y_train=Y[:24], x_test=X[24:], y_test=Y[24:])
    np.savez(tmp_path / "train.npz", X=X[:24], y=Y[:24])
    np.savez_compressed(tmp_path / "test.npz", x=X[24:], y=Y[24:])
    result = measured(tmp_path / "both.npz")
    assert result == measured(tmp_path / "train.npz", "--test", tmp_path / "test.npz")
    assert (
        result["cover_complexity"]
        == cover_complexity(X[:24], Y[:24], X[24:], Y[24:]).cover_complexity
    )
    assert result["expected_error"] is None  # fewer points than any task behind the predictor


def test_faulty_arrays_are_refused(tmp_path, refusal):
    path = tmp_path / "data.npz"
    np.savez(path, x=X, y=Y.astype(object))
    assert "needs pickle" in refusal("cover", path)
    np.savez(path, X, Y)
    assert "must hold x and y" in refusal("cover", path)
    path.write_bytes(path.read_bytes()[:500])
    assert "not a whole .npz" in refusal("cover", path)
    assert "neither a file" in refusal("cover", tmp_path / "absent.npz")


def test_a_huge_array_is_refused_from_its_header(tmp_path, refusal):
    with zipfile.ZipFile(tmp_path / "huge.npz", "w") as archive:
        for name in ("x.npy", "y.npy"):
            with archive.open(name, "w") as file:
                np.lib.format.write_array_header_1_0(
                    file, {"descr": "<f4", "fortran_order": False, "shape": (10**7, 10**4)}
                )
    assert "the limit is" in refusal("cover", tmp_path / "huge.npz")


def test_a_folder_gives_the_value_of_its_pixels(folder, measured):
    result = measured(folder)
    assert result["cover_complexity"] == pytest.approx(cover_complexity(X, Y).cover_complexity)
    assert result["classes"] == ["digit 0", "digit 1", "digit 2"]
    assert any("notes.txt" in note for note in result["notes"])
    assert all((folder / name).exists() for name in result["closest_pair"]["points"])


def test_another_size_and_a_broken_image_are_named(folder, refusal, measured):
    Image.new("RGB", (20, 10)).save(folder / "digit 2" / "wide.jpg")
    assert all(words in refusal("cover", folder) for words in ("wide.jpg is 20 x 10", "--resize"))
    assert measured(folder, "--resize", 6)["dimension"] == 6 * 6 * 3
    (folder / "digit 2" / "broken.png").write_bytes(b"\x89PNG")
    assert "broken.png cannot be read" in refusal("cover", folder, "--resize", 6)


def test_features_from_local_weights(folder, tmp_path, measured, refusal):
    name, files = "shufflenet_v2_x0_5", sorted(path for path in folder.glob("*/[0-9]*"))
    with seeded(0):
        model = models.get_model(name, num_classes=3)
    batch = torch.stack(
        [
            models.get_model_weights(name).DEFAULT.transforms()(Image.open(file).convert("RGB"))
            for file in files
        ]
    )
    torch.optim.swa_utils.update_bn([batch[::4]], model)
    torch.save(model.state_dict(), tmp_path / "weights.pt")
    model.fc = torch.nn.Identity()
    with torch.no_grad():
        expected = cover_complexity(model.eval()(batch), [file.parent.name for file in files])
    result = measured(folder, "--features", name, "--weights", tmp_path / "weights.pt")
    assert result["dimension"] == 1024 and result["total_cover"] == pytest.approx(
        expected.total_cover, rel=1e-5
    )
    assert "not a state dict" in refusal(
        "cover", folder, "--features", "resnet18", "--weights", tmp_path / "weights.pt"
    )


@pytest.mark.parametrize("name", BUILT_IN)
def test_the_embedded_tables_are_scikit_learns(name):
    theirs, ours = getattr(datasets, f"load_{name.replace('-', '_')}")(), read(name).train
    assert (np.reshape(ours.x, theirs.data.shape) == theirs.data).all(axis=None)
    assert (ours.y == theirs.target_names[theirs.target]).all()
    assert name == "digits" or list(ours.x.columns) == list(theirs.feature_names)


@pytest.mark.slow
def test_a_small_table_loads_no_heavy_library(tmp_path):
    datasets.load_iris(as_frame=True).frame.to_csv(file := tmp_path / "iris.csv", index=False)
    code = f"import sys, paperlib.cli as c\nc.main(['cover', {str(file)!r}])\nprint(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "paperlib.audit.findings" in loaded
    assert not {"torchvision", "matplotlib", "clevercsv", "duckdb"} & set(loaded)


@pytest.mark.parametrize(
    "names",
    [
        ("X", "Y"),
        ("X", "labels"),
        ("embeddings", "target"),
        ("train_images", "train_labels"),
    ],
)
def test_arrays_under_their_usual_names(names, tmp_path):
    np.savez(tmp_path / "data.npz", **dict(zip(names, (X, Y), strict=True)))
    train = read(str(tmp_path / "data.npz")).train
    assert (train.x == X).all() and (train.y == Y).all()


def fill(root, pictures=X, labels=Y):
    for row, (picture, label) in enumerate(zip(pictures, labels, strict=True)):
        (root / str(label)).mkdir(parents=True, exist_ok=True)
        Image.fromarray(picture).save(root / str(label) / f"{row:02}.png")


def test_dim_16_bit_pictures_keep_all_their_bits(tmp_path, measured):
    dim = 4 * X.astype(np.uint16) + np.random.default_rng(0).integers(4, size=X.shape, dtype="u2")
    fill(tmp_path, dim)
    expected = cover_complexity(dim, Y).cover_complexity
    assert measured(tmp_path)["cover_complexity"] == pytest.approx(expected)
    assert 255 < read(str(tmp_path), None, ReadOptions(resize=4)).train.x.max() <= dim.max()


def deep_png(pixels, colour_type):
    def chunk(kind, content):
        whole = kind + content
        return struct.pack(">I", len(content)) + whole + struct.pack(">I", zlib.crc32(whole))

    return (
        b"\x89PNG\r\n\x1a\n"
        + chunk(b"IHDR", struct.pack(">IIBBBBB", 8, 8, 16, colour_type, 0, 0, 0))
        + chunk(b"IDAT", zlib.compress(b"".join(b"\0" + row.tobytes() for row in pixels)))
        + chunk(b"IEND", b"")
    )


def test_16_bit_grey_with_alpha(tmp_path):
    pixels = np.random.default_rng(0).integers(2**16, size=(8, 8, 2)).astype(">u2")
    (tmp_path / "grey.png").write_bytes(deep_png(pixels, 4))
    opacity = pixels[..., 1:] / 65535
    on_white = opacity * pixels[..., :1] + (1 - opacity) * 65535
    assert (open_picture(tmp_path / "grey.png") == on_white.round()).all()


UPRIGHT = [np.fliplr, partial(np.rot90, k=2), np.flipud, np.transpose, partial(np.rot90, k=-1)]
UPRIGHT += [lambda x: np.rot90(x.T, 2), np.rot90]


@pytest.mark.parametrize("ending", ["tiff", "png", "webp"])
@pytest.mark.parametrize("orientation, turn", list(enumerate(UPRIGHT, 2)))
def test_a_picture_is_turned_upright(orientation, turn, ending, tmp_path):
    stored, tags = np.arange(24, dtype=np.uint8).reshape(4, 6), Image.Exif()
    tags[274] = orientation
    Image.fromarray(stored).save(file := tmp_path / f"a.{ending}", exif=tags, lossless=True)
    np.testing.assert_array_equal(open_picture(file)[..., 0], turn(stored))


def test_a_tag_of_the_wrong_type_does_no_harm(tmp_path):
    entries = struct.pack("<HHIHH", 274, 3, 1, 6, 0) + struct.pack("<HHI4s", 282, 2, 3, b"72")
    tags = b"Exif\0\0II*\0" + struct.pack("<IH", 8, 2) + entries + bytes(4)
    Image.new("L", (6, 4)).save(tmp_path / "a.jpg", exif=tags)
    assert open_picture(tmp_path / "a.jpg").shape == (6, 4, 3)


def test_whatever_pillow_opens_is_a_picture(tmp_path):
    fill(tmp_path, X[:2], "ab")
    kinds = {"x.jfif": "JPEG", "x.avif": "AVIF", "x.pcx": "PCX", "scan": "PNG", "x.pdf": "PDF"}
    for name, kind in kinds.items():
        Image.fromarray(X[0]).save(tmp_path / "a" / name, kind)
    train = read(str(tmp_path)).train
    assert len(train.y) == 6 and train.notes == ["Skipped 1 stray file(s), such as a/x.pdf."]


def test_16_bit_colour_beside_bytes(tmp_path):
    colour = np.random.default_rng(0).integers(1024, size=(8, 8, 3)).astype(">u2")
    fill(tmp_path, X[:2], "ab")
    (tmp_path / "a" / "deep.png").write_bytes(deep_png(colour, 2))
    x = read(str(tmp_path)).train.x
    assert (x[1] == colour).all() and (x[[0, 2], ..., 0] == 257 * X[:2].astype(int)).all()
    (tmp_path / "a" / "deep.ppm").write_bytes(b"P6 8 8 65535\n" + colour.tobytes())
    with pytest.raises(InputError, match="would lose bits"):
        read(str(tmp_path))


def test_linked_subfolders_are_followed_as_torchvision_does(tmp_path):
    fill(tmp_path / "set", X[:24], Y[:24])
    fill(tmp_path / "more", X[24:], Y[24:])
    (tmp_path / "set/1/more").symlink_to(tmp_path / "more/1")
    expected = [file for file, _ in ImageFolder(tmp_path / "set").samples]
    (tmp_path / "set/2/circle").symlink_to(tmp_path / "set")
    assert list(map(str, read(str(tmp_path / "set")).train.files)) == expected
    assert len(expected) > 24


@pytest.mark.parametrize(
    "names", [("Training", "Testing"), ("train", "val"), ("a_train", "a_test")]
)
def test_a_split_is_no_pair_of_classes(names, tmp_path):
    fill(tmp_path / names[0], X[:24], Y[:24])
    fill(tmp_path / names[1], X[24:], Y[24:])
    data = read(str(tmp_path))
    assert (len(data.train.y), len(data.test.y), set(data.test.y)) == (24, 12, {"0", "1", "2"})


def test_a_split_without_classes_is_refused_but_a_train_may_be_a_class(tmp_path, refusal):
    fill(tmp_path / "flat", X[:8], ["train", "test"] * 4)
    assert "are not classes" in refusal("cover", tmp_path / "flat")
    fill(tmp_path / "contest" / "train")
    fill(tmp_path / "contest", X[:2], ["test"] * 2)
    assert "labels are unknown" in refusal("cover", tmp_path / "contest")
    fill(tmp_path / "vehicles", X[:8], ["train", "bus"] * 4)
    assert set(read(str(tmp_path / "vehicles")).train.y) == {"bus", "train"}
