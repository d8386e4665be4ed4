"""The chapters with other parameters: another seed, and both ends of each stated range."""

import ast
import re

import jupytext
import nbformat
import pytest

from booklib.build import notebooks

NOTE = "describe the default run"
# What these print holds for any input.
FOR_ANY_INPUT = ("verdicts", "rerunning", "your_data", "your_model")


def cell(source, tag):
    cells = jupytext.read(source).cells
    return next(cell.source for cell in cells if tag in cell.metadata.get("tags", ()))


def defaults(source):
    return notebooks._defaults(jupytext.read(source))


def ranges(source):
    stated = re.findall(
        r"(?m)^(\w+) = .*#.* from ([\d._]+) to ([\d._]+)$", cell(source, "parameters")
    )
    return {name: ends for name, *ends in stated}


def runs(source):
    """The low ends with seed 1, and the high ends with seed 2."""
    for end in (0, 1) if ranges(source) else (0,):
        seed = {"seed": str(end + 1)} if "seed" in defaults(source) else {}
        if given := seed | {name: ends[end] for name, ends in ranges(source).items()}:
            yield given


CHAPTERS = [source for source in notebooks.sources() if source.stem not in FOR_ANY_INPUT]
each_chapter = pytest.mark.parametrize("source", CHAPTERS, ids=lambda path: path.stem)


@each_chapter
def test_a_number_states_its_range(source):
    numbers = {
        name: value for name, value in defaults(source).items() if not isinstance(value, str)
    }
    assert set(ranges(source)) == set(numbers) - {"seed"}
    for name, ends in ranges(source).items():
        low, high = map(ast.literal_eval, ends)
        assert low <= numbers[name] <= high and low < high


@each_chapter
def test_a_change_of_any_parameter_is_noted(source):
    (differs,) = re.findall(r"(?ms)^changed = note_if_changed(\(.*?\))$", cell(source, "imports"))
    assert not eval(differs, defaults(source))
    for name in defaults(source):
        assert eval(differs, defaults(source) | {name: None}), name
    code = "\n".join(c.source for c in jupytext.read(source).cells if c.cell_type == "code")
    names = (node for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Name))
    assert sum(n.id == "changed" and isinstance(n.ctx, ast.Store) for n in names) == 1


RUNS = [(source, given) for source in notebooks.sources() for given in runs(source)]


@pytest.mark.slow
@pytest.mark.parametrize(
    "source, given",
    RUNS,
    ids=[f"{source.stem}-{'-'.join(given.values())}" for source, given in RUNS],
)
def test_a_chapter_runs_with_other_parameters(source, given, tmp_path):
    notebooks.execute(source, tmp_path / "rerun.ipynb", given, tmp_path)
    cells = nbformat.read(tmp_path / "rerun.ipynb", 4).cells
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    assert not [output.text for output in outputs if output.get("name") == "stderr"]
    said = " ".join(o.get("text") or o.data.get("text/markdown", "") for o in outputs)
    assert said.count(NOTE) == (source in CHAPTERS)
    assert not re.search(r"(?<![\w.])nan\b", said)
    assert not [output for output in outputs if "finding" in output.get("metadata", {})]
