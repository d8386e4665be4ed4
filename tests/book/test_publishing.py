"""The book as it is handed on: downloads, the buttons for Colab and Binder, and the PDF."""

import re
from urllib.parse import urlparse

import nbformat
import pytest
import yaml
from bs4 import BeautifulSoup
from IPython.core.inputtransformer2 import TransformerManager
from pypdf import PdfReader

from booklib.build import portable
from booklib.build.pdf import write_pdf
from booklib.build.portable import Repository
from booklib.build.site import build
from booklib.paths import BOOK_ROOT
from paperlib.errors import InputError

PAGES = re.findall(r"(?:root|file): (\S+)", (BOOK_ROOT / "_toc.yml").read_text())
NOTEBOOKS = [page for page in PAGES if (BOOK_ROOT / f"{page}.ipynb").exists()]
HOME = Repository("some-owner", "some.book")


def parsed(site, page):
    return BeautifulSoup((site / f"{page}.html").read_text("utf-8"), "html.parser")


def download(site, page):
    return nbformat.read(site / "_sources" / f"{page}.ipynb", 4)


def links(notebook):
    texts = [cell.source for cell in notebook.cells if cell.cell_type == "markdown"]
    for cell in notebook.cells:
        texts += [o.get("data", {}).get("text/markdown", "") for o in cell.get("outputs", [])]
    return re.findall(r"\]\(([^)\s]+)\)", " ".join(texts))


@pytest.mark.parametrize("ending", ["", "/", ".git"])
def test_an_address_is_read(ending, monkeypatch):
    monkeypatch.setenv(portable.ADDRESS, HOME.url + ending)
    assert Repository.from_environment() == HOME
    assert HOME.site == "https://some-owner.github.io/some.book"
    assert Repository("Ab", "ab.github.io").site == "https://ab.github.io"


@pytest.mark.parametrize("address", ["a/b", "https://example.invalid/a/b", HOME.url + '"; ls'])
def test_another_address_is_refused(address, monkeypatch):
    monkeypatch.setenv(portable.ADDRESS, address)
    with pytest.raises(InputError, match="github.com/OWNER/NAME"):
        Repository.from_environment()


@pytest.mark.parametrize("installed", [True, False])
def test_the_first_cell_installs_only_what_is_missing(installed, monkeypatch):
    class Shell:
        magics = []

        def run_line_magic(self, *call):
            self.magics.append(call)

    monkeypatch.setattr("importlib.util.find_spec", lambda name: object() if installed else None)
    cell = portable.portable(nbformat.v4.new_notebook(), "book/chapters", HOME).cells[1]
    exec(TransformerManager().transform_cell(cell.source), {"get_ipython": Shell})
    install = ("pip", f'install --quiet "generalization-book @ git+{HOME.url}"')
    assert Shell.magics == ([] if installed else [install])


def test_the_workflow_runs_the_readmes_commands_and_fills_the_buttons_branch():
    jobs = yaml.safe_load((BOOK_ROOT / ".github" / "workflows" / "book.yml").read_text())["jobs"]
    commands = " ".join(step.get("run", "") for job in jobs.values() for step in job["steps"])
    first_block = (BOOK_ROOT / "README.md").read_text("utf-8").split("```")[1]
    wanted = re.findall(r"(?m)^make \w+", first_block)
    assert len(wanted) == 2 and all(command in commands for command in wanted)
    assert f"refs/heads/{portable.BRANCH}" in commands and portable.ADDRESS in str(jobs)


@pytest.mark.slow
def test_without_an_address_nothing_is_dead(site):
    for page in NOTEBOOKS:
        assert not re.search("mybinder|colab", (site / f"{page}.html").read_text("utf-8"))
        notebook = download(site, page)
        assert 'pip install ".[lab]"' in notebook.cells[0].source
        for link in links(notebook):
            assert link.startswith("https://") or f"({link[1:]})=" in str(notebook), (page, link)


@pytest.mark.slow
def test_with_an_address_each_notebook_has_its_buttons(tmp_path, monkeypatch):
    monkeypatch.setenv(portable.ADDRESS, HOME.url)
    site = build(tmp_path, chapters=[]).parent
    place = f"{HOME.owner}/{HOME.name}"
    for page in NOTEBOOKS:
        html, file = (site / f"{page}.html").read_text("utf-8"), f"{page}.ipynb"
        assert f"colab.research.google.com/github/{place}/blob/{portable.BRANCH}/{file}" in html
        assert f"mybinder.org/v2/gh/{place}/{portable.BRANCH}?urlpath=lab/tree/{file}" in html
        notebook = download(site, page)
        nbformat.validate(notebook)
        assert "%pip install" in next(c.source for c in notebook.cells if c.cell_type == "code")
        for link in links(notebook):
            if link.startswith(HOME.site):
                address = urlparse(link.removeprefix(f"{HOME.site}/"))
                text = (site / address.path).read_text("utf-8")
                assert not address.fragment or f'id="{address.fragment}"' in text, link
            else:
                assert link.startswith(("https://", "#")), link


@pytest.mark.slow
@pytest.mark.usefixtures("chromium")
def test_the_pdf_has_its_contents_and_every_proof_and_solution(site):
    reader = PdfReader(write_pdf(site))
    sheets = [" ".join(sheet.extract_text().split()) for sheet in reader.pages]
    contents, letters = " ".join(sheets[1:3]), re.sub("[^a-z]", "", "".join(sheets))
    folds, titles = 0, []
    for page in PAGES:
        article = parsed(site, page).article
        title = article.h1.get_text().removesuffix("#")
        titles.append(title)
        number = int(re.search(rf"{re.escape(title)} ?(\d+)", contents)[1])
        assert title in sheets[number - 1] and re.search(rf"\b{number}\b", sheets[number - 1])
        for fold in article.select(".sd-summary-content, .tag_solution .cell_input"):
            lines = re.split(r"\n|\\\(.*?\\\)", fold.text)
            phrases = (re.sub("[^a-z]", "", line) for line in lines)
            assert any(len(words) > 9 and words in letters for words in phrases), (page, fold.text)
            folds += 1
    assert folds > 100
    assert [mark.title for mark in reader.outline] == titles
