"""The reasons that chapter 13 gives for what a booster's importances do."""

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.datasets import load_breast_cancer, load_diabetes, load_wine
from sklearn.ensemble import (
    GradientBoostingClassifier,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split
from xgboost import XGBClassifier, XGBRegressor

from fi_teach import datasets, mdi

QUIET = {"n_jobs": 1, "verbose": -1}


def passengers(seed):
    X, y = datasets.titanic(noise_seed=seed)
    X = datasets.titanic_forest()[0].set_output(transform="pandas").fit_transform(X)
    return train_test_split(X, y, stratify=y, random_state=seed)


def scores(model, kind):
    return pd.Series(model.get_booster().get_score(importance_type=kind))


def shares(model, kind):
    return scores(model, kind) / scores(model, kind).sum()


def error_removed(model, X, y):
    return np.sum((y - y.mean()) ** 2) - np.sum((y - model.predict(X)) ** 2)


@pytest.mark.parametrize("rate", [1, 0.3, 0.1])
def test_xgboost_removes_r_times_two_minus_r_of_its_gain_only_without_a_penalty(rate):
    X, y = load_diabetes(return_X_y=True, as_frame=True)

    def against_the_rule(penalty):
        model = XGBRegressor(n_estimators=10, learning_rate=rate, reg_lambda=penalty)
        gain = scores(model.fit(X, y), "total_gain").sum()
        return error_removed(model, X, y) / (gain * rate * (2 - rate))

    assert against_the_rule(0) == pytest.approx(1, abs=1e-4)
    assert 1.001 < against_the_rule(1) < 1.2


@pytest.mark.parametrize("rate", [1, 0.1])
def test_a_classifiers_log_loss_falls_by_about_half_as_much(rate):
    X, _, y, _ = passengers(0)
    model = LGBMClassifier(n_estimators=20, learning_rate=rate, **QUIET).fit(X, y)
    before, after = np.full(len(y), y.mean()), model.predict_proba(X)
    removed = len(y) * (log_loss(y, before) - log_loss(y, after))
    gain = model.booster_.feature_importance("gain").sum()
    assert removed / (gain * rate * (2 - rate)) == pytest.approx(0.5, abs=0.1)


def test_a_smaller_rate_counts_the_same_pattern_again():
    X = pd.DataFrame({"x": np.arange(100) % 2})

    def gain(rate):
        model = LGBMRegressor(learning_rate=rate, **QUIET).fit(X, X["x"])
        assert np.allclose(model.predict(X), X["x"], atol=1e-3)
        return model.booster_.feature_importance("gain").sum()

    assert gain(0.1) / gain(1) == pytest.approx(1 / 0.19, rel=1e-3)


def test_the_penalty_holds_back_small_nodes_most():
    def kept(n_rows):
        X = pd.DataFrame({"x": np.arange(n_rows) % 2})
        fits = [XGBRegressor(n_estimators=1, reg_lambda=k) for k in (1, 0)]
        with_it, without = (scores(f.fit(X, X["x"]), "total_gain")["x"] for f in fits)
        return with_it / without

    assert kept(4) < 0.7 < 0.99 < kept(400)


@pytest.mark.parametrize("model", [XGBClassifier(), LGBMClassifier(**QUIET)])
def test_a_booster_gives_all_the_credit_to_one_of_two_copies(model):
    X, _, y, _ = passengers(0)
    credit = mdi(model.fit(X.assign(copy=X["sex"]), y))[["sex", "copy"]]
    assert credit.min() == 0 < credit.max()


@pytest.mark.parametrize("seed", range(3))
def test_the_late_rounds_fit_luck_and_shrink_the_roots_cover(seed):
    X, X_test, y, y_test = passengers(seed)
    model = XGBClassifier().fit(X, y)
    early, late = (
        log_loss(y_test, model.predict_proba(X_test, iteration_range=(0, rounds)))
        for rounds in (10, 100)
    )
    assert late > early
    roots = model.get_booster().trees_to_dataframe().query("Node == 0")["Cover"]
    assert roots.iloc[-1] < roots.iloc[0] / 2


@pytest.mark.parametrize("seed", range(3))
def test_the_split_count_rewards_noise_more_than_total_gain_does(seed):
    X, _, y, _ = passengers(seed)
    for model in [XGBClassifier(), XGBRegressor()]:
        count, gain = (shares(model.fit(X, y), k) for k in ("weight", "total_gain"))
        assert count["random_num"] > gain["random_num"] > 0.1


def test_a_lone_split_can_lead_by_the_means_alone():
    x = np.arange(200)
    X = pd.DataFrame({"often": x // 2, "once": x % 2})
    model = XGBRegressor(n_estimators=30, max_depth=1, learning_rate=1, reg_lambda=0)
    model.fit(X, X["often"] / 100 + 0.3 * X["once"])
    assert scores(model, "weight")["once"] == 1
    leaders = [scores(model, k).idxmax() for k in ("weight", "total_gain", "gain")]
    assert leaders == ["often", "often", "once"]


def test_catboosts_default_is_the_change_in_prediction_out_of_a_hundred():
    catboost = pytest.importorskip("catboost")
    X, _, y, _ = passengers(0)
    model = catboost.CatBoostClassifier(
        10, verbose=0, thread_count=1, allow_writing_files=False
    )
    change = model.fit(X, y).get_feature_importance(type="PredictionValuesChange")
    assert np.allclose(model.feature_importances_, change)
    assert change.sum() == pytest.approx(100)


def test_libraries_that_disagree_by_default_agree_by_total_gain():
    X, _, y, _ = passengers(0)
    fits = [XGBClassifier().fit(X, y), LGBMClassifier(**QUIET).fit(X, y)]
    assert np.corrcoef([fit.feature_importances_ for fit in fits])[0, 1] < 0
    assert np.corrcoef([mdi(fit) for fit in fits])[0, 1] > 0.95


def test_more_trees_leave_a_forests_bias_as_it_is():
    X, _, y, _ = passengers(0)
    few, many = (
        mdi(RandomForestClassifier(n, random_state=0).fit(X, y))["random_num"]
        for n in (20, 200)
    )
    assert few == pytest.approx(many, abs=0.02)


def test_more_rounds_feed_the_noise_only_if_there_is_luck_to_fit():
    def growth(luck):
        real, noise, error = np.random.default_rng(0).normal(size=(3, 500))
        X = pd.DataFrame({"real": real, "noise": noise})
        few, many = (
            mdi(XGBRegressor(n_estimators=n).fit(X, real + luck * error))["noise"]
            for n in (10, 200)
        )
        return many - few

    assert growth(0) < 0.005
    assert growth(1) > 0.05


def test_the_penalty_can_make_a_gain_negative_and_then_there_is_no_split():
    X, y = pd.DataFrame({"x": [0, 0, 1, 1]}), np.array([1, 1, 1.1, 1.1])
    assert y[:2].sum() ** 2 / 3 + y[2:].sum() ** 2 / 3 - y.sum() ** 2 / 5 < 0
    without, with_it = (
        XGBRegressor(n_estimators=1, base_score=0, reg_lambda=k).fit(X, y)
        for k in (0, 1)
    )
    assert list(scores(without, "weight")) == [1]
    assert scores(with_it, "weight").empty


def test_a_classifiers_leaf_divides_by_p_times_one_minus_p_to_make_up_its_residual():
    X = pd.DataFrame({"x": np.repeat([0, 1], 100)})
    y = np.r_[np.arange(100) < 18, np.arange(100) < 22].astype(int)
    model = XGBClassifier(n_estimators=1, learning_rate=1, reg_lambda=0).fit(X, y)
    step = model.predict(X, output_margin=True)[-1] - np.log(0.2 / 0.8)
    assert step == pytest.approx(0.02 / (0.2 * 0.8), abs=1e-4)
    assert model.predict_proba(X)[-1, 1] == pytest.approx(0.22, abs=0.002)


def test_a_forests_mdi_counts_the_error_once():
    X, y = load_diabetes(return_X_y=True, as_frame=True)
    for n_trees in (5, 50):
        forest = RandomForestRegressor(n_trees, random_state=0).fit(X, y)
        at_the_roots = np.mean([tree.tree_.impurity[0] for tree in forest])
        assert mdi(forest, normalize=False).sum() == pytest.approx(at_the_roots)


@pytest.mark.parametrize(
    ("model", "rate"), [(XGBClassifier(), 0.3), (LGBMClassifier(**QUIET), 0.1)]
)
def test_the_half_holds_for_default_boosters_with_three_classes(model, rate):
    X, y = load_wine(return_X_y=True, as_frame=True)
    before = np.tile(np.bincount(y) / len(y), (len(y), 1))
    after = model.fit(X, y).predict_proba(X)
    removed = len(y) * (log_loss(y, before) - log_loss(y, after))
    if isinstance(model, XGBClassifier):
        gain = scores(model, "total_gain").sum()
    else:
        gain = model.booster_.feature_importance("gain").sum()
    assert removed / (gain * rate * (2 - rate)) == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize(("error", "is_worse"), [(0.3, True), (10, False)])
def test_the_split_count_is_worse_than_total_gain_only_beside_strong_features(
    error, is_worse
):
    ratios = []
    for seed in range(3):
        a, b, noise, chance = np.random.default_rng(seed).normal(size=(4, 800))
        X = pd.DataFrame({"a": a, "b": b, "noise": noise})
        model = XGBRegressor(n_jobs=1).fit(X, a + b / 2 + error * chance)
        ratios.append(shares(model, "weight")["noise"] / mdi(model)["noise"])
    assert min(ratios) > 5 if is_worse else min(ratios) < 1


def test_shares_change_with_the_learning_rate_if_the_rounds_stay_the_same():
    X, y = load_diabetes(return_X_y=True, as_frame=True)
    X["noise"] = np.random.default_rng(0).normal(size=len(X))
    slow, fast = (
        mdi(LGBMRegressor(learning_rate=rate, **QUIET).fit(X, y))["noise"]
        for rate in (0.01, 0.3)
    )
    assert fast > 3 * slow


@pytest.mark.parametrize(("rounds", "is_same"), [(1, True), (100, False)])
def test_a_classifiers_total_gain_is_mdi_only_while_all_rows_weigh_the_same(
    rounds, is_same
):
    X, y = load_breast_cancer(return_X_y=True)
    same = {"n_estimators": rounds, "max_depth": 2, "learning_rate": 0.1}
    plain = GradientBoostingClassifier(**same, random_state=0).fit(X[:, :8], y)
    boosted = XGBClassifier(**same, reg_lambda=0, min_child_weight=0, n_jobs=1)
    boosted.set_params(tree_method="exact", importance_type="total_gain")
    gaps = boosted.fit(X[:, :8], y).feature_importances_ - plain.feature_importances_
    assert abs(gaps).max() < 1e-4 if is_same else 0.05 < abs(gaps).max() < 0.2


@pytest.mark.parametrize(("rate", "is_half"), [(0.1, True), (1, False)])
def test_with_a_rare_class_the_half_needs_a_small_rate(rate, is_half):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(2000, 3)), columns=list("abc"))
    y = random.logistic(size=2000) < 2 * X["a"] - 6
    model = LGBMClassifier(learning_rate=rate, **QUIET).fit(X, y)
    fall = log_loss(y, np.full(2000, y.mean())) - log_loss(y, model.predict_proba(X))
    gain = model.booster_.feature_importance("gain").sum() / 2000
    assert (abs(fall / (gain * rate * (2 - rate)) - 0.5) < 0.05) == is_half
