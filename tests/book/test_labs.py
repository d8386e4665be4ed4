"""The labs' notebooks and checks. nbval runs the solved notebooks themselves."""

import ast
import functools
import importlib
import math
import re

import jupytext
import nbformat
import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.spatial import KDTree
from scipy.stats import binom

from booklib.build import labs, notebooks
from booklib.labs.checking import CheckFailed
from booklib.paths import BOOK_ROOT
from paperlib.errors import InputError

SOURCES = {source.stem: source for source in labs.sources()}
each_lab = pytest.mark.parametrize("lab", SOURCES)

# For each task: a piece of its solution, a mistake in its place, and what the check must say.
MISTAKES = {
    "nearest_distances": [
        ("axis=1", "axis=0", "wrong axis"),
        ("train).min", "train, 'sqeuclidean').min", "squared"),
    ],
    "cover_curve": [("< r", "<= r", "balls are open"), ("np.mean", "np.sum", "counts")],
    "total_cover": [
        (" / np.sqrt(train.shape[1])", "", "square root of d"),
        ("np.sqrt(", "(", "divided by d"),
        ("shape[1]", "shape[0]", "number of columns"),
        ("train.shape[1]", "64", "not always 64"),
    ],
    "cover_table": [("covers[i, j]", "covers[j, i]", "transposed"), ("+ 1", "", "shape")],
    "cover_difference": [
        ("covers[~on_diagonal]", "covers", "leave out the diagonal"),
        (".mean()", ".sum()", "sums"),
        (
            "covers[on_diagonal].mean() - covers[~on_diagonal].mean()",
            "abs(covers[on_diagonal].mean() - covers[~on_diagonal].mean())",
            "keeps its sign",
        ),
    ],
    "cover_complexity": [
        ("(1 - total", "(total", "not rho"),
        ("(1 - total", "1 - (total", "brackets"),
    ],
    "neighbour_error": [
        ("!=", "==", "accuracy"),
        ("y[nearest]", "nearest", "row number"),
        ("x_test, x)", "x_test, x, 'cityblock')", "Euclidean"),
    ],
    "empirical_gap": [
        ("y[:, None] != y", "cdist(x, x) > 0", "same label"),
        ("[y[:, None] != y]", "", "with itself"),
    ],
    "reserve": [
        (".min()", ".max()", "least loss"),
        (".min()", ".mean()", "mean confidence"),
        ("[np.arange(len(labels)), labels]", ".max(1)", "each point's label"),
    ],
    "grid_smoothness": [
        (">= eps", "> eps", "exactly eps"),
        ("chebyshev", "euclidean", "largest change"),
        ("initial=np.inf", "", "raised ValueError"),
    ],
    "lipschitz_constant": [
        ("w, 2", "w", "Frobenius"),
        ("np.prod", "np.sum", "added"),
        ("in weights", "in weights[:3]", "Every layer"),
    ],
    "certified_smoothness": [
        ("on_grid - spacing", "on_grid", "one spacing"),
        ("eps - lipschitz * spacing", "eps", "smaller eps"),
        ("lipschitz * spacing", "lipschitz * spacing / 2", "Both outputs"),
        ("on_grid - spacing", "on_grid - spacing / 2", "Both inputs"),
        ("grid[1] - grid[0]", "1 / len(grid)", "between neighbours"),
        ("max(", "min(", "take the larger"),
    ],
    "line_cover": [("np.sort(points)", "points", "sort"), ("- at_ends", "", "missing")],
    "guaranteed_accuracy": [
        ("round_down", "round", "unsafe side"),
        ("np.sqrt(d) * ", "", "square root of d"),
        ("min(delta_0, delta_f)", "delta_f", "smaller of"),
    ],
    "margin_error": [
        ("< t", "<= t", "exactly t"),
        ("labels * outputs", "abs(outputs)", "absolute"),
    ],
    "layer_size": [(" + np.abs(bias)", "", "bias is missing"), ("np.max", "np.sum", "largest")],
    "scaled_outputs": [
        ("[:, 0]", "", "column"),
        (" / layer_size(weight, bias)", "", "not divided"),
    ],
    "complexity": [
        ("np.log", "np.log2", "not log2"),
        ("2 * n + 2", "2 * n", "constant input"),
        ("[1:]", "[1:-1]", "last layer is missing"),
    ],
    "gap": [
        ("2 * complexity", "complexity", "factor 2"),
        ("(2 * m)", "(3 * m)", "too low"),
        ("(2 * m)", "2 * m", "brackets"),
        ("1 / delta", "20", "passed in"),
    ],
    "grid_step": [
        ("(step / 4)", "((step + 1) / 4)", "unsafe"),
        ("< size", "<= size", "no further"),
    ],
    "certificate": [
        ("delta * share", "delta", "Nothing is paid"),
        ("[*steps, k]", "steps", "margin is not paid"),
        ("[*steps, k]", "[k]", "sizes is not paid"),
        (" + [1]", "", "last entry"),
        ("margin_error(outputs, y, t) + ", "", "margin error is missing"),
        ("delta * share", "0.05 * share", "passed in"),
        ("t, n, m", "t, 2, m", "need not be 2"),
        ("range(17)", "range(16)", "including k = 16"),
        ("range(17)", "range(1, 17)", "start at k = 0"),
    ],
    "held_out_bound": [
        ("1 - delta", "delta", "swapped"),
        ("mistakes == m", "False", "every answer is wrong"),
    ],
    "hold_out": [
        ("x[:-held], y[:-held]", "x, y", "has seen"),
        ("x[:-held], y[:-held]", "x[: 1 - held], y[: 1 - held]", "no others"),
        ("), held, delta", "), len(x), delta", "trials"),
        ("np.sum", "np.mean", "not their share"),
    ],
    "log_left_side": [
        ("arange(k, n)", "arange(k, n + 1)", "includes m = n"),
        ("delta / n", "delta", "not delta"),
        ("logsumexp(", "(lambda v: np.log(np.exp(v).sum()))(", "overflow"),
    ],
    "compression_bound": [("high / 10", "low / 10", "unsafe"), ("high / 10_000", "k / n", "luck")],
    "hash_order": [
        (", key=keys.__getitem__", "", "where the examples stand"),
        (" + y[i].tobytes()", "", "label too"),
        ("x[i].tobytes()", "(x[i] - x.mean(0)).tobytes()", "the other examples"),
        ("x[i].tobytes()", "(x[i] / x.max()).tobytes()", "the other examples"),
        ("x[i].tobytes()", "x[i, 0].tobytes()", "tie"),
    ],
    "picking_rounds": [
        ("learn(x[picks], y[picks])", "learn(x, y)", "not picks"),
        ("picks = picks +", "picks +=", "new one"),
        (" and i not in picks", "", "listed as wrong"),
        ("y[picks])", "y[picks[-batch:]])", "all the picks"),
        ("x[picks], y[picks]", "x[sorted(picks)], y[sorted(picks)]", "as they were picked"),
        ("for i in order", "for i in wrong", "right before"),
    ],
    "round_bounds": [
        (" / len(run)", "", "not paid"),
        (" + len(wrong)", "", "still wrong"),
        ("delta / len", "0.05 / len", "passed in"),
    ],
}


