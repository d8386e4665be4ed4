"""A user's feature map, held still, so that a bound can rest on it."""

import warnings
from collections.abc import Callable
from copy import deepcopy
from itertools import chain
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from paperlib.errors import InputError, UnsupportedModelError
from paperlib.inputs.arrays import as_points, as_rows
from paperlib.inputs.limits import check_size
from paperlib.inputs.tensors import chunks
from paperlib.models.backbones import PictureFeatures
from paperlib.models.running import mixes_rows, private_copy
from paperlib.system.devices import CPU, Device, out_of_memory, pick_device
from paperlib.system.precision import true_float32_for_models

Features = Callable[[Tensor], Tensor]
_CHUNK = 256  # points that are converted and sent to the device at a time


def _copy_of(features: Features | None) -> Features | None:
    if isinstance(features, nn.Module):
        return private_copy(features)
    try:
        return deepcopy(features)
    except (RuntimeError, TypeError) as error:
        raise UnsupportedModelError(f"features cannot be copied: {error}") from error


class FrozenFeatures(nn.Module):
    """A private copy of a feature map that stays in evaluation mode. It returns flat rows.

    The map sees each point as a batch of its own, so no point can affect another's features. It
    gets float32 points of the training points' shape, or float64 if it holds float64.

    Args:
        features: The map, or the name of a pretrained backbone.
        points: The training points.
        device: Where the map runs. By default a module stays where it is, and a function gets
            tensors on the CPU.
        name: What error messages call the map.

    Attributes:
        vectorised: Whether ``torch.vmap`` runs those batches of one side by side.
        batch_size: How many it runs. Fewer are padded, since rounding changes with their number.
    """

    like: Tensor  # empty; it has the type and the device of the map's inputs

    def __init__(
        self,
        features: Features | str | None,
        points: np.ndarray,
        device: Device = None,
        name: str = "features",
    ) -> None:
        super().__init__()
        if isinstance(features, str):
            features, device = PictureFeatures(features, points), pick_device(device)
        if features is not None and not callable(features):
            raise InputError(
                f"features must be a torch module or a name, not {type(features).__name__}"
            )
        self.shape, self.name = points.shape[1:], name
        self.vectorised, self.batch_size = False, 128 if points[0].size <= 1024 else 32
        self.map = _copy_of(features)
        tensors = [t for t in chain(self.parameters(), self.buffers()) if t.is_floating_point()]
        double = any(tensor.dtype == torch.float64 for tensor in tensors)
        self.register_buffer("like", torch.empty(0, device=tensors[0].device if tensors else CPU))
        (self.double() if double else self.float()).requires_grad_(False).eval()
        if device is not None and features is not None:
            self.to(pick_device(device))

    def train(self, mode: bool = True) -> "FrozenFeatures":
        """Stay in evaluation mode, whatever is asked."""
        return super().train(False)

    def no_fixed_function(self) -> UnsupportedModelError:
        """The error for a map that was seen to give one point two answers."""
        return UnsupportedModelError(
            f"{self.name} gives a point other values at another time or in other company: it is "
            "random, keeps a state or mixes the rows, so there is no one classifier to bound"
        )

    def _mapped(self, batch: Tensor) -> Tensor:
        assert self.map is not None
        values = self.map(batch.clone())  # it may work in place
        # With one point, squeeze() may have taken the batch's axis.
        if isinstance(values, Tensor) and values.numel() and len(batch) in (1, *values.shape[:1]):
            return values.reshape(len(batch), -1)
        raise UnsupportedModelError(
            f"{self.name} must return one tensor, with a row for each point"
        )

    def _vmapped(self, batch: Tensor) -> Tensor:
        padded = torch.cat([batch, batch[:1].expand(self.batch_size - len(batch), *self.shape)])
        with warnings.catch_warnings(action="ignore"):  # vmap names each layer that it loops over
            return torch.vmap(self._mapped)(padded[:, None])[: len(batch), 0]

    def forward(self, x: Tensor) -> Tensor:
        if self.map is None:
            return x.reshape(len(x), -1)
        points = x.reshape(len(x), *self.shape).to(self.like)
        vectorised = self.vectorised and not points.requires_grad  # vmap lacks some gradients
        run, size = (self._vmapped, self.batch_size) if vectorised else (self._mapped, 1)
        with true_float32_for_models(points.device):
            # A map may hand back the same buffer each time.
            return torch.cat([run(batch).clone() for batch in points.split(size)]).to(x.device)

    def points(self, x: Any) -> np.ndarray:
        """New points, checked against the training points' shape."""
        return as_rows(np.empty((1, *self.shape)), as_points(x))[1]

    @torch.no_grad()
    def of(self, points: np.ndarray) -> np.ndarray:
        """The features of each point."""
        if self.map is None:
            return points.reshape(len(points), -1)
        values = np.empty(0)
        for rows in chunks(len(points), _CHUNK):
            part = self(torch.from_numpy(points[rows].astype(float)))
            if not part.isfinite().all():
                raise InputError(f"{self.name} returns NaN or infinity")
            kind = torch.promote_types(part.dtype, torch.float32)
            block = part.to(kind).numpy()
            if not rows.start:
                check_size(len(points), block.shape[1], "the features' table", block.itemsize)
                values = np.empty((len(points), block.shape[1]), block.dtype)
            values[rows] = block
        return values

    @torch.no_grad()
    def checked(self, points: np.ndarray) -> np.ndarray:
        """As :meth:`of`, for the training points. A map that is no fixed function is refused."""
        if self.map is None:
            return self.of(points)
        try:
            return self._checked(points)
        except InputError:
            raise
        except Exception as error:  # the user's code may raise anything
            if out_of_memory(error):
                raise
            raise UnsupportedModelError(
                f"{self.name} must take any number of points of shape {self.shape}, even one: "
                f"{error}"
            ) from error

    def _checked(self, points: np.ndarray) -> np.ndarray:
        unused = _copy_of(self.map)
        # The rows are shuffled, since their own order may follow the labels.
        order = np.random.default_rng(0).permutation(len(points))
        tried = np.resize(order, self.batch_size)
        batch = torch.from_numpy(points[tried].astype(float)).to(self.like)
        batch = batch.reshape(self.batch_size, *self.shape)
        with true_float32_for_models(batch.device):
            if mixes_rows(self._mapped, batch):
                raise self.no_fixed_function()
            self.vectorised = self._can_vectorise(batch)
        self.map = _copy_of(unused)
        values = self.of(points[order])[order.argsort()]
        # A copy that has seen nothing, asked in another order, must give the same.
        self.map = unused
        if not np.array_equal(self.of(points[tried[::-1]]), values[tried[::-1]]):
            raise self.no_fixed_function()
        return values

    def _can_vectorise(self, batch: Tensor) -> bool:
        """Whether vmap can run the map, and gives a point the same bits in any place."""
        scripted = torch.jit.ScriptModule | torch.jit.ScriptFunction
        if any(isinstance(part, scripted) for part in (self.map, *self.modules())):
            return False  # it would fail only later, once TorchScript has optimised it
        try:
            forwards = self._vmapped(batch).clone()
            _copy_of(self.map)  # this fails if the map has kept one of vmap's tensors
            return forwards.equal(self._vmapped(batch.flip(0)).flip(0))
        except Exception:  # such as a branch on the input, or a visit to NumPy
            return False
