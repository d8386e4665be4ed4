"""Progress bars that appear only on a terminal, and only when the work takes a while."""

from typing import Any

from tqdm import tqdm

SHARE_DONE = "{desc}: {percentage:3.0f}%|{bar}| {elapsed} spent, {remaining} left{postfix}"


def progress(description: str, total: float, **options: Any) -> tqdm:
    """A bar to update by hand, as a context manager."""
    defaults: dict[str, Any] = {"disable": None, "delay": 2, "leave": False}
    return tqdm(desc=description, total=total, **(defaults | options))


def progress_in_shares(description: str) -> tqdm:
    """A bar that is told each further share of the work."""
    return progress(description, 1 + 1e-9, bar_format=SHARE_DONE)  # rounding may lift their sum
