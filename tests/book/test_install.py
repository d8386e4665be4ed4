"""The package, installed outside the checkout. Its dependencies come from this environment."""

import json
import shutil
import subprocess
import sys
import sysconfig
import venv
from importlib.metadata import requires

import pytest

from booklib.build import labs, notebooks
from booklib.paths import BOOK_ROOT

pytestmark = pytest.mark.slow
PIP = [sys.executable, "-m", "pip", "--quiet"]
OFFLINE = ["--no-deps", "--no-index", "--no-build-isolation"]


def run(*arguments, cwd):
    done = subprocess.run(arguments, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wheel(folder):
    run(*PIP, "wheel", *OFFLINE, BOOK_ROOT, cwd=folder)
    return next(folder.glob("*.whl"))


def git_url(folder):
    shutil.copytree(
        BOOK_ROOT, folder / "clone", ignore=shutil.ignore_patterns(".*", "_build", "__pycache__")
    )
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for step in (["init"], ["add", "."], [*identity, "commit", "--no-gpg-sign", "-m", "Test"]):
        run("git", *step, cwd=folder / "clone")
    return f"git+{(folder / 'clone').as_uri()}"


@pytest.mark.parametrize(
    "origin, only", [(wheel, []), (git_url, ["--only", "table1"])], ids=["wheel", "git"]
)
def test_an_installed_copy_builds_the_book_and_measures(origin, only, tmp_path, empty_cache):
    home = tmp_path / "environment"
    venv.create(home)
    (packages,) = home.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    python, paperlib = home / "bin" / "python", home / "bin" / "paperlib"
    run(python, *PIP[1:], "install", *OFFLINE, "--ignore-installed", origin(tmp_path), cwd=tmp_path)
    assert run(python, "-c", "import paperlib; print(paperlib.__file__)", cwd=tmp_path).startswith(
        str(home)
    )

    assert json.loads(run(paperlib, "cover", "digits", "--json", cwd=tmp_path))["n_train"] == 1797
    printed = run(paperlib, "book", "--out", "out", *only, cwd=tmp_path)
    assert printed.count("executed") == (
        1 if only else len(notebooks.sources() + labs.sources()) - 1
    )
    assert "Collecting the verdicts" in printed  # which executes the last chapter
    pages = {path.stem for path in (tmp_path / "out" / "html" / "book" / "chapters").glob("*.html")}
    assert pages == {path.stem for path in notebooks.sources()}


def test_the_library_needs_none_of_the_books_toolchain(tmp_path):
    assert not [
        line for line in requires("generalization-book") if "extra" not in line and "jupy" in line
    ]
    absent = [
        "IPython",
        "jupytext",
        "papermill",
        "nbformat",
        "jupyter_book",
        "myst_nb",
        "distributed",
    ]
    code = f"import sys; sys.modules.update(dict.fromkeys({absent}))\n"
    code += "from paperlib.cli import main; sys.exit(main())"
    assert "Wrote" in run(
        sys.executable, "-c", code, "cover", "wine", "--report", "r.html", cwd=tmp_path
    )
    hint = subprocess.run(
        [sys.executable, "-c", code, "book"], cwd=tmp_path, capture_output=True, text=True
    )
    assert hint.returncode == 1 and "book extra" in hint.stderr
