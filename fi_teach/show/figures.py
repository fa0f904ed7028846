"""A figure that travels with its alt text and its numbers."""

import base64
import io
import json
import threading
from html import escape
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import FontEntry, fontManager
from matplotlib.text import Text
from PIL import Image, PngImagePlugin

from fi_teach._engine.palette import COLORS
from fi_teach.show.text import Digits, formatted

# A phone gives a figure 358 pixels, so lettering of 12 points is 11.5 pixels there.
WIDTH_INCHES, DPI, SCREEN_PIXELS_PER_INCH, POINTS = 5.2, 200, 108, 12
FONT, FONTS = "Source Sans 3", Path(__file__).with_name("fonts")
# At the front, so that no installed font of that name is preferred.
for cut, weight in ("Regular", 400), ("Semibold", 700):
    face: dict = {"name": FONT, "weight": weight, "size": "scalable"}
    fontManager.ttflist.insert(0, FontEntry(f"{FONTS}/SourceSans3-{cut}.ttf", **face))
TITLE: dict = {"x": 0.015, "ha": "left", "size": 13.5, "weight": "bold", "wrap": True}
#: Matplotlib changes its settings and the warning filters as it works, and puts them
#: back. Two threads that overlap would each put back what the other had changed.
DRAWING = threading.RLock()
UNSEEN = "position: absolute; width: 1px; height: 1px; overflow: hidden"


class Picture:
    """Displays as a PNG, with its alt text and the numbers drawn in it."""

    alt = ""
    numbers = ""

    def png(self) -> bytes:
        raise NotImplementedError

    def __repr__(self) -> str:
        return f"{self.alt}\n\n{self.numbers}"

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict, dict]:
        png = self.png()
        pixels = int.from_bytes(png[16:20])  # where a PNG's header gives its width
        width = round(min(pixels / DPI, WIDTH_INCHES) * SCREEN_PIXELS_PER_INCH)
        data = {"image/png": base64.b64encode(png).decode(), "text/plain": repr(self)}
        return data, {"image/png": {"alt": self.alt, "width": width}}

    def _ipython_display_(self) -> None:
        # Otherwise pyplot's inline backend would draw a Chart in its own way.
        from IPython.display import display

        data, metadata = self._repr_mimebundle_()
        display(data, metadata=metadata, raw=True)
        # Alt text is an output of its own, since JupyterLab ignores a PNG's. An <img>
        # could carry it, but nbval would compare bytes that differ between machines.
        classes = "fi-alt tex2jax_ignore mathjax_ignore"
        html = f'<p class="{classes}" style="{UNSEEN}">Figure: {escape(self.alt)}</p>'
        display({"text/html": html, "text/plain": ""}, raw=True)


class Chart(Picture, Figure):
    """An ordinary matplotlib Figure: ``savefig`` and ``axes`` work as usual."""

    def png(self) -> bytes:
        return rendered(self)

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with DRAWING:
            super().savefig(*arguments, **options)

    def draw(self, renderer: Any) -> None:
        set_type(self)
        super().draw(renderer)


def set_type(chart: Figure) -> None:
    """Put all text in the book's typeface, and enlarge what a phone could not show."""
    for text in chart.findobj(Text):
        # DejaVu comes with matplotlib, and has more alphabets.
        text.set(family=[FONT, "DejaVu Sans"], size=max(text.get_fontsize(), POINTS))
        # Labels are users' text: a dollar sign must not start a formula.
        text.set_parse_math(False)


def rendered(chart: Figure) -> bytes:
    """A PNG that lists its text: the words, font, size in points, and box in pixels.

    With that list, the book's tests can check the stored pictures for legibility.
    """
    with DRAWING:
        chart.set_dpi(DPI)
        (agg := FigureCanvasAgg(chart)).draw()
        lettering = [
            [t.get_text(), t.get_fontname(), t.get_fontsize(), *map(round, box.extents)]
            for t in chart.findobj(Text)
            if t.get_text().strip() and not t.stale  # an undrawn tick stays stale
            for box in [Text.get_window_extent(t)]  # without an annotation's arrow
        ]
    (notes := PngImagePlugin.PngInfo()).add_text("Lettering", json.dumps(lettering))
    pixels = Image.frombuffer("RGBA", agg.get_width_height(), agg.buffer_rgba())
    # A palette of 256 colours looks the same, at under half the size.
    pixels.convert("RGB").quantize().save(file := io.BytesIO(), "png", pnginfo=notes)
    return file.getvalue()


def canvas(title: str, *, height: float = 3.5, **subplots: Any) -> tuple[Chart, Any]:
    """A titled figure in the book's style, and its axes, as from ``plt.subplots``."""
    chart = Chart(figsize=(WIDTH_INCHES, height), facecolor="w")
    FigureCanvasAgg(chart)
    chart.set_layout_engine("constrained", w_pad=0.08, h_pad=0.06)
    chart.suptitle(title, **TITLE)
    chart.alt = title.rstrip(".") + "."
    axes = chart.subplots(**subplots)
    for ax in chart.axes:
        ax.spines[["top", "right"]].set_visible(False)
        ax.spines[["left", "bottom"]].set_color(COLORS["neutral"])
        ax.tick_params(color=COLORS["neutral"])
        ax.set_axisbelow(True)
    return chart, axes


def figure(
    chart: Chart, alt: str, numbers: pd.DataFrame | pd.Series, digits: Digits = 3
) -> Chart:
    """Finish a :func:`canvas`: say what it looks like, and give what it plots."""
    if not alt.strip() or numbers.empty:
        raise ValueError("A figure needs alt text and the numbers that it plots.")
    chart.alt = f"{chart.alt} {alt}"
    chart.numbers = formatted(numbers, digits).to_string()
    return chart


def color_of(label: Any, otherwise: str = COLORS["neutral"]) -> str:
    """Noise, or a method, keeps its colour wherever it is named in a label."""
    words = str(label).lower()
    return next((COLORS[name] for name in COLORS if name in words), otherwise)
