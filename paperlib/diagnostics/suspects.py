"""Which labels are wrong? Each row is judged by probes that have not seen it."""

import numpy as np
import pandas as pd

from paperlib.diagnostics.probe_data import ProbeData
from paperlib.diagnostics.probes import Blend, Probe
from paperlib.diagnostics.slips import slips_of_the_pen
from paperlib.diagnostics.vote import Vote

MOST_VOTED = 5000  # rows of each set; in a larger one, the vote is asked only where there is doubt
_DOUBT = 0.1  # the network's probability of all other classes
_TYPICAL = 0.1  # a row is typical of a class if it is among this share that looks most like it


def least_suspicious_score(classes: int) -> float:
    """A label is suspicious if it gets less than half the probability of a blind guess."""
    return 1 - 0.5 / classes


def _judge(data: ProbeData, probe: Probe, part: int, numbers: np.ndarray) -> np.ndarray:
    """Two lines: each row's likeliest other class, and the probability of all other classes."""
    judged, counts = [], np.bincount(data.learned.codes, minlength=data.classes)
    for block in np.array_split(numbers, 1 + len(numbers) * max(data.classes, 64) // 2**22):
        rows = data.rows(part, block)
        probabilities, own = probe(rows), (np.arange(len(block)), rows.codes)
        score = 1 - probabilities[own]
        probabilities[own] = -1
        # Where no other row of its class was learned from, nothing speaks for or against a row.
        score[counts[rows.codes] == (rows.place >= 0)] = 0
        judged.append([probabilities.argmax(1), score])
    return np.concatenate(judged, axis=1)


def _scores(data: ProbeData, blend: Blend, part: int) -> np.ndarray:
    numbers = data.sample.kept[part]
    if len(numbers) <= MOST_VOTED or not isinstance(blend.other, Vote):
        return _judge(data, blend, part, numbers)
    judged = _judge(data, blend.network, part, numbers)
    count = np.clip((judged[1] > _DOUBT).sum(), 1, 4 * MOST_VOTED)
    doubted = np.argsort(-judged[1], kind="stable")[:count]
    judged[:, doubted] = _judge(data, blend, part, numbers[doubted])
    return judged


def _merely_rare(table: pd.DataFrame, data: ProbeData, blend: Blend) -> np.ndarray:
    """The rows whose label is improbable only because its class is rare.

    Such a row is typical of its class, or else the probes cannot recognize the class at all.
    """
    codes, own = np.searchsorted(data.sample.classes, table.label.tolist()), 1 - table.score
    sizes, least = np.bincount(codes), 1 - least_suspicious_score(data.classes)
    shares = sizes / len(codes)
    usual = np.maximum(np.quantile(blend.held_out, 1 - _TYPICAL, axis=0), shares / 3)
    typical = own.to_numpy() >= usual[codes]
    by_chance = _TYPICAL * sizes + 2 * np.sqrt(_TYPICAL * (1 - _TYPICAL) * sizes)

    # Wrong labels come from all classes, and turn up in the others too, unlike a hidden class.
    doubted = np.bincount(codes, own < least)
    in_one_class = table.groupby([codes, "nearest_label"]).size().groupby(level=0).max().to_numpy()
    unlike_noise = (in_one_class >= 0.8 * sizes) | (2 * doubted > doubted.sum())
    hidden = unlike_noise & (doubted > 0.9 * sizes - 1)
    unrecognized = hidden | (np.bincount(codes, typical) <= by_chance)
    return np.asarray((shares < least)[codes] & (typical | unrecognized[codes]))


def rank_rows(data: ProbeData, blend: Blend) -> pd.DataFrame:
    """Every measured row of both sets, and every slip of the pen, the most suspicious first."""
    sample, tables = data.sample, []
    for part, rows in enumerate(sample.kept):
        nearest, score = _scores(data, blend, part)
        columns = {
            "set": ("train", "test")[part],
            "row": rows,
            "label": sample.labels[part][rows],
            "nearest_label": sample.classes[nearest.astype(int)],
            "score": score,
        }
        tables.append(pd.DataFrame(columns))
    table = pd.concat(tables).sort_values("score", ascending=False, kind="stable")
    line = least_suspicious_score(data.classes)
    table["score"] = np.where(
        _merely_rare(table, data, blend), table.score.clip(upper=line), table.score
    )
    table["suspect"] = (table.score > line) & blend.informed
    if len(slips := slips_of_the_pen(data, blend, tables[0])):
        slips = slips.assign(set="train", score=1.0, suspect=True)[table.columns]
        table = pd.concat([slips, table]).drop_duplicates(["set", "row"])
    return table.sort_values("score", ascending=False, kind="stable", ignore_index=True)
