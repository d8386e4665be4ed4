"""Probes: quick classifiers that never see the row that they judge, nor any of its group."""

from collections.abc import Sequence
from itertools import product
from typing import Any, NamedTuple, Protocol

import numpy as np

from paperlib.diagnostics.probe_data import ProbeData, Rows
from paperlib.inputs.groups import group_means


class Probe(Protocol):
    """Gives class probabilities. ``held_out`` has them for those rows of its data."""

    held_out: np.ndarray

    def __call__(self, rows: Rows) -> np.ndarray: ...


class Trial(NamedTuple):
    """The ``error`` of a probe that ``learned`` from so many rows, and ``judged`` so many.

    Where the judged rows come in groups, they count as the independent rows that tell as much.
    """

    error: float
    learned: int
    judged: int


def brier(probabilities: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Each row's squared distance from the truth."""
    own = probabilities[np.arange(len(codes)), codes]
    return np.asarray((probabilities**2).sum(1) - 2 * own + 1)


def loss(probabilities: np.ndarray, codes: np.ndarray) -> float:
    """What the probes are tuned by. It is rounded, so that a tie stays one."""
    return round(float(brier(probabilities, codes).mean()), 10)


def trial(probe: Probe, data: ProbeData, rows: Rows) -> Trial:
    """How often the probe is wrong on a row of a random group. A tie counts as a fair draw."""
    probabilities = probe(rows)
    best = probabilities == probabilities.max(1, keepdims=True)
    wrong = 1 - best[np.arange(len(best)), rows.codes] / best.sum(1)
    means = group_means(wrong, rows.group)
    error, judged = float(means.mean()), len(means)
    if judged < len(wrong) and means.var() > 0:
        judged = int(np.clip(error * (1 - error) * (judged - 1) / means.var(), judged, len(wrong)))
    return Trial(error, len(data.learned.codes), judged)


class Redealt:
    """The mean of a probe and of its like on other folds. With few rows, one deal is a lottery."""

    def __init__(self, first: Probe, data: ProbeData) -> None:
        kind: Any = type(first)
        self.first, self.data = first, data
        self.second = kind(data.learning_from(data.redealt(data.learned)))
        self.held_out = (first.held_out + self.second.held_out) / 2

    def __call__(self, rows: Rows) -> np.ndarray:
        return np.asarray(self.first(rows) + self.second(self.data.redealt(rows))) / 2


class Blend:
    """The network, mixed with whichever other probe helps it most in cross-validation.

    Attributes:
        informed: Whether it beats the guess by class shares, by two standard errors.
    """

    def __init__(self, data: ProbeData, network: Probe, others: Sequence[Probe]) -> None:
        rows = data.held_out

        def mixed(other: Probe, weight: float) -> np.ndarray:
            return np.asarray(weight * other.held_out + (1 - weight) * network.held_out)

        choices = product(others or [network], np.arange(8) / 8)
        self.other, self.weight = min(choices, key=lambda pair: loss(mixed(*pair), rows.codes))
        self.network, self.held_out = network, mixed(self.other, self.weight)
        shares = np.bincount(data.learned.codes, minlength=data.classes) / len(data.learned.codes)
        guess = np.broadcast_to(shares, self.held_out.shape)
        gain = brier(guess, rows.codes) - brier(self.held_out, rows.codes)
        gain = group_means(gain, rows.group)
        self.informed = bool(gain.mean() > 2 * gain.std() / len(gain) ** 0.5)

    def __call__(self, rows: Rows) -> np.ndarray:
        if not self.weight:
            return self.network(rows)
        return np.asarray(self.weight * self.other(rows) + (1 - self.weight) * self.network(rows))
