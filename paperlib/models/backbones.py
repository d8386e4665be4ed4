"""Pretrained image classifiers without their last layer, to measure pictures by their features."""

import pickle
import re
import sys
from collections import OrderedDict
from collections.abc import Callable, Iterable
from contextlib import redirect_stdout
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from PIL import Image
from torch import nn

from paperlib.errors import InputError
from paperlib.system.devices import Device, out_of_memory, pick_device
from paperlib.system.precision import true_float32_for_models

_BATCH = 16
_AUXILIARY = ("aux1.", "aux2.", "AuxLogits.")  # heads that only training uses


class Backbone(NamedTuple):
    """A feature module in evaluation mode, and what turns an RGB picture into its input."""

    model: nn.Module
    prepare: Callable[[Image.Image], torch.Tensor]

    @torch.no_grad()
    def features(
        self,
        pictures: Iterable[Image.Image | np.ndarray],
        device: Device = None,
        progress: Callable[[int], object] | None = None,
    ) -> np.ndarray:
        """One row for each picture. Arrays hold bytes, grey or with the channels last."""
        device = pick_device(device)
        model, parts = self.model.to(device), []
        opened = (Image.fromarray(p) if isinstance(p, np.ndarray) else p for p in pictures)
        while batch := [self.prepare(p.convert("RGB")) for p in islice(opened, _BATCH)]:
            try:
                with true_float32_for_models(device):
                    parts.append(model(torch.stack(batch).to(device)).cpu().numpy())
            except (AssertionError, RuntimeError) as error:
                if out_of_memory(error):
                    raise
                raise InputError(
                    f"the backbone fails on pictures of {batch[0].shape[-1]} pixels: {error}"
                ) from error
            if progress:
                progress(len(batch))
        return np.concatenate(parts)


class PictureFeatures(nn.Module):
    """A backbone by its name, for pictures like these: bytes, or floats from 0 to 1."""

    def __init__(self, name: str, pictures: np.ndarray) -> None:
        super().__init__()
        shape = [side for side in pictures.shape[1:] if side > 1]
        if not (len(shape) == 2 or (len(shape) == 3 and 3 in (shape[0], shape[2]))):
            raise InputError(
                f"{name} takes grey or colour pictures, not the shape {pictures.shape[1:]}"
            )
        self.white = 1 if pictures.dtype.kind in "fb" else 255
        self.model, self.prepare = backbone(name)

    def forward(self, batch: torch.Tensor) -> torch.Tensor:
        is_whole = self.white == 1 or batch.equal(batch.round())
        if not (is_whole and batch.min() >= 0 and batch.max() <= self.white):
            raise InputError("a backbone takes bytes throughout, or floats from 0 to 1 throughout")
        pixels = (batch * (255 / self.white)).round().byte().cpu()
        pictures = [
            p if p.ndim == 2 or p.shape[2] == 3 else p.movedim(0, 2)
            for p in map(torch.squeeze, pixels)
        ]
        inputs = [self.prepare(Image.fromarray(p.numpy()).convert("RGB")) for p in pictures]
        return self.model(torch.stack(inputs).to(batch))


def backbone(name: str, weights: Path | None = None, size: int | None = None) -> Backbone:
    """A torchvision classifier (``resnet18``), or a timm one (``timm/resnet18.a1_in1k``).

    Args:
        weights: A state dict to take instead of the download. Its last layer may have any size.
        size: Squeeze the whole picture to this side, instead of the model's own resizing and
            cropping. The model's interpolation and normalization stay.
    """
    if weights is not None and not weights.is_file():
        raise InputError(f"the weights {weights} do not exist")
    if size is not None and size < 1:
        raise InputError(f"the side of a picture must be at least 1, not {size}")
    with redirect_stdout(sys.stderr):  # torch announces a download on standard output
        model, prepare = (_from_timm if "/" in name else _from_torchvision)(name, weights, size)
    return Backbone(model.eval(), prepare)


