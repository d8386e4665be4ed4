"""``paperlib cover``."""

import json
import sys
from argparse import Namespace
from dataclasses import fields

from paperlib.audit.export import check_targets, write_suspects
from paperlib.audit.findings import assess
from paperlib.audit.labelled import ReadOptions
from paperlib.audit.user_data import read
from paperlib.system.devices import choice_in_words, gpu_lies_idle


def main(options: Namespace) -> None:
    """Read the data, measure it, and print or write what was asked for."""
    check_targets([options.data, options.test], options.report, options.suspects)
    if gpu_lies_idle(options.device):
        print(choice_in_words(), file=sys.stderr)
    flags = {item.name: getattr(options, item.name) for item in fields(ReadOptions)}
    data = read(options.data, options.test, ReadOptions(**flags))
    found = assess(
        data,
        scale=options.scale,
        weighted=options.weighted,
        exact=options.exact,
        device=options.device,
    )
    print(json.dumps(found.to_dict(), allow_nan=False) if options.json else found)
    written = []
    if options.suspects:
        write_suspects(found, options.suspects)
        written.append(
            f"{options.suspects}: every {found.noun}, in order of suspicion. "
            f"The first {found.cover.n_suspects:,} count as suspects, and are marked."
        )
    if options.report:
        from paperlib.audit.report import write_report  # matplotlib takes a while to load

        write_report(found, options.report)
        written.append(str(options.report))
    if written and not options.json:
        print("", *(f"Wrote {what}" for what in written), sep="\n")
