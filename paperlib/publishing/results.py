"""The two main calls for users' data and models, with results that print and plot themselves."""

import math
from dataclasses import fields
from typing import TYPE_CHECKING, Any

import numpy as np
from torch import nn

from paperlib.devices import Device
from paperlib.experiments import predictor
from paperlib.measures.certificate import Certificate, measure_model
from paperlib.measures.cover import Cover, measure_cover
from paperlib.measures.scaling import Scale
from paperlib.measures.search import WORKSPACE
from paperlib.progress import ALL, SHARE_DONE, progress
from paperlib.publishing.summary import Lines, Summary, outward, plain

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_RESPECTS = {
    "classes": "number of classes",
    "n_train": "number of training points",
    "dimension": "number of features",
    "nearest_neighbor_error": "1-NN error",
}


class CoverResult(Summary, Cover):
    """A :class:`~paperlib.measures.cover.Cover` that can show itself."""

    def _task(self) -> dict[str, float]:
        names = ("n_train", "dimension", "nearest_neighbor_error", "cover_complexity")
        return {"classes": len(self.classes)} | {name: getattr(self, name) for name in names}

    def _untested(self) -> list[str]:
        reasons = [f"its {_RESPECTS[key]}" for key in predictor.load().outside(self._task())]
        if self.duplicates > 0.05 * self.n_test:
            reasons.append("its share of duplicates")
        if np.bincount(self.codes).max() > min(0.75, 3 / len(self.classes)) * self.n_test:
            reasons.append("the imbalance of its classes")
        return reasons if self.resolved else ["a cover difference near 0"]

    @property
    def expected_error(self) -> tuple[float, float, float] | None:
        """(error, low, high) for a dense network; ``None`` outside the range that was tested."""
        return None if self._untested() else predictor.load().predict(self._task())

    def lines(self) -> Lines:
        test = "leave-one-out" if self.leave_one_out else f"{self.n_test:,} test points"
        low, high = self.interval
        complexity = (
            f"{self.cover_complexity:.4g} (95% interval {low:.4g} to {high:.4g}); lower is easier"
        )
        if expected := self.expected_error:
            known = predictor.load()
            network = (
                f"about {expected[0]:.1%}, likely {expected[1]:.1%} to {expected[2]:.1%} (by the "
                f"{known.fit.form.removeprefix('the ')}; such a range held for "
                f"{predictor.COVERAGE:.0%} of {known.tasks} tasks out of sample)"
            )
        else:
            respects = " and ".join(self._untested())
            network = f"no estimate: the data lies outside what was tested, by {respects}"
        pairs = "; ".join(f"{a} and {b} ({value:z.3g})" for a, b, value in self.hardest_pairs())
        shape = f"{self.dimension:,} features, {len(self.classes):,} classes"
        twins = "rows with a twin" if self.leave_one_out else "across the split"
        return [
            *(("Note", note) for note in self.notes),
            ("Data", f"{self.n_train:,} training points, {test}, {shape}"),
            ("Scaling", self.scaling),
            ("Cover complexity", complexity if self.resolved else "no value: see the note"),
            ("Total cover", f"{self.total_cover:.4f}"),
            ("Cover difference", f"{self.cover_difference:z.4g}" + ", weighted" * self.weighted),
            ("1-NN error", f"{self.nearest_neighbor_error:.2%}"),
            ("Dense network error", network),
            ("Hardest pairs", f"{pairs}, by cover difference"),
            ("Duplicates", f"{self.duplicates:,} {twins}"),
        ]

    def to_dict(self) -> dict[str, Any]:
        """The fields, less those with an entry for each point, ready for JSON."""
        content = {item.name: getattr(self, item.name) for item in fields(self) if item.repr}
        extra = {"expected_error": self.expected_error, "hardest_pairs": self.hardest_pairs()}
        return dict(plain(content | extra | {"cover_matrix": self.cover_matrix}))

    def plot(self) -> "Figure":
        """h(r) beside the class-by-class cover."""
        from paperlib.publishing import plots

        return plots.side_by_side(self, plots.cover_curve, plots.cover_matrix)


