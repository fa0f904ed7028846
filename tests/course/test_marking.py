"""The two commands and the bundle, on notebooks such as students hand in."""

import csv
import io
import json
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from fractions import Fraction
from zipfile import ZipFile

import nbformat
import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup

pytest.importorskip("otter", reason="it is in the extra `marking`")

from book.course.assignment import (
    bundle,
    collect,
    commands,
    gradescope,
    handout,
    marking,
    questions,
    running,
)
from book.course.assignment.questions import MARKS, NAMES
from book.course.assignment.roster import Student

SECRET = "only-for-tests-4fK9zQ27xW"
WRITTEN = "<script>alert(1)</script> Deep trees fit noise."
OTHERS = ["copier", "broken", "garbled", "twice", "pdf", "=missing"]


def typed(own):
    return [f"{name} = {own.key[name]!r}" for name in NAMES]


def save(path, cells):
    """A string stands for a code cell."""
    cells = [nbformat.v4.new_code_cell(c) if isinstance(c, str) else c for c in cells]
    path.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(nbformat.v4.new_notebook(cells=cells), path)


def filled_in(own):
    """The real sheet, with some answers typed and one computed from the table."""
    cells = own.notebook().cells
    for cell in cells:
        for name, line in zip(NAMES, typed(own), strict=True):
            cell.source = re.sub(rf"(?m)^{name} = .*", line, cell.source)
    cells[-1].source = WRITTEN
    return [*cells, "n_patients = X[patient_features[0]].nunique()"]


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("course")
    (folder / "roster.csv").write_text("ID,Name,Email\n007,Zoe One,zo1@example.com\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "stdin", io.StringIO(SECRET + "\n"))
        patch.setenv("LOKY_MAX_CPU_COUNT", "1")
        commands.handouts(folder / "roster.csv", folder)
    return folder


@pytest.fixture(scope="module")
def own(out):
    (only,) = bundle.handouts_in(ZipFile(out / "autograder.zip").read("key.json"))
    return only


@pytest.fixture(scope="module")
def marked(own, tmp_path_factory):
    """A class that shares one table, so that copying would pay if it went unseen."""
    out = tmp_path_factory.mktemp("class")
    everyone = [own]
    for student in (Student(id_, email=f"{id_}@example.com") for id_ in OTHERS):
        sheet = own.sheet.replace(handout.label(own.student), handout.label(student))
        everyone.append(replace(own, student=student, sheet=sheet))
    bundle.write(everyone, out / "autograder.zip")
    (out / "written.html").write_text("an earlier run's answers")
    folder = out / "submissions"
    for name in ("assignment.ipynb", ".ipynb_checkpoints/old.ipynb"):
        save(out / "sent" / "007" / name, [] if "old" in name else filled_in(own))
    shutil.make_archive(folder / "onezoe_55_901_work", "zip", out / "sent")
    save(folder / "Task_copier_attempt_2026-03-01_007.ipynb", filled_in(own))
    # The first cell fails if it can see a key, or the marker's variables.
    looks = f"""import os
assert not {{"autograder.zip", "written.html"}} & set(os.listdir({str(out)!r}))
assert "A_PASSWORD" not in os.environ and "key.json" not in os.listdir()"""
    bad = ["1 / 0", "def (", "input()", "exit()", "gini_1 = 0.999\ndel n_patients"]
    save(folder / "broken" / "a.ipynb", [looks, *typed(own), *bad])
    save(folder / "broken" / ".ipynb_checkpoints" / "a-checkpoint.ipynb", [])
    (folder / "garbled.ipynb").write_text('{"cells": [')
    save(folder / "twice" / "a.ipynb", [])
    save(folder / "twice" / "b.ipynb", ["gini_1 = 0.3"])
    (folder / "pdf.pdf").write_text("%PDF")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("A_PASSWORD", "x")
        commands.marks(folder, out, running.SECONDS)
    with (out / "marks.csv").open(encoding="utf-8-sig", newline="") as file:
        return out, {row["id"]: row for row in csv.DictReader(file)}


def test_the_secret_is_written_nowhere_and_students_get_two_files(out):
    files = [path for path in out.rglob("*") if path.is_file()]
    archive = ZipFile(out / "autograder.zip")
    contents = [
        *(p.read_bytes() for p in files),
        *map(archive.read, archive.namelist()),
    ]
    assert not any(SECRET.encode() in each for each in contents)
    names = {path.name for path in (out / "handouts" / "007").iterdir()}
    assert names == {"assignment.ipynb", "table.csv"}


def test_git_ignores_what_is_written(out):
    subprocess.run(["git", "init", "-q"], cwd=out, check=True)
    status = subprocess.check_output(["git", "status", "--short"], cwd=out, text=True)
    assert status == "?? roster.csv\n"


def test_a_right_notebook_gets_full_marks(marked):
    row = marked[1]["007"]
    assert [row[question] for question in MARKS] == list("33223223")
    assert (row["total"], row["notes"]) == ("20", "")


def test_broken_cells_lose_only_their_own_marks_and_no_key_is_in_reach(marked):
    out, rows = marked
    assert [rows["broken"][question] for question in MARKS] == list("23222223")
    assert rows["broken"]["notes"] == (
        "Cell 18 raised ZeroDivisionError. Cell 19 raised SyntaxError. "
        "Cell 20 raised StdinNotImplementedError. Cell 21 quit Python. "
        "No answer to n_patients."
    )
    assert ZipFile(out / "autograder.zip").testzip() is None


@pytest.mark.parametrize(
    ("id_", "reason"),
    [
        ("copier", "the hand-out of 007"),
        ("garbled", "cannot be read"),
        ("twice", "more than one notebook"),
        ("pdf", "no notebook"),
        ("'=missing", "No submission"),  # a spreadsheet would run it without the '
    ],
)
def test_a_row_with_no_marks_says_why(marked, id_, reason):
    assert marked[1][id_]["total"] == "0"
    assert reason in marked[1][id_]["notes"]


def test_the_written_answers_are_collected_as_text(marked):
    page = BeautifulSoup((marked[0] / "written.html").read_text("utf-8"), "html.parser")
    (heading,) = page.section.find_all("h3")
    assert heading.text.startswith("3c.")
    assert [p.text for p in heading.find_next_siblings()] == [WRITTEN]
    assert len(page.find_all("section")) == 1 + len(OTHERS)


def test_endless_and_fatal_cells_are_passed_over():
    cells = [
        "gini_1 = 1",
        "import os; os._exit(1)",
        "import time\nwhile True: print('x'); time.sleep(0.01)",
        "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN); time.sleep(1e6)",
        "gini_2 = gini_1 + 1",
    ]
    answers, notes = running.run(dict(enumerate(cells, 1)), "", seconds=0)
    assert (answers["gini_1"], answers["gini_2"]) == (["1"], ["2"])
    assert notes == [
        "Cell 2 crashed Python.",
        "Cell 3 ran too long, and was stopped.",
        "Cell 4 ran too long, and was stopped.",
    ]


@pytest.mark.parametrize(
    ("name", "right", "accepted", "refused"),
    [
        (
            "gini_1",
            24 / 49,
            [Fraction(24, 49), "24 / 49", 0.490, np.float32(0.4898), "0,49", "48.98%"],
            [0.5, 0.48, ..., None, "", "1/0", "1e999999999", np.nan, [0.49, 0.3], {}],
        ),
        ("n_patients", 31, [31.0, "31", np.int64(31), np.array([31])], [30, 31.4]),
        (
            "leak_feature",
            ["kt4"],
            [" KT4 ", "`kt4`", ["kt4"], pd.Index(["kt4"])],
            ["kt", ["kt4", "bd2"], "kt4 or bd2", [], pd.DataFrame({"kt4": [1]})],
        ),
        (
            "copy_features",
            ["kt4", "bd2"],
            [("BD2", "kt4"), {"kt4", "bd2"}, "bd2 and kt4", pd.Series(["kt4", "bd2"])],
            [["kt4", ...], ["kt4", "kt4"], ["kt4", "bd2", "mm3"]],
        ),
    ],
)
def test_sensible_forms_count_and_hedging_does_not(own, name, right, accepted, refused):
    def earns(value):
        return marking.score(
            {name: collect.texts(value)}, own.key | {name: right}
        ).total

    assert [value for value in accepted if not earns(value)] == []
    assert [value for value in refused if earns(value)] == []


@pytest.fixture
def autograder(marked, tmp_path):
    """Gradescope's folders, as its documentation lays them out."""
    shutil.unpack_archive(marked[0] / "autograder.zip", tmp_path / "source")
    (tmp_path / "results").mkdir()
    return tmp_path


def submit(autograder, email, cells):
    save(autograder / "submission" / "assignment.ipynb", cells)
    metadata = {"users": [{"email": email, "id": 7, "name": "Zoe One"}]}
    (autograder / "submission_metadata.json").write_text(json.dumps(metadata))


def results(autograder):
    return json.loads((autograder / "results" / "results.json").read_text())


def test_the_unpacked_bundle_marks_a_submission(autograder, own):
    key = str(autograder / "source" / "key.json")
    looks = f"import os; assert not os.path.exists({key!r})"
    submit(autograder, "zo1@example.com", [looks, *typed(own), "leak_feature = 'x'"])
    assert "source/run_otter.py" in (autograder / "source/run_autograder").read_text()
    subprocess.run([sys.executable, "source/run_otter.py"], cwd=autograder, check=True)
    tests = results(autograder)["tests"]
    assert [test["score"] for test in tests] == [3, 3, 2, 0, 3, 2, 2, 3]
    assert {test["visibility"] for test in tests} == {"after_published"}
    assert results(autograder)["output"] == "Every answer was found."
    assert own.key["leak_feature"][0] not in json.dumps(tests)


@pytest.mark.parametrize(
    ("email", "reason"),
    [("copier@example.com", "hand-out of 007"), ("new@example.com", "class list")],
)
def test_on_gradescope_anothers_notebook_earns_nothing(
    autograder, own, email, reason, monkeypatch
):
    submit(autograder, email, filled_in(own))
    monkeypatch.setitem(sys.modules, "assignment.questions", questions)
    gradescope.main(autograder)
    outcome = results(autograder)
    assert sum(test["score"] for test in outcome.get("tests", [outcome])) == 0
    assert reason in outcome["output"]
