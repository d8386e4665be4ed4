"""Choosing a device, and what the command says of it."""

import re

import pytest
import torch
from pretend_gpu import as_seen_by_devices, pretend_gpu

from booklib.paths import BOOK_ROOT
from paperlib.cli import main
from paperlib.errors import InputError
from paperlib.system import devices

RUN = ["run", "law", "--where", "source=iris", "wrong=0.0"]
# Each machine: whether torch was built with CUDA, whether that is available, its cards, the cause.
MACHINES = {
    "no CUDA": (False, False, 0, "this build of torch has no CUDA"),
    "no card": (True, False, 0, "torch finds no GPU"),
    "old driver": (True, False, 1, "driver does not serve CUDA"),
    "old card": (True, True, 1, "no kernel image is available"),
}


def failing(*_, **__):
    raise RuntimeError("CUDA error: no kernel image is available\nfor execution on the device")


@pytest.fixture(params=MACHINES)
def no_usable_gpu(request, monkeypatch):
    built, available, cards, cause = MACHINES[request.param]
    as_seen_by_devices(
        monkeypatch,
        is_built=lambda: built,
        is_available=lambda: available,
        device_count=lambda: cards,
    )
    devices.torch.ones = failing
    return cards, cause


def test_without_a_usable_gpu_the_default_is_the_cpu(no_usable_gpu):
    assert devices.pick_device() == torch.device("cpu")
    with pytest.raises(InputError, match=f"cuda was asked for, but .*{no_usable_gpu[1]}"):
        devices.pick_device("cuda")


def test_a_run_names_the_cpu_and_why(no_usable_gpu, empty_cache, command):
    first = command(*RUN, "--dry-run").splitlines()[0]
    assert re.match(f"Running on .* CPU .*, because .*{no_usable_gpu[1]}", first)


def test_cover_says_when_it_leaves_a_gpu_idle(no_usable_gpu, capsys):
    cards, cause = no_usable_gpu
    assert main(["cover", "iris", "--json"]) == 0
    out, err = capsys.readouterr()
    assert out.startswith("{") and (cause in err if cards else not err)


def test_a_run_names_its_gpu(empty_cache, command):
    with pretend_gpu():
        assert command(*RUN, "--dry-run").startswith("Running on Pretend GPU, because torch can")
        assert "CPU" in command(*RUN, "--dry-run", "--device", "cpu").splitlines()[0]


def test_a_card_beyond_the_last_is_refused(monkeypatch):
    as_seen_by_devices(monkeypatch, is_available=lambda: True, device_count=lambda: 2)
    with pytest.raises(InputError, match="only 2 GPU"):
        devices.pick_device("cuda:2")


@pytest.mark.parametrize("arguments", [RUN, ["cover", "digits"]])
def test_a_gpu_that_runs_out_of_memory_gets_one_line(arguments, empty_cache, refusal):
    with pretend_gpu() as card:
        card.memory = 1000
        assert "out of memory" in refusal(*arguments)


def test_the_cpus_lack_of_memory_is_recognized_and_no_other_error():
    with pytest.raises(RuntimeError) as caught:
        torch.empty(2**60, dtype=torch.uint8)
    assert devices.out_of_memory(caught.value)
    assert not devices.out_of_memory(RuntimeError("shapes cannot be multiplied"))


@pytest.mark.parametrize("name", ["gpu", "cuda:x", "cuda:-1", "cuda:01", "cuda:99", "cpu:", ""])
@pytest.mark.parametrize("arguments", [["run", "table1"], ["cover", "iris"]])
def test_a_bad_device_gets_one_line(arguments, name, empty_cache, refusal):
    assert "device" in refusal(*arguments, "--device", name)


def test_only_one_module_asks_for_cuda():
    """Elsewhere a branch asks for the CPU, so that the simulated GPU takes its other side."""
    asking = re.compile(r"""torch\.cuda|is_cuda|\.cuda\(|["']cuda["']""")
    files = (BOOK_ROOT / "paperlib").rglob("*.py")
    found = {path.name for path in files if asking.search(path.read_text("utf-8"))}
    assert found == {"devices.py", "precision.py"}  # the second only names torch's flags
