"""Many ReLU networks of one shape, trained as one batched model with full-batch Adam."""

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


class Ensemble:
    """Stacked copies of ``networks``, each with its own labels for the shared inputs ``x``.

    A step changes each member exactly as ``train`` would change it alone, up to rounding.
    """

    def __init__(
        self, networks: Sequence[nn.Sequential], x: Tensor, labels: Tensor, device: torch.device
    ) -> None:
        linears = zip(*(network[::2] for network in networks), strict=True)
        self.weights = [  # alternately (members, outputs, inputs) and (members, 1, outputs)
            torch.stack([pick(layer).detach() for layer in layers]).to(device)
            for layers in linears
            for pick in (lambda layer: layer.weight, lambda layer: layer.bias[None])
        ]
        self.moments = [[torch.zeros_like(weight) for weight in self.weights] for _ in range(3)]
        self.counts = [torch.zeros((), device=device) for _ in self.weights]
        self.x = x.to(self.weights[0])
        classes = self.weights[-1].shape[2]
        self.targets = nn.functional.one_hot(labels, classes).to(self.weights[0])
        self.members = list(range(len(networks)))  # the places of those still training

    def _forward(self) -> tuple[list[tuple[Tensor, Tensor | None]], Tensor]:
        inputs: list[tuple[Tensor, Tensor | None]] = []
        z = self.x.expand(len(self.members), -1, -1)
        for weight, bias in zip(self.weights[::2], self.weights[1::2], strict=True):
            alive = None
            if inputs:
                z = z.relu_()
                # A unit that is off at every point contributes nothing. Listing the others would
                # make a GPU wait for the host.
                if z.is_cpu and len(self.x) >= 100:
                    alive = z.amax((0, 1)).nonzero()[:, 0]
                    z, weight = _columns(z, alive), _columns(weight, alive)
            inputs.append((z, alive))
            z = torch.baddbmm(bias, z, weight.mT)
        return inputs, z

    def step(self, learning_rate: float = 1e-3) -> None:
        """One Adam step on each member's mean cross-entropy."""
        inputs, logits = self._forward()
        gradients, first, second = self.moments
        signal, rows = logits.softmax(2).sub_(self.targets).div_(len(self.x)), None
        for place in reversed(range(len(inputs))):
            values, columns = inputs[place]
            weight, (to_weight, to_bias) = self.weights[2 * place], gradients[2 * place :][:2]
            if rows is None and columns is None:
                torch.bmm(signal.mT, values, out=to_weight)
                torch.sum(signal, 1, keepdim=True, out=to_bias)
            else:
                down = torch.arange(weight.shape[1], device=weight.device) if rows is None else rows
                across = (
                    torch.arange(weight.shape[2], device=weight.device)
                    if columns is None
                    else columns
                )
                block = (slice(None), down[:, None], across)
                to_weight.zero_()[block] = signal.mT @ values
                to_bias.zero_()[:, 0, down] = signal.sum(1)
                weight = _columns(weight[:, down], across)
            if place:
                signal, rows = torch.bmm(signal, weight).mul_(values.sign()), columns
        adam(
            self.weights,
            gradients,
            first,
            second,
            [],
            self.counts,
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
        """One for each of ``members``. A GPU sends them all at once, so it is waited for once."""
        _, logits = self._forward()
        confidence = (logits.double().softmax(2) * self.targets).sum(2).amin(1, keepdim=True)
        parts = [confidence, *(weight.flatten(1) for weight in self.weights)]
        ends = np.cumsum([part.shape[1] for part in parts])[:-1]
        least, *flat = np.split(torch.cat(parts, 1).cpu().numpy(), ends, axis=1)
        layers = [
            (weight.reshape(*bias.shape, -1), bias)
            for weight, bias in zip(flat[::2], flat[1::2], strict=True)
        ]
        return [
            Snapshot(value, [(weight[place], bias[place]) for weight, bias in layers])
            for place, value in enumerate(least[:, 0].tolist())
        ]

    def keep(self, wanted: Callable[[int], bool]) -> None:
        """Drop the members that have stopped, so that they cost nothing more."""
        places = [place for place, member in enumerate(self.members) if wanted(member)]
        if len(places) < len(self.members):
            self.members = [self.members[place] for place in places]
            kept = send(np.array(places, np.int64), self.x.device)
            self.weights = [weight[kept] for weight in self.weights]
            self.moments = [[part[kept] for part in moment] for moment in self.moments]
            self.targets = self.targets[kept]


def _columns(stack: Tensor, which: Tensor) -> Tensor:
    return stack.flatten(0, 1).index_select(1, which).unflatten(0, stack.shape[:2])
