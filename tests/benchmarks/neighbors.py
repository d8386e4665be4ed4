"""`cover_complexity` and `separation_gap` beside the fastest of faiss, SciPy and scikit-learn.

Each shape and size is stored as soon as it is measured, and is skipped from then on.
"""

import argparse
import time
from functools import cache, partial
from unittest.mock import patch

import numpy as np
import pandas as pd
import torch
from harness import FOLDER, KERNEL, machine, save, timings
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from shapes import SHAPES
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import threadpool_info

from booklib.data.images import load_images
from booklib.experiments.random_labels import random_label_covers
from paperlib import cover_complexity, separation_gap
from paperlib.inputs.sample import as_sample
from paperlib.neighbors.search import Search

SIZES = {"usual": 1, "tenfold": 10}
PACKAGES = "faiss-cpu", "scipy", "scikit-learn"
THREADS = torch.get_num_threads()


@cache
def load_faiss():
    import faiss  # after the harness has set its kernel

    faiss.omp_set_num_threads(THREADS)
    for library in threadpool_info():
        if KERNEL and library["internal_api"] == "openblas" and "faiss" in library["filepath"]:
            assert library["architecture"] == KERNEL, "faiss runs on an unfair kernel"
    return faiss


# A peer takes the training points, and returns a function from queries and k to the
# distances and the rows.
def with_faiss(points):
    faiss = load_faiss()
    points = points.astype(np.float32, copy=False)

    def ask(query, k):
        squares, rows = faiss.knn(query.astype(np.float32, copy=False), points, k)
        return np.sqrt(squares), rows

    return ask


def with_scipy(points):
    tree = KDTree(points)
    return lambda query, k: tree.query(query, range(1, k + 1), workers=THREADS)


def with_sklearn(points):
    return NearestNeighbors(n_jobs=THREADS).fit(points).kneighbors


PEERS = {"faiss": with_faiss, "SciPy": with_scipy, "scikit-learn": with_sklearn}


def per_class(peer, x, y, query=None):
    """One search in each class."""
    table = np.empty((len(x if query is None else query), y.max() + 1))
    for label in range(y.max() + 1):
        ask = peer(x[y == label])
        if query is None:
            table[y == label, label] = ask(x[y == label], 2)[0][:, 1]
            table[y != label, label] = ask(x[y != label], 1)[0][:, 0]
        else:
            table[:, label] = ask(query, 1)[0][:, 0]
    return table


def distinct(peer, x, y):
    """`np.unique`, then one search in each class among the distinct rows."""
    rows, spread, counts = np.unique(np.c_[x, y], axis=0, return_inverse=True, return_counts=True)
    labels = rows[:, -1].astype(int)
    table = per_class(peer, rows[:, :-1], labels)
    table[counts > 1, labels[counts > 1]] = 0
    return table[spread.ravel()]


def flat(peer, x, y, query=None):
    """One search that ignores the classes. It finds only the least of our distances."""
    return peer(x)(x, 2)[0][:, 1:] if query is None else peer(x)(query, 1)[0]


def closest_pair(peer, x, y):
    """One search of all rows among all, as deep as a class is large; for two classes, across."""
    size = int((y == 0).sum())  # the classes lie one after the other
    if y.max() == 1:
        return peer(x[size:])(x[:size], 1)[0].min()
    distances, rows = peer(x)(x, size + 1)
    return distances[y[rows] != y[:, None]].min()


TASKS = {"classes": per_class, "distinct": distinct, "flat": flat, "pair": closest_pair}


