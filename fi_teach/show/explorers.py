"""Interactive figures: plain JavaScript in a sandboxed frame, needing no kernel.

Each script in ``js/`` is given its data by `frame`. From chapter 8 on, a chapter
gathers that data itself, in the cell that shows the figure.
"""

import base64
import json
from html import escape
from importlib.resources import files
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fi_teach.nodes import node_importances, node_table
from fi_teach.show.diagram import heading
from fi_teach.show.figures import FONTS
from fi_teach.show.text import Output, until_run

MOST_SPLITS = 15
# `make refresh` stores a still picture as the next output, in case this is stripped.
NO_STILL = "<style>.jp-OutputArea-child:has(.fi-hint+iframe)+* {display: none}</style>"


def explore_bucket(bananas: int, apples: int) -> Output:
    """Add and remove fruit, and watch the Gini impurity."""
    if min(bananas, apples) < 0 or not bananas + apples:
        raise ValueError("Start with some fruit, and no negative count.")
    prompt = (
        "Make the bucket as mixed as you can, then as pure. Then double each fruit."
    )
    return frame("bucket", prompt, {"counts": [int(bananas), int(apples)]}, 540)


def explore_cut(X: pd.DataFrame, y: pd.Series) -> Output:
    """Move a cut along either of two rising features, over labels of 0 and 1."""
    rising = all(column.is_monotonic_increasing for _, column in X.items())
    if X.shape != (len(y), 2) or not rising or X.nunique().min() < 2 or set(y) - {0, 1}:
        raise ValueError("Give two features that rise down the rows, and 0/1 labels.")
    cuts = {str(n): (np.flatnonzero(np.diff(X[n])) + 1).tolist() for n in X}
    prompt = "Drag over the bars to move the cut. Press a label to flip it, or shuffle."
    return frame("cut", prompt, {"cuts": cuts, "labels": list(map(int, y))}, 520)


def explore_tree(model: Any) -> Output:
    """Choose a node of a small tree, and see its part in its feature's importance."""
    splits, nodes = node_importances(model), node_table(model)
    if not 0 < len(splits) <= MOST_SPLITS:
        raise ValueError(f"The tree must have from 1 to {MOST_SPLITS} splits.")
    nodes = nodes.loc[splits.index]
    splits = splits.drop(columns="threshold").assign(
        depth=nodes["depth"], question=[heading(node) for node in nodes.itertuples()]
    )
    prompt = "Choose a node. Its arithmetic appears, and its part of a bar is marked."
    data = {"splits": splits.round(10).to_dict("records")}
    return frame("tree", prompt, data, 350 + 44 * len(splits))


def explore_bias(results: pd.DataFrame) -> Output:
    """Slide through results indexed by the noise feature's values, then by depth.

    A measure has two columns, such as "MDI, real feature" and "MDI, noise feature".
    """
    rows = [
        {"values": values, "depth": depth, "scores": (row.round(3) + 0.0).to_dict()}
        for (values, depth), row in results.iterrows()
    ]
    prompt = (
        "Can the first slider alone give the real feature the lead? Can the second?"
    )
    return frame("bias", prompt, {"results": rows}, 260 + 50 * results.shape[1])


def rounded(values: ArrayLike, digits: int = 3) -> Any:
    """Rounded, so that a notebook's stored output is the same on every machine."""
    numbers = np.asarray(values, dtype=float)
    if not np.isfinite(numbers).all():
        raise ValueError("An interactive figure needs numbers, with none missing.")
    return (numbers.round(digits) + 0.0).tolist()  # adding zero turns -0.0 into 0.0


def frame(
    name: str,
    prompt: str,
    data: dict[str, Any],
    height: int,
    subject: str = "",
    *,
    wide: int = 0,
    script: str = "",
) -> Output:
    """The figure ``js/NAME.js``, or a chapter's own ``script``, under a prompt.

    Only the built book can fit a frame to its page. Elsewhere it needs a height.
    ``height`` must suit a phone. ``wide`` is for a window with room for two panels.
    """
    names = "frame.css", "parts.js", "frame.js", *[f"{name}.js"] * (not script)
    texts = ((files("fi_teach.show") / "js" / n).read_text("utf-8") for n in names)
    style, parts, shared, script, *_ = *texts, script
    # A sandboxed frame may not load the site's fonts, and JupyterLab has none.
    for cut, weight in ("regular", 400), ("semibold", 600):
        font = base64.b64encode((FONTS / f"frame-{cut}.woff2").read_bytes()).decode()
        source = f"src: url(data:font/woff2;base64,{font})"
        style += f"@font-face {{ font-family: Frame; font-weight: {weight}; {source} }}"
    title = f"Interactive figure: the {subject or name}"
    # With no "<" in it, a column's name cannot close the script element.
    payload = json.dumps(data).replace("<", r"\u003c")
    page = (
        f'<!doctype html><html lang="en" class="fi-figure"><title>{title}</title>'
        f"<style>{style}</style>"
        f'<main><p class="prompt"><b>Try it.</b> {prompt}</p></main>'
        f'<script id="data" type="application/json">{payload}</script>'
        # A module has its own scope, so a figure's names cannot clash with the parts'.
        f'<script>{parts}{shared}</script><script type="module">{script}</script>'
        "</html>"
    )
    # A style attribute has no media queries, but a steep enough slope does as well.
    tall = f"clamp({wide or height}px, (900px - 100vw) * 999, {height}px)"
    iframe = (
        f'<iframe class="fi-explorer" title="{title}" sandbox="allow-scripts" '
        f'style="width: 100%; max-width: 704px; height: {tall}; border: 0; '
        f'border-radius: 8px" srcdoc="{escape(page)}"></iframe>'
    )
    hint = until_run(f"{title}. It comes to life")
    return Output(f"{title}. {prompt}", {"text/html": NO_STILL + hint + iframe})
