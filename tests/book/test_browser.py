"""Every page, opened from disk in Chromium."""

import re
import shutil
from pathlib import Path
from urllib.parse import unquote, urlparse
from urllib.request import url2pathname

import nbformat
import pytest
from playwright.sync_api import expect, sync_playwright

from paperlib.files import BOOK_ROOT

CHROMIUM = (
    shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
)
PAGES = re.findall(r"(?:root|file): (\S+)", (BOOK_ROOT / "_toc.yml").read_text())
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CHROMIUM, reason="no Chromium on PATH")]


def path_of(url):
    return Path(url2pathname(urlparse(url).path))


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def page(browser):
    """A page at phone width, offline. The test fails on any script error or outside request."""
    page, faults = browser.new_page(viewport={"width": 375, "height": 800}, offline=True), []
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

    for link in set(page.evaluate("[...document.links].map(a => a.href)")):
        if link.startswith("file:"):
            assert path_of(link).exists(), link
            if fragment := unquote(urlparse(link).fragment):
                assert f'id="{fragment}"' in path_of(link).read_text("utf-8"), link
    if "chapters" in name:
        download = page.locator("a.btn-download-source-button").evaluate("a => a.href")
        assert nbformat.read(path_of(download), 4) == nbformat.read(BOOK_ROOT / f"{name}.ipynb", 4)


@pytest.mark.parametrize("name", ["cover", "training"])
def test_a_slider_changes_the_frame(name, site, page):
    page.goto((site / "book" / "chapters" / f"{name}.html").as_uri())
    frame = page.locator(".slider .frame:visible")
    before = frame.inner_text(), frame.locator("img").get_attribute("src")
    page.locator(".slider input").press("End")
    assert (
        frame.inner_text() != before[0] and frame.locator("img").get_attribute("src") != before[1]
    )


def test_search_finds_a_statement(site, page):
    page.goto((site / "search.html").as_uri() + "?q=Maurey")
    expect(page.locator("ul.search")).to_contain_text("The machinery of the proofs")


def test_the_menu_opens_on_a_phone(site, page):
    page.goto((site / "book" / "index.html").as_uri())
    page.locator(".primary-toggle:visible").click()
    expect(page.get_by_role("link", name="Random labels", exact=True).first).to_be_in_viewport()


def test_the_report_is_self_contained(page, tmp_path, command):
    command("cover", "digits", "--report", tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    assert page.evaluate(
        "document.images.length > 4 && [...document.images].every(i => i.naturalWidth)"
    )
    assert page.evaluate("document.documentElement.scrollWidth <= window.innerWidth")
