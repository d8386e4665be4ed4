"""Every page, opened from disk in Chromium."""

import io
import re
from pathlib import Path
from urllib.parse import unquote, urlparse
from urllib.request import url2pathname

import nbformat
import pytest
from playwright.sync_api import expect
from pypdf import PdfReader

from booklib.build import claims
from booklib.build.single_page import write_page
from booklib.paths import BOOK_ROOT

PAGES = re.findall(r"(?:root|file): (\S+)", (BOOK_ROOT / "_toc.yml").read_text())
pytestmark = pytest.mark.slow
# The text of whatever has more content than room.
CUT_OFF = """kinds => [...document.querySelectorAll(`article :is(${kinds})`)].filter(part => {
    const room = document.querySelector('article').getBoundingClientRect().right + 1;
    const wide = [part, ...part.querySelectorAll('mjx-math')];
    return part.clientWidth && (part.scrollWidth > part.clientWidth + 2
        || wide.some(inner => inner.getBoundingClientRect().right > room));
}).map(part => part.textContent.trim().slice(0, 80))"""
# A figure's least text size assumes that it gets its own width, or 340 pixels.
SHRUNK = """[...document.querySelectorAll('.cell_output img')].filter(image => image.clientWidth
    && image.clientWidth < Math.min(340, parseInt(image.style.width || image.getAttribute('width')))
).map(image => [image.alt, image.clientWidth])"""
BROKEN_WORDS = """[...document.querySelectorAll('article th p')].flatMap(heading =>
    [...heading.childNodes].filter(node => node.nodeType == Node.TEXT_NODE).flatMap(node =>
        [...node.data.matchAll(/[a-z]+/gi)].filter(word => {
            const range = new Range();
            range.setStart(node, word.index);
            range.setEnd(node, word.index + word[0].length);
            return range.getClientRects().length > 1;
        }).map(word => word[0])))"""


def path_of(url):
    return Path(url2pathname(urlparse(url).path))


def code_of(notebook):
    return [cell.source for cell in nbformat.read(notebook, 4).cells if cell.cell_type == "code"]


def found(site, page, query):
    page.goto((site / "search.html").as_uri() + f"?q={query}")
    expect(page.locator("#search-results")).to_contain_text("found")
    return page.locator("ul.search a").evaluate_all("all => all.map(a => a.href)")


@pytest.fixture
def page(browser):
    """A page at phone width, offline. The test fails on any script error or outside request."""
    page, faults = browser.new_page(viewport={"width": 390, "height": 800}, offline=True), []
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("request", lambda r: r.url.startswith(("file:", "data:")) or faults.append(r.url))
    page.on(
        "requestfailed",
        lambda r: r.url.startswith("file:") and path_of(r.url).exists() or faults.append(r.url),
    )
    yield page
    page.close()
    assert not faults


@pytest.mark.parametrize("name", PAGES)
def test_a_page_is_whole(name, site, page):
    page.goto((site / f"{name}.html").as_uri())
    page.evaluate("window.MathJax?.startup?.promise")
    page.evaluate("document.querySelectorAll('article details').forEach(part => part.open = true)")

    assert (
        page.locator("article .math").count()
        == page.locator("article .math:has(mjx-container)").count()
    )
    assert page.locator("mjx-merror, mjx-mtext[style*='red']").count() == 0
    prose = page.locator("article p:not(:has(code)), article td:not(:has(code))").all_inner_texts()
    assert not [text for text in prose if re.search(r"\$|\\[a-z]{2}|\]\(|\bnan\b", text)]
    assert page.evaluate(
        "[...document.querySelectorAll('article img')].every(i => i.naturalWidth && i.alt && "
        "!i.alt.includes('.png'))"
    )
    assert page.evaluate("document.documentElement.scrollWidth <= window.innerWidth")
    assert page.evaluate(CUT_OFF, "div.math, table, .admonition, p") == []
    assert page.evaluate(SHRUNK) == []
    assert page.evaluate(BROKEN_WORDS) == []

    for link in set(page.evaluate("[...document.links].map(a => a.href)")):
        if link.startswith("file:"):
            assert path_of(link).exists(), link
            if fragment := unquote(urlparse(link).fragment):
                assert f'id="{fragment}"' in path_of(link).read_text("utf-8"), link
    if (copy := BOOK_ROOT / f"{name}.ipynb").exists():
        download = page.locator("a.btn-download-source-button").evaluate("a => a.href")
        assert code_of(path_of(download)) == code_of(copy)
    page.set_viewport_size({"width": 1280, "height": 800})
    assert page.evaluate(CUT_OFF, "pre, div.math, table") == []


