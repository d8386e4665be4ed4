"""The bracket of delta_f beside a grid scan, and batched training beside a loop over seeds."""

import math
from functools import partial

import numpy as np
import torch
from harness import race, save

from booklib.data.toy import interval_problem, ring_problem
from booklib.experiments.kappa import EVERY, GRID, MAX_STEPS, Setting, run_seeds
from booklib.experiments.training_curves import toy_network
from booklib.methods.grid_estimate import first_violation
from paperlib import inverse_modulus
from paperlib.training.loop import predict, train


def scan(model, eps, d, points):
    """Evaluate the network on the grid, then try offsets by length until one reaches eps."""
    axis = torch.linspace(0, 1, points, dtype=torch.float64)
    p = predict(model, torch.cartesian_prod(*[axis] * d).reshape(-1, d)).softmax(1)[:, 0].numpy()
    if d == 1:
        return next(k for k in range(1, points) if np.abs(p[k:] - p[:-k]).max() >= eps) / (
            points - 1
        )
    p, reach = p.reshape(points, points), range(-100, 101)
    for length, i, j in sorted(
        (math.hypot(i, j), i, j) for i in reach for j in reach if (i, j) > (0, 0)
    ):
        q, j = (p, j) if j >= 0 else (p[:, ::-1], -j)
        if np.abs(q[i:, j:] - q[: points - i, : points - j]).max() >= eps:
            return length / (points - 1)
    return math.inf


def modulus(d, points, steps):
    """Totals over three seeds of Figure 5's network, after `steps` steps."""
    problem, totals, widest = (
        interval_problem(20) if d == 1 else ring_problem(20, 2),
        np.zeros(2),
        0,
    )
    for seed in range(3):
        model = toy_network(d, seed)
        train(model, problem.x_train, problem.y_train, steps=steps, device="cpu")
        p = predict(model, problem.x_train).softmax(1)[
            np.arange(len(problem.y_train)), problem.y_train
        ]
        eps = p.min().item() - 0.5
        seconds, found = race(
            {
                "ours": partial(inverse_modulus, model, eps),
                "scan": partial(scan, model, eps, d, points),
            },
            rounds=20 if d == 1 else 2,
        )
        assert found["ours"].lower <= found["scan"]
        totals, widest = (
            totals + list(seconds.values()),
            max(widest, found["ours"].upper - found["ours"].lower),
        )
    assert widest <= 1 / (points - 1)
    return {
        "Grid": " × ".join([f"{points:,}"] * d),
        "Training steps": steps,
        "paperlib": f"{totals[0] / 3 * 1000:,.2f} ms",
        "Scan": f"{totals[1] / 3 * 1000:,.2f} ms",
        "Scan / paperlib": f"{totals[1] / totals[0]:.1f}",
        "Widest bracket": f"{widest:.0e}",
    }


def plain_run(setting, seed, device="cpu"):
    """One run of Figure 7 in an ordinary torch loop, with the library's fast grid search."""
    model, labels = setting.draw(seed)
    x, y = torch.linspace(0, 1, setting.n, dtype=torch.float64)[:, None], torch.from_numpy(labels)
    model, x, y = model.to(device), x.to(device), y.to(device)
    grid = torch.from_numpy(GRID[:, None]).to(device)
    optimizer, peak = torch.optim.Adam(model.parameters()), 0.0
    for step in range(1, MAX_STEPS + 1):
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(model(x), y).backward()
        optimizer.step()
        if step % EVERY == 0:
            confidence = predict(model, x).softmax(1)[np.arange(len(y)), labels]
            eps, delta = confidence.min().item() - 0.5, 0.0
            if eps > 0:
                delta = (
                    first_violation(predict(model, grid).softmax(1)[:, 1].numpy(), eps) * GRID[1]
                )
            if delta < peak:
                break
            peak = delta
    return peak * (setting.n - 1)


def ensemble(hidden_layers):
    setting, seeds = Setting(hidden_layers, 50, 10), range(50)
    seconds, ratios = race(
        {
            "ours": lambda: [
                row["ratio"] for row in run_seeds(setting, seeds, torch.device("cpu"))
            ],
            "loop": lambda: [plain_run(setting, seed) for seed in seeds],
        },
        rounds=1,
    )
    return {
        "Hidden layers": hidden_layers,
        "Batched": f"{seconds['ours']:.1f} s",
        "Loop": f"{seconds['loop']:.1f} s",
        "Loop / batched": f"{seconds['loop'] / seconds['ours']:.1f}",
        "Same result": f"{np.isclose(ratios['ours'], ratios['loop']).sum()} of {len(seeds)}",
    }


if __name__ == "__main__":
    cases = [(1, 10_000, 300), (1, 10_000, 1000), (2, 1000, 700), (2, 1000, 2000)]
    save("modulus", [modulus(*case) for case in cases], "numpy")
    save("ensemble", [ensemble(depth) for depth in (2, 4, 8)])
