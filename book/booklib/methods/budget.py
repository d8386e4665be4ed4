"""Training two-class networks with an l1 budget for each unit, as Bartlett's classes demand."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from paperlib.errors import InputError
from paperlib.training.loop import train
from paperlib.training.networks import dense_network


def project_l1(rows: Tensor, budget: float) -> Tensor:
    """The nearest point of the l1 ball to each row.

    >>> project_l1(torch.tensor([[3.0, -2.0, 0.5]]), 3.0)
    tensor([[ 2., -1.,  0.]])
    """
    return (_project_by_newton if rows.is_cpu else _project_by_sorting)(rows, budget)


def _project_by_sorting(rows: Tensor, budget: float) -> Tensor:
    """Slower on a CPU, but with no test that would make a GPU wait for the host."""
    sums = rows.abs().sort(1, descending=True).values.cumsum(1)
    counts = torch.arange(1, rows.shape[1] + 1, device=rows.device)
    rest = (rows.abs() - ((sums - budget) / counts).amax(1, keepdim=True).clamp_min(0)).clamp_min(0)
    return rows.sign() * rest * (budget / rest.sum(1, keepdim=True).clamp_min(budget))


def _project_by_newton(rows: Tensor, budget: float) -> Tensor:
    size, cut = rows.abs(), rows.new_zeros(len(rows), 1)
    while True:  # Newton's method for the threshold; it ends when no entry drops out
        rest = (size - cut).clamp_min_(0)
        excess = (rest.sum(1, keepdim=True) - budget).clamp_min_(0)
        higher = cut + excess / rest.sign().sum(1, keepdim=True).clamp_min_(1)
        if not ((excess > 1e-5 * budget) & (higher > cut)).any():
            return rows.sign() * rest * (budget / (budget + excess))
        cut = higher


def _linears(model: nn.Module) -> list[nn.Linear]:
    return [layer for layer in model.modules() if isinstance(layer, nn.Linear)]


@torch.no_grad()
def _project(budgets: Sequence[float], model: nn.Module) -> None:
    for layer, budget in zip(_linears(model), budgets, strict=True):
        # A hair inside the ball, so that rounding cannot lift a unit to the next grid value.
        rows = project_l1(torch.cat([layer.weight, layer.bias[:, None]], 1), budget * (1 - 1e-5))
        layer.weight.copy_(rows[:, :-1])
        layer.bias.copy_(rows[:, -1])


class _UnitSteps(torch.optim.Optimizer):
    """Momentum steps of one length for each unit, which shrinks to 0 along a cosine.

    Adam scales each weight by itself. That turns the step away from the gradient, and after
    projection it no longer tells which inputs deserve the budget.
    """

    def __init__(self, params: Iterable[Tensor], lr: float, steps: int) -> None:
        tensors = list(params)
        groups = [{"params": tensors[i : i + 2]} for i in range(0, len(tensors), 2)]
        super().__init__(groups, {"lr": lr, "done": 0, "steps": steps})

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            weight, bias = group["params"]
            gradient = torch.cat([weight.grad, bias.grad[:, None]], 1)
            momentum = self.state[weight].setdefault("momentum", gradient).lerp_(gradient, 0.1)
            length = group["lr"] * (1 + math.cos(math.pi * group["done"] / group["steps"])) / 2
            move = length * momentum / momentum.norm(dim=1, keepdim=True).clamp_min(1e-30)
            weight -= move[:, :-1]
            bias -= move[:, -1]
            group["done"] += 1


def squared_error(outputs: Tensor, labels: Tensor) -> Tensor:
    """The paper's loss: the mean squared distance of the one output from the label in {-1, 1}."""
    return (outputs[:, 0] - labels).square().mean()


def train_within_budget(
    x: np.ndarray,
    y: np.ndarray,
    widths: Sequence[int],
    budgets: Sequence[float],
    *,
    steps: int,
    activation: Callable[[], nn.Module] = nn.Tanh,
    loss: Callable[[Tensor, Tensor], Tensor] = squared_error,
    learning_rate: float = 0.05,
    seed: int = 0,
    **options: Any,
) -> nn.Sequential:
    """A trained network with one output, in which no unit's l1 norm exceeds its layer's budget.

    Args:
        y: Labels in {-1, 1}.
        widths: Of the hidden layers.
        budgets: One for each hidden layer, then one for the output. Biases count.
        learning_rate: The l2 length of a unit's first step.
        options: Passed to :func:`paperlib.training.loop.train`.
    """
    if len(budgets) != len(widths) + 1 or min(budgets) <= 0:
        raise InputError("need a positive budget for each hidden layer, and one for the output")
    dtype = torch.float32 if x.dtype == np.float32 else torch.float64
    model = dense_network([x.shape[1], *widths, 1], seed=seed, activation=activation, dtype=dtype)
    with torch.no_grad():  # shrink rather than project, which would switch most units off
        for layer, budget in zip(_linears(model), budgets, strict=True):
            layer.weight *= (budget / layer.weight.abs().sum(1, keepdim=True)).clamp(max=1)
    train(
        model,
        x,
        y,
        steps=steps,
        loss=loss,
        learning_rate=learning_rate,
        seed=seed,
        optimizer=partial(_UnitSteps, steps=steps),
        constrain=partial(_project, budgets),
        **options,
    )
    return model
