from dataclasses import replace

import numpy as np
import pytest

from booklib.experiments import variants
from booklib.experiments.registry import EXPERIMENTS
from booklib.experiments.table1 import covers_beside_printed
from booklib.sweeps import runner, store
from paperlib.datasets import images
from paperlib.datasets.split import Split


@pytest.mark.slow
@pytest.mark.parametrize("dataset", ["mnist", "coil20"])
def test_a_row_of_table_1_from_the_real_images(dataset, device):
    if not images.is_present(dataset):
        pytest.skip(f"run `paperlib data {dataset}`")
    table1 = EXPERIMENTS["table1"]
    record = runner.execute(table1, *table1.select(where={"dataset": dataset}), device)
    fresh, stored = store.table([record]), store.load("table1").query("dataset == @dataset")
    assert covers_beside_printed(fresh).units.dropna().item() <= 1
    assert fresh.cover_complexity.item() == pytest.approx(stored.cover_complexity.item(), rel=1e-8)


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_every_stored_row_has_its_provenance_under_todays_protocol(name):
    experiment, origins = EXPERIMENTS[name], store.provenance(name)
    names = {known.name for task in experiment.tasks() for known in (task, task.former())}
    assert set(store.load(name).task) == set(origins) <= names
    for origin in origins.values():
        assert (
            origin["protocol"] == experiment.protocol and origin["hardware"] and origin["versions"]
        )


@pytest.mark.parametrize(
    "dataset, classes", [("cifar10", 10), ("svhn", 10), ("cifar100", 20), ("cifar100", 100)]
)
def test_the_conv_variant_trains_once_and_lands_in_the_cube(
    dataset, classes, empty_cache, monkeypatch, device
):
    x, y = (
        np.random.default_rng(0).integers(256, size=(2, 32, 32, 3), dtype=np.uint8),
        np.array([0, classes - 1]),
    )
    coarse = y if classes == 20 else 0 * y
    np.savez(
        empty_cache / f"{dataset}.npz",
        **Split(x, y * (classes != 20), x, y * (classes != 20))._asdict(),
        y_train_coarse=coarse,
        y_test_coarse=coarse,
    )
    split = variants.load_variant(dataset, "conv", classes, device, cnn_epochs=1)
    assert split.x_train.shape == (2, 1024) and (split.x_train.min(), split.x_train.max()) == (0, 1)
    assert (split.y_train == y).all()
    monkeypatch.delattr(variants, "train")
    assert (
        variants.load_variant(dataset, "conv", classes, device, cnn_epochs=1).x_test == split.x_test
    ).all()


@pytest.mark.parametrize(
    "name, change, words",
    [
        ("table1", {"variant": "pca50"}, "variant must be one of original, grey, conv"),
        ("table1", {"classes": 3}, "mnist has 10 classes, not 3"),
        ("table_k3", {"variant": "Grey"}, "variant must be"),
        ("table_k3", {"classes": 12}, "mnist has 10 classes, not 12"),
        ("table_k3", {"precision": "float16"}, "precision must be"),
        ("law", {"source": "digits", "precision": "tf32"}, "precision must be"),
        ("weight_sweep", {"labels": "shuffled"}, "labels must be"),
        ("tightening", {"objective": "hinge"}, "objective must be"),
    ],
)
def test_nothing_is_stored_under_a_setting_that_was_not_followed(name, change, words, empty_cache):
    x, y = np.zeros((20, 28, 28), np.uint8), np.arange(20) % 10
    np.savez(empty_cache / "mnist.npz", **Split(x, y, x, y)._asdict())
    task = EXPERIMENTS[name].select()[0]
    record = runner.execute(
        EXPERIMENTS[name], replace(task, settings=task.settings | change), "cpu"
    )
    assert record["status"] == "failed" and words in record["error"]