class CertificateResult(Summary, Certificate):
    """A :class:`~paperlib.measures.certificate.Certificate` that can show itself."""

    def lines(self) -> Lines:
        loss = f"mean loss {self.train_loss:.3g}, largest loss {self.max_train_loss:.3g}"
        first, second = self.gap.pair
        lines = [
            *(("Note", note) for note in self.notes),
            ("Training", f"error {self.train_error:.2%}, {loss}"),
            ("Test", f"error {self.test_error:.2%}, mean loss {self.test_loss:.3g}"),
            (
                "Separation gap",
                f"{self.gap.distance:.4g}, between training rows {first} and {second}",
            ),
        ]
        if self.lipschitz is not None and self.smoothness is not None:
            lower, upper = (
                outward(self.smoothness.lower, False),
                outward(self.smoothness.upper, True),
            )
            lines += [
                ("Lipschitz bound", outward(self.lipschitz, True)),
                ("Smoothness", f"{lower} <= delta_f({self.eps:.3g}) <= {upper}"),
            ]
        if self.radii.any():
            radii = [
                float(outward(r, False))
                for r in np.quantile(self.radii[self.radii > 0], [0.1, 0.5, 0.9])
            ]
            shares = [f"{math.floor(100 * self.robust_accuracy(r))}% at {r:g}" for r in radii]
            lines.append(("Robust accuracy", f"{', '.join(shares)} (l2 radius, test set)"))
        lines += [
            (name, str(bound).removeprefix(f"{name}: ")) for name, bound in self.bounds.items()
        ]
        return [*lines, ("Confidence", f"{1 - self.delta:.4g} for each bound on its own")]

    def plot(self) -> "Figure":
        """The certified robust accuracy by radius."""
        from paperlib.publishing import plots

        return plots.side_by_side(self, plots.robust_accuracy)


def cover_complexity(
    x_train: Any,
    y_train: Any = None,
    x_test: Any = None,
    y_test: Any = None,
    *,
    scale: Scale = "auto",
    weighted: bool = False,
    device: Device = None,
    workspace: int = WORKSPACE,
) -> CoverResult:
    r"""How hard is this data set to learn? :math:`CC = (1 - \rho) / CD`, by Definition 2.5.

    Args:
        x_train: An array, tensor, list or data frame with one point along the first axis, or a
            torch data set or loader of (point, label) pairs. Two may be passed side by side.
        y_train: Labels of any one type, as a vector, a column or one-hot rows.
        x_test: Without it, each training point is measured against the others. The columns of
            two data frames are matched by name.
        scale: ``auto`` leaves values in [0, 1] alone, divides bytes by 255, and else divides all
            columns by one ``common`` factor, which keeps the geometry. ``columns`` maps each
            column to [0, 1] by itself, for features in different units. ``none`` refuses to scale.
        weighted: Weight the classes in CD by their share of the test points (Remark 2.6).
        workspace: About how many bytes to use beyond the data and the result.

    Each test point below lies .1 from its own class and .9 from the other, so CC = .1 / .8.

    >>> cover = cover_complexity([0.0, 1.0], ["a", "b"], [0.1, 0.9], ["a", "b"])
    >>> round(cover.total_cover, 6), round(cover.cover_complexity, 6), cover.classes
    (0.9, 0.125, ('a', 'b'))
    """
    with progress("Measuring distances", ALL, bar_format=SHARE_DONE) as bar:
        cover = measure_cover(
            x_train, y_train, x_test, y_test,
            scale=scale, weighted=weighted, device=device, workspace=workspace, progress=bar.update,
        )  # fmt: skip
    return CoverResult(**vars(cover))


def certify(
    model: nn.Module,
    x_train: Any,
    y_train: Any = None,
    x_test: Any = None,
    y_test: Any = None,
    *,
    delta_0: float | None = None,
    delta: float = 0.05,
    device: Device = None,
) -> CertificateResult:
    """What can be proved about this trained classifier? Every bound of both papers.

    The model is judged in evaluation mode and is not changed. The test points must be
    independent draws that played no part in training or choosing it.

    Args:
        x_train: The inputs as the model takes them, in any form that ``cover_complexity`` accepts.
        y_train: The model's output numbers 0..K-1, or -1 and 1.
        delta_0: A separation gap that you are willing to assume: points closer than this always
            share a label. No sample can show one, and the bounds of Jin et al. need one.
        delta: The probability with which each bound may fail.

    >>> import torch
    >>> model = nn.Linear(1, 2)
    >>> model.weight.data = torch.tensor([[-5.0], [5.0]])
    >>> model.bias.data = torch.tensor([2.5, -2.5])
    >>> x = np.r_[np.linspace(0, 0.3, 500), np.linspace(0.7, 1, 500)]
    >>> result = certify(model, x[::2], x[::2] > 0.5, x[1::2], x[1::2] > 0.5, delta_0=0.4)
    >>> result.test_error, result.bounds["Theorem 3.2"].status
    (0.0, 'holds')
    """
    found = measure_model(
        model, x_train, y_train, x_test, y_test, delta_0=delta_0, delta=delta, device=device
    )
    return CertificateResult(**vars(found))
