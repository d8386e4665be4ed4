"""``paperlib book``."""

from argparse import Namespace

from booklib.build.pdf import find_chromium, write_pdf
from booklib.build.site import build


def main(options: Namespace) -> None:
    """Build the book and say where it is."""
    if options.pdf:
        find_chromium()  # refuse before the build, not after it
    page = build(options.out, chapters=[] if options.render_only else options.only)
    print(f"Open {page.resolve().as_uri()}", flush=True)
    if options.pdf:
        print(f"Wrote {write_pdf(page.parent)}")
