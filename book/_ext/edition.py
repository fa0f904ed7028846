"""Names the edition in every page's footer. It is the version in `pyproject.toml`."""

import tomllib
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx

PROJECT = Path(__file__).resolve().parents[2] / "pyproject.toml"
EDITION = tomllib.loads(PROJECT.read_text("utf-8"))["project"]["version"]


def add_footer(app: Sphinx, page: str, template: str, context: dict, _: Any) -> None:
    front = app.builder.get_relative_uri(page, app.config.root_doc)
    link = f'<a href="{front}#cite-and-reuse">Cite and reuse</a>'
    context["theme_extra_footer"] = f"<p>Version {EDITION}. {link}</p>"


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("html-page-context", add_footer)
    return {"parallel_read_safe": True}
