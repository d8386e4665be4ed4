"""Many ReLU networks of one shape, trained as one batched model with full-batch Adam.

It serves the chapter "Figure 7: smoothness and the size of the network". The first axis of every
stack runs over the members. Gradients are taken by hand, so that dead units can be skipped.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.adam import adam

from paperlib.system.devices import send


class Snapshot(NamedTuple):
    """A member's least probability for a training point's label, and its matrices and biases."""

    least_confidence: float
    layers: list[tuple[np.ndarray, np.ndarray]]


class _Stack:
    """One parameter of all the members, with its gradient and Adam's state."""

    def __init__(self, parameters: Sequence[Tensor], device: torch.device) -> None:
        self.value = torch.stack([parameter.detach() for parameter in parameters]).to(device)
        self.gradient = torch.zeros_like(self.value)
        self.first_moment = torch.zeros_like(self.value)
        self.second_moment = torch.zeros_like(self.value)
        self.steps = torch.zeros((), device=device)

    def keep(self, places: Tensor) -> None:
        self.value = self.value[places]
        self.gradient = self.gradient[places]
        self.first_moment = self.first_moment[places]
        self.second_moment = self.second_moment[places]


class Ensemble:
    """Stacked copies of ``networks``, each with its own labels for the shared inputs ``x``.

    A step changes each member exactly as ``train`` would change it alone, up to rounding.

    Attributes:
        members: The places in ``networks`` of those that still train.
    """

    def __init__(
        self, networks: Sequence[nn.Sequential], x: Tensor, labels: Tensor, device: torch.device
    ) -> None:
        self.members = list(range(len(networks)))
        self.weights: list[_Stack] = []  # each (members, outputs, inputs)
        self.biases: list[_Stack] = []  # each (members, 1, outputs)
        for layers in zip(*networks, strict=True):
            if isinstance(layers[0], nn.Linear):
                self.weights.append(_Stack([layer.weight for layer in layers], device))
                self.biases.append(_Stack([layer.bias[None] for layer in layers], device))
        last = self.weights[-1].value
        self.x = x.to(last)
        self.targets = nn.functional.one_hot(labels, last.shape[1]).to(last)
        # A dead unit is off at every point, and contributes nothing. Listing the live ones pays
        # only with many points, and would make a GPU wait for the host.
        self.skips_dead_units = self.x.is_cpu and len(x) >= 100

    def _forward(self) -> tuple[list[Tensor], list[Tensor], Tensor]:
        """Each layer's inputs, each hidden layer's live units (if listed), and the logits."""
        inputs: list[Tensor] = []
        live: list[Tensor] = []
        z = self.x.expand(len(self.members), -1, -1)
        for layer, bias in enumerate(self.biases):
            weight = self.weights[layer].value
            if layer > 0:
                z = z.relu_()
                if self.skips_dead_units:
                    live.append(z.amax((0, 1)).nonzero()[:, 0])
                    z, weight = _columns(z, live[-1]), _columns(weight, live[-1])
            inputs.append(z)
            z = torch.baddbmm(bias.value, z, weight.mT)
        return inputs, live, z

    def _backward(self, inputs: list[Tensor], signal: Tensor) -> None:
        """Fill in the gradients. ``signal`` is that of the loss for the logits."""
        for layer in reversed(range(len(inputs))):
            weight, bias = self.weights[layer], self.biases[layer]
            torch.bmm(signal.mT, inputs[layer], out=weight.gradient)
            torch.sum(signal, 1, keepdim=True, out=bias.gradient)
            if layer > 0:
                signal = torch.bmm(signal, weight.value).mul_(inputs[layer].sign())

    def _backward_live(self, inputs: list[Tensor], live: list[Tensor], signal: Tensor) -> None:
        """The same through the live units alone. All other gradients are 0."""
        features = torch.arange(self.x.shape[1], device=self.x.device)
        classes = torch.arange(signal.shape[2], device=self.x.device)
        units = [features, *live, classes]
        for layer in reversed(range(len(inputs))):
            weight, bias = self.weights[layer], self.biases[layer]
            columns, rows = units[layer], units[layer + 1]
            weight.gradient.zero_()[:, rows[:, None], columns] = signal.mT @ inputs[layer]
            bias.gradient.zero_()[:, 0, rows] = signal.sum(1)
            if layer > 0:
                block = _columns(weight.value[:, rows], columns)
                signal = torch.bmm(signal, block).mul_(inputs[layer].sign())

    def step(self, learning_rate: float = 1e-3) -> None:
        """One Adam step on each member's mean cross-entropy."""
        inputs, live, logits = self._forward()
        signal = logits.softmax(2).sub_(self.targets).div_(len(self.x))
        if self.skips_dead_units:
            self._backward_live(inputs, live, signal)
        else:
            self._backward(inputs, signal)
        stacks = self.weights + self.biases
        adam(
            params=[stack.value for stack in stacks],
            grads=[stack.gradient for stack in stacks],
            exp_avgs=[stack.first_moment for stack in stacks],
            exp_avg_sqs=[stack.second_moment for stack in stacks],
            max_exp_avg_sqs=[],
            state_steps=[stack.steps for stack in stacks],
            fused=True,
            amsgrad=False,
            beta1=0.9,
            beta2=0.999,
            lr=learning_rate,
            weight_decay=0,
            eps=1e-8,
            maximize=False,
        )

    def snapshots(self) -> list[Snapshot]:
        """One for each of ``members``."""
        _, _, logits = self._forward()
        confidence = (logits.double().softmax(2) * self.targets).sum(2)
        weights = [stack.value for stack in self.weights]
        biases = [stack.value[:, 0] for stack in self.biases]
        least, *arrays = _to_host([confidence.amin(1), *weights, *biases])
        layers = list(zip(arrays[: len(weights)], arrays[len(weights) :], strict=True))
        return [
            Snapshot(value, [(weight[place], bias[place]) for weight, bias in layers])
            for place, value in enumerate(least.tolist())
        ]

    def keep(self, wanted: Callable[[int], bool]) -> None:
        """Drop the members that have stopped, so that they cost nothing more."""
        places = [place for place, member in enumerate(self.members) if wanted(member)]
        if len(places) < len(self.members):
            self.members = [self.members[place] for place in places]
            kept = send(np.array(places, np.int64), self.x.device)
            self.targets = self.targets[kept]
            for stack in self.weights + self.biases:
                stack.keep(kept)


def _columns(stack: Tensor, which: Tensor) -> Tensor:
    """``stack[:, :, which]``, but faster."""
    return stack.flatten(0, 1).index_select(1, which).unflatten(0, stack.shape[:2])


def _to_host(stacks: Sequence[Tensor]) -> list[np.ndarray]:
    """Copies in NumPy. A GPU sends them in one piece, so it is waited for once."""
    flat = [stack.reshape(len(stack), -1) for stack in stacks]
    ends = np.cumsum([part.shape[1] for part in flat])
    parts = np.split(torch.cat(flat, 1).cpu().numpy(), ends[:-1], axis=1)
    return [part.reshape(stack.shape) for part, stack in zip(parts, stacks, strict=True)]
