"""``paperlib run``, which the chapter "Rerunning the book" describes."""

import sys
from argparse import Namespace

from booklib.data import own
from booklib.experiments import predictors
from booklib.experiments.registry import EXPERIMENTS
from booklib.sweeps import runner, store
from booklib.sweeps.tasks import Experiment, Task
from paperlib.errors import InputError
from paperlib.system.devices import choice_in_words, named_device
from paperlib.system.files import results_dir


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    if seconds < 90 * 60:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:.1f} h"


def _where(conditions: list[str]) -> dict[str, str]:
    if not all("=" in condition for condition in conditions):
        raise InputError("--where takes KEY=VALUE, such as dataset=mnist")
    where = dict(condition.split("=", 1) for condition in conditions)
    if "dataset" in where:
        names = [own.checked_name(name) for name in where["dataset"].split(",")]
        where["dataset"] = ",".join(names)
        for name in names:
            for note in own.notes(name):
                print(f"{name}: {note}")
    return where


def _selection(options: Namespace) -> list[tuple[Experiment, list[Task]]]:
    """The experiments that are asked for, each with its tasks, the cheapest first."""
    if options.experiment not in (*EXPERIMENTS, "all"):
        names = ", ".join(EXPERIMENTS)
        raise InputError(f"no experiment is called {options.experiment!r}; choose from {names}")
    where = _where(options.where)
    chosen = []
    for experiment in EXPERIMENTS.values():
        if options.experiment in (experiment.name, "all"):
            tasks = experiment.select(options.full, where, options.precision)
            store.check_own_data(experiment, tasks)  # or --only-new would overlook a changed file
            if tasks:
                chosen.append((experiment, tasks))
    if not chosen:
        raise InputError("no task matches --where; `--dry-run --full` shows all their settings")
    return sorted(chosen, key=lambda pair: sum(task.seconds for task in pair[1]))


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


def _run(experiment: Experiment, tasks: list[Task], options: Namespace) -> tuple[int, int]:
    """Run the tasks that have their data, and count those that succeed and those that fail."""
    ready = [task for task in tasks if not task.missing_data()]
    records = runner.run(experiment, ready, device=options.device, scheduler=options.scheduler)
    succeeded = 0
    for task, record in zip(ready, records, strict=True):
        if record["status"] == "ok":
            succeeded += 1
        else:
            trace = runner.record_path(experiment, task)
            print(f"failed: {task}: {record['error']} (see {trace})", file=sys.stderr)
    place = f", stored in {results_dir() / experiment.name}.csv" if succeeded else ""
    print(f"{experiment.name}: {succeeded} of {len(tasks)} tasks done{place}")
    return succeeded, len(ready) - succeeded


def main(options: Namespace) -> int:
    """Run what is missing. The status is 1 if a task failed, or if none had its data."""
    if not options.scheduler:
        print(choice_in_words(options.device), flush=True)
    elif options.device:
        named_device(options.device)  # only the name can be checked here
    succeeded: dict[str, int] = {}
    failed: dict[str, int] = {}
    lacking: set[str] = set()
    for experiment, tasks in _selection(options):
        if options.only_new:
            stored = store.read(experiment.name)
            tasks = [task for task in tasks if not stored.holds(task)]
        if options.dry_run:
            _preview(experiment, tasks)
            continue
        lacking |= {name for task in tasks for name in task.missing_data()}
        succeeded[experiment.name], failed[experiment.name] = _run(experiment, tasks, options)
    if any(succeeded.get(name) for name in predictors.FITTED_TO):
        predictors.save()
    if lacking:
        names = " ".join(sorted(lacking))
        print(f"Not run, for lack of data: fetch it with `paperlib data {names}`")
    none_had_data = bool(lacking) and not any(succeeded.values())
    return int(any(failed.values()) or none_had_data)
