"""``paperlib data``."""

from argparse import Namespace

from paperlib.datasets.images import fetch, is_present
from paperlib.datasets.official import SOURCES
from paperlib.files import data_dir


def main(options: Namespace) -> None:
    """Fetch the sets that are named, then list what is present."""
    for name in SOURCES if "all" in options.names else options.names:
        fetch(name.lower())
    print(f"Data folder: {data_dir()}")
    for name in SOURCES:
        print(f"  {name:<14} {'present' if is_present(name) else 'missing'}")
