"""The advice of chapters 13 to 16, 22 and 23, tried on the shared tables."""

from functools import cache
from itertools import product

import chapters
import numpy as np
import pandas as pd
import pytest
import shap
from proving_ground import MADE, MODELS, REAL, TABLES, model, table
from scipy.special import expit
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from xgboost import XGBClassifier, XGBRegressor

from fi_teach import mdi, permutation_importance

effects, recipe, pairs = map(chapters.definitions, ["16", "22", "23"])
TREES = ["forest", "booster"]
INDEPENDENT = [name for name in TABLES if "correlated" not in name]
SMALL = [name for name in MADE if name.endswith("-3")]
each = pytest.mark.parametrize
pytestmark = pytest.mark.filterwarnings("ignore:LightGBM binary classifier")


@cache
def split(name):
    X, y = table(name)
    return train_test_split(X.astype(float), y, random_state=0)


@cache
def fit(name, kind, **settings):
    X, _, y, _ = split(name)
    return model(kind, y).set_params(**settings).fit(X, y)


def xgboost(name, **settings):
    kind = XGBClassifier if name == "titanic" else XGBRegressor
    return kind(n_estimators=50, n_jobs=1, **settings)


def predictor(fitted):
    if hasattr(fitted, "predict_proba"):
        return lambda rows: fitted.predict_proba(rows)[:, 1]
    return fitted.predict


def mean_shap(name, fitted, background=None):
    rows = split(name)[1][:40]
    explainer = shap.TreeExplainer(fitted, background)
    values = explainer.shap_values(rows, check_additivity=False)
    values = values[:, :, 1] if values.ndim == 3 else values
    return pd.Series(abs(values).mean(axis=0), rows.columns)


def of_idle(importances):
    return importances["idle"] / importances["strong"]


def with_dummies(name, kind):
    """A Pipeline that cuts ``weak`` into three categories, and its rows."""
    X, _, y, _ = split(name)
    X = X.assign(weak=pd.qcut(X["weak"].rank(method="first"), 3, labels=False))
    encode = make_column_transformer(
        (OneHotEncoder(), ["weak"]), remainder="passthrough", sparse_threshold=0
    )
    return make_pipeline(encode, model(kind, y)).fit(X, y), X


@each("name", INDEPENDENT)
def test_beside_a_strong_feature_the_split_count_rewards_noise_more_than_gain(name):
    X, _, y, _ = split(name)
    light, other = fit(name, "booster"), xgboost(name, importance_type="weight")
    for booster in [light, other.fit(X, y)]:
        counts = pd.Series(booster.feature_importances_, X.columns)
        assert counts["idle"] / counts.sum() > mdi(booster)["idle"] > 0


@each("name", TABLES)
def test_read_total_gain_as_shares_when_training_has_gone_as_far(name):
    usual = fit(name, "booster")
    slow = fit(name, "booster", learning_rate=0.05, n_estimators=100)
    raw = [m.booster_.feature_importance("gain").sum() for m in (usual, slow)]
    assert raw[1] > 1.8 * raw[0]
    assert np.allclose(mdi(usual), mdi(slow), atol=0.03)


@each("name", TABLES)
def test_ask_for_total_gain_before_comparing_libraries(name):
    X, _, y, _ = split(name)
    fits = [fit(name, "booster"), xgboost(name).fit(X, y)]
    defaults = [m.feature_importances_ / m.feature_importances_.sum() for m in fits]
    closer = abs(np.subtract(*defaults)).sum() - abs(np.subtract(*map(mdi, fits))).sum()
    # There it is a tie, which XGBoost's version settles. The notes say that it can be.
    assert abs(closer) < 0.03 if name == "noisy-correlated-3" else closer > 0


@each(("name", "kind"), list(product(INDEPENDENT, MODELS)))
def test_use_permutation_on_a_large_test_set_to_learn_what_helps(name, kind):
    _, X, _, y = split(name)
    result = permutation_importance(fit(name, kind), X, y, random_state=0)
    assert result.loc["idle", "low"] <= 0 < result.loc["strong", "importance"]
    # The diabetes table's test set is too small to confirm what the trees found.
    is_too_small = name == "diabetes" and kind in TREES
    assert (result.loc["strong", "low"] <= 0) == is_too_small


