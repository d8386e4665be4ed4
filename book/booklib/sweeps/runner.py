"""Running a sweep, in this process or on a Dask cluster, so that it survives any interruption."""

import json
import math
import platform
import time
import traceback
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from pathlib import Path

import torch

from booklib.sweeps import store
from booklib.sweeps.tasks import Experiment, Row, Task, TaskContext
from paperlib.errors import InputError
from paperlib.reporting.progress import SHARE_DONE, progress
from paperlib.system.devices import Device, hardware, pick_device
from paperlib.system.files import FORMAT, atomic, check_format, data_dir


def record_path(experiment: Experiment, task: Task) -> Path:
    """Where this machine keeps the outcome of a task."""
    return data_dir() / "runs" / experiment.name / f"{experiment.key(task)}.json"


def _success(path: Path) -> Row | None:
    try:
        record = json.loads(path.read_text("utf-8"))
    except (FileNotFoundError, ValueError):  # a record that was cut short counts as none
        return None
    succeeded = isinstance(record, dict) and record.get("status") == "ok"
    return check_format(record, f"the task record {path}") if succeeded else None


def finished(experiment: Experiment, task: Task) -> Row | None:
    """The task's record, if it has succeeded on this machine, under its name or its former one."""
    if record := _success(record_path(experiment, task)):
        return record
    record = _success(record_path(experiment, task.former()))
    if record and task.made(record["rows"][0]):
        return record | {"task": task.name, "settings": task.settings}
    return None


def _checkpoint(experiment: Experiment, task: Task, device: torch.device) -> Path:
    # One for each kind of device, so that the provenance names the one that did all the work.
    return record_path(experiment, task).with_suffix(".pt" if device.type == "cpu" else ".gpu.pt")


def execute(experiment: Experiment, task: Task, device: Device) -> Row:
    """Compute one task and return its record. A failure is a record too."""
    record: Row = {"format": FORMAT, "task": task.name, "settings": task.settings}
    started, cpu_before = time.monotonic(), time.process_time()
    try:
        data = task.data_origin()
        chosen = pick_device("cpu" if experiment.cpu_only else device)
        checkpoint = _checkpoint(experiment, task, chosen)
        rows = experiment.compute(TaskContext(chosen, checkpoint), **task.settings)
        if task.data_origin() != data:
            raise InputError("the data changed while the task ran")
    except Exception as error:
        return record | _failure(error)
    packages = {package: version(package) for package in ("torch", "numpy")}
    origin = {
        "protocol": experiment.protocol,
        **data,
        "versions": {"python": platform.python_version(), **packages},
        "hardware": hardware(chosen),
        "seconds": round(time.monotonic() - started, 1),
        "cpu_seconds": round(time.process_time() - cpu_before, 1),
    }
    checkpoint.unlink(missing_ok=True)
    return record | {"status": "ok", "rows": rows, "origin": origin}


def _failure(error: BaseException) -> Row:
    trace = "".join(traceback.format_exception(error))
    cause = " ".join(f"{type(error).__name__}: {error}".split())
    return {"status": "failed", "error": cause, "traceback": trace}


def _on_cluster(
    experiment: Experiment, tasks: Sequence[Task], device: Device, address: str
) -> Iterator[tuple[Task, Row]]:
    try:
        from distributed import Client, as_completed
    except ImportError as error:
        raise InputError("--scheduler needs Dask: install the `cluster` extra") from error
    with Client(address, timeout=20) as client:
        futures = {client.submit(execute, experiment, t, device, pure=False): t for t in tasks}
        for future in as_completed(futures):
            task = futures.pop(future)
            try:
                record = future.result()
            except Exception as error:  # such as a task that kills each worker it lands on
                record = {"task": task.name, "settings": task.settings} | _failure(error)
            future.release()  # or Dask would compute it again if its worker died later
            if record["status"] == "ok" and record["origin"]["data"] != task.fingerprints():
                record |= _failure(InputError("the worker's copy of the data differs from ours"))
            yield task, record


def run(
    experiment: Experiment,
    tasks: Sequence[Task],
    *,
    device: Device = None,
    scheduler: str | None = None,
    keep: bool = True,
) -> list[Row]:
    """Compute the tasks that this machine has not finished, and return all their records.

    With ``keep``, each result also goes into the stored results as soon as it arrives, and
    nothing runs if the data differs from that behind the stored rows.
    """
    if keep:
        store.check_data(experiment, map(Task.data_origin, tasks))
    records = {task.name: done for task in tasks if (done := finished(experiment, task))}
    if keep and records:
        store.merge(experiment, [(t, records[t.name]) for t in tasks if t.name in records])
    waiting = [task for task in tasks if task.name not in records]
    if scheduler and waiting:
        outcomes = _on_cluster(experiment, waiting, device, scheduler)
    else:
        outcomes = ((task, execute(experiment, task, device)) for task in waiting)
    cost = sum(math.ceil(task.seconds) for task in waiting)
    with progress(experiment.name, cost, delay=0, bar_format=SHARE_DONE, smoothing=0) as bar:
        for task, record in outcomes:
            with atomic(record_path(experiment, task)) as scratch:
                scratch.write_text(json.dumps(record, default=lambda value: value.item()), "utf-8")
            if keep and record["status"] == "ok":
                store.merge(experiment, [(task, record)])
            records[task.name] = record
            bar.set_postfix_str(f"{len(records)} of {len(tasks)} tasks", refresh=False)
            bar.update(math.ceil(task.seconds))
    return [records[task.name] for task in tasks]
