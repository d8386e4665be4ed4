"""A feature map for handwriting, with nothing in it that is learned."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from paperlib.errors import InputError

SIDE, DIRECTIONS, CELLS = 28, 16, 5
_REACH = 2.2  # standard deviations of the ink from the centre to the frame
_STRETCH = 0.75  # how far a narrow character is widened toward a square, from 0 to 1
_SHARPNESS = 12  # the power of the cosine with which an edge counts for a direction
_BLUR = 0.45  # of the pooling, in cells
_TINY = 1e-6


def upright(images: Tensor) -> Tensor:
    """Centre, unslant and resize each image of shape (height, width) by the moments of its ink."""
    height, width = images.shape[1:]
    ink = images.clamp(min=0)
    ink = ink / ink.amax((1, 2), keepdim=True).clamp(min=torch.finfo(ink.dtype).tiny)
    share = ink / ink.sum((1, 2), keepdim=True).clamp(min=_TINY)
    down = torch.linspace(-1, 1, height, device=ink.device).to(ink)[:, None]
    across = torch.linspace(-1, 1, width, device=ink.device).to(ink)

    def mean(values: Tensor) -> Tensor:
        return (share * values).sum((1, 2), keepdim=True)

    row, column = mean(down), mean(across)
    down, across = down - row, across - column
    tall = (mean(down**2) + _TINY).sqrt()
    slant = mean(down * across) / tall**2
    wide = (mean((across - slant * down) ** 2) + _TINY).sqrt()
    wide, tall = _REACH * wide**_STRETCH * tall ** (1 - _STRETCH), _REACH * tall
    affine = torch.cat([wide, slant * tall, column, 0 * tall, tall, row], 1).view(-1, 2, 3)
    # This is affine_grid, which vmap would call for one image after another.
    axis = torch.linspace(-1, 1, SIDE, dtype=ink.dtype, device=ink.device)
    pixels = torch.stack([*torch.meshgrid(axis, axis, indexing="xy"), ink.new_ones(SIDE, SIDE)], 2)
    grid = torch.bmm(pixels.view(1, -1, 3).expand(len(ink), -1, -1), affine.mT)
    grid = grid.view(-1, SIDE, SIDE, 2)
    return functional.grid_sample(ink[:, None], grid, align_corners=True)[:, 0]


class StrokeDirections(nn.Module):
    """How much edge runs in each of 16 directions, in each cell of a 5 x 5 grid: 400 features.

    It takes grey images of bright ink on black, of any size and brightness, with the shape
    (height, width) or (1, height, width), or square ones as flat rows. Each is first set upright.
    The features are the square roots of the pooled edges, scaled to length 1.

    >>> StrokeDirections()(torch.eye(8)[None]).shape
    torch.Size([1, 400])
    """

    sobel: Tensor
    compass: Tensor
    pool: Tensor

    def __init__(self) -> None:
        super().__init__()
        sobel = torch.outer(torch.tensor([1.0, 2, 1]), torch.tensor([-1.0, 0, 1]))
        angles = torch.arange(DIRECTIONS).double() * (2 * math.pi / DIRECTIONS)
        places = (torch.arange(SIDE).double() + 0.5) * (CELLS / SIDE)
        offsets = places - (torch.arange(CELLS)[:, None] + 0.5)
        self.register_buffer("sobel", torch.stack([sobel, sobel.T])[:, None])
        self.register_buffer("compass", torch.stack([angles.cos(), angles.sin()], 1).float())
        self.register_buffer("pool", torch.exp(-((offsets / _BLUR) ** 2) / 2).float())

    def forward(self, images: Tensor) -> Tensor:
        if images.ndim == 2 and (side := math.isqrt(images.shape[1])) ** 2 == images.shape[1]:
            images = images.reshape(-1, side, side)
        images = images.squeeze((1, 3)) if images.ndim == 4 else images
        if images.ndim != 3:
            raise InputError(f"strokes need grey images, not the shape {tuple(images.shape[1:])}")
        slopes = functional.conv2d(upright(images.to(self.pool))[:, None], self.sobel, padding=1)
        steep = torch.hypot(slopes[:, :1], slopes[:, 1:]) + _TINY
        cosines = (self.compass @ (slopes / steep).flatten(2)).view(-1, DIRECTIONS, SIDE, SIDE)
        # The floor keeps the powers clear of subnormal numbers, which are slow.
        edges = cosines.clamp(min=0.1) ** _SHARPNESS * steep
        return functional.normalize((self.pool @ edges @ self.pool.T).flatten(1).sqrt())
