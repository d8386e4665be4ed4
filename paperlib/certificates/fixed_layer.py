"""A hidden layer that is never trained, and the classifier on top of it."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from paperlib.inputs.limits import HUGE
from paperlib.inputs.tensors import as_tensor, chunks
from paperlib.models.features import FrozenFeatures

_CONSTANT = 0.3  # the unit that carries the bias, beside others of joint length about 1
_FAR = 1e6  # scaled inputs are clipped here, so that nothing overflows


def _inverse(values: Tensor) -> Tensor:
    return torch.where(values > 1 / HUGE, 1 / values, 0)


def _typical_length(rows: Tensor) -> Tensor:
    return rows.square().sum(1).mean().sqrt()


class FixedLayer(nn.Module):
    """Centres and scales its input, passes it through random Fourier units, and gives length 1.

    It depends on the data only through the ``reference`` rows, whose labels it does not see.

    Args:
        by_column: Give each column the same spread, or else divide them all by one number.
        frequency: The standard deviation of the random weights, for inputs of length about 1.
            With 0 there are no Fourier units, and the classifier is linear.
        width: The number of Fourier units: half are cosines, and half sines.
    """

    centre: Tensor
    scale: Tensor
    waves: Tensor
    mean: Tensor
    gain: Tensor

    def __init__(
        self, reference: np.ndarray, by_column: bool, frequency: float, width: int, seed: int
    ) -> None:
        super().__init__()
        self.by_column, self.frequency = by_column, frequency
        rows = torch.from_numpy(reference.astype(float)).clamp(-HUGE, HUGE)
        span = rows.amax(0) - rows.amin(0)
        centre, scale = rows.mean(0), _inverse(span if by_column else span.max().expand_as(span))
        if by_column:
            scale = scale * _inverse(((rows - centre) * scale).std(0, correction=0))
        scale = scale * _inverse(_typical_length((rows - centre) * scale))
        self.register_buffer("centre", centre)
        # Rows that are all alike suggest no scale.
        self.register_buffer("scale", scale if scale.any() else torch.ones_like(scale))
        shape = (width // 2 if frequency else 0, len(centre))
        waves = frequency * np.random.default_rng([seed, 1]).standard_normal(shape)
        self.register_buffer("waves", torch.from_numpy(waves))
        units = self._units(rows, torch.float64)
        self.register_buffer("mean", units.mean(0))
        length = float(_typical_length(units - self.mean))
        gain = 1 / (length if length > 1e-6 else math.sqrt(units.shape[1]))
        self.register_buffer("gain", rows.new_tensor(gain))

    def _units(self, values: Tensor, precision: torch.dtype) -> Tensor:
        # An overflow must stay finite, since a scale may be 0.
        centred = (values.to(self.centre) - self.centre).nan_to_num()
        scaled = (centred * self.scale).clamp(-_FAR, _FAR).to(precision)
        if not self.frequency:
            return scaled
        phases = scaled @ self.waves.to(precision).T
        return torch.cat([phases.cos(), phases.sin()], 1)

    def forward(self, values: Tensor, precision: torch.dtype | None = None) -> Tensor:
        units = self._units(values, precision or self.mean.dtype)
        units = (units - self.mean.to(units)) * self.gain.to(units)
        return functional.normalize(functional.pad(units, (0, 1), value=_CONSTANT))

    @property
    def batch_size(self) -> int:
        """So many rows keep the units within a processor's cache."""
        return max(64, 2**19 // max(len(self.mean), len(self.centre)))

    def table(self, values: Tensor) -> Tensor:
        """The layer's output z for each row, in float32: enough to train on."""
        table = values.new_empty(len(values), len(self.mean) + 1, dtype=torch.float32)
        for rows in chunks(len(values), self.batch_size):
            table[rows] = self(values[rows], torch.float32)
        return table


class FixedLayerClassifier(nn.Module):
    """Two logits, -w . z and w . z, from points in their own units. Its weights are frozen."""

    def __init__(self, features: FrozenFeatures, hidden: FixedLayer, w: np.ndarray) -> None:
        super().__init__()
        self.features, self.hidden = features, hidden
        self.w = nn.Parameter(torch.from_numpy(w), requires_grad=False)
        self.eval()

    def forward(self, x: Tensor) -> Tensor:
        output = self.hidden(self.features(x)) @ self.w
        return torch.stack([-output, output], 1)

    def outputs(self, x: Any) -> np.ndarray:
        """w . z for each of the user's points."""
        values, size = self.features.of(self.features.points(x)), self.hidden.batch_size
        batches = (values[rows] for rows in chunks(len(values), size))
        found = [self.hidden(as_tensor(batch, self.w.device)) @ self.w for batch in batches]
        return torch.cat(found).numpy(force=True)
