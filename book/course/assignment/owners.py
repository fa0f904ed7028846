"""Whose submission is this? Never ask the notebook: it may be a neighbour's."""

import re
import unicodedata
from collections.abc import Callable
from pathlib import PurePath

from .roster import Student, plain

# What each system puts before the name that the student chose, which is not trusted.
PREFIXES = [
    r"(.+?)_\d+_assignsubmission_",  # Moodle: the full name
    r".*?_([^_]+)_attempt_\d{4}-\d\d-\d\d",  # Blackboard: the username
    r"\d+-\d+ - (.+?) - ",  # Brightspace: the full name
    r"([^_]+)_(?:late_)?(\d+)_\d+_",  # Canvas: the name, and its own id
]


def letters(name: str) -> str:
    """A name's letters, sorted: "Lee, Zoë" is also Zoe Lee and leezoe."""
    parts = unicodedata.normalize("NFKD", name.casefold())
    return "".join(sorted(filter(str.isalpha, parts)))


def is_handle(label: str, student: Student) -> bool:
    handles = student.id, student.folder, student.email, student.login
    return plain(label) in map(plain, handles)


def is_short_for(label: str, student: Student) -> bool:
    """A spreadsheet strips an id's zeros, and a username often starts the email."""
    if label.isdigit():
        return label.lstrip("0") == plain(student.id).lstrip("0")
    return plain(label) == plain(student.email).partition("@")[0]


def is_name(label: str, student: Student) -> bool:
    return letters(label) == letters(student.name) != ""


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
    for prefix in PREFIXES:
        if match := re.match(prefix, top, re.IGNORECASE):
            labels = [label for label in match.groups() if not label.isdigit()]
            # Canvas's number need not be the roster's id, so it only settles a tie.
            named = [s for s in students if any(is_name(x, s) for x in labels)]
            if len(named) == 1:
                return named[0]
            return find([*match.groups()], named or students, is_handle, is_short_for)
    return find([top], students, is_handle, is_short_for, is_name)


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
