"""Runs the last commit as nearly as it would run on Binder, without Docker.

repo2docker lists the steps of Binder's image. Those that follow its copy of the
repository are taken as listed. Those before it make an Ubuntu and a conda environment,
and are not: in their place is a virtual environment with the same Jupyter, from PyPI.
Memory is measured, not limited.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import psutil
import yaml

UV = [sys.executable, "-m", "uv", "--quiet"]
MOST_BYTES = 2e9
SECONDS_TO_START = 120
ON_PYPI = {"python": None, "nodejs": None, "jupyterhub-singleuser": "jupyterhub"}


def run(*command: str | Path, **options: object) -> str:
    done = subprocess.run(command, check=True, stdout=subprocess.PIPE, **options)
    return done.stdout.decode()


def steps_after_the_copy(dockerfile: str) -> list[str]:
    _, after = re.split(r"(?m)^COPY \S+ src/ .*$", dockerfile)
    return re.findall(r"(?m)^RUN (.*)$", after.replace("\\\n", ""))


def make_base(prefix: Path, conda_files: Path, version: str) -> None:
    """The Python packages that Binder starts with, at the versions that it locks."""
    lock = (conda_files / f"environment.py-{version}-linux-64.lock").read_text("utf-8")
    locked = re.findall(r"/([\w.-]+)-([\d.]+)-py[^/-]*#", lock)
    pins = prefix.with_name("locked.txt")
    pins.write_text("".join(f"{name}=={at}\n" for name, at in locked), "utf-8")
    listing = (conda_files / f"environment.py-{version}.yml").read_text("utf-8")
    names = [entry.split("=")[0] for entry in yaml.safe_load(listing)["dependencies"]]
    wanted = filter(None, (ON_PYPI.get(name, name) for name in names))
    run(*UV, "venv", "--python", version, prefix)
    run(*UV, "pip", "install", "--python", prefix, "--constraint", pins, *wanted)


def build(root: Path, home: Path, prefix: Path) -> dict[str, str]:
    """Takes the image's steps, and returns its environment variables."""
    tool = home.with_name("repo2docker")
    run("git", "clone", "--quiet", root, home)
    run(*UV, "venv", "--python", sys.executable, tool)
    run(*UV, "pip", "install", "--python", tool, "jupyter-repo2docker")
    user = ["--user-name=jovyan", "--user-id=1000"]
    dockerfile = run(tool / "bin" / "repo2docker", "--no-build", *user, home)
    [conda_files] = tool.glob("lib/*/site-packages/repo2docker/buildpacks/conda")
    runtime = (home / "binder" / "runtime.txt").read_text("utf-8")
    make_base(prefix, conda_files, runtime.strip().removeprefix("python-"))
    ours = ("JUPYTER", "IPYTHON", "PYTHON", "VIRTUAL_ENV", "XDG_")
    settings = {k: v for k, v in os.environ.items() if not k.startswith(ours)} | {
        "HOME": str(home),  # on Binder, the repository is the home folder
        "KERNEL_PYTHON_PREFIX": str(prefix),
        "PATH": f"{prefix / 'bin'}{os.pathsep}{os.defpath}",
    }
    for step in steps_after_the_copy(dockerfile):
        print(f"RUN {step}", flush=True)
        run("sh", "-c", step, cwd=home, env=settings)
    return settings


@contextmanager
def jupyterlab(home: Path, settings: dict[str, str]) -> Iterator[dict]:
    """A running server, as it describes itself: its `pid`, `url` and `token`."""
    command = ["jupyter-lab", "--no-browser", "--allow-root"]
    runtime = home.with_name("runtime")
    settings = settings | {"JUPYTER_RUNTIME_DIR": str(runtime)}
    log = home.with_name("jupyterlab.log")
    with (
        log.open("w") as file,
        subprocess.Popen(command, cwd=home, env=settings, stderr=file) as server,
    ):
        try:
            for _ in range(SECONDS_TO_START):
                time.sleep(1)
                with suppress(FileNotFoundError, json.JSONDecodeError):
                    path = runtime / f"jpserver-{server.pid}.json"
                    described = json.loads(path.read_text("utf-8"))
                    break
            else:
                sys.exit(f"JupyterLab did not start: see {log}.")
            yield described
        finally:
            server.terminate()


def opens_trusted(server: dict, notebook: str) -> bool:
    """JupyterLab shows the stored interactive figures only of a trusted notebook."""
    token = {"Authorization": f"token {server['token']}"}
    request = Request(f"{server['url']}api/contents/{notebook}", headers=token)
    with build_opener(ProxyHandler({})).open(request) as reply:
        cells = json.load(reply)["content"]["cells"]
    return all(c["metadata"]["trusted"] for c in cells if c["cell_type"] == "code")


def resident_bytes(processes: list[psutil.Process]) -> int:
    total = 0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            total += process.memory_info().rss
    return total


def peak_bytes(runner: subprocess.Popen, server: psutil.Process) -> int:
    """Of the server, and of all that the runner starts: a kernel and its children."""
    peak, parent = 0, psutil.Process(runner.pid)
    while runner.poll() is None:
        started = parent.children(recursive=True) + server.children(recursive=True)
        peak = max(peak, resident_bytes([server, *started]))
        time.sleep(0.05)
    return peak


def check(root: Path, folder: Path) -> None:
    shutil.rmtree(folder)
    folder.mkdir()
    home, prefix = folder / "home", folder / "notebook"
    settings = build(root, home, prefix)
    # nbval stays in our environment, so that Binder's gains nothing that it would lack.
    kernel = ["-m", "ipykernel", "install", "--name=binder", "--prefix", folder]
    kernels = {"JUPYTER_PATH": str(folder / "share" / "jupyter")}
    run(prefix / "bin" / "python", *kernel, env=settings | kernels)
    nbval = [
        sys.executable,
        "-m",
        "pytest",
        "-qq",
        "--nbval",
        "--nbval-kernel-name=binder",
    ]
    faults = []
    with jupyterlab(home, settings) as server:
        for path in sorted(home.glob("notebooks/*.ipynb")):
            notebook = path.relative_to(home).as_posix()
            if not opens_trusted(server, notebook):
                faults.append(f"{notebook} opens untrusted.")
            runner = subprocess.Popen(
                [*nbval, notebook], cwd=home, env=settings | kernels
            )
            peak = peak_bytes(runner, psutil.Process(server["pid"]))
            print(f"{notebook:<40}{peak / 1e6:5.0f} MB", flush=True)
            if runner.returncode:
                faults.append(f"{notebook} does not give its stored outputs.")
            if peak > MOST_BYTES:
                faults.append(f"{notebook} needs more memory than Binder has.")
    if faults:
        sys.exit("\n".join(faults))
