"""The marks for each answer, and what counts as right."""

import re
from fractions import Fraction
from typing import Any

MARKS = {
    "1a": {"gini_1": 1, "gini_2": 1, "gini_3": 1},
    "1b": {"importance_1": 1, "importance_2": 1, "importance_3": 1},
    "1c": {"mdi_weight": 1, "mdi_length": 1},
    "2a": {"leak_feature": 2},
    "2b": {"patient_features": 2, "n_patients": 1},
    "2c": {"error_by_row": 1, "error_by_patient": 1},
    "2d": {"copy_features": 2},
    "2e": {"useful_features": 2, "noise_features": 1},
}
NAMES = [name for answers in MARKS.values() for name in answers]


def tolerance(name: str, right: float) -> float:
    """Room for three decimals at every step, and for a forest with another seed."""
    kind = name.partition("_")[0]
    room = {"gini": 0.002, "importance": 0.003, "mdi": 0.012, "error": 0.05 * right}
    return room.get(kind, 0)


def number(text: str) -> float | None:
    """Reads 0.375, 0,375, 3/8 and 37.5%."""
    text = "".join(text.split()).replace(",", ".")
    # Fraction would work out every digit of 1e999999999.
    if not re.fullmatch(r"[\d./]{1,40}%?", text):
        return None
    try:
        return float(Fraction(text.rstrip("%"))) / (100 if "%" in text else 1)
    except (ValueError, ZeroDivisionError):
        return None


def is_right(name: str, given: list[str], right: Any) -> bool:
    """`given` holds the text of each value in the student's answer."""
    if isinstance(right, list):
        words = re.findall(r"\w+", " ".join(given).casefold())
        return set(words) - {"and"} == set(right)
    value = number(given[0]) if len(given) == 1 else None
    return value is not None and abs(value - right) <= tolerance(name, right)
