"""Marks one student's submission, in the same way here and on Gradescope."""

from dataclasses import dataclass, field
from pathlib import Path

import nbformat
from otter.test_files import GradingResults
from otter.test_files.exception_test import ExceptionTestFile

from . import running
from .handout import Handout, label
from .questions import MARKS, NAMES

CASE = """
@test_case(name={name!r}, points={points}, hidden=True)
def test_{name}(answers, key):
    assert is_right({name!r}, answers.get({name!r}, []), key[{name!r}]), "Not right"
"""


@dataclass
class Marked:
    answers: dict[str, list[str]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    written: str = ""


def otter_test(question: str) -> str:
    """The source of otter's test file for a question."""
    head = (
        "from otter.test_files import test_case\n"
        f"from {__package__}.questions import is_right\n"
        f"OK_FORMAT = False\nname = {question!r}\n"
    )
    cases = (CASE.format(name=n, points=p) for n, p in MARKS[question].items())
    return head + "".join(cases)


def score(
    answers: dict[str, list[str]], key: dict, sources: list[str] | None = None
) -> GradingResults:
    """Runs otter's tests, here and not in the student's kernel."""
    tests = list(map(ExceptionTestFile.from_string, sources or map(otter_test, MARKS)))
    for test in tests:
        test.run({"answers": answers, "key": key})
    return GradingResults(tests)


def files_in(folder: Path) -> list[Path]:
    """All but what Jupyter and operating systems leave behind."""
    return [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file()
        and not any(p.startswith((".", "__")) for p in path.relative_to(folder).parts)
    ]


def own_words(cells: list[tuple[str, str]], sheet: str) -> str:
    """The Markdown that the student added, wherever it is, under our headings."""
    ours, heading, lines = set(map(str.strip, sheet.splitlines())), [], []
    for kind, source in cells:
        for line in source.splitlines() if kind != "code" else []:
            if line.strip() not in ours:
                lines += [*heading, line]
                heading = []
            elif line.startswith("#"):
                heading = ["", line]
    return "\n".join(lines).strip()


def mark(
    files: list[Path], own: Handout, everyone: list[Handout], seconds: float
) -> Marked:
    notebooks = [path for path in files if path.suffix.lower() == ".ipynb"]
    if not files:
        return Marked(notes=["No submission was found."])
    if len(notebooks) != 1:
        names = ", ".join(path.name for path in notebooks or files)
        problem = "more than one notebook" if notebooks else "no notebook"
        return Marked(notes=[f"Not marked: there is {problem} among {names}."])
    try:
        notebook = nbformat.reader.reads(notebooks[0].read_text("utf-8-sig"))
        cells = [(cell.cell_type, "".join(cell.source)) for cell in notebook.cells]
    except Exception:  # nbformat raises many kinds, by what is wrong with the file
        return Marked(notes=["Not marked: the file cannot be read as a notebook."])
    # Run on this student's table, a neighbour's code could find the right answers.
    text = "\n".join(source for _, source in cells)
    if label(own.student) not in text:
        for other in everyone:
            if label(other.student) in text:
                whose = other.student.folder
                return Marked(notes=[f"Not marked: this is the hand-out of {whose}."])
    code = {n: source for n, (kind, source) in enumerate(cells, 1) if kind == "code"}
    answers, notes = running.run(code, own.table, seconds)
    if blank := [name for name in NAMES if not answers.get(name)]:
        which = "any question" if blank == NAMES else ", ".join(blank)
        notes.append(f"No answer to {which}.")
    return Marked(answers, notes, own_words(cells, own.sheet))
