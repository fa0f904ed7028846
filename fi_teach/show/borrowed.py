"""A plot that shap drew with pyplot, as one of the book's figures."""

from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.patches import FancyArrow
from matplotlib.text import Text

from fi_teach.show import figures
from fi_teach.show.text import table

SIZE = figures.WIDTH_INCHES, 4.4


class Borrowed(figures.Picture):
    """Takes and closes pyplot's current figure. ``numbers`` are what it plots."""

    def __init__(self, title: str, alt: str, numbers: pd.DataFrame | pd.Series) -> None:
        self.alt, self.numbers = f"{title}. {alt}", repr(table(numbers, 2))
        plt.close(chart := plt.gcf())
        if arrows := chart.findobj(FancyArrow):
            _relabel_waterfall(arrows, *chart.axes)
        plt.setp(chart.findobj(Text), color="k", size=figures.POINTS)
        chart.set(size_inches=SIZE, layout_engine="tight", facecolor="w")
        chart.suptitle(title, **figures.TITLE)
        figures.set_type(chart)
        self._png = figures.rendered(chart)

    def png(self) -> bytes:
        return self._png


def _relabel_waterfall(arrows: list, ax: Any, *ends: Any) -> None:
    """shap fits labels to its own font and width, and draws each row's name twice."""
    for text, arrow in zip(ax.texts, arrows, strict=True):
        text.set(x=arrow.get_xy()[:, 0].max(), ha="left", text=f" {text.get_text()}")
    ax.set_yticks(range(len(arrows)), ax.get_yticklabels()[: len(arrows)])
    for end in ends:
        name, value = (
            text.get_text().replace("$", "") for text in end.get_xticklabels()
        )
        end.set_xticks(end.get_xticks()[:1], [f"{name} {value.strip()}"], ha="center")
