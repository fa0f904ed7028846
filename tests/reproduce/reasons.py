"""The tests of the book's reasons and its assignment that `make test` leaves out."""

import subprocess
import sys

import chapters
from reporting import check, heading


def reasons():
    heading("The slow tests of the book's reasons, and of the assignment")
    command = [sys.executable, "-m", "pytest", "-q", "-n", "2", "-m", "slow"]
    command += ["tests/reasons", "tests/course"]
    status = subprocess.run(command, cwd=chapters.ROOT).returncode
    check("slow reasons: pytest's exit status", status, "zero", status == 0)
