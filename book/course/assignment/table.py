"""Part 2: a student's own table, with four faults planted in it, and its answers."""

from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import GroupKFold, KFold, cross_val_score

from fi_teach import audit

TARGET = "recovery"
CODES = ["".join(code) for code in product("bdfghkmnprtv", "bdfghkmnprtv", "23456789")]
# The sheet gives students the same forest and folds.
FOREST = {"n_estimators": 30, "random_state": 0}
FOLDS = {"n_splits": 5, "shuffle": True, "random_state": 0}
ROWS = 1000
TRAITS = ["trait 1", "trait 2"]
# The features that are left once the leak, the traits and the copies are named. Three
# of them help. How many of those are flags varies, so neither a fixed place in the
# ranking nor a count of distinct values says which.
MEASURES = ["smooth 1", "smooth 2", "stepped"]
FLAGS = ["flag 1", "flag 2", "flag 3", "flag 4"]
N_USEFUL = 3


def standard(values: np.ndarray) -> np.ndarray:
    return (values - values.mean()) / values.std()


def unrelated(values: np.ndarray, to: np.ndarray) -> np.ndarray:
    """`values`, less whatever correlation chance gave them with `to`."""
    return standard(values - standard(to) * (values * standard(to)).mean())


def in_own_units(values: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Every role gets its centre and spread by one rule, so these reveal none."""
    spread = 10 ** random.uniform(0.3, 1.3)
    return (spread * (standard(values) + random.uniform(5, 9))).round(2)


def choose_useful(random: np.random.Generator) -> list[str]:
    """At least one flag helps, and at least one measure is noise."""
    measures = random.choice(MEASURES, random.integers(N_USEFUL), replace=False)
    return [*measures.tolist(), *FLAGS][:N_USEFUL]


def candidate(
    random: np.random.Generator, useful: list[str]
) -> tuple[pd.DataFrame, np.ndarray]:
    """A table whose columns are still named for their roles, and each row's patient."""
    n_patients = random.integers(20, 46)
    visits = 5 + random.multinomial(
        ROWS - 5 * n_patients, [1 / n_patients] * n_patients
    )
    patient = random.permutation(np.arange(n_patients).repeat(visits))
    *traits, unrecorded = random.normal(size=(3, n_patients))[:, patient]
    for trait in traits:
        unrecorded = unrelated(unrecorded, to=trait)
    original, *smooth, chance, blur, late = random.normal(size=(6, ROWS))
    # As many values as a trait has, so counting them does not find the traits.
    stepped = standard(random.choice(random.normal(size=n_patients), ROWS))
    measures = dict(zip(MEASURES, [*smooth, stepped], strict=True))
    flags = dict(zip(FLAGS, random.integers(2, size=(len(FLAGS), ROWS)), strict=True))
    target = original + 1.2 * unrecorded + chance
    for role in useful:
        target += 0.9 * flags[role] if role in flags else 0.7 * measures[role]
    measured = {
        "leak": random.choice([-1, 1]) * (standard(target) + 0.12 * late),
        "original": original,
        "copy": original + 0.03 * blur,
        **measures,
        **dict(zip(TRAITS, traits, strict=True)),
        TARGET: target,
    }
    table = pd.DataFrame(
        {role: in_own_units(values, random) for role, values in measured.items()}
        | flags
    )
    order = random.permutation(table.columns.drop(TARGET)).tolist()
    return table[[*order, TARGET]], pd.factorize(patient)[0]


def error(X: pd.DataFrame, y: pd.Series, groups: np.ndarray | None = None) -> float:
    folds = KFold(**FOLDS) if groups is None else GroupKFold(**FOLDS)
    forest, metric = RandomForestRegressor(**FOREST), "neg_mean_squared_error"
    scores = cross_val_score(forest, X, y, groups=groups, cv=folds, scoring=metric)
    return -float(scores.mean())


def clear_errors(
    table: pd.DataFrame, patient: np.ndarray, useful: list[str]
) -> dict[str, float] | None:
    """The two errors that the sheet asks for, or None unless every fault is plain.

    Each test has a margin, for a student's other machine or seed. The cheap tests
    come first.
    """
    X, y = table.drop(columns=["leak", TARGET]), table[TARGET]
    if (X[[*TRAITS, "stepped"]].nunique() != patient.max() + 1).any():
        return None
    fitted = RandomForestRegressor(**FOREST).fit(X, y)
    mdi = pd.Series(fitted.feature_importances_, X.columns)
    noise, coins = (
        mdi[kind].drop(useful, errors="ignore") for kind in (MEASURES, FLAGS)
    )
    if not 1.25 * coins.max() < mdi[useful].min() < noise.min() / 1.25:
        return None
    report = audit(RandomForestRegressor(**FOREST), X, y)
    q = report.table["q_value"]
    if (
        not any(trait in report.folds for trait in TRAITS)
        or q[useful].max() > 0.01
        or q[[*noise.index, *coins.index, *TRAITS]].min() < 0.1
    ):
        return None
    by_row, by_patient = error(X, y), error(X, y, patient)
    if not 1.25 * by_row < by_patient < 0.9 * y.var():
        return None
    return {"error_by_row": by_row, "error_by_patient": by_patient}


def draw(random: np.random.Generator) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Draws tables until every fault is plain. Returns that table, and its answers."""
    # Chosen once, or the choice that passes most easily would be the best guess.
    useful, errors = choose_useful(random), None
    while errors is None:
        table, patient = candidate(random, useful)
        errors = clear_errors(table, patient, useful)
    roles = table.columns.drop(TARGET)
    codes = random.choice(CODES, len(roles), replace=False).tolist()
    code = dict(zip(roles, codes, strict=True))
    return table.rename(columns=code), errors | {
        "leak_feature": [code["leak"]],
        "patient_features": [code[trait] for trait in TRAITS],
        "n_patients": int(patient.max()) + 1,
        "copy_features": [code["original"], code["copy"]],
        "useful_features": [code[role] for role in useful],
        "noise_features": [code[role] for role in MEASURES if role not in useful],
        # For the marker of the written part.
        "baseline": float(table[TARGET].var()),
    }
