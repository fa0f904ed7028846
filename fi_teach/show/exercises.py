"""Answers that stay folded until the reader asks, and checks that reveal none."""

import base64
import builtins
import inspect
import json
import textwrap
from collections.abc import Callable, Mapping
from dataclasses import asdict
from html import escape
from importlib.resources import files
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd

from fi_teach.show.questions import REPLIES, Question, question
from fi_teach.show.text import Claims, Output, alert, say, until_run

FROZEN, FAILED = "__chapter__", "The solution could not be worked out"


def answer(markdown: str, claims: Claims | None = None) -> Output:
    """Like :func:`say`, for the folded answer to a quick question."""
    return _folded("Answer", say(markdown, claims).rich["text/markdown"])


def freeze(names: dict[str, Any]) -> None:
    """Keep a chapter's ``globals()`` as they stand, for the solutions that follow.

    Whatever a reader then calls their own values, no solution sees them.
    """
    # A reader's `sum` outlives Run All, since no cell of the chapter puts it back.
    public = {name for name in vars(builtins) if not name.startswith("_")}
    names[FROZEN] = {name: names[name] for name in names.keys() - public - {FROZEN}}


def solution(work: Callable[[], Output]) -> Output:
    """Run a function that ends in :func:`say`, and fold what it says.

    Its code is shown too, down to the comment ``# In words``. As a function, it cannot
    overwrite the names in the reader's own attempt.
    """
    return Exercise(work).solution()


class Exercise:
    """A solution that can also check a reader's answers.

    ``work`` is as for :func:`solution`, but takes ``ask``, and calls it for each thing
    to be checked: ``ask(name, label, right, {hint: slip}, options=..., within=...)``.
    Any further parameter names an input. It runs once, here, on those inputs and on the
    chapter as :func:`freeze` kept it. The form and the check say which inputs they had.
    """

    def __init__(self, work: Callable[..., Output]) -> None:
        self.questions = asked = list[Question]()
        self._work, names = work, work.__globals__
        self._inputs = self._read_inputs()
        given = names | {"ask": lambda *a, **k: asked.append(question(*a, **k))}
        try:
            # In place, so that the chapter's functions see what the solution sees.
            with patch.dict(names, names.get(FROZEN, given), clear=True):
                self._said = work(*map(given.get, inspect.signature(work).parameters))
        except Exception as error:  # whose traceback would print the solution
            cure = "Check the inputs, and run the cells above again."
            self._said = alert(f"{FAILED} ({type(error).__name__}).", cure)

    def form(self) -> Output:
        """Boxes to answer in, which need no kernel."""
        if FAILED in self._said.plain:
            return self._said
        data = {"questions": list(map(asdict, self.questions)), "replies": REPLIES}
        # Encoded, so that no search of the page or the notebook turns up an answer.
        encoded = base64.b64encode(json.dumps(data).encode()).decode()
        script = (files("fi_teach.show") / "js" / "check.js").read_text("utf-8")
        html = until_run("The boxes for your answer appear")
        html += f'<fi-check data-key="{encoded}"></fi-check><script>{script}</script>'
        if self._inputs:
            note = f"For {escape(self._inputs)}. After a change, run this cell again."
            html = f'<p class="fi-inputs">{note}</p>{html}'
        labels = "".join(f"\n- {asked.label}" for asked in self.questions)
        return Output(f"Check your answer:{labels}", {"text/html": html})

    def check(self, *in_order: Any, **by_name: Any) -> Output:
        """Reply to answers given in order, by name, or as one Series, dict or list."""
        if FAILED in self._said.plain:
            return self._said
        names = [asked.name for asked in self.questions]
        if len(in_order) == 1 and len(names) > 1:
            [whole] = in_order
            if isinstance(whole, Mapping | pd.Series):
                in_order, by_name = (), {**dict(whole), **by_name}
            elif isinstance(whole, list | tuple | np.ndarray):
                in_order = tuple(np.ravel(np.array(whole, dtype=object)))
        if len(in_order) > len(names) or set(by_name) - set(names):
            call = ", ".join(f"{name}=..." for name in names)
            return Output(f"Give the answers like this: check({call})", {})
        answers = dict(zip(names, in_order, strict=False)) | by_name
        lines = [_line(asked, answers.get(asked.name, ...)) for asked in self.questions]
        if self._inputs != self._read_inputs():
            lines += [f"⚠ For {self._inputs}. For new inputs, rerun the form's cell."]
        return Output("\n".join(lines).replace("`", ""), {})

    def solution(self) -> Output:
        """The working and the answer, folded."""
        body = inspect.getsource(self._work).partition(":\n")[2]
        working = textwrap.dedent(body.partition("# In words")[0]).strip()
        code = f"```python\n{working}\n```\n\n" if working else ""
        return _folded("Solution", code + self._said.rich["text/markdown"])

    def _read_inputs(self) -> str:
        _, *inputs = inspect.signature(self._work).parameters or ["ask"]
        values = {n: np.array(self._work.__globals__.get(n), object) for n in inputs}
        return ", ".join(f"{name} = {value.tolist()}" for name, value in values.items())


def _line(asked: Question, given: Any) -> str:
    reply = asked.reply(given)
    if given is ... and asked.options:
        reply += f" In quotes, give one of: {', '.join(asked.options)}."
    return f"{asked.name}: {asked.label}\n    {reply}"


def _folded(label: str, markdown: str) -> Output:
    # The fold is inside the output, because running a cell clears JupyterLab's own.
    opening = f'<details class="solution"><summary>{label}</summary>'
    return Output(markdown, {"text/markdown": f"{opening}\n\n{markdown}\n\n</details>"})
