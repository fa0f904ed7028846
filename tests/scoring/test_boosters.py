"""Walking a booster's trees must give what asking the booster gives."""

import lightgbm
import numpy as np
import pandas as pd
import polars
import pytest
import simulations as sim
import xgboost
from hypothesis import given, settings
from hypothesis import strategies as st
from naive import assert_paths_agree, naive_permutation, takes_fast_path
from sklearn.compose import make_column_transformer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from fi_teach import audit, permutation_importance
from fi_teach._engine import walk
from fi_teach._engine.inputs import checked_inputs
from fi_teach._engine.models.libraries import library_of
from fi_teach._engine.scoring.folds import Fold
from fi_teach._engine.scoring.predicting import GeneralPath
from fi_teach._engine.walk.paths import BoosterPath

LIBRARIES = ["xgboost", "lightgbm"]
X, Y = sim.signal_and_noise(0, "regression", n=300, n_noise=3)
TARGETS = {
    "numbers": Y,
    "counts": np.exp(Y / 3).round(),
    "two": 1 * (Y > 0),
    "four": pd.qcut(Y, 4, labels=False),
}


def booster(library, has_classes=False, **settings):
    settings = {"n_estimators": 8, "n_jobs": 1, "random_state": 0} | settings
    if library == "xgboost":
        kind = xgboost.XGBClassifier if has_classes else xgboost.XGBRegressor
        return kind(**{"max_depth": 4, "enable_categorical": True} | settings)
    kind = lightgbm.LGBMClassifier if has_classes else lightgbm.LGBMRegressor
    small = {"min_child_samples": 3, "min_data_per_group": 3, "min_data_in_bin": 1}
    return kind(**small | {"verbose": -1, "cat_smooth": 1} | settings)


def assert_same_predictions(model, X, y, method="predict", offset=None):
    """For every row, feature and shuffle, so that no error can hide in a mean."""
    model, inputs = checked_inputs(model, X, y, offset=offset)
    test = inputs.as_test_set(model)
    fast = walk.fast_path(Fold(model, test), method, None)
    assert isinstance(fast, BoosterPath)
    donors = np.random.default_rng(0).integers(len(y), size=(8, len(y)))
    groups = [[column] for column in range(X.shape[1])] + [[0, 1]]
    ours, theirs = (
        np.array(list(path.shuffled(groups, donors, None)))
        for path in (fast, GeneralPath(Fold(model, test), method))
    )
    assert ours.dtype == theirs.dtype
    most = 1e-5 if ours.dtype == np.float32 else 1e-10
    np.testing.assert_allclose(ours, theirs, rtol=most, atol=most)


@settings(max_examples=40)
@given(
    library=st.sampled_from(LIBRARIES),
    seed=st.integers(0, 9999),
    target=st.sampled_from(["numbers", "two", "four"]),
    method=st.sampled_from(["predict", "predict_proba"]),
    was_missing=st.booleans(),
    zero_is_missing=st.booleans(),
    dtype=st.sampled_from([np.float32, np.float64]),
)
def test_values_on_and_beside_thresholds_and_zeros_and_infinities(
    library, seed, target, method, was_missing, zero_is_missing, dtype
):
    random = np.random.default_rng(seed)
    table, y = (X.to_numpy() + random.normal(size=X.shape)).round(1), TARGETS[target]
    table[random.random(X.shape) < 0.2] = 0
    table[random.random(X.shape) < 0.2 * was_missing] = np.nan
    zeros = {"missing": 0} if library == "xgboost" else {"zero_as_missing": True}
    has_classes = target != "numbers"
    model = booster(library, has_classes, **zeros if zero_is_missing else {})
    columns, cuts = library_of(model.fit(table, y)).cut_points(8)
    for column in range(4):
        own = cuts[columns == column]
        beside = [
            np.nextafter(own.astype(kind), kind(side))
            for kind in (np.float32, np.float64)
            for side in (-np.inf, np.inf)
        ]
        odd = np.repeat([0, -0.0, 1e-36, -1e-36, np.inf, -np.inf, np.nan, 1e30], 4)
        table[:, column] = random.choice(np.concatenate([own, *beside, odd]), len(y))
    method = method if has_classes else "predict"
    assert_same_predictions(model, table.astype(dtype), y, method)


@settings(max_examples=30)
@given(
    library=st.sampled_from(LIBRARIES),
    seed=st.integers(0, 9999),
    n_levels=st.sampled_from([2, 4, 40]),
    name=st.sampled_from(["k{}".format, "é{}".format, lambda k: 3 * k + 5]),
    is_reordered=st.booleans(),
)
def test_native_categories(library, seed, n_levels, name, is_reordered):
    random = np.random.default_rng(seed)
    codes, names = random.integers(-1, n_levels, 300), list(map(name, range(n_levels)))
    table = X.assign(kind=pd.Categorical.from_codes(codes, names))
    y = Y + 3 * random.normal(size=n_levels + 1)[codes]
    is_seen = codes != 1
    model = booster(library).fit(table[is_seen], y[is_seen])
    if library == "xgboost" and "é0" in names:
        assert not takes_fast_path(model, table, y)
        return
    if is_reordered:
        new = [name(99)] * (library == "lightgbm")  # XGBoost refuses a new one
        table["kind"] = table["kind"].cat.set_categories(new + names[::-1])
        table.loc[::9, "kind"] = [*new, names[0]][0]
    assert_same_predictions(model, table, y)


