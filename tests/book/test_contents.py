import ast
import itertools
import re

import jupytext
import nbformat
import pandas as pd
import pytest

import paperlib
from booklib.build import claims, labs, notebooks, quoted
from booklib.pages import verdicts
from booklib.paths import BOOK_ROOT

CLAIMS = claims.collect()
HOW_TOS = ("rerunning", "your_data", "your_model")
REPORT = ("verdicts", "table_k3", "appendix_e", "validation")
NUMBERED = {
    "jin": {
        "Definition": "2.1 2.2 2.5 2.10 2.12 2.13 2.14 2.15 2.16 E.1 E.2 E.3 E.4",
        "Proposition": "2.3 2.4 2.7 2.9 3.1",
        "Theorem": "2.8 3.2 3.3 3.4 E.5 E.9 E.12",
        "Lemma": "E.6 E.7 E.8 E.10 E.11",
        "Remark": "2.6 2.11 3.5",
        "Example": "A.1",
        "Equation": "1 2 3 4",
        "Table": "1 2 K.3 K.4",
        "Figure": "1 2 3 4 5 6 7 8",
    },
    "bartlett": {"Theorem": "1 2", "Corollary": "3 4", "Lemma": "5 6 7 8", "Inequality": "2"},
}
each_chapter = pytest.mark.parametrize("source", notebooks.sources(), ids=lambda path: path.stem)


def executed(source):
    return nbformat.read(BOOK_ROOT / notebooks.CHAPTERS / f"{source.stem}.ipynb", 4)


def is_current(copy, source):
    counts = [cell.execution_count for cell in copy.cells if cell.cell_type == "code"]
    same_cells = [cell.source for cell in copy.cells] == [
        notebooks.as_in_the_book(cell.source) for cell in jupytext.read(source).cells
    ]
    return same_cells and counts == list(range(1, len(counts) + 1))


@each_chapter
def test_the_executed_copy_is_current(source):
    assert is_current(executed(source), source), f"run `paperlib book --only {source.stem}`"


def test_a_stale_or_unexecuted_copy_is_caught(tmp_path):
    source = notebooks.source("cover")
    (tmp_path / "cover.py").write_text(
        source.read_text("utf-8").replace("seed = 0", "seed = 1"), "utf-8"
    )
    assert not is_current(executed(source), tmp_path / "cover.py")
    assert not is_current(jupytext.read(source), source)


@each_chapter
def test_a_chapter_is_listed_and_has_its_parts(source):
    text, cells = source.read_text("utf-8"), executed(source).cells
    assert f"book/chapters/{source.stem}\n" in (BOOK_ROOT / "_toc.yml").read_text()
    assert sum("parameters" in cell.metadata.get("tags", ()) for cell in cells) == 1
    assert "stderr" not in [out.get("name") for cell in cells for out in cell.get("outputs", [])]
    if source.stem not in HOW_TOS + REPORT:
        assert "After this chapter you can" in " ".join(cells[0].source.split())
        assert "# ## What we learned" in text and "#notation-" in text
        assert text.count(":class: exercise") == text.count("{dropdown} Solution") in (2, 3)


@each_chapter
def test_every_parameter_is_used(source):
    cells = [cell for cell in jupytext.read(source).cells if cell.cell_type == "code"]
    tree = ast.parse("\n".join(cell.source for cell in cells))
    names = (node for node in ast.walk(tree) if isinstance(node, ast.Name))
    read = {name.id for name in names if isinstance(name.ctx, ast.Load)}
    assert set(notebooks._defaults(jupytext.read(source))) <= read


@pytest.mark.parametrize("paper", NUMBERED)
def test_every_numbered_item_has_a_verdict(paper):
    items = {
        f"{kind} {number}"
        for kind, numbers in NUMBERED[paper].items()
        for number in numbers.split()
    }
    assert items <= set(CLAIMS["item"][CLAIMS.paper == paper])


def test_a_claim_is_judged_once():
    assert not CLAIMS[CLAIMS.duplicated(["paper", "item"])]["item"].tolist()


def test_a_verdicts_numbers_stand_in_its_chapter():
    def numbers(text):
        return set(re.findall(r"\d[\d,]*\.\d+|\d(?:[\d,]*\d)?", text))

    shown = {}
    for chapter, output in claims.outputs(BOOK_ROOT):
        if "claims" not in output.get("metadata", {}):
            text = output.get("text") or output["data"].get("text/markdown", "")
            shown.setdefault(chapter, set()).update(numbers("".join(text)))
    for claim in CLAIMS[CLAIMS.tolerance != ""].itertuples():
        typed = numbers(
            " ".join(
                cell.source
                for cell in executed(notebooks.source(claim.chapter)).cells
                if cell.cell_type == "markdown"
            )
        )
        assert numbers(claim.ours) <= shown[claim.chapter] | typed, claim.item


