"""Reads the class list."""

import csv
import hashlib
import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

# Of each list of headings, a row uses the first under which it has a value.
ID = ["id", "studentid", "sid", "idnumber", "studentnumber", "orgdefinedid", "username"]
EMAIL = ["email", "emailaddress"]
NAME = ["name", "fullname", "student", "studentname"]
FIRST, LAST = ["firstname", "givenname"], ["lastname", "surname", "familyname"]
LOGIN = ["username", "sisloginid", "login"]
WINDOWS_DEVICE = r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?"


def plain(text: str) -> str:
    """Letter case and spaces do not make another id."""
    return "".join(unicodedata.normalize("NFKC", text).casefold().split())


@dataclass(frozen=True)
class Student:
    id: str
    name: str = ""
    email: str = ""
    login: str = ""

    @property
    def folder(self) -> str:
        """The id, if that is safe as a file name. Otherwise a name made from it."""
        id_ = plain(self.id)
        safe = re.sub(r"[^a-z0-9@._-]+", "-", id_)[:60].strip("._-")
        if safe == id_ and not re.fullmatch(WINDOWS_DEVICE, safe):
            return safe
        return f"{hashlib.sha256(id_.encode()).hexdigest()[:8]}-{safe}".rstrip("-")


def lines_of(path: Path) -> list[str]:
    try:
        return path.read_text("utf-8-sig").splitlines(keepends=True)
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text. Save it as CSV UTF-8.") from None


def as_heading(cell: str) -> str:
    """Without its case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", cell.casefold())


def find_header(path: Path, lines: list[str]) -> tuple[int, str]:
    """The line that has a heading for ids, and its delimiter. A title may be above."""
    for number, line in enumerate(lines):
        delimiter = max(",;\t", key=line.count)
        if {*ID, *EMAIL} & set(map(as_heading, line.split(delimiter))):
            return number, delimiter
    start = "".join(lines[:1]).strip()
    raise ValueError(f"{path} needs a column headed 'id'. It starts with {start!r}.")


def read(path: Path) -> tuple[list[Student], list[str]]:
    """The students, and notes for the teacher on how the file was read."""
    # Not `read_table`, which would turn the id 007 into a number.
    lines = lines_of(path)
    above, delimiter = find_header(path, lines)
    rows = csv.reader(lines[above:], delimiter=delimiter)
    headings = [as_heading(cell) for cell in next(rows)]
    students: dict[str, Student] = {}
    notes = []
    for row in rows:
        # Brightspace puts a # before each id.
        values = (cell.strip().removeprefix("#") for cell in row)
        cells = dict(zip(headings, values, strict=False))
        # Row by row, so that a late student with no number changes nobody else's id.
        id_, name, first, last, email, login = (
            next(filter(None, map(cells.get, names)), "")
            for names in (ID + EMAIL, NAME, FIRST, LAST, EMAIL, LOGIN)
        )
        student = Student(id_, name or f"{first} {last}".strip(), email, login)
        line = f"Line {above + rows.line_num}"
        if not id_:
            if any(cells.values()):
                notes.append(f"{line} has no id, and gets no hand-out: {row}")
        elif (twin := students.setdefault(student.folder, student)) is not student:
            if plain(twin.name + twin.email) != plain(student.name + student.email):
                raise ValueError(f"{line} of {path} gives {id_!r} to a second person.")
            notes.append(f"{line} repeats {id_!r}, who gets one hand-out.")
    if not students:
        raise ValueError(f"{path} lists no students.")
    return list(students.values()), notes
