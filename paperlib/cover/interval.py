"""How far the cover complexity would move with another test set."""

import math

import numpy as np
import pandas as pd

from paperlib.cover.definition import pair_shares
from paperlib.inputs.copies import distinct_examples

RESAMPLES = 1000
FEWEST = 30  # distinct test points; with fewer, a bootstrap interval is too narrow
_DRAWN, _FAR = 2000, 50  # the largest class that is resampled whole; of a larger one, these rows


def groups_of_copies(x: np.ndarray, codes: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """A number from 0 up for each row, which it shares with its copies in the same class."""
    numbers = np.arange(len(x))
    # Copies lie equally far from each class, so only such rows need to be compared.
    sums = distances.sum(1) / (distances.max() or 1)
    alike = pd.Series(sums.astype(np.float32)).duplicated(keep=False).to_numpy()
    if alike.any():
        numbers[alike] = len(x) + distinct_examples(x[alike], codes[alike]).of_row
    return np.asarray(pd.factorize(numbers)[0])


def _large_sums(members: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The column sums of resamples of many rows, at a cost that hardly grows with their number.

    The rows farthest out are drawn as usual. The sum of the others is very nearly normal.
    """
    n, columns = len(members), np.ascontiguousarray(members.T)
    squares = (columns - columns.mean(1, keepdims=True)) ** 2
    outlying = (1 / squares.sum(1).clip(1e-300)) @ squares
    order = outlying.argpartition(-_FAR)
    rest, far = columns.take(order[:-_FAR], axis=1), members[order[-_FAR:]]
    counts = rng.multinomial(n, [1 / n] * _FAR + [1 - _FAR / n], RESAMPLES)
    variances, axes = np.linalg.eigh(np.cov(rest, bias=True))
    root = axes * variances.clip(0) ** 0.5 @ axes.T  # unlike the axes, the same on any processor
    noise, drawn = rng.standard_normal((RESAMPLES, len(root))) @ root, counts[:, -1:]
    far = far[np.lexsort(far.T)]  # so that the order of the rows does not matter
    return np.asarray(counts[:, :-1] @ far + drawn * rest.mean(1) + drawn**0.5 * noise)


def _terms(
    distances: np.ndarray, codes: np.ndarray, shares: np.ndarray, weights: np.ndarray
) -> list[np.ndarray]:
    """For each point, its terms in the mean distance and in CD, and its weight in each mean.

    A point's own class cancels against the others, so its term in CD has mean 0 where the labels
    say nothing.
    """
    counts = np.bincount(codes)
    other_less_own = pair_shares(shares) - np.diag(shares)
    in_difference = np.empty(len(codes))
    for code, rows in enumerate(np.split(np.argsort(codes, kind="stable"), counts.cumsum()[:-1])):
        in_difference[rows] = distances[rows] @ other_less_own[code] / counts[code]
    even = weights / weights.sum()
    return [distances.min(1) * even, in_difference, even, (shares / counts)[codes]]


def _resampled_sums(terms: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """The column sums of ``RESAMPLES`` resamples of the rows, each drawn stratum by stratum."""
    rng, sums = np.random.default_rng(0), np.zeros((RESAMPLES, terms.shape[1]))
    for stratum in np.unique(strata):
        members = terms[strata == stratum]
        if len(members) > _DRAWN:
            sums += _large_sums(members, rng)
            continue
        members = members[np.lexsort(members.T)]  # so that the order of the rows does not matter
        draws = rng.integers(len(members), size=(RESAMPLES, len(members)))
        sums += np.einsum("bnt->bt", members.take(draws, axis=0))
    return sums


def bootstrap(
    distances: np.ndarray,
    codes: np.ndarray,
    groups: np.ndarray,
    shares: np.ndarray,
    weights: np.ndarray,
    leave_one_out: bool,
) -> tuple[tuple[float, float], bool]:
    """CC's interval, and whether CD is surely positive, by resampling within each class.

    Copies may be no independent draws, so each of the ``groups`` is drawn as a whole.
    """
    columns = _terms(distances, codes, shares, weights)
    terms = np.stack([np.bincount(groups, column) for column in columns], axis=1)
    classes = np.empty(len(terms), int)
    classes[groups] = codes
    strata = np.where(np.bincount(classes)[classes] >= 10, classes, -1)  # tiny ones go together
    sums = _resampled_sums(terms, strata)

    estimate = terms.sum(0)[:2]  # of the mean distance and of CD, both times sqrt(d)
    deviations = sums[:, :2] / sums[:, 2:] - estimate
    if leave_one_out:  # mutual neighbours share a distance, which can double the variance
        deviations *= math.sqrt(2)
    resolved = bool(estimate[1] > 3 * deviations[:, 1].std() + 1e-12 * distances.max())
    if len(terms) < FEWEST:
        return (0.0, math.inf), resolved

    # Small samples: undo the bootstrap's bias in variance, and go from the normal to Student's t.
    freedom = len(terms) - len(np.unique(strata))
    widening = math.sqrt(len(terms) / freedom) * (1 + 1.25 / freedom)
    distance, difference = (estimate + widening * deviations).T
    complexities = np.full(RESAMPLES, math.inf)
    np.divide(distance.clip(0), difference, out=complexities, where=difference > 0)
    low, high = np.quantile(complexities, [0.025, 0.975], method="inverted_cdf")
    return (float(low), float(high) if resolved else math.inf), resolved
