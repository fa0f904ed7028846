"""Re-executes notebooks in place: all of them, or those named on the command line.

It stores nothing that differs between runs, and derives from each cell's tags and
output the metadata that the book and JupyterLab need. It also writes an anchor above
each heading, and respells links for JupyterLab. The pages in book/ get the same when
named, or when nothing is. An interactive figure that has changed gets a new still
picture, which needs Chromium.
"""

import base64
import json
import re
import sys
import time
from collections import Counter
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbformat import NotebookNode
from stills import add_stills, stills_in

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("book/*.md"), *ROOT.glob("book/course/*.md")])
METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}
ANCHOR = re.compile(r'<div id="[\w-]+" class="fi-anchor"></div>\n*')
INTO_A_NOTEBOOK = re.compile(r"\]\(([\w./-]+\.ipynb)#([^)\s]+)\)")
SAFE_IN_A_LINK = re.compile(r"[\w,.:?'-]+", re.ASCII)
# Fenced code is matched too, so that a comment in it is not taken for a heading.
CODE_OR_HEADING = re.compile(r"^(```+)[^`]*?$.*?^\1$|^#{1,3} ([^\n]+)", re.M | re.S)


def refresh(path: Path) -> None:
    if path.suffix == ".md":
        text = anchored(path.read_text("utf-8"), Counter())
        path.write_text(with_labs_names(text, path.parent), "utf-8")
        return
    notebook = nbformat.read(path, as_version=4)
    link_up(notebook, path)  # first, since code can say a link too
    earlier = stills_in(notebook)
    NotebookClient(notebook, kernel_name="python3", record_timing=False).execute()
    notebook.metadata = METADATA
    for cell in notebook.cells:
        if cell.cell_type == "code":
            tidy(cell)
    add_stills(notebook, earlier)
    # In one step, since another refresh may be reading this notebook's headings.
    nbformat.write(notebook, draft := path.with_suffix(".tmp"))
    draft.replace(path)


def link_up(notebook: NotebookNode, path: Path) -> None:
    used: Counter[str] = Counter()
    for cell in notebook.cells:
        # With a bare "#name", JupyterLab looks only in the cells that it has drawn.
        text = cell.source.replace("](#", f"]({path.name}#")
        if cell.cell_type == "markdown":
            text = anchored(text, used)
        cell.source = with_labs_names(text, path.parent)


def slug(heading: str) -> str:
    """A heading's name on the site, from its words or from its name in JupyterLab."""
    return re.sub(r"[^\w-]", "", heading.strip().lower().replace(" ", "-"))


def with_labs_names(markdown: str, folder: Path) -> str:
    """The text, with each link into a notebook naming its heading as JupyterLab does.

    An anchor is not enough there: in a notebook that it has only just opened,
    JupyterLab knows the headings but has not drawn the anchors.
    """

    def renamed(link: re.Match) -> str:
        cells = json.loads((folder / link[1]).read_text("utf-8"))["cells"]
        prose = ("".join(c["source"]) for c in cells if c["cell_type"] == "markdown")
        for _, heading in CODE_OR_HEADING.findall("\n".join(prose)):
            name = heading.strip().replace("`", "").replace(" ", "-")
            if slug(name) == slug(link[2]) and SAFE_IN_A_LINK.fullmatch(name):
                return f"]({link[1]}#{name})"
        return link[0]

    return INTO_A_NOTEBOOK.sub(renamed, markdown)


def anchored(markdown: str, used: Counter[str]) -> str:
    """The text, with each heading's name on the site written above it.

    A link says ``#take-aways``, as MyST and GitHub name a heading. JupyterLab names it
    ``#Take-aways``, and would not find it.
    """

    def with_anchor(found: re.Match) -> str:
        if found[2] is None:
            return found[0]
        stem = slug(found[2])
        name = f"{stem}-{used[stem]}" if used[stem] else stem
        used[stem] += 1
        return f'<div id="{name}" class="fi-anchor"></div>\n\n{found[0]}'

    return CODE_OR_HEADING.sub(with_anchor, ANCHOR.sub("", markdown))


def tidy(cell: NotebookNode) -> None:
    tags = cell.metadata.get("tags", [])
    cell.metadata = {"tags": tags} if tags else {}
    if "remove-input" in tags or "hide-input" in tags:
        cell.metadata.jupyter = {"source_hidden": True}
    for output in cell.outputs:
        if image := output.get("metadata", {}).get("image/png"):
            # The book reads alt text from the cell, not from the output.
            cell.metadata.mystnb = {"image": {"alt": image["alt"]}}
            for name in [t.removeprefix("export-") for t in tags if "export-" in t]:
                png = base64.b64decode(output.data["image/png"])
                (ROOT / "book" / "figures" / f"{name}.png").write_bytes(png)


if __name__ == "__main__":
    everything = [*PAGES, *sorted(ROOT.glob("notebooks/*.ipynb"))]
    for path in map(Path, sys.argv[1:] or everything):
        start = time.perf_counter()
        refresh(path)
        print(f"{path.name:<28}{time.perf_counter() - start:5.1f} s", flush=True)
