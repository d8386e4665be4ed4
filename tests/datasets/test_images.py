import numpy as np
import pytest
from torchvision import datasets

from booklib.data.images import load_images
from paperlib.datasets.official import SOURCES
from paperlib.errors import InputError, MissingDataError


def test_a_missing_set_says_where_to_put_which_file(empty_cache):
    with pytest.raises(
        MissingDataError, match=f"paperlib data cifar10.*{empty_cache}/cifar-10-python"
    ):
        load_images("cifar10")


def test_a_damaged_file_is_named(empty_cache):
    (empty_cache / "cifar10.npz").write_bytes(b"PK\x03\x04 half")
    with pytest.raises(InputError, match="damaged"):
        load_images("cifar10")


@pytest.mark.parametrize(
    "name, stored, first, count",
    [("mnist", 60_000, 5000, 55_000), ("cifar10", 50_000, 0, 49_000), ("svhn", 73_257, 0, 50_000)],
)
def test_the_splits_of_appendix_k(empty_cache, name, stored, first, count):
    x, y = np.zeros((stored, 1, 1), np.uint8), np.arange(stored)
    np.savez(empty_cache / f"{name}.npz", x_train=x, y_train=y, x_test=x[:10], y_test=y[:10])
    assert load_images(name).y_train.tolist() == list(range(first, first + count))


def test_the_addresses_and_checksums_are_torchvisions():
    expected = {
        name: [(tuple(m + file for m in kind.mirrors), md5) for file, md5 in kind.resources]
        for name, kind in [("mnist", datasets.MNIST), ("fashion-mnist", datasets.FashionMNIST)]
    }
    for name, kind in [("cifar10", datasets.CIFAR10), ("cifar100", datasets.CIFAR100)]:
        expected[name] = [((kind.url,), kind.tgz_md5)]
        assert SOURCES[name].unpacked == kind.base_folder
    parts = map(datasets.SVHN.split_list.get, ("train", "test"))
    expected["svhn"] = [((url,), md5) for url, _, md5 in parts]
    assert {name: [(f.urls, f.md5) for f in SOURCES[name].files] for name in expected} == expected