def _squeezed(size: int, interpolation: Any, mean: Any, std: Any) -> Any:
    from torchvision import transforms

    resize = transforms.Resize((size, size), transforms.InterpolationMode(interpolation))
    return transforms.Compose([resize, transforms.ToTensor(), transforms.Normalize(mean, std)])


def _load(model: nn.Module, weights: Path, name: str, heads: tuple[str, ...]) -> None:
    """Load all of a state dict but its heads."""
    try:
        saved = torch.load(weights, map_location="cpu", weights_only=True)
        nn.modules.utils.consume_prefix_in_state_dict_if_present(saved, "module.")
        # DenseNet's published files spell "norm1" as "norm.1".
        state: Any = OrderedDict(
            (re.sub(r"(denselayer\d+\.(?:norm|conv))\.([12])", r"\1\2", key), value)
            for key, value in saved.items()
            if not key.startswith(heads)
        )
        state._metadata = getattr(saved, "_metadata", {"": {"version": 2}})  # MNASNet reads it
        model.load_state_dict(state)
    except (pickle.UnpicklingError, RuntimeError, AttributeError, EOFError, LookupError) as error:
        raise InputError(f"{weights} is not a state dict of {name}") from error


def _from_torchvision(name: str, weights: Path | None, size: int | None) -> tuple[nn.Module, Any]:
    from torchvision import models

    if name not in models.list_models(models):
        raise InputError(
            f"torchvision has no classifier {name!r}; try resnet18, or a timm model by its hub "
            "name, such as timm/resnet18.a1_in1k"
        )
    published = models.get_model_weights(name).DEFAULT
    # With a download, torchvision sets these by itself.
    settings: dict[str, Any] = {}
    if weights and name in ("googlenet", "inception_v3"):
        settings = {"transform_input": True, "aux_logits": False, "init_weights": False}
    elif weights and name.startswith("vit_"):
        settings = {"image_size": published.meta["min_size"][0]}
    try:
        model = models.get_model(name, weights=None if weights else published, **settings)
    except (OSError, RuntimeError) as error:
        raise InputError(
            f"could not download the weights of {name} ({error}); "
            f"fetch {published.url} and pass it with --weights"
        ) from error
    linear = [place for place, part in model.named_modules() if isinstance(part, nn.Linear)]
    if not linear:
        raise InputError(f"{name} has no linear layer to take features from; try resnet18")
    model.set_submodule(linear[-1], nn.Identity())
    if weights:
        _load(model, weights, name, (f"{linear[-1]}.", *_AUXILIARY))
    own = published.transforms()
    return model, _squeezed(size, own.interpolation, own.mean, own.std) if size else own


def _from_timm(name: str, weights: Path | None, size: int | None) -> tuple[nn.Module, Any]:
    try:
        import timm
    except ModuleNotFoundError as error:
        raise InputError(f'{name} needs the timm extra: pip install ".[timm]"') from error

    hub_name = name.removeprefix("hf-hub:").removeprefix("hf_hub:")
    # timm knows the settings of its own models, so with a file of weights they need no network.
    known = hub_name.removeprefix("timm/")
    source = known if weights and "/" not in known else f"hf-hub:{hub_name}"
    overlay = {"file": str(weights)} if weights else None
    try:
        model: Any = timm.create_model(
            source, pretrained=True, num_classes=0, pretrained_cfg_overlay=overlay
        )
    except Exception as error:  # the hub's client, safetensors and timm each have their own
        cause = str(error).strip().partition("\n")[0][:200]
        raise InputError(
            f"could not load {weights or name} as a timm model ({type(error).__name__}: {cause})"
        ) from error
    own = timm.data.resolve_model_data_config(model)
    if not size:
        return model, timm.data.create_transform(**own)
    if hasattr(model, "set_input_size"):  # a transformer resamples its position embedding
        model.set_input_size(img_size=(size, size))
    return model, _squeezed(size, own["interpolation"], own["mean"], own["std"])
