"""How many planted wrong labels lead ``Cover.suspects()``, beside cleanlab's ranking.

One label in twenty is moved to another class. The precision is the share of those among the same
number of most suspicious rows. cleanlab ranks by a classifier's cross-validated probabilities, so
it gets several, and the best of them on each set is the one to beat.
"""

import warnings

import numpy as np
import pandas as pd
from cleanlab.rank import get_label_quality_scores
from harness import save
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from booklib.data import r_tables, toy
from booklib.data.changes import with_wrong_labels
from paperlib import cover_complexity
from paperlib.datasets.images import load_pixels
from paperlib.inputs.copies import place_in_group
from paperlib.inputs.sample import as_sample

SEEDS = range(100, 200)  # so many that the standard error of a lead is well below .01
RARE = 14  # rows that are left of the smallest class
TABLES = {
    "biopsies": ("MASS/biopsy", "class"),
    "penguins": ("modeldata/penguins", "species"),
    "Titanic": ("vcdExtra/Titanicp", "survived"),
    "credit": ("modeldata/credit_data", "Status"),
    "spam": ("DAAG/spam7", "yesno"),
    "churn": ("modeldata/mlc_churn", "churn"),
    "computing jobs": ("modeldata/hpc_data", "class"),
}


def sets():
    for name, (source, label) in TABLES.items():
        x, y = r_tables.load(source, label, 1500, 0)
        x, y = as_sample(x, y).sets[0], np.unique(y, return_inverse=True)[1]
        yield name, "table", x, y
        if name in ("spam", "computing jobs"):
            rows = (y != np.bincount(y).argmin()) | (place_in_group(y) < RARE)
            yield f"{name}, one class rare", "table", x[rows], y[rows]
    yield "breast cancer", "table", *toy.load_table("breast-cancer")[:2]
    yield "digits", "images", *toy.load_table("digits")[:2]
    for name in ("mnist", "fashion-mnist"):
        x, y = load_pixels(name).subsample(1500, 0).flat()[:2]
        yield name, "images", x / np.float32(255), y


def classifiers(kind):
    yield "neighbours", KNeighborsClassifier(10)
    if kind == "images":
        yield "logistic", LogisticRegression(C=0.1)
    else:
        yield "logistic", make_pipeline(StandardScaler(), LogisticRegression())
        yield "boosting", HistGradientBoostingClassifier(max_iter=50, max_leaf_nodes=8)


def precisions(kind, x, y, seed):
    noisy = with_wrong_labels(y, 0.05, seed)
    orders = {"paperlib": cover_complexity(x, noisy).suspects().row.to_numpy()}
    folds = StratifiedKFold(5, shuffle=True, random_state=seed)
    for name, model in classifiers(kind):
        probabilities = cross_val_predict(model, x, noisy, cv=folds, method="predict_proba")
        orders[name] = np.argsort(get_label_quality_scores(noisy, probabilities), kind="stable")
    wrong = noisy != y
    return {name: wrong[order[: wrong.sum()]].mean() for name, order in orders.items()}


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "lbfgs failed to converge")
    rows = []
    for name, kind, x, y in sets():
        runs = pd.DataFrame(precisions(kind, x, y, seed) for seed in SEEDS)
        ours = runs.pop("paperlib")
        best = runs.mean().idxmax()
        lead = ours - runs[best]
        rows.append(
            {
                "Set": name,
                "paperlib": f"{ours.mean():.3f}",
                "cleanlab": f"{runs[best].mean():.3f}, by {best}",
                "Our lead": f"{lead.mean():+z.3f} ± {lead.sem():.3f}",
            }
        )
    save("suspects", rows, "cleanlab", "scikit-learn")
