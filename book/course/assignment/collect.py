"""Runs inside a student's kernel, and saves the answers as text. It knows no key."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any


def texts(value: Any) -> list[str]:
    if hasattr(value, "tolist"):  # NumPy's and pandas' values
        value = value.tolist()
    if isinstance(value, list | tuple | set | frozenset):
        return [text for each in value for text in texts(each)]
    return [] if value is ... or value is None else [str(value)]


def save(variables: dict[str, Any], names: list[str], path: str) -> None:
    answers = {}
    for name in names:
        with suppress(Exception):  # one odd value must not lose the others
            answers[name] = texts(variables.get(name))
    Path(path).write_text(json.dumps(answers), "utf-8")


def limit_memory() -> None:
    """A loop that fills the memory should fail before the marker's machine does."""
    with suppress(ImportError, ValueError, OSError):  # Linux alone enforces it
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (4 * 2**30, 4 * 2**30))
