"""A scikit-learn ``MLPClassifier``, alone or behind scalers, as the same network in torch."""

from typing import Any

import numpy as np
import torch
from sklearn.base import BaseEstimator, is_regressor
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler
from torch import nn

from paperlib.errors import InputError
from paperlib.system.devices import CPU

_ACTIVATIONS = {"identity": nn.Identity, "logistic": nn.Sigmoid, "tanh": nn.Tanh, "relu": nn.ReLU}


def _steps(model: Any) -> list[Any]:
    if not isinstance(model, Pipeline):
        return [] if model is None or model == "passthrough" else [model]
    return [inner for _, step in model.steps for inner in _steps(step)]


def _linear(weight: np.ndarray, bias: np.ndarray) -> nn.Linear:
    linear = nn.Linear(len(weight), len(bias), device="meta")
    linear.weight = nn.Parameter(torch.tensor(weight.T, device=CPU))
    linear.bias = nn.Parameter(torch.tensor(bias, device=CPU))
    return linear


def _as_affine(scaler: Any) -> tuple[Any, Any]:
    """The a and b with which it gives a x + b."""
    kind, name = type(scaler), type(scaler).__name__
    if kind not in (StandardScaler, RobustScaler, MinMaxScaler, MaxAbsScaler):
        raise InputError(
            f"before its MLPClassifier, a Pipeline may have only a StandardScaler, MinMaxScaler, "
            f"MaxAbsScaler or RobustScaler. Apply the {name} yourself, and pass the steps after it"
        )
    if getattr(scaler, "clip", False):
        raise InputError(f"the {name} clips: apply it yourself, and pass the steps after it")
    if not hasattr(scaler, "scale_"):
        raise InputError(f"the {name} has not been fitted")
    if kind is MinMaxScaler:
        return scaler.scale_, scaler.min_
    slope = 1.0 if scaler.scale_ is None else 1 / scaler.scale_.astype(float)
    centre = scaler.mean_ if getattr(scaler, "with_mean", False) else getattr(scaler, "center_", 0)
    return slope, 0.0 if centre is None else -centre * slope


def from_scikit(model: Any) -> nn.Module:
    """Scalers become a part of the first layer, which then needs float64."""
    *scalers, last = _steps(model) or [model]
    name = type(last).__name__
    if isinstance(last, BaseEstimator) and is_regressor(last):
        raise InputError(f"{name} is a regressor, not a classifier")
    if not isinstance(last, MLPClassifier):
        raise InputError(f"the model must be a torch.nn.Module or an MLPClassifier, not {name}")
    if not hasattr(last, "coefs_"):
        raise InputError(f"the {name} has not been fitted")
    if last.out_activation_ == "logistic" and last.n_outputs_ > 1:
        raise InputError(f"the {name} gives each point several labels; it must give one")
    weights, biases = [*last.coefs_], [*last.intercepts_]
    for slope, shift in map(_as_affine, reversed(scalers)):
        ones = np.ones(len(weights[0]))
        biases[0] = biases[0] + (shift * ones) @ weights[0]
        weights[0] = (slope * ones)[:, None] * weights[0]
    layers: list[nn.Module] = []
    for weight, bias in zip(weights, biases, strict=True):
        layers += [_linear(weight, bias), _ACTIVATIONS[last.activation]()]
    network = nn.Sequential(*layers[:-1], nn.Sigmoid() if last.n_outputs_ == 1 else nn.Softmax(1))
    vars(network)["feature_names_in_"] = [*getattr(model, "feature_names_in_", ())]
    return network.double() if scalers else network
