"""The three kinds of chart that the chapters share."""

import itertools
import textwrap
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.patches import Patch

from fi_teach._engine.palette import COLORS
from fi_teach._engine.tables import short
from fi_teach.show.figures import Chart, canvas, color_of, figure

GRID = "#E4E8EC"
BELOW: dict[str, Any] = {"loc": "outside lower center", "frameon": False}


def bars(
    panels: Mapping[str, Any] | pd.DataFrame,
    title: str,
    xlabel: str,
    *,
    noise: Collection = (),
    same_scale: bool = False,
    digits: int = 3,
) -> Chart:
    """Sorted bars, a panel for each entry of ``panels``, in the first one's order.

    A panel is a Series, or a DataFrame with ``importance``, ``low`` and ``high``.
    The rows named in ``noise`` are drawn as noise features.
    """
    tables = {
        name: panel.filter(["importance", "low", "high"])
        if isinstance(panel, pd.DataFrame)
        else panel.to_frame("importance")
        for name, panel in panels.items()
    }
    first = next(iter(tables.values()))["importance"]
    order = first.round(12).sort_values(ascending=False, kind="stable").index
    chart, axes = _panels(title, xlabel, len(tables), len(order), noise, same_scale)
    for ax, (name, table) in zip(axes.flat, tables.items(), strict=True):
        draw_bars(ax, table.loc[order], _colors(name, order, noise), name)
        if "low" not in table and (n_across := axes.shape[1]) < 3:
            _write_values(ax, table.loc[order, "importance"], digits, 0.2 * n_across)
    leaders = (f"{n}: {t['importance'].round(12).idxmax()}" for n, t in tables.items())
    alt = f"Bar chart of {xlabel}. Largest, by {'; '.join(leaders)}."
    return figure(chart, alt, pd.concat(tables, axis=1).loc[order], digits)


def draw_bars(ax: Any, table: pd.DataFrame, colors: list[str], name: str) -> None:
    places = np.arange(len(table))
    ax.barh(places, table["importance"], color=colors, height=0.7)
    if "low" in table:
        ax.hlines(places, table["low"], table["high"], color=COLORS["ink"], lw=1.3)
        ax.use_sticky_edges = False
    _label(ax, name, table.index)


def _write_values(ax: Any, values: pd.Series, digits: int, room: float) -> None:
    for place, value in enumerate(values):
        text, tip = f" {value:z.{digits}f}", max(value, 0)
        ax.annotate(text, (tip, place), va="center", annotation_clip=False)
    ax.update_datalim([(max(values.max(), 0) * (1 + room), 0)])
    ax.autoscale(axis="x")


def spread(
    panels: Mapping[str, pd.DataFrame],
    title: str,
    xlabel: str,
    *,
    noise: Collection = (),
    digits: int = 3,
) -> Chart:
    """A dot per run and a stroke at their mean. A panel is a table, a row per run."""
    order = next(iter(panels.values())).mean().sort_values(ascending=False).index
    chart, axes = _panels(title, xlabel, len(panels), len(order), noise, True)
    for ax, (name, runs) in zip(axes.flat, panels.items(), strict=True):
        offsets = np.linspace(-0.25, 0.25, len(runs))
        for place, color in enumerate(_colors(name, order, noise)):
            dots = runs[order[place]]
            ax.scatter(dots, place + offsets, s=13, color=color, alpha=0.8, lw=0)
            ax.vlines(dots.mean(), place - 0.38, place + 0.38, color=COLORS["ink"])
        _label(ax, name, order)
    summaries = {n: r.agg(["min", "mean", "max"]).T for n, r in panels.items()}
    leaders = "; ".join(f"{n}: {runs.mean().idxmax()}" for n, runs in panels.items())
    alt = f"Dot plot of {xlabel}, a dot per run. Highest mean, in {leaders}."
    return figure(chart, alt, pd.concat(summaries, axis=1).loc[order], digits)


def lines(
    table: pd.DataFrame,
    title: str,
    xlabel: str,
    ylabel: str,
    *,
    margins: pd.DataFrame | None = None,
    log_x: bool = False,
    digits: int = 3,
) -> Chart:
    """A line per column against the index, in a band of plus or minus ``margins``."""
    chart, ax = canvas(title, height=3.6 + 0.25 * (len(table.columns) // 2))
    x = table.index if table.index.dtype.kind in "iuf" else np.arange(len(table))
    has_few_points = len(table) <= 12
    greys = itertools.cycle([COLORS["ink"], COLORS["neutral"]])
    styles = zip(itertools.cycle("osD^v"), itertools.cycle(["-", "--", ":", "-."]))
    for name, (marker, dashes) in zip(table, styles, strict=False):
        color = color_of(name, "") or next(greys)
        dot = marker if has_few_points else ""
        ax.plot(x, table[name], dashes, marker=dot, ms=4.5, color=color, label=name)
        if margins is not None and name in margins:
            band = table[name] - margins[name], table[name] + margins[name]
            ax.fill_between(x, *band, color=color, alpha=0.18, lw=0)
    if log_x:
        ax.set_xscale("log")
        ax.minorticks_off()
    if has_few_points or log_x:
        ax.set_xticks(x, [str(label) for label in table.index])
    ax.axhline(0, color=COLORS["neutral"], lw=0.8)
    ax.grid(axis="y", color=GRID)
    ax.set(xlabel=xlabel, ylabel=ylabel)
    if len(table.columns) > 1:
        chart.legend(ncols=2, **BELOW)
    numbers = table if margins is None else table.join(margins.add_suffix(" ±"))
    alt = f"Line chart of {ylabel} against {xlabel}, for: {'; '.join(map(str, table))}."
    return figure(chart, alt, numbers, digits)


def _colors(panel: str, rows: pd.Index, noise: Collection) -> list[str]:
    return [COLORS["noise"] if row in noise else color_of(panel) for row in rows]


def _label(ax: Any, heading: str, rows: pd.Index) -> None:
    n_across = ax.get_gridspec().ncols
    ax.set_title(textwrap.fill(str(heading), 48 // n_across), loc="left")
    ax.set_yticks(range(len(rows)), [short(row) for row in rows])
    ax.set_ylim(len(rows) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    ax.axvline(0, color=COLORS["neutral"], lw=0.8)
    ax.locator_params(axis="x", nbins=max(3, 6 // n_across))
    ax.grid(axis="x", color=GRID)


def _panels(
    title: str, xlabel: str, n: int, n_rows: int, noise: Collection, sharex: bool
) -> tuple[Chart, Any]:
    """A canvas of ``n`` panels side by side, or of four in a square."""
    down, across = (2, 2) if n == 4 else (1, n)
    keys = [Patch(color=COLORS["noise"], label="noise feature")] * bool(len(noise))
    height = 0.9 + 0.3 * len(keys) + down * (0.3 + 0.35 * across + 0.24 * n_rows)
    grid = {"nrows": down, "ncols": across, "sharex": sharex, "sharey": True}
    chart, axes = canvas(title, height=height, squeeze=False, **grid)
    # A legend's title serves as the axis label, so that the two cannot overlap.
    chart.legend(handles=keys, title=textwrap.fill(xlabel, 66), borderpad=0, **BELOW)
    return chart, axes