def mean_distance(train, test):
    return sum(min(math.dist(a, b) for a in train) for b in test) / len(test)


def covers(x, y, x_test, y_test):
    classes, diagonal = sorted(set(y)), len(x[0]) ** 0.5
    return [
        [1 - mean_distance(x[y == i], x_test[y_test == j]) / diagonal for j in classes]
        for i in classes
    ]


def lead(table):
    k = len(table)
    return np.trace(table) / k - (np.sum(table) - np.trace(table)) / (k * (k - 1))


def closest(grid, outputs, eps):
    pairs = [(i, j) for i in range(len(grid)) for j in range(i)]
    found = [grid[i] - grid[j] for i, j in pairs if max(abs(outputs[i] - outputs[j])) >= eps]
    return min(found, default=math.inf)


def forward(layers, x):
    (weight, bias), *rest = layers
    sums = np.einsum("ui,mi->mu", weight, x) + bias
    return forward(rest, np.tanh(sums)) if rest else sums.ravel() / abs(np.c_[weight, bias]).sum()


def recursive(sizes, n, m):
    if len(sizes) == 1:
        return sizes[0] * (2 * math.log(2 * n + 2) / m) ** 0.5
    return sizes[-1] * (recursive(sizes[:-1], n, m) + m**-0.5)


def at_all_margins(layers, x, y, delta):
    steps = np.ceil([4 * np.log2(abs(np.c_[layer]).sum(1).max()) for layer in layers[:-1]])
    steps, k, (m, n) = steps.clip(0), np.arange(17), x.shape
    price = np.log((steps + 1) * (steps + 2)).sum() + np.log((k + 1) * (k + 2) / delta)
    counted = ((y * forward(layers, x))[:, None] < 2 ** (-k / 4)).mean(0)
    size = recursive([*2 ** (steps / 4), 1], n, m)
    return min(counted + 2 * size * 2 ** (k / 4) + np.sqrt(price / 2 / m))


def by_root(k, m, delta):
    return 1 if k == m else brentq(lambda p: binom.cdf(k, m, p) - delta, 0, 1)


def with_integers(epsilon, k, n, delta):
    terms = [math.log(math.comb(m, k)) + (m - n) * math.log(1 - epsilon) for m in range(k, n)]
    return math.log(delta / n) + np.logaddexp.reduce(terms) - math.log(math.comb(n, k))


