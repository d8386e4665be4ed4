"""Random torch programs, written as people write them, each from one seed.

They are tiny, and their weights are often multiples of the identity, so that a bound has little
slack in which a fault could hide.
"""

import random
from dataclasses import dataclass

import torch
from torch import nn
from torch.nn import functional as F
from torch.nn.utils import parametrizations, prune, spectral_norm


class Block(nn.Module):
    def __init__(self, step, **parts):
        super().__init__()
        self.step = step
        for name, part in parts.items():
            setattr(self, name, part)

    def forward(self, h):
        return self.step(self, h)


class Cast(nn.Module):
    """A visit to another precision. The exact twin of a program switches it off."""

    def __init__(self, dtype):
        super().__init__()
        self.dtype = dtype

    def forward(self, h):
        return h.to(self.dtype).to(h.dtype) if self.dtype else h


class KeepsTraining(nn.Sequential):
    def train(self, mode=True):
        return super().train(True)


def activation(rng):
    inplace = {"inplace": rng.random() < 0.6}
    return rng.choice(
        [
            lambda: nn.ReLU(**inplace),
            lambda: nn.SiLU(**inplace),
            lambda: nn.Mish(**inplace),
            lambda: nn.LeakyReLU(rng.choice([0.1, 5, -2]), **inplace),
            lambda: nn.SELU(**inplace),
            lambda: nn.ELU(rng.choice([0.5, 2]), **inplace),
            lambda: nn.CELU(2, **inplace),
            lambda: nn.Hardswish(**inplace),
            lambda: nn.Hardsigmoid(**inplace),
            lambda: nn.ReLU6(**inplace),
            lambda: nn.PReLU(init=rng.choice([0.25, -3])),
            lambda: nn.GELU(rng.choice(["none", "tanh"])),
            nn.Tanh,
            nn.Sigmoid,
            nn.LogSigmoid,
            lambda: nn.RReLU(1, 3, **inplace),
        ]
    )()


def in_parallel(layer):
    wrapper = nn.DataParallel(layer).cpu()
    wrapper.device_ids = []  # as on a machine without a GPU
    return wrapper


def linear(rng, n, m=None):
    layer = nn.Linear(n, m or n, bias=rng.random() < 0.8)
    weight = rng.choice([torch.eye, torch.eye, torch.ones, torch.randn])(m or n, n)
    layer.weight.data = weight * rng.choice([1, 1, -1, 3, 0.3])
    if rng.random() < 0.8:
        return layer
    return rng.choice(
        [
            lambda: prune.random_unstructured(layer, "weight", 0.3),
            lambda: spectral_norm(layer),
            lambda: parametrizations.spectral_norm(layer),
            lambda: in_parallel(layer),
        ]
    )()


def normalisation(rng, kind, n):
    layer = kind(n)
    layer.running_var.uniform_(0.05, 2), layer.running_mean.normal_(), layer.weight.data.normal_()
    return layer


def hooked(rng, n):
    layer, factor = linear(rng, n), rng.choice([3, -0.5])
    if rng.random() < 0.5:
        layer.register_forward_hook(lambda _, given, out: out.mul_(factor) + given[0])
    else:
        layer.register_forward_pre_hook(lambda _, given: (factor * given[0],))
    return layer


def _ignored_result(s, h):
    s.act(h)
    return h


def _through_a_view(s, h):
    s.act(h.view(h.shape[0], -1, 1)[:, :1]).mul_(3)
    return h


def _alias(s, h):
    other = h
    other += s.a(h * 1)
    return h + other


def _assigned(s, h):
    out = torch.zeros_like(h)
    out[:, 0] = 2 * h[:, -1]
    out[:, 1:] += s.act(h[:, 1:])
    return out + h


def _without_gradient(s, h):
    with torch.no_grad():
        extra = s.a(h)
    return h + extra.detach()


def _halves(s, h):
    first, second = torch.cat([h, s.a(h)], 1).chunk(2, 1)
    return torch.maximum(first, second)


VECTOR_STEPS = [
    lambda s, h: s.act(s.a(h)),
    lambda s, h: h + s.a(s.act(h)),
    lambda s, h: s.a(s.act(h)) + h,
    lambda s, h: s.a(s.act(s.a(h))),
    lambda s, h: s.act(h) + s.act(h),
    lambda s, h: h + h,
    lambda s, h: torch.sub(h, s.act(s.a(h)), alpha=-2),
    lambda s, h: 1 - h.mul_(2).clamp_(-2, 3),
    lambda s, h: (h - s.plain) / s.plain,
    lambda s, h: h - h.mean(1, keepdim=True),
    lambda s, h: h + h.sum(1, keepdim=True),
    lambda s, h: h + h.amax(1, keepdim=True),
    lambda s, h: h[:, [0] * h.shape[1]],
    lambda s, h: h.flip(1).roll(1, 1) + h,
    lambda s, h: torch.stack([h, s.act(h)], 2).sum(2),
    lambda s, h: h.repeat(1, 2)[:, ::2],
    lambda s, h: (torch.diag(s.plain).to(h.dtype) @ h.T).T.contiguous(),
    lambda s, h: s.a(h[:, None].expand(-1, 3, -1)).sum(1),
    lambda s, h: h + h.softmax(1),
    lambda s, h: h.log_softmax(1) * 2,
    lambda s, h: (h[:, None] * s.plain[:, None]).sum(1),
    lambda s, h: F.dropout(h, 0.5, s.training),
    _ignored_result,
    _ignored_result,
    _through_a_view,
    _alias,
    _assigned,
    _without_gradient,
    _halves,
]
# No Lipschitz bound is true of these, or none that is about one point.
UNBOUNDED_STEPS = [
    lambda s, h: h - h.mean(0),
    lambda s, h: h + h.flip(0),
    lambda s, h: h * h,
    lambda s, h: h.exp(),
    lambda s, h: h.round(),
    lambda s, h: h * len(h),
    lambda s, h: F.dropout(h, 0.5),
    lambda s, h: h if h.sum() > 0 else 5 * h,
    lambda s, h: h + h.softmax(0),
    lambda s, h: h.long().to(h.dtype),
    lambda s, h: torch.where(h > 0.5, h, -h),
]


