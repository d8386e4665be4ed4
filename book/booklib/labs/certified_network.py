"""The checks of Lab 4."""

import math
from collections.abc import Sequence, Sized

import numpy as np
from scipy.stats import beta, binom, binomtest
from sklearn.neighbors import KNeighborsClassifier

from booklib.labs.checking import Case, Function, call, check, compare, failure, fault_of
from paperlib.certificates import compression
from paperlib.reporting.rounding import round_down, round_up


def nearest_neighbour(x: np.ndarray, y: np.ndarray) -> Function:
    """A learner that makes no mistake on what it has seen."""
    return KNeighborsClassifier(1).fit(x, y).predict


def most_common_label(x: np.ndarray, y: np.ndarray) -> Function:
    """A learner that can be wrong on its own picks. A tie goes to the label 0."""
    return lambda points: np.full(len(points), np.bincount(y).argmax())


def _lessons(function: Function, case: Case) -> list[list[int]]:
    """The rows that each call of the learner is given, in a case whose x holds its row numbers."""
    lessons = []

    def learn(x: np.ndarray, y: np.ndarray) -> Function:
        lessons.append(np.ravel(x).astype(int).tolist())
        classifier: Function = case["learn"](x, y)
        return classifier

    call(function, {**case, "learn": learn})
    return lessons


def _upper_limit(mistakes: int, m: int, delta: float) -> float:
    return float(binomtest(mistakes, m, alternative="less").proportion_ci(1 - delta).high)


@check
def held_out_bound(function: Function) -> None:
    """Against SciPy's exact interval."""
    expected = _upper_limit(3, 50, 0.1)
    mistakes = {
        "This is the share of mistakes, with no allowance for luck.": 0.06,
        "This bounds the accuracy from below. The error's bound is 1 less that.": 1 - expected,
        "The limit is one-sided, so delta is not halved.": _upper_limit(3, 50, 0.05),
        "The count is off by one: this is the limit for one mistake fewer.": (
            _upper_limit(2, 50, 0.1)
        ),
        "This is a lower limit on the error: delta and 1 - delta are swapped.": (
            _upper_limit(3, 50, 0.9)
        ),
    }
    compare(function, {"mistakes": 3, "m": 50, "delta": 0.1}, expected, mistakes, "upper")
    compare(function, {"mistakes": 0, "m": 2, "delta": 0.25}, 0.5, {}, "upper")
    mistakes = {"If every answer is wrong, the bound is 1. Treat that case apart.": math.nan}
    compare(function, {"mistakes": 5, "m": 5, "delta": 0.1}, 1, mistakes, "upper")


@check
def hold_out(function: Function) -> None:
    """With a learner that gives itself away if it sees the held-out examples."""
    x, y = np.arange(10.0)[:, None], np.array([0, 0, 0, 0, 0, 1, 1, 0, 1, 1])
    case = {"x": x, "y": y, "learn": nearest_neighbour, "held": 4, "delta": 0.1}
    mistakes = {
        "The learner has seen the examples that judge it.": _upper_limit(0, 4, 0.1),
        "The mistakes are counted on the learner's own examples.": _upper_limit(0, 6, 0.1),
        "Only the held-out examples count as trials.": _upper_limit(1, 10, 0.1),
        "Task 1 takes the number of mistakes, not their share.": beta.isf(0.1, 1.25, 3.75),
        "You counted the right answers, and not the mistakes.": _upper_limit(3, 4, 0.1),
    }
    compare(function, case, _upper_limit(1, 4, 0.1), mistakes, "upper")
    expected = list(range(6))
    for rows in _lessons(function, case):
        if sorted(rows) != expected:
            fault = "The learner must get all the rows before the held-out ones, and no others."
            raise failure(function, case, fault, expected=expected, obtained=rows)


@check
def log_left_side(function: Function) -> None:
    """Against a closed form of the sum. The last case overflows unless logarithms are used."""
    for epsilon, k, n in [(0.4, 2, 10), (0.25, 400, 2000)]:
        left = 0.05 / n * binom.sf(k, n, epsilon) / (epsilon * binom.pmf(k, n, epsilon))
        mistakes = {
            "This is the left side itself. Return its logarithm.": left,
            "Take ln, not log2.": math.log2(left),
            "The sum ends at m = n - 1, and yours includes m = n.": math.log(left + 0.05 / n),
            "The factor before the sum is delta / n, not delta.": math.log(left * n),
            "The factor delta / n is missing.": math.log(left * n / 0.05),
        }
        case = {"epsilon": epsilon, "k": k, "n": n, "delta": 0.05}
        compare(function, case, math.log(left), mistakes)
    expected = math.log(0.001 / 1500 / 0.5) - binom.logpmf(10, 1500, 0.5)  # the tail is 1
    mistakes = {"The terms overflow. Keep them as logarithms, and use `logsumexp`.": math.inf}
    compare(function, {"epsilon": 0.5, "k": 10, "n": 1500, "delta": 0.001}, expected, mistakes)


@check
def compression_bound(function: Function) -> None:
    """Against the library."""
    for k, n, delta in [(50, 1000, 0.05), (0, 100, 0.01), (10, 40, 0.1), (30, 40, 0.05)]:
        root = compression.compression_bound(k, n, delta)
        mistakes = {
            "This is rounded to the unsafe side. Round an upper bound up.": round_down(root, 4),
            "The result is not rounded up to four decimals.": root,
            "This is k/n, with no allowance for luck.": k / n,
            "This counts steps of 0.0001. Divide by 10,000.": 10_000 * round_up(root, 4),
        }
        compare(function, {"k": k, "n": n, "delta": delta}, round_up(root, 4), mistakes, "upper")
    compare(function, {"k": 40, "n": 40, "delta": 0.05}, 1, {}, "upper")