@pytest.mark.parametrize("library", LIBRARIES)
def test_codes_in_an_array_that_the_fit_never_saw(library):
    table = X.to_numpy(copy=True)
    table[:, 1] = np.arange(300) % 7
    y = Y + 4 * np.isin(table[:, 1], [0, 3, 4])
    if library == "xgboost":
        model = booster(library, feature_types=list("qcqq")).fit(table, y)
    else:
        model = booster(library).fit(table, y, categorical_feature=[1])
    table[::3, 1] = np.resize([-1, -7, 7, 31, 32, 500, np.nan, 1e9], 100)
    assert_same_predictions(model, table, y)
    table[0, 1] = 2.5
    assert not takes_fast_path(model, table, y)


@pytest.mark.parametrize(
    ("library", "settings"),
    [
        ("xgboost", {"objective": "count:poisson"}),
        ("xgboost", {"objective": "reg:tweedie"}),
        ("xgboost", {"objective": "reg:quantileerror", "quantile_alpha": 0.9}),
        ("xgboost", {"num_parallel_tree": 3, "subsample": 0.7}),
        ("xgboost", {"tree_method": "exact", "gamma": 3, "enable_categorical": False}),
        ("lightgbm", {"objective": "poisson"}),
        ("lightgbm", {"objective": "tweedie"}),
        ("lightgbm", {"objective": "quantile"}),
        ("lightgbm", {"use_missing": False, "min_split_gain": 5}),
    ],
)
@pytest.mark.parametrize("has_offset", [False, True])
def test_objectives_and_offsets(library, settings, has_offset):
    y, offset = TARGETS["counts"], X["continuous 0"].to_numpy() / 4
    model = booster(library, **settings)
    offset = offset if has_offset else None
    model.fit(X, y, **{library_of(model).offset_argument: offset})
    assert_same_predictions(model, X, y, offset=offset)


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize("target", ["numbers", "two", "four"])
def test_a_model_that_stopped_early_and_its_native_booster(library, target):
    y, has_classes = TARGETS[target], target != "numbers"
    stopping = {"n_estimators": 50, "early_stopping_rounds": 3, "learning_rate": 0.5}
    model = booster(library, has_classes, **stopping)
    quiet = {"verbose": False} if library == "xgboost" else {}
    table = X.to_numpy()
    model.fit(table[:200], y[:200], eval_set=[(table[200:], y[200:])], **quiet)
    native = model.get_booster() if library == "xgboost" else model.booster_
    for each in (model, native):
        assert_same_predictions(each, table, y, "predict" + "_proba" * has_classes)


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize("sparse_threshold", [0, 1])
def test_a_pipeline_in_a_search(library, sparse_threshold):
    table, y = sim.noisy_titanic()
    dummies = OneHotEncoder(handle_unknown="ignore"), sim.CATEGORIES
    encode = make_column_transformer(
        dummies, remainder="passthrough", sparse_threshold=sparse_threshold
    )
    model = GridSearchCV(make_pipeline(encode, booster(library, True)), {}, cv=2)
    assert_same_predictions(model.fit(table, y), table, y, "predict_proba")


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize("scoring", [None, "roc_auc", "accuracy", "neg_log_loss"])
def test_rows_that_tie_still_tie_and_an_unused_feature_scores_nothing(library, scoring):
    table, y = X.assign(same=1.0), TARGETS["two"]
    model = booster(library, True, n_estimators=2, max_depth=2).fit(table, y)
    assert_paths_agree(model, table, y, atol=1e-6, scoring=scoring)
    result = permutation_importance(model, table, y, scoring=scoring)
    assert result.loc["same", "importance"] == 0


def test_a_tied_vote_is_settled_by_the_model():
    table = np.tile([[0.0, 0], [0, 0], [0, 1], [1, 0], [1, 1]], (20, 1))
    y = np.tile([0, 1, 1, 0, 0], 20)
    model = booster("xgboost", True, base_score=0.5).fit(table, y)
    assert (model.predict_proba(table)[:, 1] == 0.5).any()
    assert_same_predictions(model, table, y)


class Doubling(xgboost.XGBRegressor):
    def predict(self, X, **options):
        return 2 * super().predict(X, **options)