@each(("name", "kind"), list(product(TABLES, TREES)))
def test_mean_absolute_shap_shows_use_even_of_a_feature_that_does_nothing(name, kind):
    assert mean_shap(name, fit(name, kind))["idle"] > 0


@each("name", TABLES)
def test_gain_follows_shap_where_no_effect_is_rare(name):
    booster = fit(name, "booster")
    assert mean_shap(name, booster).corr(mdi(booster)) > 0.85


@each("kind", TREES)
def test_smaller_trees_lower_the_shap_of_independent_noise_only(kind):
    def falls(name):
        usual, small = fit(name, kind), fit(name, kind, max_depth=2)
        return of_idle(mean_shap(name, small)) < of_idle(mean_shap(name, usual))

    assert all(map(falls, INDEPENDENT))
    assert not falls("noisy-correlated-30")


def test_larger_leaves_lower_the_mdi_of_independent_noise_only():
    def falls(name):
        large = fit(name, "forest", min_samples_leaf=20)
        return mdi(large)["idle"] < mdi(fit(name, "forest"))["idle"]

    assert all(map(falls, INDEPENDENT))
    assert not falls("noisy-correlated-30")


@each("noise", ["quiet", "noisy"])
def test_read_mdi_as_shares_of_variance_for_few_independent_features(noise):
    X, y = table(f"{noise}-independent-3", n_rows=3000)
    forest = model("forest", y).set_params(min_samples_leaf=50).fit(X, y)
    assert mdi(forest).to_numpy() == pytest.approx([0.8, 0.2, 0], abs=0.06)


@each(("name", "kind"), list(product(TABLES, MODELS)))
def test_read_the_direction_from_the_broad_shape_of_partial_dependence(name, kind):
    X = split(name)[1]
    ends = X["strong"].quantile([0.1, 0.9])
    low, high = pairs.partial(predictor(fit(name, kind)), X, "strong", ends)
    assert high > low


@each(("name", "kind"), list(product(MADE, MODELS)))
def test_ice_curves_of_trees_show_interactions_that_the_data_lack(name, kind):
    ice = effects.predictions_at(fit(name, kind), split(name)[1], "strong", [-1, 1])
    assert ((ice[1] - ice[-1]).std() > 0.05) == (kind != "linear")


@each("kind", MODELS)
@each("name", [*SMALL, "diabetes"])
def test_for_one_class_change_the_loss_and_keep_all_the_rows(name, kind):
    X, X_test, y, y_test = split(name)
    y, y_test = (np.digitize(part, y.quantile([1 / 3, 2 / 3])) for part in (y, y_test))
    fitted = model(kind, pd.Series([0, 1])).fit(X, y)

    def importance(**options):
        result = permutation_importance(fitted, X_test, y_test, **options)
        return result["importance"]

    by_class = [
        importance(loss=lambda y, p, k=k: ((y == k) - p[:, k]) ** 2, random_state=0)
        for k in range(3)
    ]
    assert np.allclose(sum(by_class), importance(random_state=0))
    assert by_class[2]["strong"] > by_class[2]["idle"]


@each("kind", TREES)
def test_do_not_read_partial_dependence_as_a_cause(kind):
    name = "noisy-correlated-30"
    low, high = pairs.partial(fit(name, kind).predict, split(name)[1], "idle", [-1, 1])
    assert high - low > 0.5


@each(("name", "kind"), list(product(TABLES, TREES)))
def test_explain_the_last_step_join_the_dummies_and_check_the_sum(name, kind):
    pipeline, X = with_dummies(name, kind)
    result = recipe.explain(pipeline, X, X[:10])
    sums = recipe.total(result)
    sums = expit(sums) if (name, kind) == ("titanic", "booster") else sums
    predictions = predictor(pipeline)(X[:10])
    assert result.shape == (10, X.shape[1])
    assert recipe.agree(sums, predictions)
    assert not recipe.agree(sums[::-1], predictions)


