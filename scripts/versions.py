"""Tests the book on other versions and another processor: all, or those named.

The stored outputs are for the pinned versions, so other versions only have to run.
"""

import os
import subprocess
import sys
from pathlib import Path

import like_binder
from numpy.lib.introspect import opt_func_info

ROOT = Path(__file__).resolve().parent.parent
UV = [sys.executable, "-m", "uv", "--quiet"]
# What Colab comes with. Installing the book must leave these as they are.
COLAB = [
    "pandas==2.2.3",
    "numpy==2.1.3",
    "ipykernel==6.17.1",
    "shap==0.52.*",
    "xgboost-cpu==3.4.*",
]
# The site and its slides are built only with the pinned versions.
UNIT_TESTS = ["tests", "--ignore=tests/book", "--ignore=tests/course/test_slides.py"]
READERS_FILES = ["tests/book/test_own_file.py", "tests/book/test_package.py"]


def run(*command: str | Path, **settings: str) -> None:
    subprocess.run(command, cwd=ROOT, env=os.environ | settings, check=True)


def folder_for(name: str) -> Path:
    folder = ROOT / "_build" / "versions" / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def test_in(folder: Path, version: str, *requirements: str | Path) -> None:
    run(*UV, "venv", "--clear", "--python", version, folder / "venv")
    python = folder / "venv" / ("Scripts" if os.name == "nt" else "bin") / "python"
    install = ["pip", "install", "--python", python, "--editable", ".[book,test]"]
    run(*UV, *install, *requirements)
    run(python, "-c", "import sklearn; sklearn.show_versions()")
    pytest = [python, "-m", "pytest", "-q", "-n", "2"]
    run(*pytest, *UNIT_TESTS)
    run(*pytest, *READERS_FILES)
    run(*pytest, "--dist=loadscope", "--nbval-lax", "--nbval-current-env", "notebooks")


def oldest() -> None:
    folder = folder_for("oldest")
    floors = folder / "floors.txt"
    floors.unlink(missing_ok=True)  # uv would keep its pins
    lowest = ["--resolution=lowest-direct", "--python-version=3.11", "-o", floors]
    run(*UV, "pip", "compile", "pyproject.toml", "--extra=book", *lowest)
    test_in(folder, "3.11", "--constraint", floors)


def colab() -> None:
    test_in(folder_for("colab"), "3.13", *COLAB)


def newest() -> None:
    test_in(folder_for("newest"), "3.15")


def binder() -> None:
    like_binder.check(ROOT, folder_for("binder"))


def processor() -> None:
    """The stored outputs hold on a processor with no AVX."""
    targets = (t for by_type in opt_func_info().values() for t in by_type.values())
    names = {name for target in targets for name in target["available"].split()}
    optional = " ".join(sorted(n for n in names if n.startswith(("X86_", "AVX"))))
    nbval = ["--dist=loadscope", "--nbval", "--nbval-current-env", "notebooks"]
    run(
        *[sys.executable, "-m", "pytest", "-q", "-n", "2", *nbval],
        OPENBLAS_CORETYPE="Nehalem",
        NPY_DISABLE_CPU_FEATURES=optional,
        NUMBA_CPU_NAME="generic",
        GLIBC_TUNABLES="glibc.cpu.hwcaps=-AVX2,-FMA,-AVX",
    )


def wheels() -> None:
    """Dry runs: each install that the README promises needs no compiler."""
    package, book = ["pyproject.toml"], ["pyproject.toml", "--extra=book"]
    pins, found = ["requirements.txt"], folder_for("wheels") / "found.txt"
    for platform, installs in {
        "x86_64-manylinux_2_28": [package, book, pins],
        "aarch64-manylinux_2_28": [package, book, pins],
        "x86_64-pc-windows-msvc": [package, book, pins],
        "aarch64-apple-darwin": [package, book, pins],
        "x86_64-apple-darwin": [package, book],
        "aarch64-pc-windows-msvc": [package],
    }.items():
        # python-calamine has no wheel there for Python 3.15.
        for minor in range(11, 15 if platform == "aarch64-pc-windows-msvc" else 16):
            promised = [each for each in installs if each is not pins or minor <= 14]
            target = [f"--python-platform={platform}", f"--python-version=3.{minor}"]
            for install in promised:
                command = ["pip", "compile", *install, *target, "--only-binary=:all:"]
                run(*UV, *command, "-o", found, MACOSX_DEPLOYMENT_TARGET="14.0")
                found.unlink()
        print(f"{platform}: resolved", flush=True)


if __name__ == "__main__":
    checks = {f.__name__: f for f in (wheels, processor, oldest, colab, newest, binder)}
    for name in sys.argv[1:] or checks:
        print(f"== {name}", flush=True)
        checks[name]()
