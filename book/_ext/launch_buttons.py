"""Launch buttons, and notebooks that install the book, once it has a public address.

The theme's own buttons are turned off. It refuses most hosts, and with no address it
points them at Jupyter Book's repository.
"""

import os
import posixpath
import re
import tomllib
from pathlib import Path

import nbformat
from hosts import Repository, repository
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.util import logging

PYPROJECT = Path(__file__).resolve().parents[2] / "pyproject.toml"
# Colab opens only what is in a repository, so the workflow pushes the copies there.
COLAB = "https://colab.research.google.com/github/{}/blob/colab/{}"
BINDER = "https://mybinder.org/v2/{}?urlpath=lab/tree/{}"
INSTALL = """\
# Installs the book's package, and the chapters' libraries, if any is missing.
from importlib.util import find_spec

needed = "{needed}"
if not all(map(find_spec, needed.split())):
    %pip install --quiet "fi-teach[book] @ {source}\""""
LINK = re.compile(
    r"\[([^\[\]]*)\]\(([\w./-]+\.(?:md|ipynb))((?:[^()\s]|\([^()\s]*\))*)\)"
)


def published() -> tuple[Repository, str]:
    """The repository that `make` was told of, and what the publisher should know."""
    if not (address := os.environ.get("REPO_URL")):
        return Repository(), ""
    try:
        found = repository(address, os.environ.get("REPO_BRANCH") or "main")
    except ValueError as fault:
        return Repository(), f"The site has no launch buttons. {fault}."
    refused = "The site has no launch buttons. Binder cannot fetch from REPO_URL."
    return found, "" if found.binder else refused


def turn_off_the_themes(app: Sphinx, config: Config) -> None:
    config.html_theme_options.update(repository_url="", launch_buttons={})


def launchers(found: Repository, notebook: str) -> list[dict[str, str]]:
    path = notebook if found.has_folders else posixpath.basename(notebook)
    on_colab = found.colab if notebook.startswith("notebooks/") else ""
    return [
        {
            "type": "link",
            "text": name,
            "tooltip": f"Launch on {name}",
            "icon": f"_static/images/{logo}",
            "url": url.format(place, path),
        }
        for name, logo, url, place in [
            ("Binder", "logo_binder.svg", BINDER, found.binder),
            ("Colab", "logo_colab.png", COLAB, on_colab),
        ]
        if place
    ]


def add_buttons(
    app: Sphinx, page: str, template: str, context: dict, _: object
) -> None:
    (found, _), buttons = published(), []
    is_notebook = context.get("page_source_suffix") == ".ipynb"
    if is_notebook and (links := launchers(found, f"{page}.ipynb")):
        group = {"type": "group", "label": "launch-buttons", "icon": "fas fa-rocket"}
        buttons.append(group | {"tooltip": "Run this notebook", "buttons": links})
    if found.page:
        link = {"type": "link", "label": "source-repository-button", "url": found.page}
        buttons.append(link | {"tooltip": "Source repository", "icon": "fas fa-code"})
    context["header_buttons"][:0] = buttons


def needed_modules() -> list[str]:
    project = tomllib.loads(PYPROJECT.read_text("utf-8"))["project"]
    # A name's first word is its module: xgboost-cpu installs xgboost.
    names = (re.match(r"\w+", r)[0] for r in project["optional-dependencies"]["book"])
    return ["fi_teach", *dict.fromkeys(names)]


def standing_alone(text: str, found: Repository) -> str:
    """The notebook, with links that work and a first cell that installs the book."""
    notebook = nbformat.reads(text, 4)

    def absolute(link: re.Match) -> str:
        words, path, anchor = link.groups()
        path = posixpath.normpath(f"notebooks/{path}")
        return f"[{words}]({found.files}/{path}{anchor})" if found.files else words

    for cell in notebook.cells:
        if found.pip:
            cell.source = re.sub(r"\n>\n> To run this notebook.*", "", cell.source)
        cell.source = LINK.sub(absolute, cell.source)  # in code too, for `show.say`
        for data in (output.get("data", {}) for output in cell.get("outputs", [])):
            if "text/markdown" in data:
                data["text/markdown"] = LINK.sub(absolute, data["text/markdown"])
    if found.pip:
        code = INSTALL.format(needed=" ".join(needed_modules()), source=found.pip)
        notebook.cells.insert(0, nbformat.v4.new_code_cell(code, id="install"))
    return nbformat.writes(notebook)


def publish_copies(app: Sphinx, error: Exception | None) -> None:
    found, note = published()
    if note:
        logging.getLogger(__name__).info(note)  # a warning would fail the build
    if found != Repository():
        for copy in Path(app.outdir).glob("_sources/notebooks/*.ipynb"):
            original = Path(app.srcdir, "notebooks", copy.name).read_text("utf-8")
            copy.write_text(standing_alone(original, found), "utf-8")


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("config-inited", turn_off_the_themes)
    app.connect("html-page-context", add_buttons, priority=600)  # after the theme's
    app.connect("build-finished", publish_copies, priority=100)  # before `offline`
    return {"parallel_read_safe": True}
