"""What `make gpu` runs: the CUDA tests, then the heavy work beside plain torch.

It needs no network and makes its own data. With the argument `cpu` it is a rehearsal, at a small
share of the size, and stores nothing.
"""

import re
import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
NEEDED = "torch torchvision pytest numpy scipy pandas sklearn PIL psutil filelock tqdm lazy_loader"


def files_with_a_device():
    """The others may import what the book's build or the table readers need."""
    takes_one = re.compile(r"^def test_\w+\([^)]*\bdevice\b", re.MULTILINE)
    files = sorted(TESTS.rglob("test_*.py"))
    return [str(file) for file in files if takes_one.search(file.read_text("utf-8"))]


def tests_pass(kind):
    options = ["-q", "-o", "addopts=--import-mode=importlib", "-m", f"on_{kind} and not slow"]
    return not subprocess.call([sys.executable, "-m", "pytest", *options, *files_with_a_device()])


def main(name="cuda"):
    started = time.monotonic()
    if missing := [package for package in NEEDED.split() if not find_spec(package)]:
        sys.exit(f'{sys.executable} lacks {", ".join(missing)}: install with pip install ".[gpu]"')
    from beside_torch import show_or_save

    from paperlib.errors import InputError
    from paperlib.system.devices import choice_in_words, pick_device

    try:
        device = pick_device(name)
    except InputError as error:
        sys.exit(f"{error}. `make gpu DEVICE=cpu` rehearses without one")
    print(choice_in_words(name), flush=True)
    passed, rehearsal = tests_pass(device.type), device.type == "cpu"
    show_or_save(device, share=0.02 if rehearsal else 1, store=passed and not rehearsal)
    print(f"It took {(time.monotonic() - started) / 60:.1f} minutes.")
    if not passed:
        sys.exit("Tests failed, so the timings were not stored.")


if __name__ == "__main__":
    main(*sys.argv[1:])
