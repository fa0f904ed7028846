"""A screenshot of each interactive figure, for wherever its frame is stripped out.

It is an output of its own that holds only a PNG, which nbval ignores. It records a
digest of the figure that it shows, so that a test can tell when it is stale.
"""

import base64
import hashlib
import io
import re
from html import unescape

from nbformat import NotebookNode
from nbformat.v4 import new_output
from PIL import Image

WIDTH, SHARPNESS, COLORS = 704, 1.5, 64


def page_in(output: NotebookNode) -> str:
    """The page in an interactive figure's frame. Empty for any other output."""
    html = output.get("data", {}).get("text/html", "")
    found = re.search(r'<iframe class="fi-explorer"[^>]* srcdoc="([^"]*)"', html)
    return unescape(found[1]) if found else ""


def digest(page: str) -> str:
    return hashlib.sha256(page.encode()).hexdigest()[:16]


def is_still(output: NotebookNode) -> bool:
    return "still_of" in output.get("metadata", {})


def stills_in(notebook: NotebookNode) -> dict[str, NotebookNode]:
    outputs = (output for cell in notebook.cells for output in cell.get("outputs", []))
    return {output.metadata.still_of: output for output in filter(is_still, outputs)}


def add_stills(notebook: NotebookNode, earlier: dict[str, NotebookNode]) -> None:
    """An unchanged figure keeps its earlier still, since screenshots vary a little."""
    for cell in notebook.cells:
        if cell.get("outputs") and (page := page_in(figure := cell.outputs[-1])):
            still = earlier.get(digest(page)) or new_still(page, figure)
            cell.outputs.append(still)


def new_still(page: str, figure: NotebookNode) -> NotebookNode:
    alt = f"A still picture. {figure.data['text/plain']}"
    return new_output(
        "display_data",
        {"image/png": base64.b64encode(screenshot(page)).decode()},
        metadata={"image/png": {"alt": alt, "width": WIDTH}, "still_of": digest(page)},
    )


def screenshot(page: str) -> bytes:
    from chromium import chromium  # only a changed figure needs Playwright

    with chromium() as browser:
        size = {"width": WIDTH, "height": 1200}
        tab = browser.new_page(viewport=size, device_scale_factor=SHARPNESS)
        tab.set_content(page)
        tab.evaluate("document.fonts.ready")
        shot = tab.locator("main").screenshot(animations="disabled")
    few = Image.open(io.BytesIO(shot)).convert("RGB")
    few = few.quantize(COLORS, Image.Quantize.FASTOCTREE)
    few.save(file := io.BytesIO(), "png", optimize=True)
    return file.getvalue()
