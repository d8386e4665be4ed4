"""Labels that look like a rare class, and are a slip of the pen for a common one."""

import re
from difflib import SequenceMatcher
from typing import Any

import numpy as np
import pandas as pd

from paperlib.diagnostics.probe_data import ProbeData
from paperlib.diagnostics.probes import Probe


def _misspells(label: Any, other: Any) -> bool:
    """Whether two labels differ by a slip in a word, and not by a number, a letter or a prefix.

    >>> [_misspells(*pair) for pair in [("dgo", "dog"), ("abnormal", "normal"), ("T IV", "T III")]]
    [True, False, False]
    """
    words, others = (set(re.findall(r"[^\W\d_]+", str(n).casefold())) for n in (label, other))
    first, second = "".join(sorted(words - others)), "".join(sorted(others - words))
    if min(len(first), len(second)) < 3 or first[0] != second[0]:
        return False
    return sorted(first) == sorted(second) or SequenceMatcher(None, first, second).ratio() >= 0.8


def slips_of_the_pen(data: ProbeData, probe: Probe, judged: pd.DataFrame) -> pd.DataFrame:
    """The ``row``, ``label`` and ``nearest_label`` of such training rows, measured or not.

    The row lies within a class at least five times the size of its own. Its label is spelled nearly
    like that class's, or else it occurs once, where all measured classes are large.
    """
    sample, learned = data.sample, data.learned
    rows = judged[["row", "label", "nearest_label"]]
    if len(numbers := sample.left_out):
        nearest = sample.classes[probe(data.rows(0, numbers)).argmax(1)]
        columns = {"row": numbers, "label": sample.labels[0][numbers], "nearest_label": nearest}
        rows = pd.concat([rows, pd.DataFrame(columns)], ignore_index=True)
    sizes = rows.label.value_counts()
    all_large = sizes[sample.classes].min() >= 10
    found = [rows[:0]]
    smaller = rows[5 * rows.label.map(sizes) <= rows.nearest_label.map(sizes)]
    for (label, other), some in smaller.groupby(["label", "nearest_label"]):
        if (sizes[label] == 1 and all_large) or _misspells(label, other):
            members = learned.x[sample.classes[learned.codes] == other]
            centre, x = members.mean(0), data.rows(0, some.row.to_numpy()).x
            reach = 1.5 * np.linalg.norm(members - centre, axis=1).max()
            found.append(some[np.linalg.norm(x - centre, axis=1) <= reach])
    return pd.concat(found).sort_values("row")
