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
ROWS = 600
TRAITS = ["trait 1", "trait 2"]
COINS = ["coin 1", "coin 2"]


def standard(values: np.ndarray) -> np.ndarray:
    return (values - values.mean()) / values.std()


def unrelated(values: np.ndarray, to: np.ndarray) -> np.ndarray:
    """`values`, less whatever correlation chance gave them with `to`."""
    return standard(values - standard(to) * (values * standard(to)).mean())


def in_own_units(values: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Every role gets its centre and spread by one rule, so these reveal none."""
    spread = 10 ** random.uniform(0.3, 1.3)
    return (spread * (standard(values) + random.uniform(5, 9))).round(2)


def candidate(random: np.random.Generator) -> tuple[pd.DataFrame, np.ndarray]:
    """A table whose columns are still named for their roles, and each row's patient."""
    n_patients, n_levels = random.integers(20, 46, size=2)
    visits = 5 + random.multinomial(
        ROWS - 5 * n_patients, [1 / n_patients] * n_patients
    )
    patient = random.permutation(np.arange(n_patients).repeat(visits))
    *traits, unrecorded = random.normal(size=(3, n_patients))[:, patient]
    for trait in traits:
        unrecorded = unrelated(unrecorded, to=trait)
    original, smooth, noise, chance, blur, late = random.normal(size=(6, ROWS))
    # The real features and the useless ones come in the same three cardinalities, so
    # counting distinct values does not tell them apart.
    stepped = standard(random.choice(random.normal(size=n_levels), ROWS))
    flag, *coins = random.integers(2, size=(3, ROWS))
    target = original + 0.9 * (smooth + stepped) + flag
    target += 1.5 * unrecorded + 0.7 * chance
    measured = {
        "leak": random.choice([-1, 1]) * (standard(target) + 0.12 * late),
        "original": original,
        "copy": original + 0.03 * blur,
        "smooth": smooth,
        "stepped": stepped,
        "noise": unrelated(noise, to=target),
        **dict(zip(TRAITS, traits, strict=True)),
        TARGET: target,
    }
    table = pd.DataFrame(
        {role: in_own_units(values, random) for role, values in measured.items()}
        | dict(zip(["flag", *COINS], [flag, *coins], strict=True))
    )
    order = random.permutation(table.columns.drop(TARGET)).tolist()
    return table[[*order, TARGET]], pd.factorize(patient)[0]


def error(X: pd.DataFrame, y: pd.Series, groups: np.ndarray | None = None) -> float:
    folds = KFold(**FOLDS) if groups is None else GroupKFold(**FOLDS)
    forest, metric = RandomForestRegressor(**FOREST), "neg_mean_squared_error"
    scores = cross_val_score(forest, X, y, groups=groups, cv=folds, scoring=metric)
    return -float(scores.mean())


def clear_errors(table: pd.DataFrame, patient: np.ndarray) -> dict[str, float] | None:
    """The two errors that the sheet asks for, or None unless every fault is plain.

    Each test has a margin, for a student's other machine or seed. The cheap tests
    come first.
    """
    X, y = table.drop(columns=["leak", TARGET]), table[TARGET]
    if (X[TRAITS].nunique() != patient.max() + 1).any():
        return None
    fitted = RandomForestRegressor(**FOREST).fit(X, y)
    mdi = pd.Series(fitted.feature_importances_, X.columns)
    above, below = mdi[["smooth", "stepped"]], mdi[["flag", *COINS]]
    if not 1.3 * below.max() < mdi["noise"] < above.min() / 1.2:
        return None
    by_row, by_patient = error(X, y), error(X, y, patient)
    if not 1.25 * by_row < by_patient < 0.9 * y.var():
        return None
    # A student may leave the folds to the audit, or group by either feature.
    for groups in (None, *(X[trait] for trait in TRAITS)):
        report = audit(RandomForestRegressor(**FOREST), X, y, groups=groups)
        q = report.table["q_value"]
        if (
            (groups is None and not any(trait in report.folds for trait in TRAITS))
            or q[["flag", "smooth", "stepped"]].max() > 0.01
            or q[["noise", *COINS, *TRAITS]].min() < 0.1
        ):
            return None
    return {"error_by_row": by_row, "error_by_patient": by_patient}


def draw(random: np.random.Generator) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Draws tables until every fault is plain. Returns that table, and its answers."""
    errors = None
    while errors is None:
        table, patient = candidate(random)
        errors = clear_errors(table, patient)
    roles = table.columns.drop(TARGET)
    codes = random.choice(CODES, len(roles), replace=False).tolist()
    code = dict(zip(roles, codes, strict=True))
    return table.rename(columns=code), errors | {
        "leak_feature": [code["leak"]],
        "patient_features": [code[trait] for trait in TRAITS],
        "n_patients": int(patient.max()) + 1,
        "copy_features": [code["original"], code["copy"]],
        "noise_feature": [code["noise"]],
        "underrated_feature": [code["flag"]],
        # For the marker of the written part.
        "useful": [code["smooth"], code["stepped"], code["flag"]],
        "baseline": float(table[TARGET].var()),
    }
