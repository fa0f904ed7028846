"""The time that `make book` takes and what it installs, in a new clone."""

import os
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
from built_site import ROOT

SLOW_CHAPTER = "notebooks/19-which-measure.ipynb"


def timed(name, command, folder):
    settings = os.environ | {"JUPYTER_PREFER_ENV_PATH": "1", "TQDM_DISABLE": "1"}
    start = time.perf_counter()
    subprocess.run(command, cwd=folder, env=settings, check=True, capture_output=True)
    print(f"{name:<44}{time.perf_counter() - start:5.0f} s", flush=True)


def add_to_first(kind, line, path):
    notebook = nbformat.read(path, 4)
    next(cell for cell in notebook.cells if cell.cell_type == kind).source += line
    nbformat.write(notebook, path)


def book():
    with TemporaryDirectory() as name:
        clone, make = Path(name), ["make", "book"]
        subprocess.run(["git", "clone", "--quiet", ROOT, clone], check=True)
        timed("installing", ["make", ".venv/book-installed"], clone)
        files = (path for path in (clone / ".venv").rglob("*") if not path.is_symlink())
        print(f"installed: {sum(path.stat().st_size for path in files) / 1e9:.2f} GB")
        timed("the first build", make, clone)
        in_turn = [".venv/bin/python", "scripts/refresh.py", *clone.glob("*/*.ipynb")]
        timed("the notebooks, one after another", in_turn, clone)
        timed("a build after `make clean`", ["make", "clean", "book"], clone)
        add_to_first("markdown", "\n\nChanged.", clone / SLOW_CHAPTER)
        timed("after a change to a chapter's words", make, clone)
        add_to_first("code", "\n# Changed", clone / SLOW_CHAPTER)
        timed("after a change to a slow chapter's code", make, clone)
