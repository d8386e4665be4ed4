"""Every experiment by name, and its rows at either scale."""

from importlib import import_module
from pkgutil import iter_modules

import pandas as pd

from booklib import experiments
from booklib.sweeps import runner, store
from booklib.sweeps.tasks import Experiment
from paperlib.errors import InputError, check_choice

EXPERIMENTS = {
    value.name: value
    for module in iter_modules(experiments.__path__, f"{experiments.__name__}.")
    if module.name != __name__
    for value in vars(import_module(module.name)).values()
    if isinstance(value, Experiment)
}


def _one_row_set_per_task(name: str) -> pd.DataFrame:
    """The stored rows, without those in bfloat16 and those that a float32 rerun stands in for."""
    rows = store.load(name)
    present = set(rows.task)
    # Release 0.1 left some settings unrecorded. A rerun never deletes such rows, so both are here.
    rerun = [task for task in EXPERIMENTS[name].tasks() if task.added and task.name in present]
    rows = rows[~rows.task.isin([task.former().name for task in rerun])]
    if "precision" in rows:
        rows = rows[~rows.precision.astype(str).str.contains("bfloat16")]
    return rows.reset_index(drop=True)


def results(name: str, scale: str = "stored") -> pd.DataFrame:
    """An experiment's rows: as ``stored``, or at ``paper`` scale computed on this machine.

    Rows that were trained in bfloat16 are left out, so that a table follows one protocol. At
    paper scale, the same tasks as are stored run again, unless this machine has finished
    them before. Those whose data is missing are left out. The stored files do not change.
    """
    check_choice("scale", scale, ("stored", "paper"))
    if scale == "stored":
        return _one_row_set_per_task(name)
    experiment, stored = EXPERIMENTS[name], store.read(name)
    wanted = [task for task in experiment.tasks() if stored.holds(task)]
    tasks = [task for task in wanted if not task.missing_data()]
    if not tasks:
        raise InputError(f"{name} needs data: run `paperlib data {' '.join(wanted[0].data)}`")
    records = runner.run(experiment, tasks, keep=False)
    for task, record in zip(tasks, records, strict=True):
        if record["status"] != "ok":
            raise RuntimeError(f"{name} {task} failed:\n{record['traceback']}")
    return store.table(records)