def by_ceiling(k, n, delta):
    if k == n:
        return 1
    return math.ceil(1e4 * brentq(with_integers, 0, min(0.999, 0.3 + k / n), (k, n, delta))) / 1e4


def with_arrays(x, y, order, learn, rounds, batch):
    wrong, picks, run = np.array(order), np.array([], int), []
    while len(run) < rounds:
        picks = np.r_[picks, wrong[:batch]]
        rest = np.array(order)[~np.isin(order, picks)]
        wrong = rest[learn(x[picks], y[picks])(x[rest]) != y[rest]]
        run.append([picks, wrong])
    return run


OTHER_SOLUTIONS = {
    "nearest_distances": lambda train, test: [mean_distance(train, [b]) for b in test],
    "cover_curve": lambda near, radii: np.searchsorted(np.sort(near), radii) / len(near),
    "total_cover": lambda train, test: 1 - mean_distance(train, test) / len(test[0]) ** 0.5,
    "cover_table": covers,
    "cover_difference": lead,
    "cover_complexity": lambda x, y, u, v: mean_distance(x, u) / 2**0.5 / lead(covers(x, y, u, v)),
    "neighbour_error": lambda x, y, u, v: np.mean(y[KDTree(x).query(u)[1]] != v),
    "empirical_gap": lambda x, y: min(
        math.dist(x[i], x[j]) for i, j in np.ndindex(len(x), len(x)) if y[i] < y[j]
    ),
    "reserve": lambda f, y, c: math.exp(-max(-math.log(f[i, k]) for i, k in enumerate(y))) - c,
    "grid_smoothness": closest,
    "lipschitz_constant": lambda weights: (
        math.prod(np.linalg.eigvalsh(w.T @ w)[-1] for w in weights) ** 0.5 / 8**0.5
    ),
    "certified_smoothness": lambda grid, f, eps, slope: max(
        eps / slope, closest(grid, f, eps - slope * grid[1]) - grid[1]
    ),
    "line_cover": lambda x: 1 - abs((np.arange(10**4)[:, None] + 0.5) / 10**4 - x).min(1).mean(),
    "guaranteed_accuracy": lambda rho, d, *radii: (
        max(0, math.floor(1000 - 1000 * d**0.5 * (1 - rho) / min(radii))) / 1000
    ),
    "margin_error": lambda h, y, t: 1 - sum(np.where(y > 0, h >= t, h <= -t)) / len(y),
    "layer_size": lambda weight, bias: np.linalg.norm(np.c_[weight, bias], np.inf),
    "scaled_outputs": forward,
    "complexity": recursive,
    "gap": lambda a, t, n, m, delta: 2 / t * recursive(a, n, m) + (-math.log(delta) / 2 / m) ** 0.5,
    "grid_step": lambda size: max(0, math.ceil(4 * math.log2(size))),
    "certificate": at_all_margins,
    "held_out_bound": by_root,
    "hold_out": lambda x, y, learn, m, delta: by_root(
        sum((learn(x[:-m], y[:-m])(x) != y)[-m:]), m, delta
    ),
    "log_left_side": with_integers,
    "compression_bound": by_ceiling,
    "hash_order": lambda x, y: np.lexsort([y, *x.T]),
    "picking_rounds": with_arrays,
    "round_bounds": lambda run, n, delta: np.array(
        [by_ceiling(len({*picks, *wrong}), n, delta / len(run)) for picks, wrong in run]
    ),
}


def committed(name):
    return nbformat.read(BOOK_ROOT / labs.LABS / f"{name}.ipynb", 4)


def task_cells(notebook):
    """The code of each task, which is the cell above its check."""
    code = [cell.source for cell in notebook.cells if cell.cell_type == "code"]
    return {
        found[1]: code[place - 1]
        for place, cell in enumerate(code)
        if (found := re.fullmatch(r"check\.(\w+)\(\1\)", cell))
    }


SOLUTIONS = {lab: task_cells(jupytext.read(source)) for lab, source in SOURCES.items()}
each_task = pytest.mark.parametrize(
    "lab, task", [(lab, task) for lab, tasks in SOLUTIONS.items() for task in tasks]
)


@functools.cache
def blanks(lab):
    return task_cells(labs.for_students(SOURCES[lab]))


def run_check(lab, task, **replaced):
    """Check a task, with the solutions for all but the replaced cells, and without any training."""
    tree = ast.parse(SOURCES[lab].read_text("utf-8"))
    imports = [
        ast.unparse(line) for line in tree.body if type(line) in (ast.Import, ast.ImportFrom)
    ]
    names = {}
    exec("\n".join([*imports, *(SOLUTIONS[lab] | replaced).values()]), names)
    getattr(names["check"], task)(names[task])


