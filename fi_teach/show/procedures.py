"""A procedure drawn as small tables, from left to right."""

import textwrap
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import to_rgba
from matplotlib.patches import Rectangle

from fi_teach._engine.palette import COLORS
from fi_teach.show.figures import Chart, canvas, figure
from fi_teach.show.text import formatted

CELL_COLOR, CHARACTERS_ACROSS = "#F1F4F7", 62


def procedure(
    title: str,
    tables: Mapping[str, pd.DataFrame],
    *,
    marked: Mapping[str, Any] | None = None,
    color: str = COLORS["permutation"],
    moves: Iterable[tuple[int, int]] = (),
    key: str = "",
    digits: int = 2,
) -> Chart:
    """Captioned tables side by side.

    ``marked`` maps a caption to the cells to colour, as anything that broadcasts to
    that table's shape. Each of ``moves`` is an arrow from a row of the first table to
    a row of the second. ``key`` says what the colour means.
    """
    texts = {caption: formatted(table, digits) for caption, table in tables.items()}
    widths = {
        caption: np.array([max(map(len, [str(c), *t[c]])) + 2.5 for c in t])
        for caption, t in texts.items()
    }
    moves = list(moves)
    gaps = [9 if moves else 2.5, *[2.5] * len(texts)][: len(texts) - 1]
    across = sum(w.sum() for w in widths.values()) + sum(gaps)
    n_rows = max(map(len, texts.values()))
    chart, ax = canvas(title, height=1.6 + (0.4 if key else 0) + 0.27 * n_rows)
    style = {"ha": "center", "va": "center"}

    left, edges = 0.0, []
    for (caption, text), gap in zip(texts.items(), [*gaps, 0], strict=True):
        width = widths[caption]
        is_marked = np.broadcast_to((marked or {}).get(caption, False), text.shape)
        room = int((width.sum() + 2) / across * CHARACTERS_ACROSS)
        words = textwrap.fill(caption, max(room, 8))
        ax.text(left + width.sum() / 2, -1.75, words, ha="center", weight="bold")
        for column, start in enumerate(left + width.cumsum() - width):
            middle = start + width[column] / 2
            ax.text(middle, -1, text.columns[column], weight="bold", **style)
            for row, cell in enumerate(text.iloc[:, column]):
                fill = to_rgba(color, 0.4) if is_marked[row, column] else CELL_COLOR
                corner = (start, row - 0.5)
                ax.add_patch(Rectangle(corner, width[column], 1, fc=fill, ec="w"))
                ax.text(middle, row, cell, **style)
        edges.append(left + width.sum())
        left += width.sum() + gap
    arrow = {"arrowstyle": "-|>", "color": color, "lw": 1.3}
    for source, target in moves:
        tip, tail = (edges[0] + gaps[0], target), (edges[0], source)
        ax.annotate("", tip, tail, arrowprops=arrow)
    ax.set(xlim=(0, across), ylim=(n_rows - 0.4, -3.2))
    ax.axis("off")
    if key:
        chart.supxlabel(key, wrap=True)
    numbers = pd.concat({c: t.reset_index(drop=True) for c, t in texts.items()}, axis=1)
    return figure(chart, f"Tables, in order: {'; '.join(tables)}. {key}", numbers)
