"""Progress bars that appear only on a terminal, and only when the work takes a while."""

from typing import Any

from tqdm import tqdm

ALL = 1 + 1e-9  # the total of shares, which rounding may lift above 1
SHARE_DONE = "{desc}: {percentage:3.0f}%|{bar}| {elapsed} spent, {remaining} left{postfix}"


def progress(description: str, total: float, **options: Any) -> tqdm:
    """A bar to update by hand, as a context manager."""
    defaults: dict[str, Any] = {"disable": None, "delay": 2, "leave": False}
    return tqdm(desc=description, total=total, **(defaults | options))
