"""An executed chapter as one HTML file that loads nothing from outside."""

import re
from html import escape
from importlib.resources import files
from pathlib import Path
from typing import Any

from markdown_it import MarkdownIt
from mdit_py_plugins.colon_fence import colon_fence_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.myst_blocks import myst_block_plugin

from paperlib.system.files import atomic

_STYLE = """
:root { color-scheme: light dark; font: 1rem/1.55 system-ui, sans-serif; }
body { max-width: 46rem; margin: auto; padding: 1rem; overflow-wrap: break-word; }
img { max-width: 100%; background: white; }
pre { white-space: pre-wrap; font-size: 0.8rem; }
pre.code { background: #8882; padding: 0.6rem; }
aside { border-left: 4px solid #0072b2; padding-left: 0.8rem; }
summary { cursor: pointer; opacity: 0.75; }
table { border-collapse: collapse; }
th, td { padding: 0.2rem 0.6rem; border-bottom: 1px solid #8884; text-align: left; }
"""


def _folded(title: str, content: str) -> str:
    return f"<details><summary>{title}</summary>{content}</details>"


def _box(_: Any, tokens: Any, place: int, *__: Any) -> str:
    kind, _, title = tokens[place].info.strip().partition(" ")
    title = _MYST.renderInline(title)
    body = _MYST.render(re.sub(r"\A(:\w+:.*\n)+", "", tokens[place].content))
    if kind == "{dropdown}":
        return _folded(title, body)
    return f"<aside><p><b>{title}</b></p>{body}</aside>"


def _link(_: Any, tokens: Any, place: int, *__: Any) -> str:
    """The rest of the book is not in this file, so only links to the web lead anywhere."""
    target = tokens[place].attrs["href"]
    return f'<a href="{escape(target)}">' if target.startswith("https://") else "<a>"


def _formula(source: str, options: dict[str, Any]) -> str:
    return (r"\[{}\]" if options["display_mode"] else r"\({}\)").format(escape(source))


_MYST = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")
_MYST.use(colon_fence_plugin).use(myst_block_plugin).use(dollarmath_plugin, renderer=_formula)
_MYST.add_render_rule("colon_fence", _box)
_MYST.add_render_rule("link_open", _link)
_MYST.add_render_rule("myst_target", lambda *_: "")


def _output(output: Any) -> str:
    data = output.get("data", {})
    if "image/png" in data:
        about = output.metadata.get("image/png", {})
        sized = "".join(f' {k}="{escape(str(about[k]))}"' for k in ("alt", "width") if k in about)
        return f'<img{sized} src="data:image/png;base64,{data["image/png"]}">'
    if "text/markdown" in data:
        return str(_MYST.render(data["text/markdown"]))
    text = output.get("text") or data.get("text/plain", "")
    return str(data.get("text/html") or f"<pre>{escape(text)}</pre>")


def _cell(cell: Any) -> str:
    if cell.cell_type == "markdown":
        return str(_MYST.render(cell.source))
    tags, outputs = cell.metadata.get("tags", []), "".join(map(_output, cell.outputs))
    code = "" if "remove-input" in tags else f'<pre class="code">{escape(cell.source)}</pre>'
    if "hide-cell" in tags:
        return _folded("Code", code + outputs)
    return (_folded("Code", code) if "hide-input" in tags else code) + outputs


def write_page(notebook: Any, target: Path) -> None:
    """Write the page. MathJax is embedded if there is a formula."""
    body = "\n".join(map(_cell, notebook.cells))
    title = re.search(r"<h1>([^<]*)", body)
    if 'class="math' in body:
        mathjax = files("sphinx-mathjax-offline") / "static" / "mathjax" / "tex-svg-full.js"
        body += f"<script>{mathjax.read_text('utf-8')}</script>"
    with atomic(target) as scratch:
        scratch.write_text(
            '<!doctype html><html lang="en"><meta charset="utf-8">'
            '<meta name="viewport" content="width=device-width, initial-scale=1">'
            f"<title>{title[1] if title else escape(target.stem)}</title>"
            f"<style>{_STYLE}</style>{body}</html>",
            "utf-8",
        )
