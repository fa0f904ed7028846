"""Sets and marks the assignment. Run it from the top of the repository."""

import argparse
import signal
import sys
from importlib.util import find_spec
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser("python -m book.course.assignment", None, __doc__)
    actions = parser.add_subparsers(dest="action", required=True)
    handouts = actions.add_parser("handouts", help="make each student's hand-out")
    handouts.add_argument("roster", type=Path, help="a CSV file with an id column")
    marks = actions.add_parser("marks", help="run and mark a folder of notebooks")
    marks.add_argument("submissions", type=Path, help="the folder")
    marks.add_argument("--seconds", type=int, help="for each notebook (default: 300)")
    for action in (handouts, marks):
        where = "the folder for all that is written (default: marking)"
        action.add_argument("--out", type=Path, default="marking", help=where)
    given = parser.parse_args()
    if not find_spec("otter"):
        sys.exit('This needs otter-grader: pip install ".[book,marking]"')

    from . import commands, running

    # If we are told to stop, the bundle must still go back on the disk.
    for name in {"SIGTERM", "SIGHUP"} & set(dir(signal)):
        signal.signal(getattr(signal, name), signal.default_int_handler)
    try:
        if given.action == "handouts":
            commands.handouts(given.roster, given.out)
        else:
            seconds = given.seconds or running.SECONDS
            commands.marks(given.submissions, given.out, seconds)
    except (ValueError, OSError) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit("Stopped.")


if __name__ == "__main__":
    main()