@pytest.mark.slow
@each(("name", "kind"), list(product(TABLES, MODELS)))
def test_give_permutation_explainer_the_whole_pipeline(name, kind):
    pipeline, X = with_dummies(name, kind)
    predict = predictor(pipeline)
    result = shap.PermutationExplainer(predict, X[-20:], seed=0)(X[:2], silent=True)
    assert recipe.agree(recipe.total(result), predict(X[:2]))


def test_compare_a_forest_and_a_booster_in_one_unit_with_one_background():
    X, rows, _, _ = split("titanic")
    forest, booster = (fit("titanic", kind) for kind in TREES)
    of_forest = mean_shap("titanic", forest, X[:100])["strong"]
    in_chances = shap.TreeExplainer(booster, X[:100], model_output="probability")
    of_booster = abs(in_chances(rows[:40])[:, "strong"].values).mean()
    assert of_booster == pytest.approx(of_forest, rel=0.2)
    assert mean_shap("titanic", booster, X[:100])["strong"] > 4 * of_forest


@pytest.mark.slow
@each(("name", "kind"), list(product(TABLES, TREES)))
def test_start_with_a_background_of_a_hundred_rows(name, kind):
    samples = (split(name)[0].sample(100, random_state=seed) for seed in (0, 1))
    first, second = (mean_shap(name, fit(name, kind), rows) for rows in samples)
    assert abs(first - second).max() < 0.1 * first.max()


def with_product(name):
    """A table in which ``weak`` and ``idle`` interact, and no other pair does."""
    X, y = table(name)
    return X, y + X["weak"] * X["idle"]


def test_use_h_and_size_only_to_choose_which_of_three_pairs_to_test_first():
    ranks = []
    for name, kind in product(SMALL, TREES):
        X, y = with_product(name)
        found = pairs.all_pairs(model(kind, y).fit(X, y).predict, X[:40])
        ranks.append(found.rank(ascending=False).loc["weak × idle"])
    ranks = pd.DataFrame(ranks)
    assert (ranks.min(axis=1) <= 2).all()
    assert (ranks.max() > 1).all()


@pytest.mark.slow
@each("name", MADE)
def test_bar_a_pair_to_test_it(name):
    booster = clone(fit(name, "booster")).set_params(**pairs.SMALL)

    def is_confirmed(X, y):
        return pairs.cost_of_barring(booster, X, y, "strong", "weak")["low"] > 0

    X, y = table(name)
    assert not is_confirmed(X, y)
    if "independent" in name:  # otherwise idle can stand in for strong
        assert is_confirmed(X, y + 2 * X["strong"] * X["weak"])


@each("name", MADE)
def test_trust_a_product_term_if_the_rest_of_the_regression_is_right(name):
    X, y = table(name)
    luck = np.random.default_rng(1).logistic(size=len(y))

    def p(target):
        return pairs.p_of_product(X, target + luck > 0, "strong", "weak")

    assert p(y + 2 * X["strong"] * X["weak"]) < 0.001 < 0.01 < p(y)


def test_where_ale_and_partial_dependence_differ_either_may_be_wrong():
    ale_is_closer = []
    for name, kind in product([n for n in MADE if "correlated" in n], TREES):
        X, predict = split(name)[0], fit(name, kind).predict
        edges = np.quantile(X["strong"], np.linspace(0, 1, 11), method="nearest")
        curves = (f(predict, X, "strong", edges) for f in (pairs.ale, pairs.partial))
        of_ale, of_partial = (np.std(curve - 2 * edges) for curve in curves)
        ale_is_closer.append(of_ale < of_partial)
    assert set(ale_is_closer) == {True, False}


@each("kind", MODELS)
@each("name", [name for name in INDEPENDENT if name not in REAL])
def test_with_independent_features_either_curve_gives_the_broad_shape(name, kind):
    X, predict = split(name)[0], fit(name, kind).predict
    edges = np.quantile(X["strong"], np.linspace(0, 1, 11), method="nearest")
    ale, partial = (f(predict, X, "strong", edges) for f in (pairs.ale, pairs.partial))
    assert ale.corr(partial) > 0.95