def test_a_figures_labels_can_be_read_on_a_phone():
    for chapter, output in claims.outputs(BOOK_ROOT):
        sizes = re.findall(
            r'data-least-text="(.*?)"', "".join(output.get("data", {}).get("text/html", ""))
        )
        if "image/png" in output.get("data", {}):
            sizes.append(output["metadata"]["image/png"]["least_text"])
        assert min(map(float, sizes), default=9) >= 9, chapter


@pytest.mark.parametrize("name", ["cover", "training"])
def test_a_slider_changes_the_frame(name, site, page):
    page.goto((site / "book" / "chapters" / f"{name}.html").as_uri())
    frame = page.locator(".slider .frame:visible").first
    before = frame.inner_text(), frame.locator("img").first.get_attribute("src")
    page.locator(".slider input").first.press("End")
    assert (
        frame.inner_text() != before[0]
        and frame.locator("img").first.get_attribute("src") != before[1]
    )


@pytest.mark.parametrize(
    "query, first, label",
    [
        ("Theorem 3.2", "Theorem 3.2", "jin-theorem-3-2"),
        ("theorem 1", "Theorem 1", "bartlett-theorem-1"),
        ("Lemma E.10", "Lemma E.10", "jin-lemma-e-10"),
        ("Maurey", "Maurey", ""),
    ],
)
def test_search_finds_a_statement_and_shows_a_snippet(query, first, label, site, page):
    page.goto((site / "search.html").as_uri() + f"?q={query}")
    hits = page.locator("ul.search li")
    expect(hits.first.locator("a")).to_contain_text(first)
    assert label in " ".join(
        hits.locator("a").evaluate_all("all => all.slice(0, 2).map(a => a.href)")
    )
    assert all(query.lower() in text.lower() for text in hits.all_inner_texts())
    assert hits.locator("p.context mark").count() > 0


@pytest.mark.parametrize(
    "query, plain",
    [
        ("Thm 3.2", "Theorem 3.2"),
        ("Theorem 3.2.", "Theorem 3.2"),
        ("prop. 2.7", "Proposition 2.7"),
        ("Lem E.10", "Lemma E.10"),
    ],
)
def test_search_reads_a_name_as_people_write_it(query, plain, site, page):
    assert found(site, page, query) == found(site, page, plain) != []


def test_search_keeps_quoted_words_together_and_sets_formulas(site, page):
    loose, quoted = found(site, page, "cover complexity"), found(site, page, '"cover complexity"')
    assert 10 < len(quoted) < len(loose)
    expect(page.locator("p.context mjx-container").first).to_be_visible()
    assert not re.search(r"[\\⟦⟧{}]", page.locator("ul.search").inner_text())
    assert page.locator("mjx-merror").count() == 0
    words = set(page.evaluate("PASSAGES.flatMap(passage => passage.text.split(' '))"))
    for snippet in page.locator("p.context").all_text_contents():
        if last := re.search(r" ([a-z]+) …$", snippet):
            assert last[1] in words


def test_a_verdict_links_to_its_own_words(site, page):
    judged = claims.collect().query("tolerance != ''")
    listing = (site / "book" / "chapters" / "verdicts.html").read_text("utf-8")
    for chapter, own in judged.groupby("chapter"):
        page.goto((site / "book" / "chapters" / f"{chapter}.html").as_uri())
        for claim in own.itertuples():
            assert f'href="{chapter}.html#{claim.label}"' in listing
            box = page.locator(f"#{claim.label} + .cell .verdict").inner_text()
            plain = re.sub(r"\$.*?\$", "", claim.ours)
            assert all(number in box for number in re.findall(r"\d+(?:\.\d+)?", plain)), claim.item


