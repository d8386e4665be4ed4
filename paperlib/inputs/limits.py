"""How much data the measures take. Readers check these before they allocate."""

import psutil

from paperlib.errors import InputError

MAX_ROWS = 20_000_000
MAX_VALUES = 4_000_000_000  # rows x columns
MAX_CLASSES = 5_000
MAX_DISTANCES = 500_000_000  # query rows x classes
HUGE = 1e305  # sums and differences of values up to this size stay finite


def check_size(rows: int, columns: int, what: str, bytes_each: int = 0) -> None:
    """Refuse a table beyond the limits, or one whose values would not fit in free memory."""
    size = f"{what} has {rows:,} rows of {columns:,} values"
    if rows > MAX_ROWS or rows * columns > MAX_VALUES:
        raise InputError(f"{size}; the limit is {MAX_ROWS:,} rows and {MAX_VALUES:,} values in all")
    needed, free = rows * columns * bytes_each, psutil.virtual_memory().available
    if needed > free:
        raise InputError(f"{size}: that needs {needed / 1e9:.1f} GB, and {free / 1e9:.1f} are free")


def check_classes(classes: int, queries: int) -> None:
    """Refuse a table of distances to each class that is too large."""
    if classes > MAX_CLASSES:
        raise InputError(
            f"the labels take {classes:,} values; the limit is {MAX_CLASSES:,} classes. "
            "Are they measurements or row names?"
        )
    if classes * queries > MAX_DISTANCES:
        raise InputError(
            f"{queries:,} rows x {classes:,} classes is beyond the limit of {MAX_DISTANCES:,}"
        )
