"""``paperlib run``."""

import sys
from argparse import Namespace

from booklib.experiments import predictors
from booklib.experiments.registry import EXPERIMENTS
from booklib.sweeps import runner, store
from booklib.sweeps.tasks import Experiment, Task
from paperlib.errors import InputError
from paperlib.system.devices import choice_in_words, named_device
from paperlib.system.files import results_dir


def _duration(seconds: float) -> str:
    if seconds < 5400:
        return f"{seconds:.0f} s" if seconds < 90 else f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:.1f} h"


def _selection(options: Namespace) -> list[tuple[Experiment, list[Task]]]:
    if options.experiment not in (*EXPERIMENTS, "all"):
        names = ", ".join(EXPERIMENTS)
        raise InputError(f"no experiment is called {options.experiment!r}; choose from {names}")
    if not all("=" in condition for condition in options.where):
        raise InputError("--where takes KEY=VALUE, such as dataset=mnist")
    where = dict(condition.split("=", 1) for condition in options.where)
    chosen = [
        (experiment, tasks)
        for name, experiment in EXPERIMENTS.items()
        if options.experiment in (name, "all")
        and (tasks := experiment.select(options.full, where, options.precision))
    ]
    if not chosen:
        raise InputError("no task matches --where; `--dry-run --full` shows all their settings")
    return sorted(chosen, key=lambda pair: sum(task.seconds for task in pair[1]))  # cheap first


def _preview(experiment: Experiment, tasks: list[Task]) -> None:
    stored = store.read(experiment.name)
    waiting = [t for t in tasks if t.missing_data() or not runner.finished(experiment, t)]
    for task in waiting:
        remarks = [f"needs {name}" for name in task.missing_data()]
        remarks += ["in the book" if stored.holds(task) else "not run"]
        print(f"  {task}  ({', '.join([_duration(task.seconds), *remarks])})")
    cost = _duration(sum(task.seconds for task in waiting))
    print(
        f"{experiment.name}: {len(waiting)} of {len(tasks)} tasks to do, about {cost} on one core"
    )


def main(options: Namespace) -> int:
    """Run what is missing. The status is 1 if a task failed, or if none had its data."""
    if not options.scheduler:
        print(choice_in_words(options.device), flush=True)
    elif options.device:
        named_device(options.device)
    done = failed = 0
    lacking: set[str] = set()
    refit = False
    for experiment, tasks in _selection(options):
        if options.only_new:
            stored = store.read(experiment.name)
            tasks = [task for task in tasks if not stored.holds(task)]
        if options.dry_run:
            _preview(experiment, tasks)
            continue
        lacking |= {name for task in tasks for name in task.missing_data()}
        ready = [task for task in tasks if not task.missing_data()]
        records = runner.run(experiment, ready, device=options.device, scheduler=options.scheduler)
        succeeded = sum(record["status"] == "ok" for record in records)
        refit |= succeeded > 0 and experiment.name in predictors.FITTED_TO
        for task, record in zip(ready, records, strict=True):
            if record["status"] != "ok":
                trace = runner.record_path(experiment, task)
                print(f"failed: {task}: {record['error']} (see {trace})", file=sys.stderr)
        done, failed = done + succeeded, failed + len(records) - succeeded
        place = f", stored in {results_dir() / experiment.name}.csv" if succeeded else ""
        print(f"{experiment.name}: {succeeded} of {len(tasks)} tasks done{place}")
    if refit:
        predictors.save()
    if lacking:
        print(
            f"Not run, for lack of data: fetch it with `paperlib data {' '.join(sorted(lacking))}`"
        )
    return int(failed > 0 or (bool(lacking) and not done))
