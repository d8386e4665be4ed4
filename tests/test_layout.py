"""Which module may import which, and the habits that keep the source plain."""

import ast
import re
import subprocess
import sys
from graphlib import CycleError, TopologicalSorter

import pytest

import paperlib
from booklib.paths import BOOK_ROOT

# Each line may use only the lines below it.
LINES = [
    "booklib.commands",
    "booklib.build",
    "booklib.pages",
    "booklib.labs",
    "booklib.experiments",
    "booklib.sweeps booklib.methods",
    "booklib.data",
    "booklib.paths",
    "paperlib.__main__",
    "paperlib paperlib.cli",
    "paperlib.audit",
    "paperlib.certificates",
    "paperlib.cover paperlib.smoothness paperlib.weights",
    "paperlib.diagnostics",
    "paperlib.neighbors paperlib.models paperlib.training paperlib.datasets",
    "paperlib.inputs",
    "paperlib.reporting paperlib.system",
    "paperlib.errors booklib",
]
HEIGHT = {part: len(LINES) - line for line, parts in enumerate(LINES) for part in parts.split()}
FILES = {
    ".".join(path.relative_to(root.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for root in (BOOK_ROOT / "paperlib", BOOK_ROOT / "book" / "booklib")
    for path in root.rglob("*.py")
}
SOURCES = {module: path.read_text("utf-8") for module, path in FILES.items()}


def imports(source):
    """Our modules that it imports anywhere: in a function, or only for the type checker, too."""
    names = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom):
            assert not node.level, "imports are absolute"
            inside = (f"{node.module}.{alias.name}" for alias in node.names)
            names |= {name if name in FILES else node.module for name in inside}
        elif isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
    return {name for name in names if name.partition(".")[0] in ("paperlib", "booklib")}


def folder(module):
    return ".".join(module.split(".")[:2])


def against_the_order(module, source):
    others = set(map(folder, imports(source))) - {folder(module)}
    return {other for other in others if HEIGHT[other] >= HEIGHT[folder(module)]}


def check_no_circle(sources):
    TopologicalSorter({module: imports(source) for module, source in sources.items()}).prepare()


def texts_times_conditions(source):
    """The lines with a text, or a list, that is multiplied by something other than a count."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult):
            is_text = re.match("f?['\"]", ast.unparse(node.left))
            is_count = re.fullmatch(r"\d+|len\(\w+\)|\w+_(count|rows)", ast.unparse(node.right))
            is_condition = isinstance(node.right, ast.Compare) or "bool(" in ast.unparse(node.right)
            if (is_text and not is_count) or (isinstance(node.left, ast.List) and is_condition):
                yield node.lineno


def test_imports_run_one_way():
    assert set(map(folder, FILES)) == set(HEIGHT)
    for module, source in SOURCES.items():
        assert not against_the_order(module, source), module


@pytest.mark.parametrize(
    "source",
    [
        "from booklib.experiments import law",
        "import paperlib.smoothness.theorems",
        "def late():\n    from paperlib import certify",
    ],
)
def test_an_import_against_the_order_is_caught(source):
    assert against_the_order("paperlib.cover.complexity", source)


def test_no_files_import_each_other_in_a_circle():
    check_no_circle(SOURCES)


def test_a_circle_within_a_folder_is_caught():
    late = "def late():\n    from paperlib.cover import complexity"
    with pytest.raises(CycleError):
        check_no_circle(SOURCES | {"paperlib.cover.definition": late})


def test_only_the_dispatcher_names_booklib():
    library = {module for module in SOURCES if module.startswith("paperlib")}
    assert {module for module in library if "booklib." in SOURCES[module]} == {"paperlib.cli"}


def test_an_init_file_holds_only_its_docstring():
    for module, path in FILES.items():
        if path.name == "__init__.py" and module != "paperlib":  # which loads the public names
            assert len(ast.parse(SOURCES[module]).body) == 1, module


def test_no_text_is_multiplied_by_a_condition_and_the_formatter_is_never_skipped():
    assert len([*texts_times_conditions('"s" * many\nf"{a}" * (n > 1)\n[a] * bool(b)')]) == 3
    for path in (*FILES.values(), *(BOOK_ROOT / "notebooks").glob("*.py")):
        source = path.read_text("utf-8")
        assert not list(texts_times_conditions(source)) and "# fmt:" not in source, path


def test_a_chapter_that_a_docstring_names_exists():
    chapters = (path.read_text("utf-8") for path in (BOOK_ROOT / "notebooks").glob("*.py"))
    titles = {re.search("^# # (.*)", chapter, re.MULTILINE)[1] for chapter in chapters}
    named = re.findall(r'chapter "([^"]+)"', " ".join(" ".join(SOURCES.values()).split()))
    assert len(named) > 10 and set(named) <= titles


@pytest.mark.slow
def test_the_measures_work_without_booklib_and_load_nothing_that_draws(empty_cache):
    code = """
import sys
sys.modules["booklib"] = None
import numpy as np, paperlib
for name in paperlib.__all__:
    getattr(paperlib, name)
x = np.random.default_rng(0).random((300, 2))
assert paperlib.cover_complexity(x, x[:, 0] > 0.5).expected_error[0] < 0.1
print(*sys.modules)
"""
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"matplotlib", "torchvision"} & set(loaded)
    assert paperlib.certify.__module__ in loaded
