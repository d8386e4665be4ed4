"""Attack what ``certify`` says about random programs, using nothing but the programs themselves.

The tests try a few. For a long run, which skips the seeds that its log already holds:

    python tests/models/test_programs.py FIRST_SEED LAST_SEED LOG
"""

import gc
import json
import runpy
import sys
from collections import Counter
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
import torch
from torch.nn.functional import normalize

from paperlib import InputError, certify
from paperlib.smoothness import gradient_search
from paperlib.weights.normal_form import normalised_outputs, unit_layers

PROGRAMS = runpy.run_path(str(Path(__file__).with_name("programs.py")))
POINTS, STEP = 48, 1e-5


def own_answers(program, x):
    out = program.model.eval()(x.to(program.dtype, copy=True).reshape(-1, *program.shape))
    out = out.double().reshape(len(x), -1)
    return out.argmax(1) if program.threshold is None else (out[:, 0] > program.threshold).long()


def jacobians(f, x):
    """By differences, since autograd rejects many programs that work in place."""
    moved = (x[:, None] + STEP * torch.eye(x.shape[1], dtype=x.dtype)).flatten(0, 1)
    return (f(moved).unflatten(0, (len(x), -1)) - f(x)[:, None]).mT / STEP


def steepest_pairs(f, x):
    """The slope between each point and a neighbour in its steepest direction, and the direction."""
    way = torch.linalg.svd(jacobians(f, x), full_matrices=False).Vh[:, 0]
    return (f(x + STEP * way) - f(x)).norm(dim=1) / STEP, way


@torch.no_grad()
def attack(seed):
    """What became of one program: the faults found, and how near the slopes came to the bound."""
    exact, program = PROGRAMS["exact_logits"](seed), PROGRAMS["program"](seed)
    d, in_cube = int(np.prod(program.shape)), seed % 3 > 0
    x = torch.rand(POINTS, d, dtype=torch.float64)
    x = (x if in_cube else 6 * x - 3).to(program.dtype).double()

    def f(points):
        z = exact(points.reshape(-1, *program.shape).clone())
        return z if z.shape[1] > 1 else torch.cat([0 * z, z], 1)

    # Put the boundary among the points, so that both classes occur and some leads are small.
    middle = f(x).median(0).values[-program.body[-1].out_features :]
    program.body[-1].bias -= middle.to(program.dtype)
    exact[-1].bias.copy_(program.body[-1].bias)
    # Each set by itself, as certify runs it: the last bits can depend on the batch's size.
    labels = torch.cat([own_answers(program, part) for part in x.chunk(2)])
    program.model.train()
    labels[0] = (labels[1] == 0).long()
    (train, test), (y_train, y_test) = x.chunk(2), labels.chunk(2)
    try:
        with patch.object(gradient_search, "_ROUNDS", 1):  # more only lower the upper end
            shaped = [part.reshape(-1, *program.shape) for part in (train, test)]
            result = certify(program.model, shaped[0], y_train, shaped[1], y_test, device="cpu")
    except InputError as error:
        return {"refused": str(error), "faults": ["needless refusal"] * program.bounded}
    if result.lipschitz is None:
        return {"refused": result.notes[0], "faults": ["needless refusal"] * program.bounded}
    constant = not f(20 * x - 10).diff(dim=0).any()  # then whatever follows does no harm
    if not (program.bounded or constant) and program.dtype != torch.bfloat16:
        return {"faults": ["a bound where none is true"]}

    wide = torch.cat([x, 2 * torch.randn(POINTS, d, dtype=torch.float64)])
    slopes, _ = steepest_pairs(f, wide)
    for spread in (0.5, 0.1):  # climb towards steeper places
        wide = wide[slopes.topk(4).indices].repeat(8, 1)
        wide[4:] += spread * torch.randn_like(wide[4:])
        slopes, _ = steepest_pairs(f, wide)
    far = (f(x) - f(x.roll(1, 0))).norm(dim=1) / (x - x.roll(1, 0)).norm(dim=1).clamp(min=1e-9)
    slope = max(slopes.max().item(), far.max().item())
    found = {
        "slope above the Lipschitz bound": slope > result.lipschitz * (1 + 1e-5) + 1e-5,
        "test error not the model's own": result.test_error != 0,
        "flip within a radius": flips(program, f, test, y_test, torch.tensor(result.radii)),
        "pair closer than delta_f": too_close(f, train, result),
    }
    if result.bounds["Weight size"].value is not None and seed % 4 == 0:  # it reads anew
        lead = f(x).diff()[:, 0].numpy()
        ours = normalised_outputs(unit_layers(program.model, program.shape), x.numpy())
        found["weights of another network"] = (ours * lead < 0)[np.abs(lead) > 1e-2].any()
    faults = [name for name, happened in found.items() if happened]
    return {"faults": faults, "tightness": round(slope / (result.lipschitz or 1), 4)}


def flips(program, f, x, labels, radii):
    """Whether the model, in its own precision, changes an answer within that point's radius."""
    slopes = jacobians(f, x)
    towards_rivals = slopes - slopes[torch.arange(len(x)), labels, None]
    ways = normalize(torch.cat([towards_rivals, torch.randn_like(slopes)], 1), dim=2)
    reach = radii.clamp(max=1e3)[:, None, None] * torch.cat([ways * (1 - 1e-9), ways * 0.98], 1)
    moved = (x[:, None] + reach).to(program.dtype).double()
    inside = (moved - x[:, None]).norm(dim=2) < radii[:, None]
    answers = own_answers(program, moved.flatten(0, 1)).view_as(inside)
    return (inside & (answers != labels[:, None])).any()


def too_close(f, x, result):
    """Whether probabilities differ by eps between two points nearer than the bracket allows."""
    reach = min(result.smoothness.lower, 1e3) * (1 - 1e-4) / 2
    _, way = steepest_pairs(lambda points: f(points).log_softmax(1)[:, :2].diff(), x)
    ends = [(x + side * reach * way).clamp(x.amin(0), x.amax(0)) for side in (-1, 1)]
    return (f(ends[0]).softmax(1) - f(ends[1]).softmax(1)).abs().max() >= result.eps


@pytest.fixture(autouse=True)
def _torchs_generator_is_put_back():
    with torch.random.fork_rng(devices=[]):
        yield


@pytest.mark.parametrize("seed", [*range(20), 37, 128, 241, 4293])  # the last four are rare cases
def test_nothing_contradicts_a_certificate(seed):
    assert not attack(seed)["faults"]


def summary(rows):
    tight = sum(row.get("tightness", 0) > 0.99 for row in rows)
    return (
        f"{len(rows)} programs; {sum('refused' in row for row in rows)} refused; slopes within "
        f"1% of the bound in {tight}; faults: {dict(Counter(f for r in rows for f in r['faults']))}"
    )


def long_run(first, last, log):
    rows = [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []
    for count, seed in enumerate(sorted(set(range(first, last + 1)) - {r["seed"] for r in rows})):
        try:
            rows.append({"seed": seed} | attack(seed))
        except Exception as error:
            rows.append({"seed": seed, "faults": [type(error).__name__], "error": str(error)})
        with log.open("a") as file:
            print(json.dumps(rows[-1]), file=file)
        if count == 5:
            gc.freeze()  # the collector need not walk through torch's modules again and again
    print(summary(rows))
    return any(row["faults"] for row in rows)


if __name__ == "__main__":
    sys.exit(long_run(int(sys.argv[1]), int(sys.argv[2]), Path(sys.argv[3])))
