"""The checks of Lab 3."""

import math

import numpy as np

from booklib.labs.checking import Function, check, compare
from paperlib.weights.gaps import rademacher_complexity, rademacher_gap

# Two hidden layers, of the sizes 2.5 and 1.5, and an output of size 4.
_LAYERS = [
    (np.array([[2.0, 0.25], [-1.5, 0.5]]), np.array([0.25, 0])),
    (np.array([[1.0, -0.5]]), np.array([0.0])),
    (np.array([[3.5]]), np.array([-0.5])),
]
_X = np.array([[1, 0.5], [-1, 0.5], [0.75, -1]])
_OUTPUTS = np.array([0.6509959935, -0.8989299489, 0.6434203898])
_GIVEN_DELTA = "Use the delta that is passed in, and not 0.05."


@check
def margin_error(function: Function) -> None:
    """Against a count by hand."""
    outputs = np.array([0.9, 0.5, 0.2, -0.6, -0.7, -0.8, -0.9, 0.6, 0.1, 1])
    case = {"outputs": outputs, "labels": np.array([1, 1, 1, 1, -1, -1, -1, 1, 1, 1]), "t": 0.5}
    mistakes = {
        "A margin of exactly t is not a margin error.": 0.4,
        "This counts only wrong answers. A right one with a margin below t counts too.": 0.1,
        "The margin is the label times the output, not the output's absolute value.": 0.2,
        "The outputs are not multiplied by their labels.": 0.6,
        "This is the share that has the margin, and not the share that lacks it.": 0.7,
        "This is the number of margin errors, not their share.": 3,
    }
    compare(function, case, 0.3, mistakes, "upper")


@check
def layer_size(function: Function) -> None:
    """Against sums by hand."""
    case = {"weight": np.array([[1, -2, 0.5], [-3, 0.5, 0.25]]), "bias": np.array([-2, 0.5])}
    mistakes = {
        "The bias is missing. It counts as one more weight of its unit.": 3.75,
        "The bias, too, counts with its absolute value.": 4.25,
        "The weights count with their absolute values.": 1.5,
        "The sum runs along the wrong axis: a unit's weights are a row.": 4,
        "This adds up all the units. The layer's size is that of its largest unit.": 9.75,
        "Each bias belongs to its own unit, so add it before taking the largest.": 5.75,
    }
    compare(function, case, 5.5, mistakes, "upper")


@check
def scaled_outputs(function: Function) -> None:
    """Against the outputs of a small network."""
    mistakes = {
        "The output is not divided by the size of the last layer.": 4 * _OUTPUTS,
        "The size of the last layer includes its bias.": 4 * _OUTPUTS / 3.5,
        "The last layer is linear: it has no tanh.": np.tanh(4 * _OUTPUTS) / 4,
        "Divide by the size of the last layer alone, not of all layers.": _OUTPUTS / 3.75,
        "The last layer's bias is not added.": _OUTPUTS + 0.125,
        "This is a column, which would broadcast against the labels. Flatten it.": (
            _OUTPUTS[:, None]
        ),
    }
    compare(function, {"layers": _LAYERS, "x": _X}, _OUTPUTS, mistakes)


@check
def complexity(function: Function) -> None:
    """Against the library."""

    def with_logarithm(logarithm: float) -> float:
        return rademacher_complexity([3, 4], math.sqrt(logarithm / 200), 400)

    expected = with_logarithm(math.log(12))
    mistakes = {
        "The formula takes ln, not log2.": with_logarithm(math.log2(12)),
        "The constant input is missing: there are 2n + 2 functions.": with_logarithm(math.log(10)),
        "The 2 under the root is missing.": with_logarithm(math.log(12) / 2),
        "The term 1/sqrt(m), for the biases of the later layers, is missing.": expected - 0.25,
        "The size multiplies the term 1/sqrt(m) too.": expected - 0.15,
        "The last layer is missing. Its size is 1 here, but it has a bias.": expected - 0.05,
    }
    compare(function, {"sizes": [3, 4, 1], "n": 5, "m": 400}, expected, mistakes, "upper")
    expected = rademacher_complexity([4], math.sqrt(math.log(6) / 50), 100)
    mistakes = {"The last size multiplies like the others. It need not be 1.": expected}
    compare(function, {"sizes": [4, 2], "n": 2, "m": 100}, 2 * expected, mistakes, "upper")


