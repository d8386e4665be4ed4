"""Which labels are wrong? Each row is judged by probes that have not seen it."""

import re
from difflib import SequenceMatcher
from typing import Any

import numpy as np
import pandas as pd

from paperlib.diagnostics.probe_data import ProbeData
from paperlib.diagnostics.probes import Blend, Probe
from paperlib.diagnostics.vote import Vote

MOST_VOTED = 5000  # rows of each set; in a larger one, the vote is asked only where there is doubt
_DOUBT = 0.1  # the network's probability of all other classes
_TYPICAL = 0.1  # a row is typical of a class if it is among this share that looks most like it
_SLIPS = 3  # rows at most with one misspelt label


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


def _merely_rare(data: ProbeData, blend: Blend, codes: np.ndarray, score: np.ndarray) -> np.ndarray:
    """The rows whose label is improbable only because its class is rare.

    They are typical of the class, or else the probes cannot recognize the class at all.
    """
    typical = 1 - score >= np.quantile(blend.held_out, 1 - _TYPICAL, axis=0)[codes]
    sizes = np.bincount(codes)
    by_chance = _TYPICAL * sizes + 2 * np.sqrt(_TYPICAL * (1 - _TYPICAL) * sizes)
    unrecognized = np.bincount(codes, typical) <= by_chance
    rare = sizes / len(codes) < 0.5 / data.classes
    return np.asarray(rare[codes] & (typical | unrecognized[codes]))


def _misspells(label: Any, other: Any) -> bool:
    """Whether two labels are nearly the same word. Classes 1 and 2 are not."""
    first, second = [re.sub(r"\d", "", str(name)).casefold() for name in (label, other)]
    return first != second and SequenceMatcher(None, first, second).ratio() >= 0.75


def _slips(data: ProbeData, blend: Blend) -> pd.DataFrame:
    """The training rows whose label is a slip of the pen for that of the large class they lie in.

    It is spelled nearly alike. Or it occurs once, beside classes that are all large, on a row that
    lies no further out than the others do.
    """
    sample, learned = data.sample, data.learned
    numbers = np.union1d(sample.kept[0], sample.left_out)
    labels = sample.labels[0][numbers]
    _, place, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    few, found = np.flatnonzero(sizes[place] <= _SLIPS), []
    class_sizes = np.bincount(learned.codes, minlength=data.classes)
    if len(few) and len(few) <= 0.05 * len(numbers):
        rows = data.rows(0, numbers[few])
        for row, x, code in zip(few, rows.x, blend(rows).argmax(1), strict=True):
            members, other = learned.x[learned.codes == code], sample.classes[code]
            out = np.linalg.norm(np.vstack([members, x]) - members.mean(0), axis=1)
            stray = sizes[place[row]] == 1 and class_sizes.min() >= 10 and out[-1] <= out[:-1].max()
            if len(members) >= 5 * sizes[place[row]] and (stray or _misspells(labels[row], other)):
                found.append(("train", numbers[row], labels[row], other, 1.0))
    return pd.DataFrame(found, columns=["set", "row", "label", "nearest_label", "score"])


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
    codes, score = np.searchsorted(sample.classes, table.label.tolist()), table.score.to_numpy()
    table["score"] = np.where(_merely_rare(data, blend, codes, score), score.clip(max=line), score)
    table["suspect"] = (table.score > line) & blend.informed
    if len(slips := _slips(data, blend)):
        table = pd.concat([slips.assign(suspect=True), table]).drop_duplicates(["set", "row"])
    return table.sort_values("score", ascending=False, kind="stable", ignore_index=True)
