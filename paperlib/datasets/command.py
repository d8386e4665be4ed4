"""``paperlib data``."""

from argparse import Namespace

from paperlib.datasets.images import fetch, is_present
from paperlib.datasets.official import SOURCES
from paperlib.errors import MissingDataError
from paperlib.system.files import data_dir


def main(options: Namespace) -> None:
    """Fetch the sets that are named, then list what is present."""
    failures = []
    for name in SOURCES if "all" in options.names else options.names:
        try:
            fetch(name.lower())
        except MissingDataError as error:  # the other sets may still be had
            failures.append(str(error))
    print(f"Data folder: {data_dir()}")
    for name in SOURCES:
        print(f"  {name:<14} {'present' if is_present(name) else 'missing'}")
    if failures:
        raise MissingDataError("; ".join(failures))
