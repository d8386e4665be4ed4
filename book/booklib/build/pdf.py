"""The rendered book as one PDF, which Chromium prints from a page that holds all the others."""

import io
import json
import posixpath
import shutil
import tempfile
from collections.abc import Iterator
from html import escape
from pathlib import Path
from typing import Any
from urllib.parse import urldefrag, urlparse

import yaml
from bs4 import BeautifulSoup
from playwright.sync_api import sync_playwright
from pypdf import PdfReader, PdfWriter

from booklib.paths import BOOK_ROOT
from paperlib.errors import InputError
from paperlib.system.files import atomic

_BROWSERS = ("chromium", "chromium-browser", "google-chrome")
_MAC_BROWSER = "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"
# Fills in the contents, and returns each entry's title and page.
_NUMBER_THE_CONTENTS = """pages => [...document.querySelectorAll('.pdf-contents a')].map(entry => {
    entry.dataset.page = pages[entry.getAttribute('href').slice(1)];
    return [entry.textContent, Number(entry.dataset.page)];
})"""


def find_chromium() -> str:
    """The path of an installed Chromium or Chrome."""
    for name in (*_BROWSERS, _MAC_BROWSER):
        if path := shutil.which(name):
            return path
    raise InputError(f"the PDF needs a browser on the PATH: one of {', '.join(_BROWSERS)}")


def _pages() -> Iterator[tuple[str, str]]:
    """Each page of the book in order, with the caption of its part."""
    contents = yaml.safe_load((BOOK_ROOT / "_toc.yml").read_text("utf-8"))
    yield "", contents["root"]
    for part in contents["parts"]:
        for chapter in part["chapters"]:
            for entry in (chapter, *chapter.get("sections", ())):
                yield part["caption"], entry["file"]


def _anchor(page: str, fragment: str = "") -> str:
    return f"{page.replace('/', '-')}--{fragment}"


def _article(site: Path, page: str) -> Any:
    """A page's text, with ids and links that still work among those of all other pages."""
    document = BeautifulSoup((site / f"{page}.html").read_text("utf-8"), "html.parser")
    article: Any = document.select_one("article.bd-article")
    for part in article.select(".headerlink, .toctree-wrapper"):
        part.decompose()
    for part in article.select("[id]"):
        part["id"] = _anchor(page, part["id"])
    for image in article.select("img:not([src^='data:'])"):
        image["src"] = (site / page).parent.joinpath(image["src"]).resolve().as_uri()
    for link in article.select("a[href]"):
        file, fragment = urldefrag(link["href"])
        target = posixpath.normpath(posixpath.join(page, "..", file)) if file else f"{page}.html"
        if urlparse(file).scheme:
            continue
        if target.endswith(".html"):
            link["href"] = f"#{_anchor(target.removesuffix('.html'), fragment)}"
        else:  # a file on this disk, which the PDF's reader does not have
            link.unwrap()
    return article


def _one_page(site: Path) -> str:
    """A title page, the contents, and then every page, each under a running head."""
    config = yaml.safe_load((BOOK_ROOT / "_config.yml").read_text("utf-8"))
    contents, sections, heads, last_part = [], [], [], ""
    for number, (part, page) in enumerate(_pages()):
        article = _article(site, page)
        title = article.h1.get_text()
        caption = f'<p class="pdf-part">{escape(part)}</p>'
        if part != last_part:
            contents.append(caption)
        last_part = part
        contents.append(f'<a href="#{_anchor(page)}" data-page="000">{escape(title)}</a>')
        sections.append(
            f'<div class="pdf-page" id="{_anchor(page)}" style="page: p{number}">'
            f"{caption}{article.decode_contents()}</div>"
        )
        head = f"content: {json.dumps(title, ensure_ascii=False)}; font: 8pt sans-serif"
        heads.append(f"@page p{number} {{ @top-right {{ {head}; color: #555 }} }}")
    chapter = site / "book" / "notation.html"  # any page with formulas has the styles and scripts
    head_of_chapter: Any = BeautifulSoup(chapter.read_text("utf-8"), "html.parser").head
    head_of_chapter.title.string = config["title"]
    return f"""<!doctype html><html lang="en"><head><base href="{chapter.resolve().as_uri()}">
        {head_of_chapter.decode_contents()}<style>{"".join(heads)}
        @page {{ size: A4 }} @page :first {{ @bottom-center {{ content: none }} }}</style></head>
        <body><main class="bd-main"><div class="bd-content"><article class="bd-article">
        <div class="pdf-title"><h1>{config["title"]}</h1><p>{config["author"]}</p></div>
        <div class="pdf-page pdf-contents"><h1>Contents</h1>{"".join(contents)}</div>
        {"".join(sections)}</article></div></main></body></html>"""


def _page_numbers(pdf: bytes) -> dict[str, int]:
    reader = PdfReader(io.BytesIO(pdf))
    return {
        name.lstrip("/"): 1 + (reader.get_destination_page_number(place) or 0)
        for name, place in reader.named_destinations.items()
    }


def write_pdf(site: Path) -> Path:
    """Print the book in ``site`` to ``site/book.pdf``: twice, to learn the contents' numbers."""
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        whole = Path(folder, "whole.html")
        whole.write_text(_one_page(site), "utf-8")
        page = playwright.chromium.launch(executable_path=find_chromium()).new_page(offline=True)
        page.emulate_media(media="print", color_scheme="light")
        page.goto(whole.as_uri(), timeout=0)
        page.evaluate("MathJax.startup.promise.then(() => document.fonts.ready)")
        draft = page.pdf(prefer_css_page_size=True)
        contents = page.evaluate(_NUMBER_THE_CONTENTS, _page_numbers(draft))
        pdf = PdfWriter(io.BytesIO(page.pdf(prefer_css_page_size=True)), incremental=True)
    for title, number in contents:  # Chromium's own bookmarks garble a title at a page break
        pdf.add_outline_item(title=title, page_number=number - 1)
    with atomic(target := site / "book.pdf") as scratch:
        pdf.write(scratch)
    return target
