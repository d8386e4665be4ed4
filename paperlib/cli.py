"""The ``paperlib`` command. Each subcommand is imported only when it runs, so help is instant."""

import argparse
import atexit
import gc
import io
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from paperlib.errors import InputError
from paperlib.inputs.limits import MAX_CLASSES, MAX_ROWS, MAX_VALUES

# The module behind each command. Nothing else in paperlib knows of booklib.
_MODULES = {
    "cover": "paperlib.audit.command",
    "data": "paperlib.datasets.command",
    "book": "booklib.commands.book",
    "notebook": "booklib.commands.notebook",
    "run": "booklib.commands.run",
}


def _add_cover(commands: Any) -> None:
    cover = commands.add_parser(
        "cover",
        help="measure how hard a labelled data set is",
        description="How well a model can do on a labelled data set, which labels look wrong, "
        "whether more data would help, and its cover complexity (CC).",
        epilog=f"Limits: {MAX_ROWS:,} rows, {MAX_VALUES:,} values and {MAX_CLASSES:,} classes, "
        "as far as they fit in free memory.",
    )
    add = cover.add_argument
    add(
        "data",
        metavar="DATA",
        help="a known set (digits, wine, mnist, ...), a CSV, TSV, Excel or Parquet table, an .npz "
        "file, or a folder with one subfolder of pictures for each class",
    )
    add("--test", metavar="DATA", help="a test set of the same kind (default: leave-one-out)")
    add("--json", action="store_true", help="print one JSON object")
    add("--report", type=Path, metavar="FILE.html", help="write a self-contained page")
    add(
        "--suspects",
        type=Path,
        metavar="FILE.csv",
        help="write every row, the most suspicious first",
    )
    add(
        "--scale",
        choices=["auto", "common", "columns", "none"],
        default="auto",
        help="how to map values into [0, 1] (default: tables by columns, the rest by one factor)",
    )
    add("--weighted", action="store_true", help="weight the classes by their size (Remark 2.6)")
    add("--exact", action="store_true", help="on large data too, measure from every row")
    add("--device", help="cpu or cuda (default: cuda if present)")

    add = cover.add_argument_group("what a table's columns mean").add_argument
    repeated: dict[str, Any] = {"action": "append", "default": []}
    add("--label", metavar="COLUMN", help="the column of the labels, by name or number")
    add("--drop", metavar="COLUMN", **repeated, help="leave a column out")
    add("--keep", metavar="COLUMN", **repeated, help="measure one that looks like an identifier")
    add("--group", metavar="COLUMN", help="rows with the same value in it belong together")
    add("--text", metavar="COLUMN", **repeated, help="its numbers are codes for categories")
    add("--missing", metavar="WORD", **repeated, help="a further mark of a missing value")
    add("--na-label", choices=["missing", "class"], help="what a label such as NA or ? is")
    add("--label-case", choices=["keep", "ignore"], help="are Cat and cat two classes?")

    add = cover.add_argument_group("how a table is laid out, where that is unclear").add_argument
    add("--separator", metavar="MARK", help="one character, tab or space")
    add("--skip", type=int, metavar="ROWS", help="how many rows stand above the table")
    add("--header", choices=["yes", "no"], help="does its first row name the columns?")
    add("--sheet", metavar="NAME", help="of a workbook (default: the first that is not hidden)")
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark, . or ,")
    add("--encoding", metavar="NAME", default="utf-8", help="such as cp1252 (default: utf-8)")

    add = cover.add_argument_group("pictures").add_argument
    add("--resize", type=int, metavar="PIXELS", help="resize to a square of this side")
    add("--features", metavar="MODEL", help="a backbone: resnet18, timm/resnet18.a1_in1k, ...")
    add("--weights", type=Path, metavar="FILE", help="the backbone's state dict, not a download")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="paperlib", description="Measure how hard a data set is, and build or rerun the book."
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    _add_cover(commands)
    add = commands.add_parser("book", help="execute the chapters and build the book").add_argument
    add("--out", type=Path, metavar="DIR", help="write DIR/html and leave the sources untouched")
    add("--render-only", action="store_true", help="use the chapters as last executed")
    add("--only", metavar="NAME", action="append", help="execute just this chapter")
    add("--pdf", action="store_true", help="also print the book to book.pdf, with Chromium")

    add = commands.add_parser("notebook", help="rerun one chapter with parameters").add_argument
    add("name", metavar="NAME")
    add("-p", dest="parameters", nargs=2, action="append", default=[], metavar=("KEY", "VALUE"))
    add(
        "--out",
        type=Path,
        metavar="FILE",
        help="FILE.ipynb or FILE.html (default: NAME-rerun.ipynb)",
    )

    add = commands.add_parser("run", help="run or resume a paper-scale experiment").add_argument
    add("experiment", metavar="EXPERIMENT|all")
    add("--dry-run", action="store_true", help="list what is missing here, with its cost")
    add("--full", action="store_true", help="add the costly rest of the paper's grid")
    add("--only-new", action="store_true", help="skip tasks whose results the book stores")
    add(
        "--where",
        nargs="+",
        default=[],
        metavar="KEY=VALUE",
        help="only tasks with these settings. For table1 and table_k3, dataset=NAME may also be "
        "any known set, or your NAME.npz in the data folder",
    )
    add(
        "--precision",
        choices=["float32", "bfloat16"],
        default="float32",
        help="of the products in Table K.3, the CNN and the law's tasks (default: float32)",
    )
    add("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    add("--device", help="cpu or cuda (default: cuda if present)")

    add = commands.add_parser("data", help="list the image sets, or fetch some").add_argument
    add("names", nargs="*", metavar="NAME|all")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status."""
    options = _parser().parse_args(argv)
    if argv is None:  # the imports make a million objects, which the collector need not sift
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):  # labels may not fit the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return int(import_module(_MODULES[options.command]).main(options) or 0)
    except (InputError, OSError, MemoryError) as error:
        message = " ".join(str(error).split()) or "out of memory"
    except RuntimeError as error:
        from paperlib.system.devices import out_of_memory  # it loads torch

        if not out_of_memory(error):
            raise
        cause = str(error).partition("\n")[0]
        message = f"out of memory. If a GPU is too small, pass --device cpu. Torch says: {cause}"
    except ModuleNotFoundError as error:
        if options.command not in ("book", "notebook"):
            raise
        message = f'{error.name} is missing: install with the book extra, pip install ".[book]"'
    except KeyboardInterrupt:
        return 130
    print(f"paperlib: error: {message}", file=sys.stderr)
    return 1
