"""One student's hand-out: the sheet, the table and the answers."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nbformat
from jinja2 import Template

from . import secret, table, tree
from .roster import Student

KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


@dataclass
class Handout:
    student: Student
    sheet: str
    table: str
    key: dict[str, Any]

    def notebook(self) -> nbformat.NotebookNode:
        """The sheet's Python blocks become code cells, and +++ divides Markdown."""
        cells = []
        for k, text in enumerate(re.split(r"(?s)```python\n(.*?)```", self.sheet)):
            new = nbformat.v4.new_code_cell if k % 2 else nbformat.v4.new_markdown_cell
            for source in filter(str.strip, text.split("+++")):
                cells.append(new(source.strip(), id=f"cell-{len(cells)}"))
        return nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": KERNEL})


def label(student: Student) -> str:
    return f"This is the hand-out of `{student.folder}`."


def arguments(settings: dict[str, Any]) -> str:
    return ", ".join(f"{name}={value}" for name, value in settings.items())


def make(student: Student, stretched: bytes) -> Handout:
    own_tree = tree.draw(secret.generator(stretched, student.folder, "tree"))
    rows, answers = table.draw(secret.generator(stretched, student.folder, "table"))
    template = Template(Path(__file__).with_name("sheet.md.jinja").read_text("utf-8"))
    sheet = template.render(
        label=label(student),
        tree=own_tree.drawing(),
        forest=arguments(table.FOREST),
        folds=arguments(table.FOLDS),
    )
    text = rows.to_csv(index=False, lineterminator="\n")
    return Handout(student, sheet, text, own_tree.answers() | answers)


def write(handouts: list[Handout], folder: Path) -> None:
    """Refuses to change a table, which its student may already have."""
    for each in handouts:
        old = folder / each.student.folder / "table.csv"
        if old.exists() and old.read_text("utf-8") != each.table:
            raise ValueError(
                f"{old} was made with another secret, or another version of the book. "
                f"Nothing was changed. To start afresh, delete {folder}."
            )
    for each in handouts:
        own = folder / each.student.folder
        own.mkdir(parents=True, exist_ok=True)
        (own / "table.csv").write_text(each.table, "utf-8")
        nbformat.write(each.notebook(), own / "assignment.ipynb")
