"""A fitted tree as a Graphviz diagram."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from html import escape
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import graphviz
import numpy as np
from matplotlib import get_data_path
from matplotlib.colors import to_hex, to_rgb

from fi_teach._engine.palette import COLORS
from fi_teach._engine.tables import short
from fi_teach.nodes import node_table
from fi_teach.show.figures import DPI, FONT, FONTS, POINTS, Picture
from fi_teach.show.text import count

MOST_CLASSES_LISTED = 4
DOT_TO_PNG = """
import sys, pygraphviz
graph = pygraphviz.AGraph(string=sys.stdin.buffer.read().decode())
sys.stdout.buffer.write(graph.draw(format="png", prog="dot"))
"""


class Diagram(Picture):
    """A tree diagram. ``source`` is its DOT text."""

    def __init__(self, source: str, alt: str, numbers: str):
        self.source, self.alt, self.numbers = source, alt, numbers

    def png(self) -> bytes:
        if find_spec("pygraphviz") is None:
            raise ModuleNotFoundError(
                "Drawing a tree needs pygraphviz, which has no wheels for Windows on "
                "ARM. The diagram's `source` is DOT text that any Graphviz can draw."
            )
        # The bundled Graphviz has no fonts, so it gets the charts'. A process of its
        # own keeps that setting, and Fontconfig's warnings, out of the notebook.
        fonts = FONTS, Path(get_data_path(), "fonts", "ttf")
        with tempfile.TemporaryDirectory() as folder:
            tags = "".join(f"<dir>{escape(str(each))}</dir>" for each in fonts)
            tags += f"<cachedir>{escape(folder)}</cachedir>"
            config = Path(folder, "fonts.conf")
            config.write_text(f"<fontconfig>{tags}</fontconfig>", encoding="utf-8")
            return subprocess.run(
                [sys.executable, "-c", DOT_TO_PNG],
                input=self.source.encode(),
                env=os.environ | {"FONTCONFIG_FILE": str(config)},
                capture_output=True,
                check=True,
            ).stdout


def tree(
    model: Any,
    *,
    feature_names: Sequence[str] | None = None,
    class_names: Sequence[str] | None = None,
    max_depth: int | None = None,
) -> Diagram:
    """Draw one fitted tree, with each node's share, impurity and importance.

    A tree taken from a forest knows no names, so pass it the forest's. The splits are
    numbered in the order of ``node_importances``, and the arrow marked NaN is the one
    that a missing value takes.

    Splits below ``max_depth`` are left out. By default that is the deepest level, up
    to the fourth, at which the diagram is at most six boxes wide.
    """
    nodes = node_table(model, feature_names)
    classes = getattr(model, "classes_", None) if class_names is None else class_names
    if classes is not None and len(classes) != len(getattr(model, "classes_", [])):
        raise ValueError("class_names must have one name for each class of the tree.")
    if max_depth is not None and max_depth < 0:
        raise ValueError("max_depth must not be negative.")
    if max_depth is None:
        splits_above = nodes["depth"][nodes["left"] >= 0]
        max_depth = max(d for d in range(5) if (splits_above < d).sum() < 6)
    shown = nodes[nodes["depth"] <= max_depth]

    font = {"fontname": f"{FONT},DejaVu Sans", "fontsize": str(POINTS)}
    graph = graphviz.Digraph(
        graph_attr={"dpi": str(DPI), "nodesep": "0.12", "ranksep": "0.2"},
        node_attr={"shape": "box", "style": "filled,rounded", "margin": "0.06", **font},
        edge_attr={"color": COLORS["neutral"], "arrowsize": "0.7", **font},
    )
    described, number = [], (nodes["left"] >= 0).cumsum()
    for node in shown.itertuples():
        is_split, is_last = node.left >= 0, node.depth == max_depth
        words = [f"node {number[node.Index]}"] if is_split else []
        words += [heading(node), *_facts(node, model.criterion, classes)]
        words += ["(more splits below)"] if is_split and is_last else []
        described.append("  " * node.depth + "; ".join(words))
        # Doubled, or Graphviz would expand a name such as \N.
        lines = [escape(line).replace("\\", "\\\\") for line in words]
        lines[is_split] = f"<B>{lines[is_split]}</B>"
        rows = "".join(f"<TR><TD>{line}</TD></TR>" for line in lines)
        label = f'<TABLE BORDER="0" CELLSPACING="0" CELLPADDING="0">{rows}</TABLE>'
        border = COLORS["ink" if is_split else "neutral"]
        graph.node(str(node.Index), f"<{label}>", fillcolor=_fill(node), color=border)
        if is_split and not is_last:
            children = [node.left, node.right]
            for child, answer in zip(children, _answers(node), strict=True):
                graph.edge(str(node.Index), str(child), f" {answer} ")

    splits = count(number.max(), "split")
    alt = f"Diagram of a decision tree with {splits}. Its root: {described[0]}."
    return Diagram(graph.source, alt, "\n".join(described))


def heading(node: Any) -> str:
    if node.left < 0:
        return "leaf"
    if np.isnan(node.threshold):  # scikit-learn does not publish which ones
        return f"{short(node.feature, 40)} is among some categories?"
    if np.isinf(node.threshold):
        return f"{short(node.feature, 40)} is missing?"
    # Four decimals, or four digits of a small number. A tree tells apart only seven.
    near = format(node.threshold, ".4f" if abs(node.threshold) > 1 else ".4g")
    cut = np.format_float_positional(float(near), 7, fractional=False, trim="-")
    return f"{short(node.feature, 40)} ≤ {cut}?"


def _answers(node: Any) -> list[str]:
    if np.isinf(node.threshold):
        return ["no", "yes"]
    return ["yes, NaN", "no"] if node.missing_goes_left else ["yes", "no, NaN"]


def _amount(value: float) -> str:
    if abs(value) >= 1000:
        return f"{value:,.0f}"
    return f"{value:.2e}" if 1e-14 <= abs(value) < 5e-4 else f"{value:z.4f}"


def _facts(node: Any, criterion: Any, classes: Any) -> list[str]:
    sizes = [count(node.rows, "row")]
    sizes += [f"weight {node.weight:.6g}"] * (not np.isclose(node.weight, node.rows))
    sizes[-1] += f" ({100 * node.share:.4g}%)"
    impurity = {"gini": "Gini", "squared_error": "variance"}.get(criterion, criterion)
    lines = [*_contents(node.value, classes), f"{impurity} {_amount(node.impurity)}"]
    return sizes + lines + [f"importance {_amount(node.importance)}"] * (node.left >= 0)


def _contents(value: np.ndarray, classes: Any) -> list[str]:
    if classes is None:
        return ["mean " + ", ".join(f"{mean:.6g}" for mean in value[:4, 0])]
    if len(value) > 1:
        return [f"{len(value)} outputs"]
    weights = value[0]
    largest = np.sort(np.argsort(-weights, kind="stable")[:MOST_CLASSES_LISTED])
    listed = [f"{short(classes[k], 14)}: {weights[k]:.6g}" for k in largest]
    listed += ["other classes"] * (len(weights) > MOST_CLASSES_LISTED)
    return [", ".join(listed)] if len(listed) == 2 else listed


def _fill(node: Any) -> str:
    """With two classes, the majority's colour, paler as the node is more mixed."""
    if node.value.shape != (1, 2):
        return "#F1F4F7"
    second = node.value[0, 1] / node.weight
    color = np.array(to_rgb(COLORS["second class" if second > 0.5 else "first class"]))
    return to_hex(1 - (1 - color) * abs(2 * second - 1) * 0.45)
