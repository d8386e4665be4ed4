import shutil

import pytest
from playwright.sync_api import sync_playwright

from booklib.build.site import build


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """The folder of the book, rendered strictly from the committed chapters."""
    return build(tmp_path_factory.mktemp("book"), chapters=[]).parent


@pytest.fixture(scope="module")
def browser():
    found = filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"]))
    if not (chromium := next(found, None)):
        pytest.skip("no Chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)
