"""The chapters in JupyterLab, with the settings of `make lab`."""

import os
import re
import secrets
import shutil
import socket
import subprocess
import sys
import time

import nbformat
import pytest
from playwright.sync_api import expect

from booklib.build.portable import portable
from booklib.paths import BOOK_ROOT

pytestmark = pytest.mark.slow


@pytest.fixture
def lab(tmp_path):
    shutil.copytree(BOOK_ROOT / "notebooks", tmp_path / "notebooks")
    (tmp_path / "book").mkdir()
    shutil.copy(BOOK_ROOT / "book" / "notation.md", tmp_path / "book")
    cover = nbformat.read(BOOK_ROOT / "book" / "chapters" / "cover.ipynb", 4)
    nbformat.write(portable(cover, "book/chapters", None), tmp_path / "notebooks" / "a.ipynb")
    (tmp_path / "settings").mkdir()
    shutil.copy(tmp_path / "notebooks" / ".lab.json", tmp_path / "settings" / "overrides.json")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port, token = free.getsockname()[1], secrets.token_hex()
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        f"--port={port}",
        f"--IdentityProvider.token={token}",
        f"--LabApp.app_settings_dir={tmp_path / 'settings'}",
        "--LabApp.news_url=",
        "--LabApp.extension_manager=readonly",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    own = {f"JUPYTER_{kind}_DIR": str(tmp_path / kind) for kind in ("CONFIG", "RUNTIME", "DATA")}
    start = [sys.executable, "-m", "jupyterlab", *options]
    with subprocess.Popen(start, cwd=tmp_path, env=os.environ | own) as server:
        try:
            while True:
                with socket.socket() as probe:
                    if not probe.connect_ex(("127.0.0.1", port)):
                        break
                assert server.poll() is None
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/lab/tree/notebooks?token={token}"
        finally:
            server.terminate()


def opened(lab, browser, file):
    page = browser.new_page(viewport={"width": 1280, "height": 4000})
    page.set_default_timeout(60_000)
    page.goto(lab)
    page.locator(".jp-DirListing-item", has=page.get_by_text(file, exact=True)).dblclick()
    notebook = page.locator(".jp-Notebook:visible")
    expect(notebook.locator(".katex-display").first).to_be_visible(timeout=60_000)
    assert not re.search(r"(?m)^\(\d+\)$|numbering", notebook.inner_text())
    return page, notebook


def test_a_double_click_opens_a_notebook_whose_links_work(lab, browser):
    page, notebook = opened(lab, browser, "bounds.py")
    current = page.locator(".lm-DockPanel .lm-TabBar-tab.jp-mod-current")
    notebook.locator("a[href*='notation.md']").first.click()
    expect(page.locator(".jp-MarkdownViewer h1")).to_contain_text("Notation", timeout=60_000)
    page.locator(".lm-DockPanel .lm-TabBar-tab", has_text="bounds.py").click()
    link = notebook.locator("a[href*='.py']").first
    target = re.search(r"\w+\.py", link.get_attribute("href"))[0]
    link.click()
    expect(current).to_contain_text(target, timeout=60_000)
    expect(notebook.locator("h1").first).to_be_attached(timeout=60_000)
    page.close()


def test_a_downloaded_chapter_reads_well_before_it_is_run(lab, browser):
    page, notebook = opened(lab, browser, "a.ipynb")
    expect(notebook).to_contain_text("To run this notebook")
    frames = notebook.locator(".slider").first.locator(".frame")
    expect(frames).to_have_count(5, timeout=60_000)
    assert sum(frame.is_visible() for frame in frames.all()) == 1
    page.close()
