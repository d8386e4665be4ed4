"""How often two classifiers disagree, from points without labels."""

from copy import deepcopy
from typing import Any

import numpy as np
from torch import Tensor, nn

from paperlib.errors import InputError
from paperlib.inputs.arrays import as_labels, output_labels
from paperlib.inputs.copies import row_hashes
from paperlib.inputs.counting import countings
from paperlib.inputs.tensors import chunks
from paperlib.models.classifier import Classifier, Outputs
from paperlib.smoothness.held_out import clopper_pearson

_CHUNK = 2**18  # values


def point_keys(points: np.ndarray) -> np.ndarray:
    """A hash of each point in float32, so that it is known again in either precision."""
    keys = []
    for rows in chunks(len(points), _CHUNK // points[0].size + 1):
        with np.errstate(over="ignore"):
            rounded = points[rows].astype(np.float32)
        keys.append(row_hashes(rounded, np.arange(len(rounded))))
    return np.concatenate(keys)


def answers_of(
    model: Any, x: Any, points: np.ndarray, classes: np.ndarray, outputs: Outputs
) -> np.ndarray:
    """The label that any classifier gives each point. A module gets ``x`` as these points."""
    if isinstance(model, nn.Module):
        if hasattr(model, "predict"):
            raise InputError(
                "other_model is a torch module with a method predict, and the two may answer "
                "differently: pass other_model.predict, or nn.Sequential(other_model)"
            )
        classifier = Classifier(model, points.shape[1:], points, outputs)
        return output_labels(classes, classifier.classes)[classifier.answers(points)]
    predict = getattr(model, "predict", model)
    if not callable(predict):
        raise InputError(
            "other_model must be a torch module, have a method predict, or be a function; "
            f"it is of type {type(model).__name__}"
        )
    what = "other_model's answer"
    own = x.detach().clone() if isinstance(x, Tensor) else deepcopy(x)  # it may work in place
    answers = as_labels(predict(own), len(points), what)
    if not np.isin(answers, classes).any():
        raise InputError(
            f"other_model must answer with labels such as {classes[0].item()!r}, "
            f"not {answers[0].item()!r}"
        )
    return answers


def disagreement_limit(
    differ: np.ndarray, keys: np.ndarray, training_keys: np.ndarray, delta: float
) -> float:
    """An upper limit on the chance of a disagreement, from those seen at the points of these keys.

    A point of the training set may have been put in by mistake, or drawn again by chance. As with
    copies, the rows cannot tell which, so the limit is the worst over all ways to count them.
    """
    distinct, place, counts = np.unique(keys, return_inverse=True, return_counts=True)
    differs = np.bincount(place, differ) > 0
    is_new = ~np.isin(distinct, training_keys)
    if not is_new.any():
        raise InputError("x_unlabelled holds only training points; it needs new ones")
    agreement = min(
        clopper_pearson(int(draws[~differs[kept]].sum()), int(draws.sum()), delta)
        for kept in (slice(None), is_new)
        for draws in countings(counts[kept])
    )
    return 1 - agreement