def test_a_chapter_as_one_file(page, tmp_path):
    notebook = nbformat.read(BOOK_ROOT / "book" / "chapters" / "cover.ipynb", 4)
    notebook.cells.append(nbformat.v4.new_markdown_cell("<script>throw 'text ran'</script>"))
    write_page(notebook, tmp_path / "cover.html")
    page.goto((tmp_path / "cover.html").as_uri())
    page.evaluate("MathJax.startup.promise")
    assert page.locator("mjx-container").count() == page.locator(".math").count() > 0
    assert page.evaluate(
        "document.images.length > 1 && [...document.images].every(i => i.naturalWidth)"
    )
    assert not re.search(r":::|\)=|:class:", page.locator("body").inner_text())
    expect(page.locator("body")).to_contain_text("<script>")


def test_the_menu_opens_on_a_phone(site, page):
    page.goto((site / "book" / "index.html").as_uri())
    page.locator(".primary-toggle:visible").click()
    expect(page.get_by_role("link", name="Random labels", exact=True).first).to_be_in_viewport()


def test_the_contents_close_when_a_section_is_chosen(site, page):
    page.goto((site / "book" / "chapters" / "cover.html").as_uri())
    page.locator(".secondary-toggle:visible").click()
    page.locator("dialog").get_by_role("link", name="Unequal classes").click()
    expect(page.locator("dialog[open]")).to_have_count(0)
    expect(page.locator("h2", has_text="Unequal classes")).to_be_in_viewport()


def test_wrapped_code_stays_indented(site, page):
    page.goto((site / "book" / "chapters" / "cover.html").as_uri())
    line = page.locator(".code-line", has_text="nearest = cdist(test, train)").first
    pieces = line.evaluate(
        "line => [...line.children].flatMap(word => [...word.getClientRects()])"
        ".map(box => [box.left, box.top])"
    )
    (left, top), wrapped = pieces[0], [piece for piece in pieces if piece[1] > pieces[0][1] + 5]
    assert wrapped and all(x > left and y > top for x, y in wrapped)


def test_a_notebook_is_saved_from_disk(site, page):
    page.goto((site / "book" / "chapters" / "cover.html").as_uri())
    page.locator(".dropdown-download-buttons > button").hover()
    with page.expect_download() as saved:
        page.locator("a.btn-download-source-button").dispatch_event("click")
    assert saved.value.suggested_filename == "cover.ipynb"
    assert code_of(saved.value.path()) == code_of(BOOK_ROOT / "book" / "chapters" / "cover.ipynb")


def test_a_chapter_prints_whole_and_alike_from_either_theme(site, page):
    page.goto((site / "book" / "chapters" / "cover.html").as_uri())
    page.evaluate("MathJax.startup.promise.then(() => document.fonts.ready)")
    printed = {}
    for theme in ("light", "dark"):
        page.evaluate("theme => document.documentElement.dataset.theme = theme", theme)
        printed[theme] = PdfReader(io.BytesIO(page.pdf())).pages
        expect(page.locator("html")).to_have_attribute("data-theme", theme)
        assert page.locator("article details[open]").count() == 0
    text = " ".join(" ".join(sheet.extract_text() for sheet in printed["dark"]).split())
    assert "Divide by" in text and "its mirror image" in text  # a proof, and a solution
    light, dark = ([sheet.get_contents().get_data() for sheet in pdf] for pdf in printed.values())
    assert light == dark


def test_the_report_is_self_contained(page, tmp_path, command):
    command("cover", "digits", "--report", tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    assert page.evaluate(
        "document.images.length > 4 && [...document.images].every(i => i.naturalWidth)"
    )
    assert page.evaluate("document.documentElement.scrollWidth <= window.innerWidth")
