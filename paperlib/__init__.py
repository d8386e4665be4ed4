"""The measures of two papers on generalization, for your own data and models.

Names load on first use, so that importing ``paperlib`` does not import torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from paperlib.errors import InputError

if TYPE_CHECKING:
    from paperlib.measures.lipschitz import lipschitz_bound
    from paperlib.measures.modulus import inverse_modulus
    from paperlib.measures.neighbors import nearest_by_class, separation_gap
    from paperlib.measures.weight_size import weight_certificate
    from paperlib.publishing.results import certify, cover_complexity
    from paperlib.training.stopper import SmoothnessStopper

__all__ = [
    "InputError",
    "SmoothnessStopper",
    "certify",
    "cover_complexity",
    "inverse_modulus",
    "lipschitz_bound",
    "nearest_by_class",
    "separation_gap",
    "weight_certificate",
]
_HOMES = {
    "SmoothnessStopper": "training.stopper",
    "certify": "publishing.results",
    "cover_complexity": "publishing.results",
    "inverse_modulus": "measures.modulus",
    "lipschitz_bound": "measures.lipschitz",
    "nearest_by_class": "measures.neighbors",
    "separation_gap": "measures.neighbors",
    "weight_certificate": "measures.weight_size",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'paperlib' has no attribute {name!r}")
    return getattr(import_module(f"paperlib.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
