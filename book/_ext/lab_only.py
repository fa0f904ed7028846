"""Leaves out of the site what the sources carry for JupyterLab alone, and the reverse.

The site has its own anchor for each heading, and alt text on each figure. Its scripts
always run, and its inputs never change.
"""

import json
import re

from docutils import nodes
from sphinx.addnodes import pending_xref
from sphinx.application import Sphinx

# As scripts/refresh.py writes it, in a page or in the JSON of a notebook.
ANCHOR = re.compile(r'<div id=\\?"[\w-]+\\?" class=\\?"fi-anchor\\?"></div>')
# A page of directives is unreadable in JupyterLab, so a notebook comments out the link.
SITE_ONLY_LINK = re.compile(r"<!--\[-->(.+?)<!--\](\([^)]+\))-->")
ADVICE = re.compile(
    r'<style>[^<]*\.(?:fi-hint|jp-)[^<]*</style>|<p class="fi-(?:hint|inputs)">.*?</p>'
)


def edit_source(app: Sphinx, name: str, source: list[str]) -> None:
    source[0] = SITE_ONLY_LINK.sub(r"[\1]\2", ANCHOR.sub("", source[0]))
    if str(app.env.doc2path(name)).endswith(".ipynb"):
        source[0] = without_stills(source[0])


def without_stills(text: str) -> str:
    notebook = json.loads(text)
    for cell in notebook["cells"]:
        if outputs := cell.get("outputs"):
            outputs[:] = [o for o in outputs if "still_of" not in o.get("metadata", {})]
    return json.dumps(notebook, indent=1)


def respell_links(app: Sphinx, page: nodes.document) -> None:
    """From JupyterLab's ``#Which-leak-is-it?`` to the site's ``#which-leak-is-it``.

    Not in the source, since code that differed from the cache's would be run again.
    """
    for link in page.findall(pending_xref):
        if name := link.get("reftargetid"):
            link["reftargetid"] = re.sub(r"[^\w-]", "", name.lower())


def remove_advice(app: Sphinx, page: nodes.document) -> None:
    for raw in page.findall(nodes.raw):
        raw[:] = [nodes.Text(ADVICE.sub("", raw.astext()))]


def remove_descriptions(app: Sphinx, page: nodes.document, name: str) -> None:
    for raw in list(page.findall(nodes.raw)):
        if '<p class="fi-alt' in raw.astext():
            raw.parent.remove(raw)


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("source-read", edit_source)
    app.connect("doctree-read", respell_links)
    app.connect("doctree-read", remove_advice)
    app.connect("doctree-resolved", remove_descriptions)
    return {"parallel_read_safe": True}
