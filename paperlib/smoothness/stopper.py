"""Early stopping by smoothness, the rule of Jin et al., Section 4.2."""

import copy
import math
from typing import Any

from torch import nn

from paperlib.errors import InputError, UnsupportedModelError
from paperlib.inputs.arrays import as_labelled
from paperlib.models.classifier import Classifier, Outputs, losses
from paperlib.models.graph import Graph
from paperlib.models.running import device_and_dtype
from paperlib.smoothness.lipschitz import graph_bound
from paperlib.system.devices import with_float64

_STATE = ("c", "patience", "outputs", "history", "best_check", "_best_state")


def capital_delta_f(mean_loss: float, lipschitz: float, c: float) -> float:
    """The paper's Delta_f: (exp(-mean loss) - c) over the product of the layers' norms."""
    return (math.exp(-mean_loss) - c) / lipschitz if lipschitz else -math.inf


class SmoothnessStopper:
    """Stop when Delta_f has passed its peak, and go back to the weights at the peak.

    Delta_f is (exp(-mean training loss) - c) over the product of the layers' norms. The rule needs
    no validation set, but it can fail to stop at all: read the chapter "Does stopping at the peak
    help?" before you rely on it. It measures on the model's device, and exports the model once.

    Args:
        c: The confidence that the mean training loss must reach before Delta_f is positive.
            Until then the stopper never stops.
        patience: How many checks in a row may fail to set a new peak.
        outputs: As for :func:`certify`.

    Attributes:
        history: Delta_f at each check.
        best_check: The place in ``history`` of the peak, if Delta_f has been positive.

    >>> import torch
    >>> from paperlib.training.networks import dense_network
    >>> x, y = torch.tensor([[0.0], [0.4], [0.6], [1.0]]), torch.tensor([0, 0, 1, 1])
    >>> model = dense_network([1, 16, 2])
    >>> optimizer = torch.optim.Adam(model.parameters(), lr=0.1)
    >>> stopper = SmoothnessStopper(model, c=0.5)
    >>> for epoch in range(500):
    ...     optimizer.zero_grad()
    ...     nn.functional.cross_entropy(model(x), y).backward()
    ...     optimizer.step()
    ...     if stopper.step(x, y):
    ...         break
    >>> epoch < 499, stopper.best_check < epoch
    (True, True)
    """

    outputs: Outputs = "auto"  # the default serves stoppers that were pickled without one
    _graph: Graph | None = None

    def __init__(
        self, model: nn.Module, *, c: float = 0.9, patience: int = 5, outputs: Outputs = "auto"
    ) -> None:
        if not 0.5 <= c < 1 or patience < 1:
            raise InputError("need c in [0.5, 1) and a patience of at least 1")
        self.model, self.c, self.patience, self.outputs = model, c, patience, outputs
        self.history: list[float] = []
        self.best_check: int | None = None
        self._best_state: dict[str, Any] | None = None

    def step(self, x: Any, y: Any = None) -> bool:
        """Measure on the training set. When it is time to stop, restore the peak and say so."""
        points, labels = as_labelled(x, y)
        classifier = Classifier(self.model, points.shape[1:], points, self.outputs, self._graph)
        if classifier.graph is None:
            raise UnsupportedModelError(classifier.refusal)
        self._graph, device = classifier.graph, device_and_dtype(self.model)[0]
        logits = classifier.logits(points, with_float64(device))
        loss = losses(logits, classifier.codes(labels)).mean()
        value = capital_delta_f(loss, graph_bound(self._graph, "product"), self.c)
        if value > max([0.0, *self.history]):
            self.best_check = len(self.history)
            self._best_state = copy.deepcopy(self.model.state_dict())
        self.history.append(value)
        if self.best_check is None or len(self.history) - 1 - self.best_check < self.patience:
            return False
        self.restore()
        return True

    def restore(self) -> None:
        """Load the weights of the peak, if there has been one. For a loop that ran to its end."""
        if self._best_state is not None:
            self.model.load_state_dict(self._best_state)

    def state_dict(self) -> dict[str, Any]:
        """All but the model, to be saved in a checkpoint as a scheduler's state is."""
        return copy.deepcopy({name: getattr(self, name) for name in _STATE})

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Go on from :meth:`state_dict`, watching the model that this stopper was made with."""
        if missing := [name for name in _STATE if name not in state]:
            raise InputError(f"this is no stopper's state: it lacks {', '.join(missing)}")
        vars(self).update(copy.deepcopy({name: state[name] for name in _STATE}))

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_graph": None}
