"""A training step of Appendix K's CNN, with the Winograd convolution and with torch's own."""

import os

os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")  # as `paperlib run` does

from concurrent.futures import ProcessPoolExecutor  # noqa: E402
from functools import partial  # noqa: E402
from multiprocessing import get_context  # noqa: E402
from unittest.mock import patch  # noqa: E402

import torch  # noqa: E402
from harness import race, save  # noqa: E402

from paperlib.training import networks  # noqa: E402
from paperlib.training.loop import train  # noqa: E402


def step(model):
    x, y = torch.rand(64, 32, 32, 3).permute(0, 3, 1, 2), torch.arange(64) % 10
    model.to(memory_format=torch.channels_last)
    return partial(train, model, x, y, steps=1, optimizer=torch.optim.RMSprop, device="cpu")


def compare(instructions):
    with patch.object(networks, "WinogradConv2d", partial(torch.nn.Conv2d, kernel_size=3)):
        plain = networks.appendix_k_cnn(10)
    contenders = {"Winograd": step(networks.appendix_k_cnn(10)), "torch": step(plain)}
    rows = []
    for threads in sorted({1, torch.get_num_threads()}):
        torch.set_num_threads(threads)
        seconds, _ = race(contenders, rounds=10)
        row = {f"{name}, s": f"{time:.2f}" for name, time in seconds.items()}
        ratio = f"{seconds['torch'] / seconds['Winograd']:.2f}"
        rows.append({"Instructions": instructions, "Threads": threads, **row, "Ratio": ratio})
    return rows


if __name__ == "__main__":
    own = torch.backends.cpu.get_cpu_capability()
    rows = compare(own)
    if own == "AVX512":  # the libraries read these limits as they load
        os.environ.update(
            ONEDNN_MAX_CPU_ISA="AVX2", MKL_ENABLE_INSTRUCTIONS="AVX2", ATEN_CPU_CAPABILITY="avx2"
        )
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            rows += pool.submit(compare, "AVX2").result()
    save("convolution", rows)
