import pytest
from filelock import FileLock
from playwright.sync_api import sync_playwright

from booklib.build.pdf import find_chromium
from booklib.build.portable import ADDRESS
from booklib.build.site import build
from paperlib.errors import InputError


@pytest.fixture(scope="session")
def site(tmp_path_factory, worker_id):
    """The folder of the book, rendered strictly from the committed chapters, once for all."""
    own = tmp_path_factory.getbasetemp()
    folder = (own if worker_id == "master" else own.parent) / "book"
    with FileLock(f"{folder}.lock"), pytest.MonkeyPatch.context() as patch:
        patch.delenv(ADDRESS, raising=False)
        if not (folder / "html" / "index.html").exists():
            build(folder, chapters=[])
    return folder / "html"


@pytest.fixture(scope="session")
def chromium():
    try:
        return find_chromium()
    except InputError:
        pytest.skip("no Chromium on PATH")


@pytest.fixture(scope="module")
def browser(chromium):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)
