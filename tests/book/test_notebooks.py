import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from booklib.build import notebooks
from booklib.paths import BOOK_ROOT
from paperlib.errors import InputError

pytestmark = pytest.mark.slow
CHAPTER = """# %% tags=["parameters"]
n = 2

# %%
from IPython.display import HTML, Markdown, display

print(21 * n)
display(Markdown(f"The answer is {22 * n}."))
display(HTML(f'<img src="data:image/png;base64,AAAA">{23 * n}'))
"""


@pytest.fixture(scope="module")
def executed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("chapter")
    (folder / "small.py").write_text(CHAPTER)
    for name in ("first.ipynb", "second.ipynb"):
        notebooks.execute(folder / "small.py", folder / name, {}, folder)
    return folder


def test_a_rerun_is_byte_identical(executed):
    assert (executed / "first.ipynb").read_bytes() == (executed / "second.ipynb").read_bytes()


@pytest.mark.parametrize(
    "old, new, status",
    [("AAAA", "BBBB", 0), ("42", "43", 1), ("is 44", "is 45", 1), (">46", ">47", 1)],
)
def test_nbval_catches_a_changed_number(executed, tmp_path, old, new, status):
    text = (executed / "first.ipynb").read_text()
    assert old in text
    (tmp_path / "changed.ipynb").write_text(text.replace(old, new))
    run = [
        sys.executable,
        "-m",
        "pytest",
        "-c",
        "pyproject.toml",
        "-p",
        "no:cacheprovider",
        tmp_path / "changed.ipynb",
    ]
    assert subprocess.run(run, cwd=BOOK_ROOT, capture_output=True).returncode == status


@pytest.mark.parametrize(
    "arguments, words",
    [
        (["covre"], "no chapter is called"),
        (["cover", "-p", "sead", "1"], "no parameter 'sead'"),
        (["cover", "-p", "seed", "one"], "seed takes a value like 0"),
        (["table1", "-p", "scale", "full"], "stored or paper"),
    ],
)
def test_a_misspelling_is_refused(arguments, words, refusal):
    assert words in refusal("notebook", *arguments)


@pytest.mark.parametrize(
    "code, words",
    [
        ("import sys; sys.exit()", r"cell 2: its code called sys.exit\(\)"),
        ("import sys; sys.exit(0)", r"sys.exit\(0\)"),
        ("import os; os._exit(3)", "process died"),
        (
            "raise ValueError('say --label-case keep, not --json')",
            "say -p label_case keep, not --json",
        ),
    ],
)
def test_a_chapter_that_stops_early_is_an_error(code, words, tmp_path, capfd):
    source = tmp_path / "small.py"
    source.write_text(f'# %% tags=["parameters"]\nlabel_case = ""\n\n# %%\n{code}\n\n# %%\n1\n')
    with pytest.raises(InputError, match=words):
        notebooks.execute(source, tmp_path / "out.ipynb", {}, tmp_path)
    assert not (tmp_path / "out.ipynb").exists() and capfd.readouterr().err == ""


def test_ctrl_c_stops_a_build_and_leaves_no_process(tmp_path):
    busy = "import pathlib, time\npathlib.Path(__import__('os').environ['MARK']).touch()\n"
    (tmp_path / "busy.py").write_text(f"{CHAPTER}\n# %%\n{busy}time.sleep(600)\n")
    code = "import pathlib, signal, sys\nsignal.signal(signal.SIGINT, signal.default_int_handler)\n"
    code += "from booklib.build import notebooks\nfrom paperlib.cli import main\n"
    code += "notebooks.sources = lambda: [*map(pathlib.Path, ['busy.py'] * 9 + ['verdicts.py'])]\n"
    code += "sys.exit(main(['book', '--out', 'out']))"
    with subprocess.Popen(
        [sys.executable, "-c", code],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | {"MARK": str(tmp_path / "mark")},
        start_new_session=True,
    ) as build:
        while not (tmp_path / "mark").exists():
            assert build.poll() is None, build.stderr.read()
            time.sleep(0.1)
        kernels = psutil.Process(build.pid).children(recursive=True)
        os.killpg(build.pid, signal.SIGINT)
        assert build.communicate(timeout=120)[1] == "" and build.returncode == 130
    assert kernels and not [kernel for kernel in kernels if kernel.is_running()]