def stepping(rng, n, steps):
    plain = torch.rand(n) + 0.3  # neither a parameter nor a buffer
    return Block(rng.choice(steps), a=linear(rng, n), act=activation(rng), plain=plain)


def vector_block(rng, n):
    if rng.random() < 0.7:
        return stepping(rng, n, VECTOR_STEPS)
    return rng.choice(
        [
            lambda: nn.Sequential(linear(rng, n), activation(rng)),
            lambda: hooked(rng, n),
            lambda: normalisation(rng, nn.BatchNorm1d, n),
            lambda: Cast(torch.float32),
        ]
    )()


MODES = ["nearest", "nearest-exact", "bilinear", "bicubic"]


def image_block(rng):
    """From two channels of at least 2 x 2 pixels to the same."""
    conv = nn.Conv2d(
        2,
        2,
        3,
        padding=1,
        groups=rng.choice([1, 2]),
        padding_mode=rng.choice(["zeros", "reflect", "replicate", "circular"]),
    )
    if rng.random() < 0.5:
        nn.init.ones_(conv.weight)
    return rng.choice(
        [
            lambda: conv,
            lambda: Block(lambda s, h: h + s.a(s.act(h)), a=conv, act=activation(rng)),
            lambda: nn.Conv2d(2, 2, 2, stride=2, padding=2, dilation=2),
            lambda: nn.MaxPool2d(3, 1, 1),
            lambda: nn.AvgPool2d(3, 1, 1, count_include_pad=False),
            lambda: nn.AdaptiveAvgPool2d(3),
            lambda: nn.AdaptiveMaxPool2d(rng.choice([2, 5])),
            lambda: nn.ConstantPad2d(1, 0.5),
            lambda: nn.Upsample((4, 4), mode=rng.choice(MODES)),
            lambda: normalisation(rng, nn.BatchNorm2d, 2),
            lambda: activation(rng),
            lambda: Block(lambda s, h: h.transpose(2, 3).clone().sub_(0.5).div_(0.2)),
        ]
    )()


POOLINGS = [
    lambda s, h: h.mean((2, 3)),
    lambda s, h: h.flatten(2).max(2).values,
    lambda s, h: F.adaptive_avg_pool2d(h, 1).view(h.size(0), -1),
    lambda s, h: h[:, :, 1, 1] * 1,
]


@dataclass
class Program:
    body: nn.Module  # from the input to the logits
    model: nn.Module
    shape: tuple
    dtype: torch.dtype
    threshold: float | None  # above which a single output means the second class
    bounded: bool  # whether a bound is to be had


def program(seed):
    rng = random.Random(seed)
    torch.manual_seed(seed)
    n, blocks = rng.choice([1, 1, 3, 3, 4]), []
    shape = (n,)
    if rng.random() < 0.2:
        n, shape = 2, (2, 3, 3)
        blocks = [image_block(rng) for _ in range(rng.randint(1, 2))]
        blocks.append(Block(rng.choice(POOLINGS)))
    elif rng.random() < 0.7:
        blocks.append(linear(rng, n))
    if len(shape) == 1:
        blocks += [vector_block(rng, n) for _ in range(rng.choice([1, 1, 2, 3]))]
        blocks += blocks[-1:] * (rng.random() < 0.1)  # the same module again
    bounded = rng.random() < 0.94
    if not bounded:
        mixing = KeepsTraining(nn.BatchNorm1d(n))
        blocks.append(stepping(rng, n, UNBOUNDED_STEPS) if rng.random() < 0.8 else mixing)
    width = rng.choice([1, 1, 2, 2, 3])
    last = nn.Linear(n, width)
    if rng.random() < 0.6:
        last.weight.data = torch.eye(width, n) - torch.eye(width, n).flip(0) * (width == 2)
    last.weight.data *= rng.choice([1, 4, 100])
    body = nn.Sequential(*blocks, last)

    log_half = torch.tensor(0.5, dtype=torch.float64).log().item()
    single = [
        (nn.Identity(), 0.0),
        (nn.Sigmoid(), 0.5),
        (nn.LogSigmoid(), log_half),
        (Block(lambda s, z: z.squeeze(1).clone().sigmoid_()), 0.5),
    ]
    several = [
        nn.Identity(),
        nn.Softmax(1),
        nn.LogSoftmax(-1),
        nn.Sigmoid(),
        Block(lambda s, z: z.log_softmax(1).exp()),
    ]
    head, threshold = rng.choice(single) if width == 1 else (rng.choice(several), None)
    dtype = rng.choices([torch.float32, torch.float64, torch.bfloat16], [14, 5, 1])[0]
    model = nn.Sequential(body, head).to(dtype)
    for part in model.modules():
        if isinstance(part, Block) and hasattr(part, "plain"):
            part.plain = part.plain.to(dtype)
    return Program(body, model, shape, dtype, threshold, bounded and dtype != torch.bfloat16)


def exact_logits(seed):
    """The same program up to its logits, in float64 throughout."""
    body = program(seed).body.double().eval()
    for part in body.modules():
        if isinstance(part, Cast):
            part.dtype = None
    return body