@check
def gap(function: Function) -> None:
    """Against the library."""
    first = rademacher_gap([3], 0.25, 6, 400, delta=1)
    second = rademacher_gap([3], 0.25, 6, 400, delta=0.05) - first
    mistakes = {
        "The factor 2 before the complexity is missing.": first / 2 + second,
        "The complexity is not divided by the margin t.": first / 4 + second,
        "The term with delta is missing.": first,
        "The formula takes ln, not log2.": first + second / math.sqrt(math.log(2)),
        "Under the root, divide by 2m and not by m.": first + second * math.sqrt(2),
        "The divisor 2m needs brackets.": first + second * 400,
    }
    case = {"sizes": [3, 1], "t": 0.25, "n": 5, "m": 400, "delta": 0.05}
    compare(function, case, first + second, mistakes, "upper")
    case = {"sizes": [2, 3, 1], "t": 0.5, "n": 2, "m": 900, "delta": 0.001}
    mistakes = {_GIVEN_DELTA: rademacher_gap([2, 3], 0.5, 3, 900, 0.05)}
    compare(function, case, rademacher_gap([2, 3], 0.5, 3, 900, 0.001), mistakes, "upper")


@check
def grid_step(function: Function) -> None:
    """Against the grid 1, 1.19, 1.41, 1.68, 2, 2.38, 2.83, 3.36, 4."""
    mistakes = {
        "This is rounded to the unsafe side: that step's size is below the layer's.": 6,
        "The grid is in powers of 2, so it takes log2, not ln.": 5,
        "This is the size on the grid. Return its step i.": 2**1.75,
        "The grid has four steps for each doubling.": 2,
    }
    compare(function, {"size": 3.0}, 7, mistakes, "upper")
    compare(function, {"size": 4.0}, 8, {"A size on the grid needs no further step.": 9}, "upper")
    compare(function, {"size": 0.5}, 0, {"The grid starts at step 0.": -4}, "upper")


@check
def certificate(function: Function) -> None:
    """Against the library's gap, in cases whose best margins are at the steps 3, 16 and 0."""
    copies, on_grid = 40_000, [2**1.5, 2**0.75]

    def bound(sizes: list[float], price: float) -> float:
        return rademacher_gap(sizes, 2**-0.75, 3, 3 * copies, 0.05 / price)

    mistakes = {
        "Nothing is paid for choosing the sizes and the margin after training.": bound(on_grid, 1),
        "One share is missing: the margin is not paid for, or the second layer's size.": (
            bound(on_grid, 56 * 20)
        ),
        "The choice of the sizes is not paid for.": bound(on_grid, 20),
        "The sizes must be rounded up to the grid.": bound([2.5, 1.5], 56 * 20 * 20),
        "This is valid, but delta need not be halved: we take only one route.": (
            bound(on_grid, 2 * 56 * 20 * 20)
        ),
        "The margin error is missing from the sum.": (
            rademacher_gap(on_grid, 1, 3, 3 * copies, 0.05 / (56 * 20 * 2))
        ),
        "The last entry of `sizes` is missing: the scaled output has the size 1.": (
            bound(on_grid, 56 * 20 * 20) - 2**1.75 / math.sqrt(3 * copies)
        ),
    }
    x, y = np.tile(_X, (copies, 1)), np.tile([1, -1, 1], copies)
    case = {"layers": _LAYERS, "x": x, "y": y, "delta": 0.05}
    compare(function, case, bound(on_grid, 56 * 20 * 20), mistakes, "upper")

    def shallow(k: int, n: int = 3, delta: float = 0.01) -> float:
        price = 2 * (k + 1) * (k + 2)
        return rademacher_gap([1], 2 ** (-k / 4), n + 1, 3 * copies, delta / price)

    # Every output is just under 0.07, which clears only the least margin of the grid.
    layers = [(np.array([[0.5, 0.25, 0]]), np.zeros(1)), (np.array([[2.0]]), np.zeros(1))]
    x, y = np.tile([0.14, 0, 1], (3 * copies, 1)), np.tile([1, 1, -1], copies)
    case = {"layers": layers, "x": x, "y": y, "delta": 0.01}
    mistakes = {
        "The margins run up to and including k = 16.": 1 + shallow(0),
        "The margin error is missing from the sum.": shallow(16),
        "n is the number of columns of x. It need not be 2.": 1 / 3 + shallow(16, n=2),
        _GIVEN_DELTA: 1 / 3 + shallow(16, delta=0.05),
    }
    compare(function, case, 1 / 3 + shallow(16), mistakes, "upper")
    mistakes = {
        "The margins start at k = 0.": 1 + shallow(1),
        "This is valid, but return the bound as it is, even above 1.": 1,
    }
    compare(function, case | {"y": -np.ones_like(y)}, 1 + shallow(0), mistakes, "upper")
