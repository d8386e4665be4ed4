"""What every method of search is given, and what it fills in."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import torch
from torch import Tensor

from paperlib.inputs.tensors import chunks, torch_can_view
from paperlib.system.devices import send

Progress = Callable[[float], object]  # told each further share of the work that is done
Index = np.ndarray | slice
# Some queries; for each, the rows of near points, their distances, and a radius within which no
# point is left out.
Shortlist = tuple[slice, np.ndarray, np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Nearest:
    """For each query, distances to training points, and the rows of those points."""

    distance: np.ndarray
    row: np.ndarray

    def offer(
        self, query: np.ndarray, code: np.ndarray, distance: np.ndarray, row: np.ndarray
    ) -> None:
        """Keep the least distance that is offered for each query and class."""
        before = self.distance[query, code]
        np.minimum.at(self.distance, (query, code), distance)
        wins = (distance == self.distance[query, code]) & (distance < before)
        self.row[query[wins], code[wins]] = row[wins]


@dataclass(frozen=True)
class Rows:
    """Some rows of an array, which stays in place and in its own type."""

    data: np.ndarray
    index: np.ndarray
    unit: float  # a power of two that brings extreme data into float32's range without rounding

    def __len__(self) -> int:
        return len(self.index)

    def only(self, rows: Index) -> "Rows":
        return replace(self, index=self.index[rows])

    def values(
        self, rows: Index, dtype: type = np.float64, columns: slice = slice(None)
    ) -> np.ndarray:
        """A copy of these rows, in units of ``unit``."""
        index = self.index[rows]
        if torch_can_view(self.data):
            view = torch.from_numpy(self.data)[:, columns]
            values = view.index_select(0, torch.from_numpy(index)).numpy()
        else:
            values = self.data[index, columns]
        values = np.require(values, dtype, "C")
        return values if self.unit == 1 else values / self.unit


@dataclass(frozen=True)
class Job:
    """Training rows, queries, and what may be spent on them.

    Attributes:
        dtype: float32 if that holds every value exactly, else float64.
        uploaded: By each array's ``id``, its copy on the GPU, or ``None`` if it does not fit.
    """

    train: Rows
    query: Rows
    device: torch.device
    workspace: int
    dtype: type
    uploaded: dict[int, Tensor | None] = field(default_factory=dict)

    @property
    def dimension(self) -> int:
        return int(self.train.data.shape[1])

    def load(self, source: Rows, rows: Index, columns: slice = slice(None)) -> Tensor:
        """A copy of these rows on the device."""
        if self.device.type != "cpu" and id(source.data) not in self.uploaded:
            self.uploaded[id(source.data)] = self._upload(source)
        whole = self.uploaded.get(id(source.data))
        if whole is None:
            return self.send(source.values(rows, self.dtype, columns))
        part = whole[:, columns].index_select(0, self.send(source.index[rows]))
        return part.float() if self.dtype == np.float32 else part.double()

    def _upload(self, source: Rows) -> Tensor | None:
        """The whole array on the GPU, with bytes left as bytes, if the workspace fits beside it."""
        data, as_bytes = source.data, source.data.dtype == np.uint8 and source.unit == 1
        dtype = np.dtype(np.uint8 if as_bytes else self.dtype)
        try:
            whole = torch.empty(data.shape, dtype=getattr(torch, dtype.name), device=self.device)
            torch.empty(2 * self.workspace, dtype=torch.uint8, device=self.device)
        except torch.OutOfMemoryError:
            return None
        step = min(self.workspace // 16, 2**22) // self.dimension + 1
        for part in chunks(len(data), step):
            values = np.require(data[part], dtype, ["C", "W"])
            whole[part] = self.send(values if source.unit == 1 else values / source.unit)
        return whole

    def send(self, values: np.ndarray) -> Tensor:
        return send(values, self.device)

    def differences(
        self, a: Tensor, i: Tensor, b: Tensor, j: Tensor
    ) -> Iterator[tuple[slice, Tensor]]:
        """``a[i] - b[j]`` in float64, in parts. Its norm is accurate however close they are."""
        values = min(self.workspace // 256, 2**18 if a.is_cpu else 2**24)
        for part in chunks(len(i), max(1, values // a.shape[1])):
            yield part, b.index_select(0, j[part]).double().sub_(a.index_select(0, i[part]))


@dataclass(frozen=True)
class Tile:
    """Training rows that are searched together: for each class a line, padded with -1."""

    classes: np.ndarray
    rows: np.ndarray


def pieces(codes: np.ndarray, capacity: int) -> list[tuple[int, np.ndarray]]:
    """Each class with its rows, a large one cut into equal pieces; the shortest piece first."""
    order, sizes = np.argsort(codes, kind="stable"), np.bincount(codes)
    cut = [
        (code, piece)
        for code, rows in enumerate(np.split(order, sizes.cumsum()[:-1]))
        if len(rows)
        for piece in np.array_split(rows, math.ceil(len(rows) / capacity))
    ]
    return sorted(cut, key=lambda piece: len(piece[1]))


def tiles(codes: np.ndarray, capacity: int, multiple: int = 1) -> Iterator[Tile]:
    """Pack pieces of like size together. Lines longer than ``multiple`` are multiples of it."""
    left = pieces(codes, capacity)
    while left:
        longest = len(left[-1][1])
        length = longest if longest < multiple else math.ceil(longest / multiple) * multiple
        packed: dict[int, np.ndarray] = {}
        while left and (len(packed) + 1) * length <= capacity:
            code, piece = left[-1]
            if code in packed or len(piece) < 0.75 * longest:
                break
            packed[code] = np.concatenate([piece, np.full(length - len(piece), -1)])
            left.pop()
        yield Tile(np.array(list(packed)), np.stack(list(packed.values())))
