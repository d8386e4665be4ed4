"""The shapes of data on which the search is timed, at their usual size and at ten times it."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from booklib.data.images import load_images

SHIFTS = [(0, 0), (0, 1), (1, 0), (0, -1), (-1, 0), (1, 1), (1, -1), (-1, 1), (-1, -1), (0, 2)]


def shifted(images, copies):
    """Each image followed by its copies, moved by a pixel or two."""
    out = np.empty((len(images), copies, *images.shape[1:]), images.dtype)
    for place, shift in enumerate(SHIFTS[:copies]):
        out[:, place] = np.roll(images, shift, (1, 2))
    return out.reshape(len(images) * copies, -1)


def images(name, every, times):
    """At ten times the size, only one in `every` test images is asked."""
    x, y, query, labels = load_images(name)
    asked = np.argsort(labels, kind="stable")[::every] if times > 1 else slice(None)
    return shifted(x, times), y.repeat(times), query.reshape(len(query), -1)[asked], labels[asked]


def pair(times):
    """At ten times the size, the first object stands against all the others."""
    x, y, _, _ = images("coil100", 1, times)
    return x, y if times == 1 else np.minimum(y, 1)


def noise(times):
    rng, sizes = np.random.default_rng(0), (55_000 * times, 10_000 if times == 1 else 1000)
    x, query = (rng.standard_normal((n, 784), dtype=np.float32) for n in sizes)
    return x, np.arange(len(x)) % 10, query, np.arange(len(query)) % 10


def table(columns, times):
    """Uniform points in two classes, which overlap around the middle of the first column."""
    rng = np.random.default_rng(0)
    x = rng.random((100_000 * times, columns))
    return x, (x[:, 0] + 0.2 * rng.standard_normal(len(x)) > 0.5).astype(int)


def binary(times):
    rng = np.random.default_rng(0)
    x = rng.integers(2, size=(25_000 * times, 3)).astype(float)
    return x, (x.sum(1) + rng.standard_normal(len(x)) > 1.5).astype(int)


def embeddings(times):
    """Unit vectors around 1,000 centres. At ten times the size, 5,000 further rows are asked."""
    rng, parts = np.random.default_rng(0), []
    centres = rng.standard_normal((1000, 768), dtype=np.float32)
    for n in [20_000] if times == 1 else [20_000 * times, 5000]:
        y = rng.permutation(n) % 1000
        x = centres[y] + rng.standard_normal((n, 768), dtype=np.float32)
        parts += [x / np.linalg.norm(x, axis=1, keepdims=True), y]
    return tuple(parts)


class Shape(NamedTuple):
    title: str
    make: Callable  # the arguments of the measure, from the factor 1 or 10
    task: str  # what the peer does: a key of TASKS in neighbors.py
    rounds: tuple[int, int]  # at the usual size and at ten times it
    share: str = ""  # of the queries at ten times the size, unless all are asked


SHAPES = {
    "mnist": Shape("MNIST", partial(images, "mnist", 5), "classes", (5, 2), "20%"),
    "cifar10": Shape("CIFAR-10", partial(images, "cifar10", 5), "classes", (3, 1), "20%"),
    "noise": Shape("Gaussian noise", noise, "classes", (3, 2), "10%"),
    "columns3": Shape("3 columns", partial(table, 3), "classes", (9, 3)),
    "columns8": Shape("8 columns", partial(table, 8), "classes", (3, 1)),
    "binary": Shape("3 binary columns", binary, "distinct", (21, 5)),
    "embeddings": Shape("1,000 classes", embeddings, "flat", (3, 2), "2.5%"),
    "coil100": Shape("COIL-100", partial(images, "coil100", 2), "flat", (3, 1), "50%"),
    "pair": Shape("COIL-100, closest pair", pair, "pair", (2, 1), "1%"),
}
