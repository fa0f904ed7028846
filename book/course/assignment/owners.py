"""Whose submission is this? Never ask the notebook: it may be a neighbour's."""

import re
import unicodedata
from collections.abc import Callable
from pathlib import PurePath

from .roster import Student, plain

# What each system puts before the name that the student chose, which is not trusted.
PREFIXES = [
    r"([^_]+)_(?:late_)?(\d+)_\d+_(?!attempt_)",  # Canvas: the name, and a number
    r"\d+-\d+ - (.+?) - ",  # Brightspace: the full name
    r"(.+?)_\d+_assignsubmission_",  # Moodle: the full name
    r".*?_([^_]+)_attempt_\d{4}-\d\d-\d\d",  # Blackboard: the username
]


def words(name: str) -> list[str]:
    """Without case, punctuation or accents."""
    parts = unicodedata.normalize("NFKD", name.casefold().replace(",", " ")).split()
    return ["".join(filter(str.isalpha, part)) for part in parts]


def is_handle(label: str, student: Student) -> bool:
    handles = student.id, student.folder, student.email, student.login
    return plain(label) in map(plain, handles)


def is_short_for(label: str, student: Student) -> bool:
    """A spreadsheet strips an id's zeros, and a username often starts the email."""
    if label.isdigit():
        return label.lstrip("0") == plain(student.id).lstrip("0")
    return plain(label) == plain(student.email).partition("@")[0]


def is_name(label: str, student: Student) -> bool:
    """With the surname first or last: "Lee, Zoë" is also Zoe Lee and leezoe."""
    name, given = words(student.name), "".join(words(label))
    orders = ("".join(name[k:] + name[:k]) for k in range(len(name)))
    return bool(given) and given in orders


def find(
    labels: list[str], students: list[Student], *rules: Callable[[str, Student], bool]
) -> Student | None:
    """The one student who fits, by the first rule that fits anyone."""
    for rule in rules:
        found = [s for s in students if any(rule(x, s) for x in labels if x.strip())]
        if found:
            return found[0] if len(found) == 1 else None
    return None


def of_file(path: PurePath, students: list[Student]) -> Student | None:
    """By the top of its path in the submissions' folder."""
    top = path.parts[0] if len(path.parts) > 1 else path.stem
    matches = filter(None, (re.match(each, top, re.IGNORECASE) for each in PREFIXES))
    # Any longer match reaches into the part that the student chose.
    prefix = min(matches, key=re.Match.end, default=None)
    label, *number = prefix.groups() if prefix else [top]
    if owner := find([label], students, is_handle, is_short_for, is_name):
        return owner
    # Canvas's number need not be the roster's id, so a name must not contradict it.
    possible = [s for s in students if not s.name or is_name(label, s)]
    return find(number, possible, is_handle)


def on_gradescope(metadata: dict, students: list[Student]) -> Student | None:
    """Not by name, which students can edit, nor by `id`, which is Gradescope's own."""
    users = metadata.get("users", [])
    if len(users) != 1:
        return None
    email, sid = (str(users[0].get(field) or "") for field in ("email", "sid"))
    without_email = [s for s in students if not s.email]
    return (
        find([email], students, is_handle)
        or find([sid], students, is_handle, is_short_for)
        or find([email.partition("@")[0]], without_email, is_handle)
    )
