"""The points that occur more than once, in or across the sets."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from paperlib.inputs.copies import distinct_examples, row_hashes
from paperlib.inputs.sample import Sample


class Twins(NamedTuple):
    """Groups of equal points, the largest first. Rows count on from one set into the next.

    Attributes:
        copies: Those with one label.
        conflicts: Those with several.
    """

    copies: list[np.ndarray]
    conflicts: list[np.ndarray]


def _largest_first(equal: pd.DataFrame, by: Any) -> list[np.ndarray]:
    rows = equal.row.to_numpy()
    groups = (rows[places] for places in equal.groupby(by).indices.values() if len(places) > 1)
    return sorted(groups, key=lambda group: (-len(group), group[0]))


def find_twins(sample: Sample) -> Twins:
    """Among all rows, measured or not."""
    sets, labels = sample.sets, np.concatenate(sample.labels)
    hashes = pd.Series(np.concatenate([row_hashes(x, np.arange(len(x))) for x in sets]))
    alike = np.flatnonzero(hashes.duplicated(keep=False))  # only these need to be copied
    if not len(alike):
        return Twins([], [])
    in_train, in_test = alike[alike < len(sets[0])], alike[alike >= len(sets[0])]
    x = np.concatenate([sets[0][in_train], sets[-1][in_test - len(sets[0])]])
    points = distinct_examples(x, np.zeros(len(x))).of_row
    equal = pd.DataFrame({"row": alike, "point": points, "label": labels[alike]})
    disputed = equal[equal.groupby("point").label.transform("nunique") > 1]
    return Twins(_largest_first(equal, ["point", "label"]), _largest_first(disputed, "point"))
