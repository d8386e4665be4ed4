"""The checks of Lab 1."""

import numpy as np
from scipy.spatial import KDTree
from sklearn.neighbors import KNeighborsClassifier

from booklib.labs.checking import Function, check, compare
from paperlib.cover.definition import cover_values, mean_distances

_X = np.array([[0.1, 0.1], [0.2, 0.4], [0.9, 0.2], [0.5, 0.9]])
_Y = np.array([0, 0, 1, 2])
_X_TEST = np.array([[0.0, 0.3], [0.8, 0.0], [0.4, 0.3], [0.6, 0.7], [0.1, 0.9]])
_Y_TEST = np.array([0, 1, 1, 2, 2])
_SPLIT = {"x": _X, "y": _Y, "x_test": _X_TEST, "y_test": _Y_TEST}
_TO_CLASS = np.transpose([KDTree(_X[np.equal(_Y, k)]).query(_X_TEST)[0] for k in range(3)])


@check
def nearest_distances(function: Function) -> None:
    """Against SciPy's tree."""
    tree = KDTree(_X)
    expected = tree.query(_X_TEST)[0]
    mistakes = {
        "The minimum runs along the wrong axis: each test point needs one distance.": (
            KDTree(_X_TEST).query(_X)[0]
        ),
        "These are squared distances. Take the root.": expected**2,
        "These are sums of absolute differences, not Euclidean distances.": (
            tree.query(_X_TEST, p=1)[0]
        ),
        "These are the rows of the nearest points, not their distances.": tree.query(_X_TEST)[1],
    }
    compare(function, {"train": _X, "test": _X_TEST}, expected, mistakes)


@check
def cover_curve(function: Function) -> None:
    """Against a count by hand."""
    case = {"distances": np.array([0.5, 0.25, 0, 0.25]), "radii": np.array([0, 0.25, 0.3, 0.5, 1])}
    expected = np.array([0, 0.25, 0.75, 0.75, 1])
    mistakes = {
        "The balls are open: a point at exactly the distance r is not covered.": (
            [0.25, 0.75, 0.75, 1, 1]
        ),
        "These are counts. Divide by the number of test points.": 4 * expected,
        "This is the share outside the balls.": 1 - expected,
        "The mean runs along the wrong axis: each radius needs one share.": [0.2, 0.6, 0.8, 0.6],
    }
    compare(function, case, expected, mistakes)


@check
def total_cover(function: Function) -> None:
    """Against a case whose distances are 0.2, 0.7 and 0.3."""
    train = np.array([[0.0, 0, 0, 0], [1, 1, 1, 1]])
    test = np.array([[0, 0, 0, 0.2], [0, 0.7, 0, 0], [1, 1, 1, 0.7]])
    mistakes = {
        "The mean distance is not divided by the square root of d.": 0.6,
        "You divided by d. The cube's diagonal is the square root of d.": 0.9,
        "This is 1 - rho, the share that is left uncovered.": 0.2,
        "d is the number of columns, not of training points.": 1 - 0.4 / np.sqrt(2),
        "d is the number of columns, not of test points.": 1 - 0.4 / np.sqrt(3),
        "The training points and the test points have changed places.": 0.875,
        "d is not always 64. Read it off the shape of the points.": 0.95,
    }
    compare(function, {"train": train, "test": test}, 0.8, mistakes)


@check
def cover_table(function: Function) -> None:
    """Against the library's mean distances."""
    distances = mean_distances(_TO_CLASS, _Y_TEST).T
    expected = 1 - distances / np.sqrt(2)
    mistakes = {
        "The table is transposed: row i belongs to the training points of class i.": expected.T,
        "These are mean distances, not covers.": distances,
    }
    compare(function, _SPLIT, expected, mistakes)


@check
def cover_difference(function: Function) -> None:
    """Against sums by hand."""
    covers = np.array([[0.9, 0.5, 0.4], [0.6, 0.8, 0.3], [0.5, 0.4, 0.7]])
    mistakes = {
        "The sign is reversed: the mutual covers are subtracted from the self covers.": -0.35,
        "The mean of the mutual covers must leave out the diagonal.": 0.8 - 5.1 / 9,
        "There are K(K - 1) mutual covers, and you divided by K squared.": 0.5,
        "The table is not symmetric, so both of its triangles count.": 0.4,
        "These are sums, and the definition takes means.": -0.3,
        "The divisor K(K - 1) needs brackets.": -1,
    }
    compare(function, {"covers": covers}, 0.35, mistakes)
    compare(function, {"covers": np.array([[0.9, 0.5], [0.3, 0.7]])}, 0.4, {})
    mistakes = {"CD keeps its sign: it is negative if the mutual covers lead.": 0.4}
    compare(function, {"covers": np.array([[0.5, 0.9], [0.7, 0.3]])}, -0.4, mistakes)


@check
def cover_complexity(function: Function) -> None:
    """Against the library."""
    rho, difference, expected = cover_values(_TO_CLASS, _Y_TEST, dimension=2)
    own = np.diag(mean_distances(_TO_CLASS, _Y_TEST)).mean() / np.sqrt(2)
    mistakes = {
        "The numerator is 1 - rho, not rho.": rho / difference,
        "The fraction is upside down.": 1 / expected,
        "The numerator needs brackets: this is 1 - (rho / CD).": 1 - rho / difference,
        "The total cover ignores the labels. It is not the mean self cover.": own / difference,
        "The total cover ignores the labels. It is not the mean of the table.": (
            mean_distances(_TO_CLASS, _Y_TEST).mean() / np.sqrt(2) / difference
        ),
    }
    compare(function, _SPLIT, expected, mistakes)


@check
def neighbour_error(function: Function) -> None:
    """Against scikit-learn."""
    expected = 1 - KNeighborsClassifier(1).fit(_X, _Y).score(_X_TEST, _Y_TEST)
    mistakes = {
        "This is the accuracy, not the error.": 1 - expected,
        "This is the number of mistakes, not their share.": expected * len(_Y_TEST),
        "You compared the nearest point's row number, and not its label.": (
            np.mean(KDTree(_X).query(_X_TEST)[1] != _Y_TEST)
        ),
    }
    compare(function, _SPLIT, expected, mistakes)
    x = np.array([[0.5, 0.2], [0.6, 0], [0.42, 0.42]])  # the nearest under each of three norms
    case = {"x": x, "y": np.arange(3), "x_test": np.zeros((1, 2)), "y_test": np.array([0])}
    compare(function, case, 0, {"The nearest point is that of the least Euclidean distance.": 1})
