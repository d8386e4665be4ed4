"""What the book adds to Sphinx: links between chapters, a search that works from disk, no Thebe."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from docutils import nodes

_NOT_PROSE = (nodes.literal_block, nodes.raw, nodes.comment, nodes.image)


def _links_by_label(app: Any, page: str, source: list[str]) -> None:
    """JupyterLab needs the file in a link to a label, and Sphinx the label alone."""
    source[0] = re.sub(r"\]\((?:[\w./]+\.ipynb|\.\./\w+\.md)#", "](#", source[0])


def _is_passage(node: nodes.Node) -> bool:
    is_box = isinstance(node, nodes.admonition) and {"statement", "claim"} & set(node["classes"])
    return isinstance(node, nodes.section) or bool(is_box and node["ids"])


def _words(node: nodes.Node) -> Iterator[str]:
    """The text of a passage, less that of the passages inside it."""
    for child in node.children:
        if isinstance(child, nodes.math):
            yield f"⟦{child.astext()}⟧"  # search.js sets these as formulas
        elif isinstance(child, nodes.math_block):
            yield "… "
        elif isinstance(child, nodes.Text):
            yield child.astext()
        elif not (isinstance(child, (*_NOT_PROSE, nodes.title)) or _is_passage(child)):
            yield from _words(child)
            if not isinstance(child, nodes.Inline):
                yield " "


def _write_passages(app: Any, error: Exception | None) -> None:
    """Sphinx's own search splits "3.2" in two, and fetches its excerpts, which needs a server."""
    if error:
        return
    passages = [
        {
            "url": f"{app.builder.get_target_uri(page)}#{node['ids'][0]}",
            "page": app.env.titles[page].astext(),
            "title": node[0].astext(),
            "text": " ".join("".join(_words(node)).split()),
        }
        for page in sorted(app.env.found_docs)
        for node in app.env.get_doctree(page).findall(_is_passage)
    ]
    script = f"const PASSAGES = {json.dumps(passages)};\n"
    script += Path(__file__).with_name("search.js").read_text("utf-8")
    Path(app.outdir, "_static", "book-search.js").write_text(script, "utf-8")


def _choose_scripts(app: Any, page: str, template: str, context: dict[str, Any], tree: Any) -> None:
    if page == "search":
        app.add_js_file(app.config.mathjax_path, loading_method="defer")
        app.add_js_file("book-search.js", loading_method="defer")
    # Jupyter Book adds Thebe's scripts even when it is off, and they throw on every page.
    context["script_files"][:] = [
        script
        for script in context["script_files"]
        if "thebe" not in f"{script.filename} {script.attributes.get('body', '')}".lower()
    ]


def setup(app: Any) -> dict[str, bool]:
    """Sphinx's entry point."""
    app.connect("source-read", _links_by_label)
    app.connect("html-page-context", _choose_scripts, priority=900)
    app.connect("build-finished", _write_passages)
    return {"parallel_read_safe": True}
