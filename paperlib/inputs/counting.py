"""Ways to count repeated rows, which must not pass for independent examples.

Copies made by oversampling are no new draws, so counting them is wrong. Copies that discrete data
has by chance are draws, so dropping them is wrong too: it changes the distribution. And a set with
such copies may have been repeated as a whole. The rows cannot tell which it is. The worst of a
bound's values on these three countings holds whichever is true, and at the same confidence, since
it is no better than the true one's. See the chapter "Weights that certify".
"""

import numpy as np

from paperlib.inputs.copies import distinct_examples, place_in_group


def countings(counts: np.ndarray) -> list[np.ndarray]:
    """How many draws each distinct example may stand for, given how often it occurs.

    >>> countings(np.array([6, 3]))
    [array([6, 3]), array([2, 1]), array([1, 1])]
    """
    options = (counts, counts // np.gcd.reduce(counts), np.ones_like(counts))
    return list({int(option.sum()): option for option in options}.values())


def counted_rows(x: np.ndarray, y: np.ndarray) -> list[np.ndarray]:
    """The rows of each counting: first all, and last the distinct ones.

    >>> counted_rows(np.array([[1.0], [2.0], [1.0]]), np.array([0, 1, 0]))
    [array([0, 1, 2]), array([0, 1])]
    """
    examples = distinct_examples(x, y)
    before = place_in_group(examples.of_row)
    return [np.flatnonzero(before < draws[examples.of_row]) for draws in countings(examples.counts)]
