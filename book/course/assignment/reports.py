"""What the marker reads: the marks as a CSV file, and the written answers as a page."""

import csv
from pathlib import Path

from jinja2 import Template

from .handout import Handout
from .marking import Marked, score
from .questions import MARKS


def as_text(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def write_marks(marked: list[tuple[Handout, Marked]], path: Path) -> None:
    # Without the byte order mark, Excel garbles accented names.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        rows = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        rows.writerow(["id", "name", "email", *MARKS, "total", "notes"])
        for own, result in marked:
            who = own.student.id, own.student.name, own.student.email
            scores = score(result.answers, own.key)
            marks = [*map(scores.get_score, MARKS), scores.total]
            rows.writerow([*map(as_text, who), *marks, as_text(" ".join(result.notes))])


def write_page(marked: list[tuple[Handout, Marked]], path: Path) -> None:
    source = Path(__file__).with_name("written.html.jinja").read_text("utf-8")
    page = Template(source, autoescape=True).render(marked=marked)
    path.write_text(page, "utf-8", errors="replace")
