"""Marks one student's submission, in the same way here and on Gradescope."""

from dataclasses import dataclass, field
from pathlib import Path, PurePath
from zipfile import ZipFile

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


def is_litter(path: PurePath) -> bool:
    """What Jupyter and operating systems leave behind."""
    return any(part.startswith((".", "__")) for part in path.parts)


def files_in(folder: Path) -> list[Path]:
    files = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return [path for path in files if not is_litter(path.relative_to(folder))]


def notebooks_in(path: Path) -> list[bytes]:
    """A hand-out is a folder, so some students send it back as a zip."""
    if path.suffix.lower() != ".zip":
        return [path.read_bytes()] if path.suffix.lower() == ".ipynb" else []
    with ZipFile(path) as archive:
        return [
            archive.read(name)
            for name in archive.namelist()
            if name.lower().endswith(".ipynb") and not is_litter(PurePath(name))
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
    if not files:
        return Marked(notes=["No submission was found."])
    try:
        notebooks = {data for path in files for data in notebooks_in(path)}
        if len(notebooks) != 1:
            names = ", ".join(f"{path.parent.name}/{path.name}" for path in files)
            problem = "more than one notebook" if notebooks else "no notebook"
            return Marked(notes=[f"Not marked: there is {problem} among {names}."])
        notebook = nbformat.reader.reads(notebooks.pop().decode("utf-8-sig"))
        cells = [(cell.cell_type, "".join(cell.source)) for cell in notebook.cells]
    except Exception:  # nbformat and zipfile raise many kinds, by what is wrong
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
