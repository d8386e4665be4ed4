"""Two quick classifiers, a neighbour vote and a small network, that never see the row they judge.

Their blend gives the expected error, the suspect labels and the learning curve.
"""

from typing import NamedTuple

import numpy as np

from paperlib.diagnostics.probe_data import ProbeData, Queries, most_judged
from paperlib.diagnostics.small_network import FOLDS, fit_networks
from paperlib.diagnostics.vote import SIZES, Voters

_VOTE_AXES = 48  # of the principal axes, those that the vote looks at


class Errors(NamedTuple):
    """The share of ``judged`` rows that each probe gets wrong, having ``learned`` from others."""

    vote_error: float
    network_error: float
    blend_error: float
    learned: int
    judged: int


def _brier(probabilities: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Each row's squared distance from the truth."""
    own = probabilities[np.arange(len(codes)), codes]
    return np.asarray((probabilities**2).sum(1) - 2 * own + 1)


def _error(probabilities: np.ndarray, codes: np.ndarray) -> float:
    """A tie counts as a fair draw."""
    best = probabilities == probabilities.max(1, keepdims=True)
    return float(1 - (best[np.arange(len(codes)), codes] / best.sum(1)).mean())


def _units(x: np.ndarray, projected: bool) -> np.ndarray:
    """Halfway to unit variance: rare values and minor axes gain weight, but not full weight."""
    spread = x.std(0, dtype=float)
    units = np.sqrt(spread * (1 if projected else np.ptp(x, axis=0)))
    units[units <= 1e-12 * units.max()] = np.inf
    return np.asarray(units * (np.sqrt(((spread / units) ** 2).mean()) or 1))


class Probes:
    """Both probes, fitted to rows in random order and tuned by cross-validation on the first.

    Attributes:
        informed: Whether they beat the guess by class shares, by two standard errors.
        loss: The cross-validated Brier score of their blend.
    """

    def __init__(self, data: ProbeData, size: int | None = None) -> None:
        """Learn from the first ``size`` rows of ``data.learned``, or from all."""
        x, codes, _ = data.learned.at(slice(size))
        classes, projected = data.classes, data.axes is not None
        self.counts = np.bincount(codes, minlength=classes)
        self.vote_axes = slice(_VOTE_AXES if projected else None)
        self.voters = Voters(x[:, self.vote_axes], codes, classes, data.device)
        self.centre, self.unit = x.mean(0, dtype=float), _units(x, projected)
        self.folds = np.empty(len(x), int)
        self.folds[np.argsort(codes, kind="stable")] = np.arange(len(x)) % FOLDS

        self.tuning = rows = Queries(x, codes, np.arange(len(x))).at(slice(most_judged(classes)))

        def loss(probabilities: np.ndarray) -> float:
            return round(float(_brier(probabilities, rows.codes).mean()), 10)

        inputs = self._inputs(x)
        held_out = inputs[rows.place], self.folds[rows.place]
        self.networks = fit_networks(
            inputs, codes, self.folds, classes, lambda nets: loss(nets.probabilities(*held_out))
        )

        network = self.network(rows)
        votes = self.voters.shares(rows.x[:, self.vote_axes], rows.place, SIZES)
        self.neighbours, vote = min(zip(SIZES, votes, strict=True), key=lambda pair: loss(pair[1]))
        self.vote_weight = min(
            np.arange(1, 8) / 8, key=lambda w: loss(w * vote + (1 - w) * network)
        )
        self.loss = loss(self.blend(vote, network))
        self._held_out = vote, network

        guess = np.broadcast_to(self.counts / len(x), vote.shape)
        gain = _brier(guess, rows.codes) - _brier(self.blend(vote, network), rows.codes)
        self.informed = bool(gain.mean() > 2 * gain.std() / len(gain) ** 0.5)

    def _inputs(self, x: np.ndarray) -> np.ndarray:
        return np.asarray((x - self.centre) / self.unit)

    def network(self, rows: Queries) -> np.ndarray:
        """Class probabilities by the small network."""
        folds = np.where(rows.place >= 0, self.folds[rows.place], np.arange(len(rows.x)) % FOLDS)
        return self.networks.probabilities(self._inputs(rows.x), folds)

    def vote(self, rows: Queries) -> np.ndarray:
        """Class probabilities by the neighbours."""
        return next(self.voters.shares(rows.x[:, self.vote_axes], rows.place, [self.neighbours]))

    def blend(self, vote: np.ndarray, network: np.ndarray) -> np.ndarray:
        """The mixture of both that did best in cross-validation."""
        return np.asarray(self.vote_weight * vote + (1 - self.vote_weight) * network)

    def errors(self, rows: Queries) -> Errors:
        """How often each probe is wrong on these rows."""
        rows = rows._replace(place=np.where(rows.place < len(self.folds), rows.place, -1))
        known = np.array_equal(rows.place, self.tuning.place)
        vote, network = self._held_out if known else (self.vote(rows), self.network(rows))
        each = [_error(p, rows.codes) for p in (vote, network, self.blend(vote, network))]
        return Errors(each[0], each[1], each[2], len(self.folds), len(rows.codes))
