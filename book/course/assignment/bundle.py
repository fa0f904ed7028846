"""The bundle for Gradescope. It holds the only copy of the key, and not the secret."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZipFile

from otter.generate import main as generate

from .handout import Handout
from .marking import otter_test
from .questions import MARKS
from .roster import Student

HERE = Path(__file__).resolve().parent
KEY = "key.json"
# Students import fi_teach, so the bundle carries it, and installs it with our pins.
BOOK = ["pyproject.toml", "requirements.txt", "README.md", "LICENSE"]
REQUIREMENTS = """\
-c /autograder/source/fi-teach/requirements.txt
/autograder/source/fi-teach[book]
"""
ENTRY = """\
from pathlib import Path

from assignment.gradescope import main

main(Path(__file__).resolve().parent.parent)
"""


def write(handouts: list[Handout], path: Path) -> None:
    root = HERE.parents[2]
    with TemporaryDirectory() as folder:
        made, requirements = Path(folder, "made.zip"), Path(folder, "requirements.txt")
        requirements.write_text(REQUIREMENTS)
        for question in MARKS:
            test = otter_test(question).replace(__package__, "assignment")
            Path(folder, f"{question}.py").write_text(test)
        generate(
            tests_dir=folder,
            output_path=str(made),
            requirements=str(requirements),
            python_version="{}.{}".format(*sys.version_info),
            no_config=True,
            no_environment=True,
        )
        with ZipFile(made) as otters, ZipFile(path, "w", ZIP_DEFLATED) as bundle:
            for name in otters.namelist():
                ours = name == "run_otter.py"
                bundle.writestr(name, ENTRY if ours else otters.read(name))
            bundle.writestr(KEY, json.dumps([asdict(each) for each in handouts]))
            for file in HERE.glob("*.py"):
                bundle.write(file, f"assignment/{file.name}")
            package = [f for f in (root / "fi_teach").rglob("*") if f.is_file()]
            for file in [*package, *(root / name for name in BOOK)]:
                if "__pycache__" not in file.parts:
                    bundle.write(file, "fi-teach" / file.relative_to(root))


def handouts_in(key: bytes) -> list[Handout]:
    return [
        Handout(**each | {"student": Student(**each["student"])})
        for each in json.loads(key)
    ]


@contextmanager
def off_the_disk(path: Path) -> Iterator[bytes]:
    """Holds a file in memory, where a notebook cannot simply open it."""
    data = path.read_bytes()
    path.unlink()
    try:
        yield data
    finally:
        path.write_bytes(data)
