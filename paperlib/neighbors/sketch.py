"""Cheap lower bounds on squared distances, from one matrix product.

With c the centred point, p its leading principal coordinates and r the norm of the rest,
``|a - b|^2 >= |c_a|^2 + |c_b|^2 - 2 (p_a . p_b + r_a r_b)``. Every rounding error is charged
to the squared norms, so rounding can only lower the bound.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor

from paperlib.neighbors.products import dots, product

_BLOCK = 256  # columns projected at a time; short sums keep the rounding bound small


@dataclass(frozen=True)
class Sketch:
    """Points for which ``a.short . b.weights() <= |a - b|^2``."""

    short: Tensor  # coordinates; then the lowered squared norm, in two parts; then two ones
    centred: Tensor
    squares: Tensor  # of the centred points' norms

    def __getitem__(self, rows: slice) -> "Sketch":
        return Sketch(self.short[rows], self.centred[rows], self.squares[rows])

    def weights(self) -> Tensor:
        """The other factor of the product."""
        return torch.cat([-2 * self.short[:, :-4], self.short[:, -2:], self.short[:, -4:-2]], 1)

    def bracket(self, i: Tensor, other: "Sketch", j: Tensor) -> tuple[Tensor, Tensor]:
        """Tight bounds on both sides of ``|self[i] - other[j]|^2``, for pairs in sorted order."""
        squares = self.squares[i].double() + other.squares[j]
        middle = squares - 2 * dots(self.centred, i, other.centred, j)
        error = squares * _relative_error(self.centred) + _underflow(self.centred)
        return middle - error, middle + error


def _relative_error(points: Tensor) -> float:
    """Bounds the rounding of |a|^2 + |b|^2 - 2 a . b, as a share of |a|^2 + |b|^2."""
    return (1.6 * points.shape[1] + 16) * torch.finfo(points.dtype).eps


def _underflow(points: Tensor) -> float:
    return 8 * points.shape[1] * torch.finfo(points.dtype).tiny


@dataclass(frozen=True)
class Sketcher:
    """Sketches points around a centre: by their principal coordinates, or else whole."""

    centre: Tensor
    dtype: torch.dtype
    basis: Tensor | None = None  # orthonormal rows
    in_bfloat16: bool = False  # store the coordinates so; the CPU sums them in float32

    def __call__(self, points: Tensor) -> Sketch:
        centred = (points - self.centre).to(self.dtype)
        squares = torch.linalg.vector_norm(centred, dim=1).square()
        short, error = centred, _relative_error(centred)
        if self.basis is not None:
            rank, d = self.basis.shape
            short = centred.new_zeros(len(points), rank + 1)
            for part, basis in zip(
                centred.split(_BLOCK, 1), self.basis.split(_BLOCK, 1), strict=True
            ):
                short[:, :rank] += product(part, basis)
            # p is off by at most drift |c|, and so p . p by little more than 2 drift |c|^2.
            drift = 2.0**-24 * (_BLOCK + d / _BLOCK + 8) * math.sqrt(rank)
            error += 2.1 * drift
            rest = squares * (1 + error) - torch.linalg.vector_norm(short, dim=1).square()
            short[:, rank] = rest.clamp_min(0).sqrt()
        floor = squares * (1 - error) - _underflow(centred)
        if self.in_bfloat16:
            # Rounding a and b by e_a and e_b moves 2 a . b by at most t |a|^2 + |e_a|^2 / t
            # + |e_a|^2, plus the same for b, whatever t > 0 is. This t fits typical rounding.
            exact, short, t = short, short.bfloat16(), 0.0017
            lost = torch.linalg.vector_norm(exact - short, dim=1).square()
            floor -= (t + 2.0**-13) * squares * (1 + error) + 1.01 * lost / t
        leading = floor.to(short.dtype)
        ones = torch.ones_like(leading)
        ends = torch.stack([leading, (floor - leading).to(short.dtype), ones, ones], 1)
        return Sketch(torch.cat([short, ends], 1), centred, squares)


def sketchers(sample: Tensor, queries: int) -> Iterator[Sketcher]:
    """Ever tighter and costlier sketchers, fitted to a sample of the training points."""
    d = sample.shape[1]
    centre = sample.mean(0)
    in_bfloat16 = sample.is_cpu and torch.cpu._is_avx512_bf16_supported()
    columns = (128 if d < 2000 else 256) + (64 if in_bfloat16 else 0)
    rank = columns - 5  # the others hold the rest's norm, the squared norm and the ones
    if 3 * rank <= d and min(len(sample), queries) >= 4 * rank:
        centred = (sample - centre).float()
        across = centred.T.contiguous()
        basis = centred[:rank]
        for _ in range(2):  # subspace iteration
            weights = torch.linalg.qr(product(centred, basis))[0]
            basis = product(weights.T, across)
        basis = torch.linalg.qr(basis.double().T)[0].T.float().contiguous()
        if product(centred, basis).square().sum() > 0.8 * centred.square().sum():
            yield Sketcher(centre, torch.float32, basis, in_bfloat16)
    yield Sketcher(centre, torch.float32)
    yield Sketcher(centre.double(), torch.float64)
