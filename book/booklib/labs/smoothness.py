"""The checks of Lab 2."""

import math

import numpy as np
from scipy.linalg import svdvals

from booklib.labs.checking import Function, check, compare


def _two_classes(second: np.ndarray) -> np.ndarray:
    return np.stack([1 - second, second], axis=1)


@check
def empirical_gap(function: Function) -> None:
    """Against distances by hand."""
    x = np.array([[0, 0], [0.1, 0], [1, 1], [0.25, 0.2]])
    mistakes = {
        "A point was compared with itself. Only pairs with different labels count.": 0,
        "These two points have the same label. Only pairs with different labels count.": 0.1,
        "This is the squared distance.": 0.0625,
        "This is half the gap, which is the limit on the smoothness.": 0.125,
    }
    compare(function, {"x": x, "y": np.array([0, 0, 1, 1])}, 0.25, mistakes)
    mistakes = {"There may be more than two labels.": math.hypot(0.9, 1)}
    compare(function, {"x": x, "y": np.array([0, 0, 1, 2])}, 0.25, mistakes)


@check
def reserve(function: Function) -> None:
    """Against a table whose least confidence can be read off."""
    outputs = np.array([[0.9, 0.06, 0.04], [0.1, 0.1, 0.8], [0.1, 0.7, 0.2]])
    case = {"outputs": outputs, "labels": np.array([0, 2, 1]), "c": 0.55}
    mistakes = {
        "The level c is not subtracted.": 0.7,
        "You subtracted 1/2, and not the c that was given.": 0.2,
        "This comes from the mean loss. The theorem needs the largest.": 0.504 ** (1 / 3) - 0.55,
        "This comes from the least loss. The theorem needs the largest.": 0.35,
        "This comes from the mean confidence. The theorem needs the least.": 0.25,
        "The cross-entropy takes ln, not log2.": math.exp(math.log2(0.7)) - 0.55,
    }
    compare(function, case, 0.15, mistakes, "lower")
    mistakes = {
        "Take the probability of each point's label, not its largest probability.": 0.15,
        "A negative reserve must stay negative: it says that the theorem does not apply.": 0,
        "The reserve keeps its sign: a negative one says that the theorem does not apply.": 0.35,
    }
    compare(function, case | {"labels": np.array([0, 2, 2])}, -0.35, mistakes, "lower")


@check
def grid_smoothness(function: Function) -> None:
    """Against five points, whose pairs can be tried by hand."""
    grid, outputs = np.linspace(0, 1, 5), _two_classes(np.array([1, 2, 4, 6, 7]) / 8)
    norm = "The change of the output is the largest change of any one probability."
    mistakes = {
        "A pair that differs by exactly eps is a witness too.": 0.75,
        "No pair was found. Try all pairs, and not only neighbours.": math.inf,
        "This counts steps of the grid. Return the distance.": 2,
        norm: 0.25,
    }
    case = {"grid": grid, "outputs": outputs, "eps": 0.5}
    compare(function, case, 0.5, mistakes)
    outputs = np.array([[2, 7, 1], [2, 5, 3], [2, 3, 5], [2, 2, 6], [2, 1, 7]]) / 10
    mistakes = {norm: 0.25, "Look at every class, and not only at the first.": math.inf}
    compare(function, case | {"outputs": outputs, "eps": 0.25}, 0.5, mistakes)
    mistakes = {"If no pair differs by eps, the result is np.inf.": 1}
    compare(function, case | {"eps": 0.9}, math.inf, mistakes)


@check
def lipschitz_constant(function: Function) -> None:
    """Against SciPy's singular values."""
    first, second = np.array([[3.0, 0], [4, 5]]), np.array([[1.0, -2], [0, 1]])
    a, b, softmax = svdvals(first), svdvals(second), 8**-0.5
    mistakes = {
        "These are Frobenius norms. The spectral norm is the largest singular value.": (
            math.hypot(*a) * math.hypot(*b) * softmax
        ),
        "The constant of the softmax is missing.": a[0] * b[0],
        "The constant of the softmax is sqrt(2)/4, not 1/2.": a[0] * b[0] / 2,
        "The constant of the softmax is sqrt(2)/4, not 1/4.": a[0] * b[0] / 4,
        "The layers' norms multiply, and you added them.": (a[0] + b[0]) * softmax,
        "The norm of the product is no bound, since a ReLU stands between the layers.": (
            svdvals(second @ first)[0] * softmax
        ),
        "Every layer counts, the last one too.": a[0] * softmax,
    }
    compare(function, {"weights": [first, second]}, a[0] * b[0] * softmax, mistakes, "upper")
    mistakes = {
        "Every layer counts, however many there are.": a[0] * b[0] * softmax,
        "Every layer counts, the last one too.": a[0] ** 2 * b[0] * softmax,
    }
    expected = (a[0] * b[0]) ** 2 * softmax
    compare(function, {"weights": [first, second] * 2}, expected, mistakes, "upper")


@check
def certified_smoothness(function: Function) -> None:
    """Against a straight line of slope 1/2."""
    grid = np.linspace(0, 1, 11)
    case = {"grid": grid, "outputs": _two_classes(0.25 + grid / 2), "eps": 0.48, "lipschitz": 2.1}
    mistakes = {
        "This is the grid's own estimate, which errs upward and proves nothing.": 1,
        "The outputs move too on the way to the grid, so search with a smaller eps.": 0.9,
        "The grid's pair may be one spacing further apart than the true pair.": 0.6,
        "Both outputs move, so eps falls by Lambda s, and not by half of that.": 0.7,
        "Both inputs move, so subtract a whole spacing, and not half of one.": 0.55,
        "The spacing is the distance between neighbours, not 1 / len(grid).": 0.6 - 1 / 11,
        "This is Equation 3 alone. Here the grid gives more, so take the larger.": 0.48 / 2.1,
    }
    compare(function, case, 0.5, mistakes, "lower")
    mistakes = {"Here Equation 3 gives more than the grid, so take the larger.": 0.1}
    compare(function, case | {"eps": 0.273}, 0.13, mistakes, "lower")
    compare(function, case | {"eps": 0.105}, 0.05, {}, "lower")


@check
def line_cover(function: Function) -> None:
    """Against the areas of triangles."""
    mistakes = {
        "The stretches before the first point and after the last are missing.": 0.95,
        "A stretch at an end has a training point on one side only.": 0.925,
        "A stretch between two points is covered from both sides.": 0.85,
        "This is the mean distance, which is 1 - rho.": 0.1,
        "The points may come in any order, so sort them first.": 0.7,
    }
    compare(function, {"points": np.array([0.5, 0.1, 0.7])}, 0.9, mistakes, "lower")


@check
def guaranteed_accuracy(function: Function) -> None:
    """Against Theorem 3.2, worked by hand."""
    case = {"rho": 0.996, "d": 9, "delta_0": 0.11, "delta_f": 0.07}
    mistakes = {
        "This is rounded to the unsafe side. A lower bound must be rounded down.": 0.829,
        "The result is not rounded down to three decimals.": 29 / 35,
        "The square root of d is missing.": 0.942,
        "You multiplied by d, and not by its square root.": 0.485,
        "The radius is the smaller of delta_0 and delta_f.": 0.89,
        "This bounds the error, not the accuracy.": 0.171,
    }
    compare(function, case, 0.828, mistakes, "lower")
    compare(function, case | {"delta_0": 0.07, "delta_f": 0.11}, 0.828, mistakes, "lower")
    mistakes = {"A negative bound says nothing, so return 0.": -0.715}
    compare(function, case | {"delta_f": 0.007}, 0, mistakes, "lower")
