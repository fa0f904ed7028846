"""Runs a student's code in a kernel of its own, and brings back only text.

otter's own runner is not used: it puts the tests, and so the key, in the student's
kernel, and has no time limit outside Docker.
"""

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from queue import Empty
from subprocess import DEVNULL
from tempfile import TemporaryDirectory

from jupyter_client import KernelManager
from jupyter_client.kernelspec import KernelSpecManager

from .questions import NAMES

SECONDS = 300
RESTARTS = 3
COLLECT = Path(__file__).with_name("collect.py").read_text("utf-8")
# The marker's other variables may hold passwords.
INHERITED = ["PATH", "HOME", "LANG", "SYSTEMROOT", "USERPROFILE", "TEMP"]
SETTINGS = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    # A forgotten `%pip install` must not change the marker's packages.
    "PIP_DRY_RUN": "1",
    "PIP_NO_INDEX": "1",
}


class Lost(Exception):
    """The kernel died, or will not stop."""


class Kernel:
    def __init__(self, manager: KernelManager):
        self.manager, self.client = manager, manager.client()

    def reply(self, seconds: float) -> dict | None:
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            with suppress(Empty):
                message = self.client.get_shell_msg(timeout=0.2)
                if message["msg_type"] == "execute_reply":
                    return message["content"]
            if not self.manager.is_alive():
                raise Lost("crashed Python")
        return None

    def run(self, code: str, seconds: float) -> str | None:
        """What went wrong, if anything did."""
        self.client.execute(code, allow_stdin=False, stop_on_error=False)
        if (reply := self.reply(seconds)) is None:
            self.manager.interrupt_kernel()
            if self.reply(min(seconds, 10)) is None:
                raise Lost("ran too long, and was stopped")
            return "ran too long, and was stopped"
        if any(p.get("source") == "ask_exit" for p in reply.get("payload", [])):
            raise Lost("quit Python")
        return None if reply["status"] == "ok" else f"raised {reply.get('ename')!s:.40}"

    def call(self, line: str) -> None:
        """Calls a function of collect.py, out of the way of the student's names."""
        code = f"{COLLECT}\n{line}"
        scope = "{'variables': __import__('builtins').globals()}"
        self.run(f"__import__('builtins').exec({code!r}, {scope})", 30)


@contextmanager
def started(folder: Path) -> Iterator[Kernel]:
    # With no folders to search, the kernel is this Python, whatever else is installed.
    manager = KernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    env = {name: os.environ[name] for name in INHERITED if name in os.environ}
    env |= SETTINGS | {"IPYTHONDIR": str(folder / ".ipython")}
    manager.start_kernel(cwd=folder, env=env, stdout=DEVNULL, stderr=DEVNULL)
    kernel = Kernel(manager)
    try:
        kernel.client.start_channels(hb=False)
        kernel.client.wait_for_ready(timeout=120)
        kernel.client.iopub_channel.stop()  # or endless printing would pile up here
        kernel.call("limit_memory()")
        yield kernel
    finally:
        kernel.client.stop_channels()
        manager.shutdown_kernel(now=True)


def saved_answers(path: Path) -> dict[str, list[str]]:
    """The student's code could have written anything there."""
    try:
        saved = json.loads(path.read_text("utf-8"))
        return {name: [str(text) for text in saved.get(name, [])] for name in NAMES}
    except (OSError, ValueError, TypeError, AttributeError):
        return {}


def run(
    cells: dict[int, str], table: str, seconds: float
) -> tuple[dict[str, list[str]], list[str]]:
    """The answers, and what went wrong. A bad cell costs only what depends on it.

    A cell may use half of the time that is left, so some is left for the next. If it
    takes the kernel with it, the notebook starts again without that cell.
    """
    problems: dict[int, str | None] = {}
    cells, end, number = dict(cells), time.monotonic() + seconds, 0
    for _ in range(1 + RESTARTS):
        with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            Path(folder, "table.csv").write_text(table, "utf-8")
            saved = Path(folder, "answers.json")
            try:
                with started(Path(folder)) as kernel:
                    for number, code in cells.items():
                        allowed = max((end - time.monotonic()) / 2, 2)
                        problems[number] = kernel.run(code, allowed)
                    kernel.call(f"save(variables, {NAMES!r}, {str(saved)!r})")
            except Lost as lost:
                problems[number] = str(lost)
                cells.pop(number, None)
                continue
            finally:
                answers = saved_answers(saved)
        break
    return answers, [f"Cell {n} {what}." for n, what in problems.items() if what]
