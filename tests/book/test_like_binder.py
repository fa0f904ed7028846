"""The parts of the Binder check that could pass by seeing nothing."""

import subprocess
import sys

import psutil
from like_binder import peak_bytes, steps_after_the_copy


def test_only_the_steps_after_the_whole_repository_is_copied_are_taken():
    dockerfile = (
        "COPY --chown=1:1 src/binder/a.txt /home/a.txt\nRUN before\n"
        "COPY --chown=1:1 src/ /home/\nUSER me\nRUN one && \\\ntwo\nRUN three\n"
    )
    assert steps_after_the_copy(dockerfile) == ["one && two", "three"]


def test_the_peak_counts_the_server_and_what_a_kernel_starts():
    def started(code):
        return (
            f"import subprocess, sys; subprocess.run([sys.executable, '-c', {code!r}])"
        )

    worker = "import time; held = b'x' * 200_000_000; time.sleep(1)"
    server = "held = b'x' * 100_000_000; print(flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", server], **pipes) as serving:
        serving.stdout.readline()
        runner = subprocess.Popen([sys.executable, "-c", started(started(worker))])
        peak = peak_bytes(runner, psutil.Process(serving.pid))
        serving.communicate(b"\n")
    assert 300e6 < peak < 400e6
