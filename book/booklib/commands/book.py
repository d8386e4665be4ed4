"""``paperlib book``."""

from argparse import Namespace

from booklib.build.site import build


def main(options: Namespace) -> None:
    """Build the book and say where it is."""
    page = build(options.out, chapters=[] if options.render_only else options.only)
    print(f"Open {page.resolve().as_uri()}")
