"""Made-up tables whose labels are coin tosses, so that every classifier errs half of the time."""

import numpy as np
import pandas as pd


def noise(rows=400, seed=0):
    """Sorted by label."""
    x = np.random.default_rng(seed).normal(size=(rows, 4))
    return pd.DataFrame(x, columns=list("abcd")), (np.arange(rows) >= rows / 2).astype(int)


def visits(patients=100, each=6, name="patient_id"):
    """Nearly equal rows for each patient, in random order."""
    rng = np.random.default_rng(0)
    patient = rng.permutation(np.repeat(np.arange(patients), each))
    x = rng.normal(size=(patients, 8))[patient] + rng.normal(0, 0.1, (len(patient), 8))
    table = pd.DataFrame(x).add_prefix("f").assign(**{name: [f"P{p}" for p in patient]})
    return table, patient % 2
