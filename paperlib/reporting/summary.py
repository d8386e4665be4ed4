"""Results as text, as a table in a notebook, and as JSON."""

import html
import math
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np

Line = tuple[str, str]  # a heading and its text
Lines = list[Line]


class Summary:
    """Shows ``lines()`` as aligned text in a terminal, and as a table in a notebook."""

    def lines(self) -> Lines:
        """What to show."""
        raise NotImplementedError

    def __repr__(self) -> str:
        lines, shown = self.lines(), []
        width = max(len(heading) for heading, _ in lines) + 2
        wrapper = textwrap.TextWrapper(100, break_long_words=False, break_on_hyphens=False)
        wrapper.subsequent_indent = "".ljust(width)
        for heading, text in lines:
            wrapper.initial_indent = heading.ljust(width)
            shown.append(wrapper.fill("".join(c if c.isprintable() else " " for c in text)))
        return "\n".join(shown)

    def _repr_html_(self) -> str:
        def cell(tag: str, text: str) -> str:
            # In its own element, a dollar sign cannot pair up with another into a formula.
            safe = html.escape(text).replace("$", "<span>$</span>")
            return f'<{tag} style="text-align: left; vertical-align: top">{safe}</{tag}>'

        rows = "".join(f"<tr>{cell('th', h)}{cell('td', text)}</tr>" for h, text in self.lines())
        return f'<table class="summary tex2jax_ignore mathjax_ignore">{rows}</table>'


def for_json(value: Any) -> Any:
    """A value as JSON can hold it. Infinity becomes ``None``."""
    if isinstance(value, dict):
        return {key: for_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [for_json(item) for item in value]
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not math.isfinite(value) else value


def joined(texts: Sequence[str], most: int) -> str:
    """The first few texts, and how many more there are."""
    more = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + more


def listed(names: Sequence[Any], most: int = 5) -> str:
    """:func:`joined` for users' names, each in quotes."""
    return joined([repr(name) for name in names], most)
