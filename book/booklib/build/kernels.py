"""Jupyter kernels of this very interpreter, which never outlive the work that started them."""

import os
import sys
import tempfile
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil
from jupyter_client.kernelspec import KernelSpec, KernelSpecManager
from jupyter_client.manager import KernelManager


class _OwnSpec(KernelSpecManager):
    """An installed kernel called python3 may belong to another environment."""

    def get_kernel_spec(self, kernel_name: str) -> KernelSpec:
        launch = ["-m", "ipykernel_launcher", "-f", "{connection_file}", "--log-level=CRITICAL"]
        return KernelSpec(argv=[sys.executable, *launch], language="python")


def _kill(kernel: Any) -> None:
    with suppress(psutil.NoSuchProcess):
        root = psutil.Process(kernel.provisioner.pid)
        for process in (*root.children(recursive=True), root):
            with suppress(psutil.NoSuchProcess):
                process.kill()


class Kernels(ThreadPoolExecutor):
    """Threads that each wait on a kernel. Leaving the block, by Ctrl-C too, kills the kernels.

    In the main thread, the notebook client would take Ctrl-C for itself.
    """

    def __init__(self, at_once: int = 1, **environment: str) -> None:
        super().__init__(at_once)
        inline = {"MPLBACKEND": "module://matplotlib_inline.backend_inline"}
        self._environment = os.environ | inline | environment
        self._running: set[KernelManager] = set()
        self._lock, self._closed = threading.Lock(), False

    @contextmanager
    def start(self, cwd: Path) -> Iterator[KernelManager]:
        """A fresh kernel that works in ``cwd``."""
        folder = tempfile.TemporaryDirectory()
        kernel = KernelManager(
            # Kernels that start side by side may pick the same TCP port.
            transport="tcp" if os.name == "nt" else "ipc",
            connection_file=str(Path(folder.name, "kernel.json")),
            kernel_spec_manager=_OwnSpec(),
            client_class="jupyter_client.asynchronous.AsyncKernelClient",
        )
        with self._lock:
            if self._closed:
                raise InterruptedError
            kernel.start_kernel(cwd=str(cwd), env=self._environment)
            self._running.add(kernel)
        try:
            yield kernel
        finally:
            with self._lock:
                self._running.remove(kernel)
                _kill(kernel)
            kernel.shutdown_kernel(now=True)
            folder.cleanup()

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._closed = True
            for kernel in self._running:
                _kill(kernel)
        self.shutdown(cancel_futures=True)
