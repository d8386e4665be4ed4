"""Executing a Jupytext chapter through papermill, so that a rerun gives the same file."""

import ast
import logging
import re
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import jupytext
import nbformat
import papermill
from nbclient.exceptions import DeadKernelError

from booklib.build.kernels import Kernels
from booklib.build.portable import NO_NUMBERS
from booklib.build.single_page import write_page
from booklib.paths import BOOK_ROOT
from paperlib.errors import InputError
from paperlib.system.files import atomic

CHAPTERS = Path("book", "chapters")
FRONT_MATTER = f"---\n{NO_NUMBERS}\n---\n"
_PROMPTS = ("code_prompt_show", "code_prompt_hide")
_FOLDS = {
    "solution": "The solution in code",
    "evidence": "Checks of these answers",
    "imports": "Imports",
    "helpers": "Further functions",
    "record": "The full list",
}
_METADATA = {
    "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"},
    "language_info": {"name": "python", "file_extension": ".py", "pygments_lexer": "ipython3"},
}


def sources() -> list[Path]:
    """Every chapter's source."""
    return sorted((BOOK_ROOT / "notebooks").glob("*.py"))


def source(name: str) -> Path:
    """The source of the chapter with this name."""
    known = {path.stem: path for path in sources()}
    stem = Path(name).stem.replace("-", "_")
    if stem not in known:
        raise InputError(f"no chapter is called {name!r}; choose from {', '.join(known)}")
    return known[stem]


def _defaults(notebook: Any) -> dict[str, Any]:
    (cell,) = (cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", ()))
    lines: list[Any] = ast.parse(cell.source).body
    return {line.targets[0].id: ast.literal_eval(line.value) for line in lines}


def _typed(defaults: Mapping[str, Any], given: Mapping[str, str]) -> dict[str, Any]:
    """Check each parameter's name, and read its value as the type of its default."""
    values = {}
    for name, text in given.items():
        key = name.replace("-", "_")
        if key not in defaults:
            raise InputError(f"the chapter has no parameter {key!r}; it has {', '.join(defaults)}")
        try:
            values[key] = text if isinstance(defaults[key], str) else ast.literal_eval(text)
        except (ValueError, SyntaxError) as error:
            raise InputError(f"{key} takes a value like {defaults[key]!r}, not {text!r}") from error
    if values.get("scale", "stored") not in ("stored", "paper"):
        raise InputError(f"scale must be stored or paper, not {values['scale']!r}")
    return values


def as_in_the_book(text: str) -> str:
    """A source's Markdown as the book needs it: its links moved, and no settings for JupyterLab."""
    text = text.removeprefix(FRONT_MATTER).replace("](../book/", "](../")
    return re.sub(r"(\]\(\w+)\.py([#)])", r"\1.ipynb\2", text)


def _joined(outputs: list[Any]) -> list[Any]:
    """Where a stream was cut into pieces depends on the timing, so join them."""
    joined: list[Any] = []
    for output in outputs:
        if joined and output.output_type == "stream" and joined[-1].get("name") == output.name:
            joined[-1].text += output.text
        else:
            joined.append(output)
    return joined


def tidy(notebook: Any) -> None:
    """Drop what changes from run to run, and pass alt texts and folds on to the book."""
    notebook.metadata = nbformat.from_dict(_METADATA)
    for place, cell in enumerate(notebook.cells):
        tags, cell.id, cell.metadata = cell.metadata.get("tags", []), f"cell-{place}", {}
        for folded in _FOLDS.keys() & tags:
            # The imports print the note on changed parameters, which must stay in sight.
            hiding = "hide-input" if folded == "imports" else "hide-cell"
            tags = list(dict.fromkeys([*tags, hiding]))
            cell.metadata["mystnb"] = dict.fromkeys(_PROMPTS, _FOLDS[folded])
        if tags:
            cell.metadata["tags"] = tags
        if cell.cell_type == "markdown":
            cell.source = as_in_the_book(cell.source)
        else:
            cell.outputs = _joined(cell.outputs)
            for output in cell.outputs:
                if alt := output.get("metadata", {}).get("image/png", {}).get("alt"):
                    cell.metadata.setdefault("mystnb", {})["image"] = {"alt": alt}


def _failure(name: str, cell: Any, error: Any, parameters: Mapping[str, Any]) -> InputError:
    def as_parameter(flag: re.Match[str]) -> str:
        key = flag[1].replace("-", "_")
        return f"-p {key}" if key in parameters else flag[0]

    words = re.sub(r"(?<![\w-])--([a-z][a-z-]*)", as_parameter, error.evalue)
    cause = f"{error.ename}: {words}"
    if error.ename == "SystemExit":
        cause = f"its code called sys.exit({error.evalue})"
    return InputError(f"{name} failed in code cell {cell.execution_count}: {cause}")


def run(source: Path, parameters: Mapping[str, str], cwd: Path, kernels: Kernels) -> Any:
    """The notebook of ``source``, executed in ``cwd``. Every cell must succeed."""
    logging.getLogger("papermill").setLevel(logging.CRITICAL)  # a failure is reported once, below
    notebook = jupytext.read(source)
    defaults = _defaults(notebook)
    values = _typed(defaults, parameters)
    with tempfile.TemporaryDirectory() as folder, kernels.start(cwd) as kernel:
        nbformat.write(notebook, file := Path(folder, "chapter.ipynb"))
        try:
            # papermill lets sys.exit() pass for success, so the outputs are searched instead.
            with suppress(papermill.PapermillExecutionError):
                papermill.execute_notebook(
                    file,
                    file,
                    values,
                    kernel_name="python3",
                    language="python",
                    km=kernel,
                    progress_bar=False,
                    request_save_on_cell_execute=False,
                )
        except DeadKernelError as error:
            raise InputError(
                f"{source.stem} failed: its Python process died, perhaps for lack of memory"
            ) from error
        notebook = nbformat.read(file, 4)
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            if output.output_type == "error":
                raise _failure(source.stem, cell, output, defaults)
    tidy(notebook)
    return notebook


def write(notebook: Any, target: Path) -> None:
    """Save a notebook, whole or not at all."""
    with atomic(target) as scratch:
        nbformat.write(notebook, scratch)


def execute(source: Path, target: Path, parameters: Mapping[str, str], cwd: Path) -> None:
    """Run ``source`` and write ``target``: a notebook or, if it ends in .html, one whole page."""
    with Kernels() as kernels:
        notebook = kernels.submit(run, source, parameters, cwd, kernels).result()
    if target.suffix.lower() == ".html":
        write_page(notebook, target)
    else:
        write(notebook, target)