def test_a_theorem_has_a_check_that_can_fail_or_says_that_it_has_none():
    checked = [out.get("metadata", {}).get("checked", "") for _, out in claims.outputs(BOOK_ROOT)]
    proved = CLAIMS[CLAIMS["item"].str.match("Theorem|Lemma|Proposition|Corollary|Inequality")]
    for claim in proved.itertuples():
        found = any(re.search(rf"{re.escape(claim.item)}(?!\.?\d)", name) for name in checked)
        assert found or "no numerical check" in claim.ours.lower(), claim.item


@pytest.mark.parametrize(
    "holds, altered", [(False, {"halved": False}), (True, {"halved": True}), (True, {})]
)
def test_a_check_stops_if_it_fails_or_cannot_fail(holds, altered):
    with pytest.raises(AssertionError):
        verdicts.check("Lemma 0", holds, altered=altered)


def test_the_readme_and_the_front_page_quote_five_findings():
    for path, content in quoted.derived_files(BOOK_ROOT).items():
        assert path.read_bytes() == content, f"{path} is stale: run `make book`"
    for page in ("README.md", "book/index.md"):
        assert (BOOK_ROOT / page).read_text("utf-8").count("\n- **[") == 5


def test_the_front_page_is_short():
    assert len((BOOK_ROOT / "book" / "index.md").read_text("utf-8").split()) <= 650


@pytest.mark.parametrize("source", notebooks.sources() + labs.sources(), ids=lambda p: p.stem)
def test_jupyterlab_numbers_no_formula(source):
    cells = [cell.source for cell in jupytext.read(source).cells if cell.cell_type == "markdown"]
    assert cells[0].startswith(notebooks.FRONT_MATTER) or "$$" not in " ".join(cells)


@each_chapter
def test_a_figure_has_its_caption(source):
    cells = executed(source).cells
    for cell, following in itertools.pairwise(cells):
        if any("image/png" in output.get("data", {}) for output in cell.get("outputs", [])):
            assert following.source.startswith("> "), cell.source


def test_a_link_names_the_chapter_that_has_its_label():
    """Sphinx finds a label anywhere, but JupyterLab needs the right file."""
    for source in notebooks.sources():
        text = source.read_text("utf-8")
        for chapter, label in re.findall(r"\]\((\w+)\.py#([\w-]+)\)", text):
            assert f"({label})=" in str(executed(notebooks.source(chapter))), (source.stem, label)
        prose = " ".join(c.source for c in jupytext.read(source).cells if c.cell_type == "markdown")
        for page, label in re.findall(r"\]\(\.\./(book/\w+\.md)#([\w-]+)\)", text):
            assert f"({label})=" in (BOOK_ROOT / page).read_text("utf-8"), (source.stem, label)
        for label in re.findall(r"\]\(#([\w-]+)\)", prose):
            assert f"({label})=" in prose, (source.stem, label)


def test_every_public_name_is_in_the_reference():
    page = (BOOK_ROOT / "book" / "api.md").read_text("utf-8")
    assert all(re.search(rf"paperlib\.{name}\b", page) for name in paperlib.__all__)


def test_the_readme_quotes_the_searchs_best_and_worst_ratio():
    table = pd.read_csv(BOOK_ROOT / "book" / "results" / "benchmarks" / "neighbors.csv")
    ratios = table["paperlib / peer"].str.split().str[0].astype(float)
    text = " ".join((BOOK_ROOT / "README.md").read_text("utf-8").split())
    assert f"{ratios.min():.2f} times as long as faiss at its best" in text
    assert f"{ratios.max():.2f} times at its worst" in text


def test_the_ledger_gives_each_caveat_and_correction():
    ledger = "".join(
        "".join(output["data"].get("text/markdown", ""))
        for chapter, output in claims.outputs(BOOK_ROOT)
        if chapter == "verdicts"
    )
    reservations = [
        *CLAIMS.caveat[CLAIMS.verdict == "reproduced with a caveat"],
        *CLAIMS.ours[CLAIMS.verdict == "corrected"],
    ]
    assert reservations and all(words in ledger for words in reservations)
