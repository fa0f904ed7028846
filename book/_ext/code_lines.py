"""Gives each line of code an element that knows its indent, so that it can wrap.

Left to itself, a browser goes on at the margin, which in Python reads as a new block.
In prose, only a long word of code may break, and then at its punctuation.
"""

import re
from typing import Any

from sphinx.application import Sphinx

# Pygments closes its own elements at the end of each line.
HIGHLIGHTED = re.compile(
    r'(?<=<div class="highlight"><pre><span></span>).*?(?=</pre>)', re.S
)
BRACKET = '<span class="p">(</span>'  # a better place to break than inside a name
LONG_WORD = re.compile(r'<span class="pre">([^<]{21,})</span>')
# A computed table's cells are plain text, in which a browser breaks after any hyphen.
OPTION_IN_A_CELL = re.compile(r"--[a-z][a-z-]+(?=[^<>]*</td>)")


def with_breaks(word: re.Match) -> str:
    pieces = re.sub(r"(?<=[(.,=/])(?=[^\d)])", "<wbr>", word[1])
    return f'<span class="pre fi-long">{pieces}</span>'


def wrappable(line: re.Match) -> str:
    text = re.sub(r"<[^>]*>", "", line[0])
    if not text:
        return line[0]
    indent = len(text) - len(text.lstrip(" "))
    style = f' style="--indent: {indent}"' if indent else ""
    breakable = line[0].replace(BRACKET, f"{BRACKET}<wbr>")
    return f'<span class="fi-line"{style}>{breakable}</span>'


def mark_lines(app: Sphinx, page: str, template: str, context: dict, _: Any) -> None:
    if "body" in context:
        context["body"] = HIGHLIGHTED.sub(
            lambda code: re.sub(r".+", wrappable, code[0]), context["body"]
        )
        body = LONG_WORD.sub(with_breaks, context["body"])
        context["body"] = OPTION_IN_A_CELL.sub(r'<span class="pre">\g<0></span>', body)


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("html-page-context", mark_lines)
    return {"parallel_read_safe": True}
