"""scikit-learn's gradient boosting as a probe, for tables."""

import numpy as np

from paperlib.diagnostics.probe_data import FOLDS, ProbeData, Rows
from paperlib.inputs.sample import Sample

MOST_COLUMNS, MOST_CLASSES = 128, 20  # its time grows with both
_MOST_VALUES = 255  # that scikit-learn takes in a column of categories


def suits_boosting(sample: Sample) -> bool:
    """Whether the sample is a table that boosting learns in seconds. A text is one column."""
    columns = sample.sets[0].shape[1] - sum(text.stop - text.start - 1 for text in sample.texts)
    return sample.is_table and columns <= MOST_COLUMNS and len(sample.classes) <= MOST_CLASSES


class Boosting:
    """One model for each fold. Its trees grow in size and number with the rows."""

    def __init__(self, data: ProbeData) -> None:
        from sklearn.ensemble import HistGradientBoostingClassifier  # it takes a while to load

        rows, cells = data.learned, data.cells(data.learned)
        texts = enumerate(data.sample.texts, cells.shape[1] - len(data.sample.texts))
        categories = [place for place, text in texts if text.stop - text.start <= _MOST_VALUES]
        self.data, self.models = data, {}
        for fold in range(FOLDS):
            seen = rows.fold != fold
            self.models[fold] = HistGradientBoostingClassifier(
                learning_rate=0.15 if len(cells) < 3000 else 0.25,
                max_iter=30 if len(cells) < 3000 else 40,
                max_leaf_nodes=int(np.clip(len(cells) // 250, 8, 31)),
                min_samples_leaf=int(np.clip(len(cells) // 20, 2, 20)),
                l2_regularization=3,
                max_features=0.5,
                categorical_features=categories or None,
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
