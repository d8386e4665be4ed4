"""The papers' networks, built from a seed without touching torch's global generator."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import Literal

import torch
from torch import nn

from paperlib.system.devices import CPU, generator_of


@contextmanager
def seeded(seed: int, device: torch.device = CPU) -> Iterator[torch.Generator]:
    """Seed the generator of a device, by default the CPU, and put it back after the block."""
    generator = generator_of(device)
    state = generator.get_state()
    try:
        yield generator.manual_seed(seed)
    finally:
        generator.set_state(state)


def dense_network(
    sizes: Sequence[int],
    *,
    seed: int = 0,
    activation: Callable[[], nn.Module] = nn.ReLU,
    init: Literal["kaiming", "torch"] = "kaiming",
    dtype: torch.dtype = torch.float32,
) -> nn.Sequential:
    """A fully connected network that ends in logits.

    ``kaiming`` draws normal weights of variance 2 / fan-in with zero biases; ``torch`` keeps
    PyTorch's default.

    >>> [type(layer).__name__ for layer in dense_network([1, 30, 2])]
    ['Linear', 'ReLU', 'Linear']
    """
    layers: list[nn.Module] = []
    with seeded(seed):
        for inputs, outputs in pairwise(sizes):
            linear = nn.Linear(inputs, outputs, dtype=dtype, device=CPU)
            if init == "kaiming":
                nn.init.kaiming_normal_(linear.weight, nonlinearity="relu")
                nn.init.zeros_(linear.bias)
            layers += [linear, activation()]
    return nn.Sequential(*layers[:-1])
