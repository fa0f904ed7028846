"""The book's sentences, tables and figures. Nothing here computes an importance.

Every output carries its numbers as text, which is what lets nbval check them.
"""

from fi_teach._engine.palette import COLORS
from fi_teach.show.charts import bars, lines, spread
from fi_teach.show.diagram import tree
from fi_teach.show.examples import bucket, cuts, node_arithmetic
from fi_teach.show.exercises import Exercise, answer, freeze, solution
from fi_teach.show.explorers import (
    explore_bias,
    explore_bucket,
    explore_cut,
    explore_tree,
)
from fi_teach.show.figures import canvas, figure
from fi_teach.show.procedures import procedure
from fi_teach.show.text import claim, count, say, table

__all__ = ["COLORS", *(name for name, value in vars().items() if callable(value))]
