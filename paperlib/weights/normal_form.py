"""A two-class network in the form that the bound from its weights' size needs."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from paperlib.errors import UnsupportedModelError
from paperlib.models.classifier import Classifier
from paperlib.models.dense import Layer, dense_layers

SAFETY = 1 + 1e-12  # covers the rounding of a sum of weights


def unit_layers(model: Any, input_shape: Sequence[int] | None = None) -> list[Layer]:
    """The same classifier with tanh or ReLU hidden layers, and one linear output of l1 size 1."""
    classifier = model if isinstance(model, Classifier) else Classifier(model, input_shape)
    layers: list[Layer] = []
    for layer in dense_layers(classifier.proved_graph()):
        weight, bias = layer.weight, layer.bias
        if layers and layers[-1].activation == "none":  # two affine maps in a row are one
            before = layers.pop()
            weight, bias = weight @ before.weight, weight @ before.bias + bias
        elif layers and layers[-1].activation == "sigmoid":  # sigmoid(z) = (1 + tanh(z / 2)) / 2
            before = layers.pop()
            layers.append(Layer(before.weight / 2, before.bias / 2, "tanh"))
            weight, bias = weight / 2, bias + weight.sum(1) / 2
        layers.append(replace(layer, weight=weight, bias=bias))
    last = layers.pop()
    if len(last.bias) > 2:
        raise UnsupportedModelError(f"the proof is for two classes; the model has {len(last.bias)}")
    if last.activation != "none" and (len(last.bias), last.activation) != (1, "tanh"):
        raise UnsupportedModelError(f"{last.name} ends the model with a {last.activation}")
    row = np.c_[last.weight, last.bias]
    row = row[1:] - row[:1] if len(row) == 2 else row
    row = row / (np.abs(row).sum() * SAFETY or 1)
    return [*layers, Layer(row[:, :-1], row[:, -1])]


def l1_size(layer: Layer) -> float:
    """The largest l1 norm of a unit, its bias included."""
    return float((np.abs(layer.weight).sum(1) + np.abs(layer.bias)).max())


def normalised_outputs(layers: Sequence[Layer], x: np.ndarray) -> np.ndarray:
    """The output of :func:`unit_layers` at each point."""
    outputs = []
    for values in np.array_split(x.reshape(len(x), -1), 1 + len(x) // 4096):
        for layer in layers:
            values = values @ layer.weight.T + layer.bias
            if layer.activation == "tanh":
                values = np.tanh(values)
            elif layer.activation == "relu":
                values = np.maximum(values, layer.leak * values)
        outputs.append(values[:, 0])
    return np.concatenate(outputs)