@check
def hash_order(function: Function) -> None:
    """Any order passes that compares two examples by their own values alone."""
    x = np.array([[0.5, 0], [0, 1], [0.5, 0], [0.25, 0.25], [1, 0.75], [0, 0.5], [0.75, 1]])
    x = np.r_[x, [[0.5, 0.25], [0.125, 0.25]]]  # each differs from an earlier one in one pixel
    y = np.array([0, 1, 1, 0, 1, 0, 0, 0, 0])

    def ordered(rows: Sequence[int]) -> list[int]:
        case = {"x": x[list(rows)], "y": y[list(rows)]}
        order = call(function, case)
        if np.ndim(order) != 1 or set(order) != set(range(len(rows))) or len(order) != len(rows):
            fault = "The result must hold each row number once."
            raise failure(function, case, fault, obtained=order)
        return [rows[i] for i in order]

    whole = ordered(range(9))
    for rows, fault in [
        ([6, 5, 4, 3, 1, 0, 2, 7, 8], "The order depends on where the examples stand."),
        (
            [2, 1, 0, 3, 4, 5, 6, 7, 8],
            "Equal images with different labels tie. Hash the label too.",
        ),
        ([0, 1, 3, 5], "The order of two examples depends on the other examples."),
        ([0, 3, 4, 6], "The order of two examples depends on the other examples."),
        ([0, 2, 3, 5, 7, 8], "The order of two examples depends on the other examples."),
        ([7, 8, 0, 3], "Images that differ in one pixel tie. Hash the whole image."),
    ]:
        expected, obtained = [row for row in whole if row in rows], ordered(rows)
        if obtained != expected:
            fault += f" It changed when we passed the rows {rows} of this input."
            raise failure(function, {"x": x, "y": y}, fault, expected=expected, obtained=obtained)


@check
def picking_rounds(function: Function) -> None:
    """Against five rounds that were worked by hand."""
    order, x, y = [5, 2, 7, 0, 3, 6, 1, 4], np.arange(8.0), np.array([1, 0, 0, 1, 1, 0, 1, 1])
    case = {"x": x[:, None], "y": y, "order": order, "learn": most_common_label}
    case |= {"rounds": 5, "batch": 2}
    run = call(function, case)
    if not isinstance(run, list) or [isinstance(p, Sized) and len(p) for p in run] != [2] * 5:
        fault = "The result must be a list with one pair (picks, wrong) for each round."
        raise failure(function, case, fault, obtained=run)
    if run[0][0] is run[1][0]:
        fault = "All rounds share one list of picks, which keeps changing. Make a new one in each."
        raise failure(function, case, fault, obtained=run)
    by_hand = [(order[:2], [7, 0, 3, 6, 4]), (order[:4], [3, 6, 4]), (order[:6], [1])]
    by_hand += [(order[:7], [])] * 2
    mistakes: dict[tuple[int, str], dict[str, list[int]]] = {
        (1, "picks"): {"The picks must follow `order`.": [0, 1]},
        (1, "wrong"): {
            "The learner has seen examples that are not picks.": [1],
            "The list must follow `order`.": [0, 3, 4, 6, 7],
            "List all the wrong examples, and not only the next batch.": [7, 0],
        },
        (2, "picks"): {"The picks of the earlier rounds must stay.": [7, 0]},
        (2, "wrong"): {
            "A pick must not be listed as wrong too.": [7, 0, 3, 6, 4],
            "The learner must see all the picks so far, not only the new ones.": [1],
        },
        (3, "wrong"): {"An example that was right before can be wrong now. Go through all.": []},
        (4, "picks"): {"An example that was answered rightly has been picked.": order},
    }
    for number, (pair, right) in enumerate(zip(run, by_hand, strict=True), 1):
        for part, obtained, expected in zip(("picks", "wrong"), pair, right, strict=True):
            if fault := fault_of(obtained, expected, mistakes.get((number, part), {})):
                fault = f"`{part}` is off in round {number}. {fault}"
                raise failure(function, case, fault, expected=expected, obtained=obtained)
    for rows in _lessons(function, case):
        if rows != order[: len(rows)]:
            fault = "The learner must get the picks as they were picked: row numbers have no say."
            raise failure(function, case, fault, expected=order[: len(rows)], obtained=rows)


@check
def round_bounds(function: Function) -> None:
    """Against the library."""
    run = [([4, 9], [0, 7, 3, 5, 8]), ([4, 9, 0, 7], [5]), ([4, 9, 0, 7, 5], [2])]

    def bounds(counts: Sequence[int], delta: float) -> list[float]:
        return [round_up(compression.compression_bound(k, 100, delta), 4) for k in counts]

    mistakes = {
        "The choice of the round is not paid for: divide delta among them.": (
            bounds([7, 5, 6], 0.05)
        ),
        "An example that is still wrong counts as much as a pick.": bounds([2, 4, 5], 0.05 / 3),
        "R is the length of `run`. It need not be 16.": bounds([7, 5, 6], 0.05 / 16),
        "The picks count too, and not only the mistakes.": bounds([5, 1, 1], 0.05 / 3),
        "Return the bounds of all rounds, and not only the least.": bounds([5], 0.05 / 3)[0],
    }
    case = {"run": run, "n": 100, "delta": 0.05}
    compare(function, case, bounds([7, 5, 6], 0.05 / 3), mistakes, "upper")
    case = {"run": run[:2], "n": 100, "delta": 0.001}
    mistakes = {"Use the delta that is passed in, and not 0.05.": bounds([7, 5], 0.05 / 2)}
    compare(function, case, bounds([7, 5], 0.001 / 2), mistakes, "upper")
