"""A model's answers on a training and a test set, with the measurements that the bounds share."""

import copy
import math
from functools import cached_property
from typing import Any

import numpy as np

from paperlib.errors import UnsupportedModelError
from paperlib.inputs.arrays import as_rows
from paperlib.inputs.scaling import in_cube
from paperlib.inputs.tensors import evenly_spaced
from paperlib.models.classifier import Classifier, Outputs, losses
from paperlib.neighbors.by_class import nearest_by_class
from paperlib.smoothness.lipschitz import graph_bound
from paperlib.smoothness.modulus import Bracket, Cube, graph_bracket
from paperlib.smoothness.radii import certified_radii, margin_constants, own_radii
from paperlib.system.devices import Device


def cube_around(train: np.ndarray, padding: float) -> Cube:
    """A cube that holds every point within ``padding`` of a training point.

    The theorems compare a new point only with a training point less than delta_0 away. With that
    padding they lose nothing by new points outside the cube, and no test point has shaped it.
    """
    rows = train.reshape(len(train), -1)
    low, high = rows.min(0).astype(float) - padding, rows.max(0).astype(float) + padding
    return low, float((high - low).max()) * (1 + 1e-9) or 1.0


class Evidence:
    """A model's answers on two labelled sets, with what the certificates share.

    Attributes:
        cube: Where delta_f is taken, if not on the unit cube. Lengths stay in the data's units.
        eps: exp(-largest training loss) - 1/2, rounded down.
        distances: From each test point to each class of the training set.
        refusal: Why nothing can be proved from the model's weights, or else empty.
    """

    def __init__(
        self,
        model: Any,
        train: np.ndarray,
        y_train: np.ndarray,
        test: np.ndarray,
        y_test: np.ndarray,
        device: Device = None,
        *,
        outputs: Outputs = "auto",
        cube: Cube | None = None,
    ) -> None:
        self.train, self.device, self.cube = train, device, cube
        self.test = as_rows(train, test)[1].reshape(-1, *train.shape[1:])
        sample = np.concatenate([evenly_spaced(x, 64) for x in (train, self.test)])
        self.classifier = classifier = Classifier(model, train.shape[1:], sample, outputs)
        self.classes = classifier.classes
        self.y_train, self.y_test = classifier.codes(y_train), classifier.codes(y_test)
        self.train_logits, self.test_logits = (
            classifier.logits(x, device) for x in (train, self.test)
        )
        self.test_answers = classifier.answers(self.test)
        self.train_losses = losses(self.train_logits, self.y_train)
        self.max_loss = float(self.train_losses.max())
        self.eps = math.exp(-self.max_loss) - 0.5 - 1e-12
        self.distances = np.full((len(test), self.classes), np.inf)
        self.distances[:, np.unique(self.y_train)] = nearest_by_class(
            train, self.y_train, self.test, device=device
        )
        self.refusal = ""
        self._brackets: dict[float, Bracket] = {}
        try:
            self.lipschitz: float | None = graph_bound(classifier.proved_graph())
        except UnsupportedModelError as error:
            self.refusal, self.lipschitz = str(error), None

    def on_test_rows(self, rows: np.ndarray) -> "Evidence":
        """The same evidence with only these test points."""
        if len(rows) == len(self.test):
            return self
        part = copy.copy(self)
        for name in ("test", "y_test", "test_logits", "test_answers", "distances"):
            setattr(part, name, getattr(self, name)[rows])
        return part

    def bracket(self, eps: float) -> Bracket:
        """delta_f(eps), with the search started from training points."""
        if eps not in self._brackets:
            self._brackets[eps] = graph_bracket(
                self.classifier.proved_graph(),
                eps,
                cube=self.cube,
                lipschitz=self.lipschitz,
                starts=self.train if self.cube or in_cube(self.train) else None,
                device=self.device,
            )
        return self._brackets[eps]

    @property
    def delta_f(self) -> float:
        """A lower bound on delta_f(``eps``); 0 where the largest training loss is too large."""
        return self.bracket(self.eps).lower if self.eps > 0 else 0.0

    @cached_property
    def train_radii(self) -> np.ndarray:
        """How far each training point can move before its label may lose the lead."""
        if self.lipschitz is None:
            return np.zeros(len(self.train))
        constants = margin_constants(self.classifier.proved_graph(), self.lipschitz)
        return certified_radii(self.train_logits, self.y_train, constants)

    def test_radii(self) -> np.ndarray:
        """How far each test point can move before its label may lose the lead."""
        if self.lipschitz is None:
            return np.zeros(len(self.test))
        return own_radii(
            self.classifier, self.test, self.test_logits, self.y_test, self.lipschitz, self.device
        )
