"""Drawings and arithmetic for the three examples that are worked by hand."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import to_rgba
from matplotlib.patches import Ellipse, Polygon

from fi_teach._engine.palette import COLORS
from fi_teach.show.figures import Chart, canvas, figure
from fi_teach.show.text import Output, count, say

FRUIT_PER_ROW = 4


def bucket(bananas: int, apples: int) -> Chart:
    """A bucket of fruit."""
    if min(bananas, apples) < 0 or not 0 < bananas + apples <= 40:
        raise ValueError("A bucket holds from 1 to 40 fruit, and no negative count.")
    n_rows = -(-(bananas + apples) // FRUIT_PER_ROW)
    title = f"A bucket of {count(bananas, 'banana')} and {count(apples, 'apple')}"
    chart, ax = canvas(title, height=1.1 + 0.7 * n_rows)
    top = n_rows - 0.3
    outline = [(-0.95, top), (-0.6, -0.65), (3.6, -0.65), (3.95, top)]
    pail = Polygon(outline, closed=False, fc="#F1F4F7", ec=COLORS["neutral"], lw=3)
    ax.add_patch(pail)
    for place in range(bananas + apples):
        row, column = divmod(place, FRUIT_PER_ROW)
        gaps = max(0, (row + 1) * FRUIT_PER_ROW - bananas - apples)
        (_banana if place < bananas else _apple)(ax, column + gaps / 2, row)
    ax.set(xlim=(-1.2, 4.2), ylim=(-0.8, top + 0.1), aspect="equal")
    ax.axis("off")
    counts = pd.Series({"bananas": bananas, "apples": apples}, name="count")
    return figure(chart, "The fruit is drawn lying in rows.", counts)


def _banana(ax: Any, x: float, y: float) -> None:
    along = np.linspace(-1, 1, 30)
    outer = np.column_stack([0.42 * along, 0.5 * along**2 - 0.28])
    inner = np.column_stack([0.42 * along, 0.26 * along**2 - 0.02])[::-1]
    tilted = np.vstack([outer, inner]) @ [[0.94, 0.34], [-0.34, 0.94]]
    ax.add_patch(Polygon(tilted + (x, y), fc="#F0E442", ec="#7A6A00", lw=1.2))


def _apple(ax: Any, x: float, y: float) -> None:
    ax.plot([x, x + 0.04], [y + 0.15, y + 0.38], color="#5B3A1A", lw=2, zorder=1)
    for side in (-0.11, 0.11):
        half = Ellipse((x + side, y - 0.05), 0.46, 0.6, color="#D9303E", zorder=2)
        ax.add_patch(half)
    ax.add_patch(Ellipse((x + 0.16, y + 0.33), 0.22, 0.1, angle=25, color="#4D9221"))


def cuts(
    X: pd.DataFrame, y: pd.Series, scans: dict[str, pd.DataFrame], title: str
) -> Chart:
    """Each feature's rows in its order, with a bar over every cut point.

    ``scans`` maps a feature's name to its ``scan_splits`` table. ``y`` has two classes.
    """
    height = 0.6 + 1.9 * len(scans)
    chart, axes = canvas(title, height=height, nrows=len(scans), squeeze=False)
    # No cut of two classes can beat a half by Gini, so two such figures share a scale.
    tallest = max(0.5, *(scan["decrease"].max() for scan in scans.values()))
    for ax, (name, scan) in zip(axes.flat, scans.items(), strict=True):
        order = np.argsort(X[name].to_numpy(), kind="stable")
        for place, label in enumerate(np.asarray(y)[order]):
            color = COLORS["first class" if label == min(y) else "second class"]
            # A tint, on which the label can be read in the dark theme too.
            tint = to_rgba(color, 0.45)
            ax.scatter(place + 0.5, -0.2 * tallest, s=260, fc=tint, ec=color, lw=1.5)
            ax.text(place + 0.5, -0.21 * tallest, label, ha="center", va="center")
        is_best = np.isclose(scan["decrease"], scan["decrease"].max())
        colors = np.where(is_best, COLORS["mdi"], COLORS["neutral"])
        drawn = ax.bar(scan["n_left"], scan["decrease"], width=0.3, color=colors)
        ax.bar_label(drawn, fmt="{:.3f}", padding=2)
        ax.vlines(scan["n_left"], -0.4 * tallest, 0, color=colors, ls=":", lw=1)
        ax.set_xticks(np.arange(len(y)) + 0.5, X[name].to_numpy()[order])
        ax.set(xlim=(0, len(y)), ylim=(-0.4 * tallest, 1.25 * tallest), yticks=[])
        ax.set(xlabel=f"value of {name}", ylabel="decrease\nin Gini")
        ax.spines["left"].set_visible(False)
    alt = "For each feature, the labels in its order, and a bar over each cut point."
    numbers = pd.concat(scans)[["threshold", "decrease"]]
    labels = " ".join(map(str, y))
    return figure(chart, f"{alt} The labels are {labels}.", numbers)


def node_arithmetic(split: pd.Series) -> Output:
    """One row of ``node_importances``, as a formula with its numbers filled in."""
    lines = [
        rf"{sign}& {split[f'{side}share']:.4f} \times {split[f'{side}impurity']:.6f}"
        rf" && \text{{{name}}} \\"
        for sign, side, name in [
            ("", "", "this node"),
            ("-{}", "left_", "left child"),
            ("-{}", "right_", "right child"),
        ]
    ]
    total = rf"={{}}& \mathbf{{{split['importance']:.6f}}}"
    rows = ["$$", r"\begin{aligned}", *lines, total, r"\end{aligned}", "$$"]
    return say("\n".join(rows))
