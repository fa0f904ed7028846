"""Sentences and tables as notebook outputs."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

Digits = int | Mapping[Any, int]
Claims = Mapping[str, Any]
NO_LONGER = "With these inputs, this no longer holds:"


@dataclass(frozen=True, repr=False)
class Output:
    """Something for a notebook to display, with a plain-text form for anywhere else."""

    plain: str
    rich: dict[str, str]

    def __repr__(self) -> str:
        return self.plain

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        return {"text/plain": self.plain, **self.rich}


def say(markdown: str, claims: Claims | None = None) -> Output:
    """Prose that carries live numbers. It is Markdown: pass it no untrusted text.

    ``claims`` maps each thing that the prose takes for granted to whether it is true.
    If one is not, the output names it, in place of the prose.

    Examples
    --------
    >>> from fi_teach import show
    >>> show.say(f"The impurity is {24 / 49:.3f}.")
    The impurity is 0.490.
    >>> show.say("So it is nearly pure.", {"the impurity is low": 24 / 49 < 0.1})
    With these inputs, this no longer holds: the impurity is low.
    """
    broken = [words for words, holds in (claims or {}).items() if not holds]
    if broken:
        return alert(NO_LONGER, f"{'; '.join(broken)}.")
    return Output(text := inspect.cleandoc(markdown), {"text/markdown": text})


def alert(lead: str, rest: str) -> Output:
    """Set apart by Markdown alone, since an untrusted notebook loses its styles."""
    return Output(f"{lead} {rest}", {"text/markdown": f"> ⚠️ **{lead}** {rest}"})


def until_run(happens: str) -> str:
    """A line that shows only where the element after it has been stripped out.

    GitHub does that to scripts and frames, and so does JupyterLab until it trusts them.
    """
    style = "<style>.fi-hint:has(+ *) { display: none }</style>"
    how = "when you run the notebook: choose Run, then Run All Cells."
    return f'{style}<p class="fi-hint"><i>{happens} {how}</i></p>'


def claim(title: str, holds: Any) -> str:
    """A figure's title, which says so if its finding has stopped being true."""
    return title if holds else f"⚠ {NO_LONGER} “{title}”"


def count(number: int, noun: str) -> str:
    """A number with its noun.

    Examples
    --------
    >>> from fi_teach import show
    >>> show.count(1, "apple"), show.count(2000, "row")
    ('1 apple', '2,000 rows')
    """
    return f"{number:,} {noun}{'s' * int(number != 1)}"


def table(data: pd.DataFrame | pd.Series, digits: Digits = 3) -> Output:
    """A whole table, never truncated. ``digits`` may map each column to its own."""
    cells = formatted(data, digits)
    cells = cells.rename_axis(columns=[None] * cells.columns.nlevels)
    if cells.index.name or not isinstance(cells.index, pd.RangeIndex):
        names = [" " if name is None else name for name in cells.index.names]
        cells = cells.reset_index(names=names, allow_duplicates=True)
    html = cells.to_html(index=False, border=0, justify="left")
    # The classes keep MathJax off a column called $x$.
    html = f'<div class="fi-table tex2jax_ignore mathjax_ignore">{html}</div>'
    return Output(cells.to_string(index=False), {"text/html": html})


def formatted(data: pd.DataFrame | pd.Series, digits: Digits) -> pd.DataFrame:
    def written(column: pd.Series) -> pd.Series:
        places = digits if isinstance(digits, int) else digits.get(column.name, 3)
        cells = [_written(value, places) for value in column]
        if column.name in ("p_value", "q_value"):  # which are never quite zero
            cells = [f"<{c[:-1]}1" if c == _written(0.0, places) else c for c in cells]
        return pd.Series(cells, column.index, dtype=object)

    return pd.DataFrame(data).apply(written)


def _written(value: Any, places: int) -> str:
    if pd.isna(value):
        return ""
    return f"{value:z.{places}f}" if pd.api.types.is_float(value) else str(value)
