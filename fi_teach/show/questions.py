"""One part of an exercise, and its reply to an answer. ``js/check.js`` mirrors it."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

# Finer digits could differ between machines, and nbval compares what is stored.
STORED_DIGITS = 6
STORED_ERROR = 1e-5
ZERO = 1e-12
FEWEST_DIGITS = 2

REPLIES = {
    "right": "✓ Right.",
    "near": "✓ Right: that is near enough to ours.",
    "wrong": "✗ Not yet. Go through it once more.",
    "slip": "✗ Not yet.",
    "rough": "Too rounded to tell. Give more digits, or a fraction.",
    "rough or slip": "Too rounded to tell, so give more digits. It could be a slip:",
    "close": "Close. Check how you rounded, or give more digits.",
    "percent": "If that is a percentage, add the % sign.",
    "no number": "That does not read as one number. Write it like 2/7, 0.286 or 28.6%.",
    "no option": "Choose one of:",
    "blank": "No answer yet.",
    "undefined": "With these inputs, this has no answer.",
}
DECIMAL = r"([0-9]+(?:\.[0-9]*)?|\.[0-9]+)"
DASH = "[\u2010-\u2015\u2212]"  # what a keyboard or a word processor makes of a minus
EXPONENT = r"e([+-]?[0-9]{1,3})"
NUMBER = re.compile(rf"([+-]?) *{DECIMAL}(?:{EXPONENT}| */ *{DECIMAL})? *(%?)")


@dataclass(frozen=True)
class Question:
    """``slips`` maps each hint to the wrong answer that earns it."""

    name: str
    label: str
    right: Any
    slips: dict[str, Any]
    options: list[str]
    within: float

    def reply(self, answer: Any) -> str:
        text = _as_text(answer).strip().lower()
        if not text:
            return REPLIES["blank"]
        if self.right is None:
            return REPLIES["undefined"]
        return self._to_choice(text) if self.options else self._to_number(text)

    def _to_choice(self, text: str) -> str:
        chosen = {o.lower(): o for o in self.options}.get(text.strip("`'\"."))
        if chosen is None:
            return f"{REPLIES['no option']} {', '.join(self.options)}."
        if chosen == self.right:
            return REPLIES["right"]
        hints = [hint for hint, slip in self.slips.items() if slip == chosen]
        return f"{REPLIES['slip']} {hints[0]}" if hints else REPLIES["wrong"]

    def _to_number(self, text: str) -> str:
        if (number := read_number(text)) is None:
            return REPLIES["no number"]
        value, step, digits = number
        if step == 1 and abs(value) <= 1 and abs(self.right) < 1:
            step = 0  # nobody rounds a share to 0 or 1

        def gap(target: float) -> float:
            return abs(value - target)

        def fits(target: float, rounding: float) -> bool:
            return gap(target) <= _tolerance(target, self.within) + rounding

        rounding = step / 2 if digits >= FEWEST_DIGITS else 0
        slipped = [hint for hint, slip in self.slips.items() if fits(slip, rounding)]
        hint = min(slipped, key=lambda hint: gap(self.slips[hint]), default=None)
        slip_is_nearer = hint is not None and gap(self.slips[hint]) <= gap(self.right)
        right = REPLIES["near" if self.within else "right"]
        if fits(self.right, 0) and not slip_is_nearer:
            return right
        if hint:
            could_be_right = gap(self.right) <= step / 2 + ZERO
            return f"{REPLIES['rough or slip' if could_be_right else 'slip']} {hint}"
        if fits(self.right, step / 2):
            return right if digits >= FEWEST_DIGITS else REPLIES["rough"]
        if digits >= FEWEST_DIGITS and gap(self.right) < 0.999 * step:
            return REPLIES["close"]  # as if cut short
        is_share = self.within < abs(self.right) <= 1 and "%" not in text
        if is_share and abs(value) > 1 and self._to_number(f"{text}%") == right:
            return REPLIES["percent"]
        return REPLIES["wrong"]


def question(
    name: str,
    label: str,
    right: Any,
    slips: Mapping[str, Any] | None = None,
    *,
    options: Iterable[str] = (),
    within: float = 0,
) -> Question:
    """Ask for a number, for yes or no if ``right`` is a bool, or for an option.

    ``within`` is how far a sound attempt may land from ``right``, with other seeds.
    A slip is dropped if these inputs make it the right answer.
    """
    slips = slips or {}
    options = ["yes", "no"] if isinstance(right, bool | np.bool_) else list(options)
    if options:
        right, slips = _as_text(right), {h: _as_text(s) for h, s in slips.items()}
        if strays := {right, *slips.values()} - set(options):
            raise ValueError(f"The options of {name!r} lack {sorted(strays)}.")
        slips = {hint: slip for hint, slip in slips.items() if slip != right}
        return Question(name, label, right, slips, options, 0)
    if not math.isfinite(right):
        return Question(name, label, None, {}, [], 0)
    within = float(f"{float(within):.2g}")
    right = _stored(right, within)
    slips = {h: _stored(s, within) for h, s in slips.items() if math.isfinite(s)}
    apart = _tolerance(right, within)
    slips = {hint: slip for hint, slip in slips.items() if abs(slip - right) > apart}
    return Question(name, label, right, slips, [], within)


def read_number(text: str) -> tuple[float, float, int] | None:
    """A fraction, decimal or percentage, and how finely it was written.

    That is its value, one in its last digit, and its count of significant digits. For a
    fraction, the last two are zero.
    """
    if not (match := NUMBER.fullmatch(re.sub(DASH, "-", text).replace(",", "."))):
        return None
    sign, top, exponent, bottom, percent = match.groups()
    power = int(exponent or 0) - 2 * len(percent)
    value = float(f"{sign}{top}e{power}")
    if not math.isfinite(value):
        return None
    if bottom:
        return (value / float(bottom), 0, 0) if float(bottom) else None
    step = float(f"1e{power - len(top.partition('.')[2])}")
    return value, step, len(top.replace(".", "").lstrip("0"))


def _as_text(answer: Any) -> str:
    if getattr(answer, "size", None) == 1:  # a NumPy scalar, or a table of one cell
        answer = np.ravel(answer)[0]
    if isinstance(answer, bool | np.bool_):
        return "yes" if answer else "no"
    if isinstance(answer, float | np.floating):
        return str(answer).removesuffix(".0")  # round(12.4, 0) did not write that zero
    return "" if answer is ... else str(answer)


def _stored(value: Any, within: float) -> float:
    places = 1 - math.floor(math.log10(within)) if within else 12
    return float(f"{round(float(value), places):z.{STORED_DIGITS}g}")


def _tolerance(target: float, within: float) -> float:
    return within + STORED_ERROR * abs(target) + ZERO
