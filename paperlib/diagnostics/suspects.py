"""Which labels are wrong? Each row is judged by probes that have not seen it."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

from paperlib.diagnostics.probe_data import ProbeData
from paperlib.diagnostics.probes import Probes

MOST_VOTED = 20_000  # rows of each set: those that the network doubts most


def least_suspicious_score(classes: int) -> float:
    """A label is suspicious if it gets less than half the probability of a blind guess."""
    return 1 - 0.5 / classes


def _by_ranks(data: ProbeData) -> ProbeData | None:
    """The sample with each long-tailed column replaced by its ranks, if it is a table with any.

    A long tail squeezes most values together, where neither probe can tell them apart.
    """
    sample = data.sample
    if data.axes is not None:
        return None
    learned = np.sort(sample.sets[0][data.pool], axis=0).astype(float)
    centred = learned - learned.mean(0)
    skewed = np.abs((centred**3).mean(0)) > 2 * (centred**2).mean(0) ** 1.5
    (columns,) = (skewed & ((np.diff(learned, axis=0) > 0).sum(0) >= 20)).nonzero()
    if not len(columns):
        return None
    sets = tuple(x.astype(float) for x in sample.sets)
    for x, column in product(sets, columns):
        values = learned[:, column]
        ranks = sum(values.searchsorted(x[:, column], side) for side in ("left", "right"))
        x[:, column] = ranks / (2 * len(values)) * np.ptp(values)
    return ProbeData(replace(sample, sets=sets), data.device)


def _judge(data: ProbeData, probes: Probes, part: int, rows: np.ndarray, vote: bool) -> np.ndarray:
    """Two lines: each row's likeliest other class, and the probability of all other classes."""
    judged = []
    for block in np.array_split(rows, 1 + len(rows) * max(data.classes, 256) // 2**22):
        some = data.rows(part, block)
        probabilities = probes.network(some)
        if vote:
            probabilities = probes.blend(probes.vote(some), probabilities)
        own = np.arange(len(block)), some.codes
        score = 1 - probabilities[own]
        probabilities[own] = -1
        # Where no other row of its class was learned from, nothing speaks for or against a row.
        score[probes.counts[some.codes] == (some.place >= 0)] = 0
        judged.append([probabilities.argmax(1), score])
    return np.concatenate(judged, axis=1)


def rank_rows(data: ProbeData, probes: Probes) -> pd.DataFrame:
    """Every measured row of both sets, the most suspicious first."""
    sample, tables = data.sample, []
    if (ranked := _by_ranks(data)) and (other := Probes(ranked)).loss < probes.loss:
        data, probes = ranked, other
    for part, rows in enumerate(sample.kept):
        judged = _judge(data, probes, part, rows, vote=len(rows) <= MOST_VOTED)
        if len(rows) > MOST_VOTED:
            doubted = np.argsort(-judged[1], kind="stable")[:MOST_VOTED]
            judged[:, doubted] = _judge(data, probes, part, rows[doubted], vote=True)
        columns = {
            "set": ("train", "test")[part],
            "row": rows,
            "label": sample.labels[part][rows],
            "nearest_label": sample.classes[judged[0].astype(int)],
            "score": judged[1],
        }
        tables.append(pd.DataFrame(columns))
    return pd.concat(tables).sort_values("score", ascending=False, kind="stable", ignore_index=True)
