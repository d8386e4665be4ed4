import numpy as np
import pandas as pd
import pytest
import torch

from booklib.experiments import kappa
from booklib.sweeps import store
from paperlib import inverse_modulus
from paperlib.training.loop import predict, train

CPU = torch.device("cpu")


@pytest.mark.parametrize("floor", [0.01, 0.6])  # reached at once, and never
def test_the_best_checkpoint_is_that_of_a_network_trained_alone(floor, monkeypatch):
    monkeypatch.setattr(kappa, "TRIAL_KAPPA", floor)
    monkeypatch.setattr(kappa, "PATIENCE", 50)
    setting, x = kappa.Setting(3, 50, 10), np.linspace(0, 1, 10)[:, None]
    (row,), (authors,) = (
        run(setting, [0], CPU) for run in (kappa.best_checkpoints, kappa.run_seeds)
    )
    assert authors.items() <= row.items()
    assert row["last_step"] == row["steps"] + (50 if floor > 0.5 else 0)

    model, labels = setting.draw(0)

    def ratio(model):
        eps = predict(model, x).softmax(1)[np.arange(10), labels].min().item() - 0.5
        return {"ratio": 9 * inverse_modulus(model, eps).lower if eps > 0 else 0}

    best = train(
        model, x, labels, steps=row["last_step"], callbacks=[ratio], device=CPU
    ).ratio.max()
    assert row["best_lower"] <= best + 1e-6 and best <= row["best_upper"] <= best + 2e-4


def test_every_low_run_of_figure_8_is_carried_on():
    runs, names = kappa.figure_runs(store.load("kappa"), "8"), [*kappa.SETTING, "seed"]
    low = runs[runs.certified_ratio < kappa.TRIAL_KAPPA]
    tasks = pd.DataFrame(task.settings for task in kappa.KAPPA_BEST.tasks())
    assert len(low) == len(tasks) == len(low.merge(tasks, on=names)) > 0


def test_a_trend_is_the_change_for_each_doubling_among_runs_that_fit():
    n = np.array([4, 8, 32, 64])
    runs = pd.DataFrame({"hidden_layers": 2, "width": 9, "n": n, "ratio": 0.5 - 0.03 * np.log2(n)})
    runs = pd.concat([runs.assign(status="ok"), runs[:1].assign(status="never fitted", ratio=0)])
    assert kappa.trends(runs, "n").slope.item() == pytest.approx(-0.03)