@each_lab
def test_the_committed_notebooks_are_current(lab):
    assert committed(lab) == labs.for_students(SOURCES[lab]), "run `make book`"
    solved, expected = committed(f"{lab}_solved"), jupytext.read(SOURCES[lab])
    notebooks.tidy(expected)
    labs.as_solved(expected)
    assert [cell.source for cell in solved.cells] == [cell.source for cell in expected.cells]
    assert re.match(r"# Lab \d: .*, solved\n", solved.cells[0].source)
    printed = "".join(
        out.get("text", "") for cell in solved.cells for out in cell.get("outputs", [])
    )
    assert re.findall(r"(\w+): passed", printed) == list(SOLUTIONS[lab])
    assert "SOLUTION" not in str(solved) and "stderr" not in str(solved)


@each_lab
def test_the_students_notebook_holds_no_solution(lab):
    source, cells = SOURCES[lab], committed(lab).cells
    secrets = re.findall(r"BEGIN SOLUTION(.*?)# END", source.read_text("utf-8"), re.DOTALL)
    answers = [
        c.source for c in jupytext.read(source).cells if c.metadata.get("tags") == ["answer"]
    ]
    lines = {line.strip() for secret in secrets + answers for line in secret.splitlines()} - {""}
    text = "\n".join(cell.source for cell in cells)
    assert not lines & {line.strip() for line in text.splitlines()}
    assert not [line for line in lines if len(line) > 20 and line in text]
    assert text.count("*Your answer.*") == text.count("**Question") == len(answers) > 1
    assert text.count("    raise NotImplementedError") == text.count("{dropdown} Hint")
    assert "SOLUTION" not in text and not any(cell.get("outputs") for cell in cells)


@each_lab
def test_a_link_names_the_page_that_has_its_label(lab):
    text = "\n".join(cell.source for cell in committed(lab).cells if cell.cell_type == "markdown")
    assert not re.search(r"^\(.*\)=$", text, re.MULTILINE), "both notebooks would define the label"
    for page, label in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", text):
        content = (BOOK_ROOT / labs.LABS / page).read_text("utf-8")
        assert not label or f"({label})=" in content, (page, label)


def test_a_link_of_the_teaching_page_names_the_page_that_has_its_label():
    book = BOOK_ROOT / "book"
    for page, label in re.findall(
        r"\]\(([^)#]+)#([^)]+)\)", (book / "teaching.md").read_text("utf-8")
    ):
        assert f"({label})=" in (book / page).read_text("utf-8"), (page, label)


@each_lab
def test_no_sentence_turns_into_a_list(lab):
    for cell in committed(f"{lab}_solved").cells:
        assert cell.cell_type == "code" or not re.search(r"[^\n]\n1\. ", cell.source), cell.source


@pytest.mark.parametrize(
    "markers", ["BEGIN", "END", "BEGIN BEGIN END", "BEGIN END END", "begin end"]
)
def test_a_marker_without_its_partner_is_refused(markers, tmp_path):
    code = "".join(f"# {marker} SOLUTION\nsecret = 1\n" for marker in markers.split())
    (tmp_path / "lab.py").write_text(f"# %%\n{code}")
    with pytest.raises(InputError, match="without its partner"):
        labs.for_students(tmp_path / "lab.py")


@each_task
def test_a_check_fails_on_its_blank(lab, task, capsys):
    with pytest.raises(CheckFailed, match=f"^{task} is not written yet"):
        run_check(lab, task, **{task: blanks(lab)[task]})
    assert not capsys.readouterr().out


def test_a_check_names_the_earlier_task_that_is_blank():
    with pytest.raises(CheckFailed, match="^total_cover is not written yet"):
        run_check("cover", "cover_complexity", total_cover=blanks("cover")["total_cover"])


@pytest.mark.filterwarnings("ignore:overflow encountered")
@each_task
def test_a_check_names_the_usual_mistakes(lab, task):
    solution = SOLUTIONS[lab][task]
    for right, wrong, words in [*MISTAKES[task], ("return ", "_ = ", "`return` missing")]:
        assert right in solution
        with pytest.raises(CheckFailed) as caught:
            run_check(lab, task, **{task: solution.replace(right, wrong)})
        fault, *details = caught.value._render_traceback_()
        assert fault.startswith(task) and words in fault, (wrong, fault)
        assert details[0].startswith(("  input:", "  at:")) and len(details) < 10


@each_task
def test_a_check_passes_another_solution(lab, task, capsys):
    getattr(importlib.import_module(f"booklib.labs.{lab}"), task)(OTHER_SOLUTIONS[task])
    assert capsys.readouterr().out == f"{task}: passed.\n"
