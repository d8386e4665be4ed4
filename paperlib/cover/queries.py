"""On large data, measuring from some of the points. Each measure is a mean over them."""

import numpy as np

from paperlib.inputs.copies import place_in_group
from paperlib.inputs.tensors import own_generator
from paperlib.neighbors.job import Nearest, Progress
from paperlib.neighbors.search import Search

QUERIES = 10_000  # as many as the paper's test sets have
MOST_EXACT = 2 * QUERIES


def choose_queries(codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The places of a seeded sample from each class, and how many points each one stands for.

    A small class gets more than its share, since it weighs as much in CD as a large one.
    """
    sizes = np.bincount(codes)
    least = max(5, QUERIES // (4 * len(sizes)))
    wanted = np.maximum(np.ceil(QUERIES * sizes / len(codes)), least).clip(max=sizes)
    order = own_generator().permutation(len(codes))
    places = np.sort(order[place_in_group(codes[order]) < wanted[codes[order]]])
    return places, (sizes / wanted)[codes[places]]


def nearest_others(
    search: Search, codes: np.ndarray, places: np.ndarray, progress: Progress
) -> Nearest:
    """From these training points to all the other training points, class by class."""
    found = search.only(places, places).by_class(codes[places], skip_self=True)
    found = Nearest(found.distance, places[found.row])
    if len(rest := np.delete(np.arange(len(codes)), places)):
        present, their_codes = np.unique(codes[rest], return_inverse=True)
        outside = search.only(rest, places).by_class(their_codes, progress=progress)
        query, place = np.indices(outside.row.shape).reshape(2, -1)
        found.offer(query, present[place], outside.distance.ravel(), rest[outside.row.ravel()])
    return found
