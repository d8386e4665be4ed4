"""Time and peak memory at MNIST's size and at ten times that, each in a fresh process."""

import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import psutil
from harness import save
from shapes import shifted

from booklib.data.images import load_images
from paperlib import nearest_by_class


def measure(copies):
    x, y, query, _ = load_images("mnist")
    x = shifted(x, copies)
    process = psutil.Process()
    before = peak = process.memory_info().rss
    started = time.perf_counter()
    with ThreadPoolExecutor(1) as pool:
        job = pool.submit(nearest_by_class, x, y.repeat(copies), query, device="cpu")
        while not job.done():
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.005)
        job.result()
    return {
        "Training points": f"{len(x):,}",
        "Time": f"{time.perf_counter() - started:.1f} s",
        "The data": f"{(x.nbytes + query.nbytes) / 1e9:.2f} GB",
        "Peak beyond it": f"{(peak - before) / 1e9:.2f} GB",
        "A full distance matrix": f"{4 * len(x) * len(query) / 1e9:.1f} GB",
    }


if __name__ == "__main__":
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as processes:
        save("memory", list(processes.map(measure, (1, 10))))