def fastest_peer(shape, x, y, query):
    """By a trial in one class, scaled to all queries. SciPy's tree is not tried on wide rows."""
    points, estimates = x[y == 0][:100_000], {}
    if shape.task == "distinct":
        points = query = np.unique(points, axis=0)
    if shape.task in ("flat", "pair"):
        points = x[: 2**25 // x.shape[1]]
    for name, peer in PEERS.items():
        if name != "SciPy" or x.shape[1] <= 32:
            peer(points[:4])(points[:4], 1)  # loads the library
            started, ask, built = time.perf_counter(), peer(points), time.perf_counter()
            ask(query[:1000], 1)
            asking = (time.perf_counter() - built) * len(query) / len(query[:1000])
            estimates[name] = built - started + asking
    return min(estimates, key=estimates.get)


def measure(shape, data, device, searches):
    """Our result. The time that it spends in the search is appended to `searches`."""
    searches.append(0.0)

    def timed(name):
        method = getattr(Search, name)

        def run(*arguments, **options):
            started, result = time.perf_counter(), method(*arguments, **options)
            searches[-1] += time.perf_counter() - started
            return result

        return patch.object(Search, name, run)

    with timed("__init__"), timed("by_class"):
        return (separation_gap if shape.task == "pair" else cover_complexity)(*data, device=device)


def agree(shape, data, ours, theirs):
    """Compare with the peer, as far as float32 allows, and with float64 where they differ most."""
    x, y = data[:2]
    # The peer's rounding grows with the length of its sums: 2e-5 is for CIFAR-10's 3,072 columns.
    rounding = 2e-5 * max(1, x.shape[1] / 3072) * np.square(x[:100]).sum(1).max()
    close = partial(np.testing.assert_allclose, atol=rounding)
    if shape.task == "pair":
        one, other = ours.pair
        assert y[one] != y[other]
        np.testing.assert_allclose(ours.distance, cdist(x[[one]], x[[other]]).item(), rtol=1e-9)
        close(ours.distance**2, theirs**2)
        return
    table = ours.distances * as_sample(*data).divisor
    squares = (table.min(1, keepdims=True) if shape.task == "flat" else table) ** 2
    close(squares, theirs**2)
    worst = np.abs(squares - theirs**2).max(1).argsort()[-4:]
    asked, parts = (data[2] if data[2:] else x)[worst], np.array_split(x, x.size // 2**22 + 1)
    exact = np.concatenate([cdist(asked, part) for part in parts], axis=1)
    if not data[2:]:
        exact[range(len(worst)), worst] = np.inf
    least = [exact[:, y == label].min(1) for label in range(y.max() + 1)]
    np.testing.assert_allclose(table[worst], np.transpose(least), rtol=1e-9)


def compare(name, size, rounds):
    """A row for each round."""
    shape, searches = SHAPES[name], []
    data = shape.make(SIZES[size])
    query = data[2] if data[2:] else data[0]
    peer = fastest_peer(shape, *data[:2], query)
    contenders = {
        "paperlib": partial(measure, shape, data, "cpu", searches),
        "peer": partial(TASKS[shape.task], PEERS[peer], *data[:3]),
    }
    if torch.cuda.is_available():
        contenders["cuda"] = partial(measure, shape, data, "cuda", [])
    seconds, results = timings(contenders, rounds or shape.rounds[size != "usual"])
    for ours in results.keys() - {"peer"}:
        agree(shape, data, results[ours], results["peer"])
    facts = {"shape": name, "size": size, "rows": len(data[0]), "columns": data[0].shape[1]}
    times = {f"{key}_seconds": values for key, values in (seconds | {"search": searches}).items()}
    return pd.DataFrame(facts | {"peer": peer} | times | {"machine": machine(*PACKAGES)}).round(5)


def summary(name, size, runs):
    """The medians, and the range of the rounds' ratios."""
    shape, ratios = SHAPES[name], runs["paperlib_seconds"] / runs["peer_seconds"]
    share = f", {shape.share} of the queries" if size != "usual" and shape.share else ""
    spread = f"{ratios.min():.2f} to {ratios.max():.2f}" if len(runs) > 1 else "one round"
    median = runs.filter(like="_seconds").median()
    row = {
        "Data": f"{shape.title}, {runs['rows'].iloc[0]:,} rows{share}",
        "paperlib": f"{median['paperlib_seconds']:.3g} s",
        "Its search": f"{median['search_seconds']:.3g} s",
        "Fastest peer": f"{median['peer_seconds']:.3g} s, {runs['peer'].iloc[0]}",
        "paperlib / peer": f"{ratios.median():.2f} ({spread})",
    }
    on_gpu = median.get("cuda_seconds", np.nan)
    return row | ({} if np.isnan(on_gpu) else {"On CUDA": f"{on_gpu:.3g} s"})


def labellings():
    mnist = load_images("mnist").flat()
    contenders = {
        "ours": lambda: random_label_covers(mnist, 50, 0, "cpu"),
        "faiss": lambda: per_class(with_faiss, *mnist[:3]),
    }
    ours, theirs = map(np.median, timings(contenders, rounds=2)[0].values())
    row = {
        "50 labellings, paperlib": f"{ours:.2f} s",
        "One labelling, faiss": f"{theirs:.2f} s",
        "Cost in faiss passes": f"{ours / theirs:.2f}",
    }
    save("labellings", [row], "faiss-cpu")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", help=f"of {', '.join(SHAPES)}, labellings")
    parser.add_argument("--size", choices=SIZES, help="both by default")
    parser.add_argument("--rounds", type=int, help="each shape has its own default")
    parser.add_argument("--again", action="store_true", help="also measure what is stored")
    options = parser.parse_args()
    if unknown := set(options.shapes) - {*SHAPES, "labellings"}:
        parser.error(f"no such shape: {', '.join(sorted(unknown))}")
    for size in [options.size] if options.size else SIZES:
        file = FOLDER / f"neighbors_{size}_rounds.csv"
        stored = dict(list(pd.read_csv(file).groupby("shape"))) if file.exists() else {}
        for name in options.shapes or SHAPES:
            if name in SHAPES and (options.again or name not in stored):
                stored[name] = compare(name, size, options.rounds)
                done = {name: stored[name] for name in SHAPES if name in stored}
                runs = pd.concat(done)
                runs.to_csv(file, index=False)
                rows = [summary(name, size, rounds) for name, rounds in done.items()]
                table = "neighbors" if size == "usual" else "neighbors_tenfold"
                save(table, rows, machines=list(runs["machine"].unique()))
    if "labellings" in options.shapes:
        labellings()


if __name__ == "__main__":
    main()
