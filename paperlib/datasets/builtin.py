"""The four small sets that come with scikit-learn."""

from typing import Any

BUILT_IN = ("digits", "wine", "breast-cancer", "iris")


def load_built_in(name: str) -> Any:
    """The set as scikit-learn gives it: ``data``, ``target``, and the names of both."""
    from sklearn import datasets  # it takes a while, so only when a set is asked for

    return getattr(datasets, f"load_{name.replace('-', '_')}")()
