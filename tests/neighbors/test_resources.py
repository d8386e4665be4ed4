"""What the search asks of memory and of a GPU, as far as a CPU can show it."""

import tracemalloc

import numpy as np
import pytest
from pretend_gpu import pretend_gpu
from torch.profiler import profile

from paperlib import nearest_by_class, separation_gap
from paperlib.neighbors import pruned
from paperlib.neighbors.search import WORKSPACE, Search


@pytest.mark.parametrize("columns, classes", [(400, 2), (400, 100), (2100, 2)])
@pytest.mark.parametrize("method", ["pruned", "flat"], indirect=True)
def test_no_operation_mixes_devices(method, columns, classes):
    rng = np.random.default_rng(0)
    n = 600 if columns < 1000 else 100  # enough for the principal directions
    x, y = rng.normal(size=(n, 9)) @ rng.normal(size=(9, columns)), np.arange(n) % classes

    def measures(device):
        yield separation_gap(x, y % 3, device=device).distance
        yield nearest_by_class(x, y, device=device)
        yield nearest_by_class(x, y, x[:9], device=device)
        yield Search(x, x, device, WORKSPACE).k_nearest(3).row

    expected = list(measures("cpu"))
    with pretend_gpu() as card:
        found = list(measures("cuda"))
    assert card.waits
    for one, other in zip(found, expected, strict=True):
        np.testing.assert_allclose(one, other, rtol=1e-9)


@pytest.mark.parametrize("method", ["pruned"], indirect=True)
def test_a_gpu_gets_few_large_products_within_the_default_workspace(method, monkeypatch):
    sizes, product = [], pruned.product
    monkeypatch.setattr(
        pruned, "product", lambda a, b: sizes.append(4 * len(a) * len(b)) or product(a, b)
    )
    x = np.random.default_rng(0).random((8192, 8), dtype=np.float32)
    with pretend_gpu() as card:
        nearest_by_class(x, np.arange(8192) % 2, device="cuda")
    assert sizes == [WORKSPACE // 8] * 2
    assert card.waits <= 8 * len(sizes)


@pytest.mark.parametrize("method", ["pruned", "flat"], indirect=True)
@pytest.mark.parametrize("dtype", [np.uint8, np.float32, ">i2"])
def test_the_data_goes_to_a_gpu_once_if_it_fits_and_else_in_parts(method, dtype):
    x = np.random.default_rng(0).integers(256, size=(3000, 300)).astype(dtype)
    y, size = np.arange(3000) % 3, x.size * (1 if dtype is np.uint8 else 4)
    expected = nearest_by_class(x, y, device="cpu")
    for workspace, memory, fits in [(2**24, 2**25, True), (2**24, 2**24, False)]:
        with pretend_gpu() as card:
            card.memory = memory
            found = nearest_by_class(x, y, device="cuda", workspace=workspace)
        np.testing.assert_allclose(found, expected, rtol=1e-9)
        # Besides the data, a few distances for each row go there.
        assert (size <= card.uploaded < size + 200 * len(x)) == fits


def peak_bytes(work):
    """NumPy's peak plus torch's."""
    with profile(profile_memory=True) as recorded:
        tracemalloc.start()
        work()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    events = [e for e in recorded.profiler.kineto_results.events() if e.name() == "[memory]"]
    events.sort(key=lambda event: event.start_ns())
    return peak + np.cumsum([0, *(event.nbytes() for event in events)]).max()


@pytest.mark.parametrize(
    "rows, columns, classes, apart",
    [
        (2000, 8, 2, 0),
        (2000, 8, 100, 0),
        (1000, 8, 2, 1e9),
        (500, 2500, 2, 0),
        (300, 2500, 2, 1e9),
    ],
)
def test_memory_stays_within_the_workspace(method, rows, columns, classes, apart):
    rng, workspace = np.random.default_rng(0), 2**24
    x = rng.random((rows, columns)) + apart * rng.integers(2, size=(rows, 1))
    job, codes = Search(x, x, "cpu", workspace), np.arange(rows) % classes
    peak = peak_bytes(lambda: job.by_class(codes, skip_self=True))
    assert 12 * rows * classes < peak < workspace + 12 * rows * classes
