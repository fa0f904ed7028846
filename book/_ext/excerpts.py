"""Finds a chapter's figure, table or sentence by a phrase that only it has.

A slide holds the phrase and not the result. If the chapter stops saying it, the build
stops.
"""

import ast
import base64
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import nbformat
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt

Found = TypeVar("Found")
QUOTATION = re.compile(r"\{\{(.+?)\}\}")
INPUT = re.compile(r"(?m)^(.+?) = (?:[\w.]+\()?(.+?)\)?  # Input")
BETWEEN_SENTENCES = re.compile(r"(?<=[.?!])\s+(?=[A-Z`\d])")


@dataclass(frozen=True)
class Picture:
    png: bytes
    alt: str


Table = tuple[tuple[str, ...], ...]


def sentences(markdown: str) -> list[str]:
    """Plain text, but for the backticks around code."""
    page = BeautifulSoup(MarkdownIt().render(markdown), "html.parser")
    for code in page.select("code"):
        code.replace_with(f"`{code.text}`")
    blocks = (" ".join(block.text.split()) for block in page.select("p, li"))
    return [part for block in blocks for part in BETWEEN_SENTENCES.split(block)]


class Chapter:
    def __init__(self, path: Path) -> None:
        self.name, self.cells = path.stem, nbformat.read(path, 4).cells
        self.outputs = [
            (cell.source, output)
            for cell in self.cells
            for output in cell.get("outputs", [])
            if "data" in output
        ]
        texts = [cell.source for cell in self.cells if cell.cell_type == "markdown"]
        texts += [output.data.get("text/markdown", "") for _, output in self.outputs]
        self.said = [sentence for text in texts for sentence in sentences(text)]
        self.inputs = dict(INPUT.findall("\n".join(cell.source for cell in self.cells)))

    def figure(self, phrase: str) -> Picture:
        """The figure with this phrase in its alt text."""
        pictures = (
            Picture(base64.b64decode(output.data["image/png"]), image["alt"])
            for _, output in self.outputs
            if (image := output.metadata.get("image/png"))
        )
        return self._only("figure", phrase, (p for p in pictures if phrase in p.alt))

    def table(self, phrase: str) -> Table:
        """The table whose cell has this phrase in its code."""
        tables = (
            tuple(
                tuple(cell.text.strip() for cell in row.select("th, td"))
                for row in BeautifulSoup(html, "html.parser").select("tr")
            )
            for code, output in self.outputs
            if phrase in code and "<table" in (html := output.data.get("text/html", ""))
        )
        return self._only("table", phrase, tables)

    def rows(self, phrase: str) -> Table:
        """The list of rows that the code types out, below a line with this phrase."""
        below = re.escape(phrase) + r".*\n((?: +.*\n)+)"
        lists = (found for c in self.cells for found in re.findall(below, c.source))
        rows = ast.literal_eval(f"[{self._only('list', phrase, lists)}]")
        return tuple(tuple(map(str, row)) for row in rows)

    def sentence(self, phrase: str) -> str:
        return self._only("sentence", phrase, (s for s in self.said if phrase in s))

    def filled_in(self, text: str) -> str:
        """Puts in the value of each ``{{input}}``, and each ``{{phrase}}`` in full."""
        return QUOTATION.sub(
            lambda q: self.inputs.get(q[1]) or self.sentence(q[1]), text
        )

    def _only(self, kind: str, phrase: str, matches: Iterable[Found]) -> Found:
        found = set(matches)
        if len(found) != 1:
            raise ValueError(
                f"A slide needs one {kind} with {phrase!r}, but {self.name} has "
                f"{len(found)}. Change the slide, in book/course/slides."
            )
        return found.pop()