@pytest.mark.parametrize(
    ("model", "target"),
    [
        (booster("xgboost", booster="dart", rate_drop=0.3), "numbers"),
        (xgboost.XGBRegressor(booster="gblinear", n_jobs=1), "numbers"),
        (booster("xgboost", True, multi_strategy="multi_output_tree"), "four"),
        (booster("xgboost", True, objective="reg:squarederror"), "two"),
        (Doubling(n_estimators=3, n_jobs=1), "numbers"),
        (booster("lightgbm", boosting_type="dart"), "numbers"),
        (booster("lightgbm", boosting_type="rf", colsample_bytree=0.5), "numbers"),
        (booster("lightgbm", linear_tree=True), "numbers"),
        (booster("lightgbm", reg_sqrt=True), "counts"),
        (booster("lightgbm", True, sigmoid=2), "two"),
        (booster("lightgbm", True, objective="multiclassova"), "four"),
    ],
)
def test_any_other_booster_is_asked_again(model, target):
    y = TARGETS[target]
    assert not takes_fast_path(model.fit(X.to_numpy(), y), X.to_numpy(), y)


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize("field", ["threshold", "values"])
def test_trees_that_were_misread_are_not_trusted(library, field, monkeypatch):
    model = booster(library).fit(X.to_numpy(), Y)
    kind, read = type(library_of(model)), type(library_of(model)).trees

    def misread(*arguments):
        trees = read(*arguments)
        return trees._replace(**{field: getattr(trees, field) * 1.1})

    monkeypatch.setattr(kind, "trees", misread)
    assert not takes_fast_path(model, X.to_numpy(), Y)
    result = permutation_importance(model, X.to_numpy(), Y, random_state=0)
    expected = naive_permutation(model, X.to_numpy(), Y)
    np.testing.assert_allclose(result["importance"], expected, atol=1e-5)


@pytest.mark.parametrize("library", LIBRARIES)
def test_an_audit_is_the_same_by_either_path(library, monkeypatch):
    fast = audit(booster(library, True), X.to_numpy(), TARGETS["two"]).table
    monkeypatch.setattr(walk, "can_walk", lambda: False)
    general = audit(booster(library, True), X.to_numpy(), TARGETS["two"]).table
    figures = ["importance", "low", "high", "verdict", "direction"]
    pd.testing.assert_frame_equal(fast[figures], general[figures], atol=1e-6)
    np.testing.assert_allclose(fast["p_value"], general["p_value"], atol=0.01)


def test_a_format_that_we_do_not_know_is_asked_again(monkeypatch):
    model = booster("xgboost").fit(X, Y)
    monkeypatch.setattr(xgboost.Booster, "save_raw", lambda *_: b"{new}")
    assert not takes_fast_path(model, X, Y)


def test_an_array_of_objects_is_rounded_by_a_native_booster_and_so_asked_again():
    table = X.round(1).assign(flag=Y > 0).to_numpy()
    model = lightgbm.train({"verbose": -1}, lightgbm.Dataset(table, Y), 3)
    assert not takes_fast_path(model, table, Y)
    assert takes_fast_path(model, table.astype(float), Y)


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_classifier_that_met_one_class(library):
    model = booster(library, True).fit(X.to_numpy(), np.zeros(300, int))
    result = permutation_importance(
        model, X.to_numpy(), TARGETS["two"], scoring="accuracy"
    )
    assert (result["importance"] == 0).all()


def test_a_code_for_missing_beside_categories():
    table = X.mask(X > 1, -999).assign(kind=pd.Categorical(np.arange(300) % 5))
    y = Y + table["kind"].astype(int) % 2
    assert_same_predictions(booster("xgboost", missing=-999).fit(table, y), table, y)


@pytest.mark.skipif(
    lightgbm.__version__.startswith("4.6."), reason="it cannot fit a polars frame"
)
def test_large_whole_numbers_in_a_polars_frame():
    table = polars.DataFrame(
        {"a": X["signal"].tolist(), "t": 1_700_000_000 + np.arange(300)}
    )
    y = Y + np.arange(300) // 20 % 2
    assert_same_predictions(booster("lightgbm").fit(table, y), table, y)


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize("dart", [False, True])
def test_cut_points_are_those_in_the_librarys_own_table_of_trees(library, dart):
    name = "booster" if library == "xgboost" else "boosting_type"
    model = booster(library, **({name: "dart"} if dart else {})).fit(X, Y)
    if library == "xgboost":
        nodes = model.get_booster().trees_to_dataframe()
        nodes = nodes[["Tree", "Feature", "Split"]]
    else:
        nodes = model.booster_.trees_to_dataframe()
        nodes = nodes[["tree_index", "split_feature", "threshold"]]
    splits = nodes.set_axis(["tree", "name", "at"], axis=1).query("tree < 2").dropna()
    columns, thresholds = library_of(model).cut_points(2)
    names = [name.replace(" ", "_") for name in [*X.columns[columns], *splits["name"]]]
    assert sorted(names[: len(columns)]) == sorted(names[len(columns) :])
    np.testing.assert_allclose(sorted(thresholds), sorted(splits["at"]), rtol=1e-6)
