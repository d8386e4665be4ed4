"""scikit-learn's gradient boosting as a probe, for tables."""

import numpy as np

from paperlib.diagnostics.probe_data import FOLDS, ProbeData, Rows
from paperlib.inputs.sample import Sample

MOST_COLUMNS, MOST_CLASSES = 128, 20  # its time grows with both
_FEW = 3000  # rows
_FOR_FEW = {"learning_rate": 0.15, "max_iter": 30, "max_leaf_nodes": 8}
_FOR_MANY = {"learning_rate": 0.25, "max_iter": 40, "max_leaf_nodes": 31}


def suits_boosting(sample: Sample) -> bool:
    """Whether the sample is a table that boosting learns in seconds. A text is one column."""
    columns = sample.sets[0].shape[1] - sum(text.stop - text.start - 1 for text in sample.texts)
    return sample.is_table and columns <= MOST_COLUMNS and len(sample.classes) <= MOST_CLASSES


class Boosting:
    """One model for each fold. It has fewer trees than the default, which take larger steps."""

    def __init__(self, data: ProbeData) -> None:
        from sklearn.ensemble import HistGradientBoostingClassifier  # it takes a while to load

        rows, cells = data.learned, data.cells(data.learned)
        self.data, self.models = data, {}
        for fold in range(FOLDS):
            seen = rows.fold != fold
            self.models[fold] = HistGradientBoostingClassifier(
                **(_FOR_FEW if len(cells) <= _FEW else _FOR_MANY),
                min_samples_leaf=int(np.clip(len(cells) // 20, 2, 20)),
                l2_regularization=3,
                max_features=0.5,
                early_stopping=False,
                random_state=0,
            ).fit(cells[seen], rows.codes[seen])
        self.held_out = self(data.held_out)

    def __call__(self, rows: Rows) -> np.ndarray:
        cells, probabilities = self.data.cells(rows), np.zeros((len(rows.x), self.data.classes))
        for fold in np.unique(rows.fold):
            model, own = self.models[fold], rows.fold == fold
            known = model.classes_  # a rare class may lie wholly in the fold
            probabilities[np.ix_(own, known)] = model.predict_proba(cells[own])[:, : len(known)]
        return probabilities
