"""The reasons that chapter 23 gives for what H, barring a pair and ALE show."""

from itertools import combinations_with_replacement

import chapters
import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeRegressor
from xgboost import XGBRegressor

from fi_teach import datasets, permutation_importance

page = chapters.definitions("23")
CORNERS = pd.DataFrame({"a": [-1, -1, 1, 1], "b": [-1, 1, -1, 1]})


def table(seed, n=1000, correlation=0.0):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(size=(n, 4)), columns=list("abcd"))
    X["b"] = correlation * X["a"] + np.sqrt(1 - correlation**2) * X["b"]
    return X, random.normal(size=n)


def formula(text):
    return lambda X: X.eval(text).to_numpy()


def booster(**settings):
    return LGBMRegressor(num_leaves=15, n_jobs=1, verbose=-1, **settings)


@pytest.mark.parametrize(("p", "q", "r"), [(3, 2, 1), (0, 0, 2), (1, -4, 0)])
def test_h_has_its_closed_form_for_independent_features(p, q, r):
    predict = formula(f"{p} * a + {q} * b + {r} * a * b")
    result = page.h_statistic(predict, CORNERS, "a", "b")
    assert result == pytest.approx({"H²": r**2 / (p**2 + q**2 + r**2), "size": r})


@pytest.mark.parametrize(("correlation", "excess"), [(-0.8, 1), (0, 0), (0.8, -1)])
def test_correlation_alone_makes_two_importances_miss_their_groups(correlation, excess):
    X = table(0, 4000, correlation)[0]
    y, groups = X["a"] + X["b"], {"a": ["a"], "b": ["b"], "both": ["a", "b"]}
    a, b, both = permutation_importance(
        LinearRegression().fit(X, y), X, y, feature_groups=groups, random_state=0
    )["importance"]
    assert round((a + b - both) / 3) == excess


def test_a_model_that_adds_has_no_h_however_correlated_its_features():
    X = table(0, 50, correlation=0.95)[0]
    assert page.h_statistic(formula("a + b**2"), X, "a", "b")["size"] < 1e-12


def test_h_can_exceed_one_for_correlated_features():
    X = table(0, 50, correlation=0.95)[0]
    assert page.h_statistic(formula("(a - b) ** 2"), X, "a", "b")["H²"] > 1


def test_h_is_blind_to_how_little_a_pair_does():
    large, tiny = (
        page.h_statistic(formula(f"{k} * (a + a * b)"), CORNERS, "a", "b")
        for k in [1, 0.001]
    )
    assert tiny == pytest.approx({"H²": large["H²"], "size": large["size"] / 1000})


@pytest.mark.slow
def test_beside_noise_features_size_finds_the_real_pair_more_often_than_h_does():
    leaders = []
    for seed in range(15):
        X, noise = table(seed)
        model = booster().fit(X, X.eval("2 * a + b + a * b") + noise)
        leaders.append(page.all_pairs(model.predict, X[:60]).idxmax())
    found = (pd.DataFrame(leaders) == "a × b").sum()
    assert found["size"] == 15 > found["H²"]


@pytest.mark.slow
@pytest.mark.parametrize("correlation", [0, 0.9])
@pytest.mark.parametrize("kind", [LGBMRegressor, LGBMClassifier])
def test_barring_seldom_raises_a_false_alarm_and_finds_a_real_pair(kind, correlation):
    def alarms(text, n_tables):
        count = 0
        for seed in range(n_tables):
            X, noise = table(seed, 600, correlation)
            y = X.eval(text) + noise
            y = (y > y.median()).astype(int) if kind is LGBMClassifier else y
            cost = page.cost_of_barring(kind(**page.SMALL), X, y, "a", "c")
            count += cost["low"] > 0
        return count

    assert alarms("a + b + c", 60) <= 3
    if correlation == 0:  # otherwise b stands in for a, as in the next test
        assert alarms("a + c + 2 * a * c", 10) >= 9


@pytest.mark.slow
def test_too_few_rounds_raise_false_alarms():
    def alarms(**options):
        count = 0
        for seed in range(20):
            X, noise = table(seed, 2000)
            y, model = X.eval("2 * a + 2 * b + c") + noise, LGBMRegressor(**page.SMALL)
            count += page.cost_of_barring(model, X, y, "a", "b", **options)["low"] > 0
        return count

    assert alarms(rounds=[100]) >= 5
    assert alarms() <= 1


def test_the_labels_names_do_not_change_the_loss():
    X, noise = table(0, 200)
    y, model = X["a"] + noise > 0, LGBMClassifier(**page.SMALL)
    first, *others = (
        page.held_out_losses(model, X, y.map({False: no, True: yes}))
        for no, yes in [(0, 1), (1, 2), ("stays", "leaves")]
    )
    assert np.allclose(others, first)
    ordered = pd.cut(y.astype(int), 2, labels=["low", "high"])
    assert np.allclose(page.held_out_losses(model, X, ordered), first)


def test_without_the_fare_every_draw_confirms_sex_with_class():
    X, y = datasets.titanic()
    X = X[["sex", "pclass", "age", "sibsp"]].assign(sex=X["sex"] == "male")
    model = LGBMClassifier(**page.SMALL)
    for seed in range(4):
        assert page.cost_of_barring(model, X, y, "sex", "pclass", seed=seed)["low"] > 0


def test_a_histogram_booster_obeys_the_rule_if_its_categories_come_first():
    X = table(0, 300)[0]
    X.insert(0, "kind", pd.Categorical(X.pop("d") > 0))
    rule = page.apart(X, "a", "b")
    model = HistGradientBoostingRegressor(max_iter=20, interaction_cst=rule)
    model.fit(X, X["a"] + X["a"] * X["b"])
    assert page.h_statistic(model.predict, X[:30], "a", "b")["size"] < 1e-5


def test_a_misspelt_feature_is_not_silently_left_unbarred():
    with pytest.raises(KeyError, match="A"):
        page.apart(CORNERS, "A", "b")


def test_the_other_boosters_take_the_same_rule():
    X = table(0, 300)[0]
    rule = page.apart(X, "a", "b")
    for model in [
        XGBRegressor(n_estimators=20, n_jobs=1, interaction_constraints=str(rule)),
        HistGradientBoostingRegressor(max_iter=20, interaction_cst=rule),
    ]:
        model.fit(X, X.eval("a + a * b"))
        assert page.h_statistic(model.predict, X[:30], "a", "b")["size"] < 1e-5


def test_ale_copes_with_ties_and_gaps_and_does_not_guess_past_an_empty_bin():
    X, predict = pd.DataFrame({"a": [0, 0, 0, 0, 1, 5, 9, np.nan]}), formula("2 * a")
    edges = X["a"].quantile(np.linspace(0, 1, 11), interpolation="nearest")
    assert page.ale(predict, X, "a", edges).to_dict() == {0: 0, 1: 2, 5: 10, 9: 18}
    gapped = page.ale(predict, X, "a", [0, 1, 2, 9])
    assert gapped.isna().tolist() == [False, False, True, True]


def test_ale_leaves_out_the_rows_beyond_its_edges():
    X = pd.DataFrame({"a": [0, 4.5, 10], "b": [100, 3, 100]})
    assert page.ale(formula("a * b"), X, "a", [4, 5]).tolist() == [0, 3]


def test_a_long_tail_makes_ales_last_step_meet_rows_that_do_not_occur():
    a = np.random.default_rng(0).lognormal(size=1000)
    X, predict = pd.DataFrame({"a": a, "b": a}), formula("a - 60 * (a - b > 5)")
    edges = X["a"].quantile(np.linspace(0, 1, 11), interpolation="nearest")
    steps = np.diff(page.ale(predict, X, "a", edges))
    assert np.isclose(steps, np.diff(edges)).tolist() == [True] * 9 + [False]


def test_a_barred_booster_rebuilds_the_interaction_from_a_stand_in():
    X, noise = table(0, 600)
    y = 2 * X["a"] * X["b"] + noise
    alone = page.cost_of_barring(booster(), X, y, "a", "b", [100])
    with_copy = page.cost_of_barring(booster(), X.assign(c=X["b"]), y, "a", "b", [100])
    assert alone["low"] > 1
    assert with_copy["high"] < 0.3


def test_ale_and_partial_dependence_agree_while_the_features_are_independent():
    def gap(correlation):
        X, predict = table(0, 5000, correlation)[0], formula("a + (a - b) ** 2")
        edges = np.quantile(X["a"], np.linspace(0.01, 0.99, 21))
        X = X[X["a"].between(edges[0], edges[-1])]
        apart = page.ale(predict, X, "a", edges) - page.partial(predict, X, "a", edges)
        return np.ptp(apart)

    assert gap(0) < 0.5
    assert gap(0.95) > 4


def test_averaging_real_rows_credits_a_feature_that_the_model_ignores():
    X, predict = table(0, correlation=0.9)[0], formula("b")
    edges = np.quantile(X["a"], np.linspace(0, 1, 6))
    assert np.ptp(X["b"].groupby(pd.cut(X["a"], edges), observed=True).mean()) > 2
    assert np.ptp(page.ale(predict, X, "a", edges)) == 0


def test_the_boosters_ale_is_too_flat_only_at_the_ends_where_its_leaves_are_wide():
    def slopes(**settings):
        model = LGBMRegressor(n_jobs=1, verbose=-1, **settings)
        steps = [page.effects_of_a(model, seed).diff().iloc[1:] for seed in range(10)]
        return np.mean([step["ALE"] / step["the truth"] for step in steps], axis=0)

    usual, with_small_leaves = slopes(), slopes(min_child_samples=2)
    assert usual[[0, -1]].max() < 0.75
    assert usual[1:-1].mean() == pytest.approx(1, abs=0.1)
    assert with_small_leaves[[0, -1]].mean() > usual[[0, -1]].mean() + 0.1


@pytest.mark.parametrize("seed", range(3))
def test_a_forests_false_interaction_comes_from_building_a_strong_sum(seed):
    X, noise = table(seed)

    def found(strength):
        y = X.eval(f"{strength} * (a + b) + (c + d + c * d) / 2") + noise
        forest = RandomForestRegressor(30, random_state=0).fit(X, y)
        return page.all_pairs(forest.predict, X[:40])

    assert found(3).idxmax().to_dict() == {"H²": "c × d", "size": "a × b"}
    assert found(0.5)["size"].idxmax() == "c × d"


def test_even_with_no_error_a_forests_boxes_leave_an_interaction_in_a_plain_sum():
    X = table(0)[0]

    def size(X):
        forest = RandomForestRegressor(10, random_state=0).fit(X, X["a"] + X["b"])
        return page.h_statistic(forest.predict, X[:40], "a", "b")["size"]

    assert size(X) > 0.03
    assert size(np.sign(X)) < 1e-9  # four boxes are then exact


@pytest.mark.parametrize(("correlation", "is_fooled"), [(0, False), (0.9, True)])
def test_a_product_term_takes_a_curve_for_an_interaction(correlation, is_fooled):
    X, noise = table(0, correlation=correlation)
    y = X.eval("a + b**2") + 2 * noise > 1
    assert (page.p_of_product(X, y, "a", "b") < 0.01) == is_fooled


@pytest.mark.slow
def test_barring_is_not_fooled_by_that_curve():
    X, noise = table(0, correlation=0.9)
    y, model = X.eval("a + b**2") + 2 * noise > 1, LGBMClassifier(**page.SMALL)
    assert page.cost_of_barring(model, X, y, "a", "b")["low"] < 0


def test_with_a_large_error_ale_misses_by_chance_and_not_by_bias():
    model = LGBMRegressor(n_jobs=1, verbose=-1)
    runs = [page.effects_of_a(model, seed, error=0.5) for seed in range(20)]
    misses = np.array([run["ALE"] - run["the truth"] for run in runs])
    assert abs(misses.mean(axis=0)).mean() < abs(misses).mean() / 2


@pytest.mark.parametrize(
    ("model", "share"), [("a * b", 1), ("(a + 1) * (b + 1)", 1 / 3)]
)
def test_h_is_one_only_without_main_effects(model, share):
    found = page.h_statistic(formula(model), CORNERS, "a", "b")
    assert found["H²"] == pytest.approx(share)


@pytest.mark.slow
def test_h_and_size_can_both_put_several_false_pairs_above_one_that_barring_confirms():
    places = []
    for seed in range(4):
        random = np.random.default_rng(seed)
        X = pd.DataFrame(random.normal(size=(1000, 8)), columns=list("abcdefgh"))
        y = X.eval("4*a + 4*b + 4*e + 2*c + 2*d + c*d") + random.normal(size=1000)
        forest = RandomForestRegressor(20, random_state=0).fit(X, y)
        found = page.all_pairs(forest.predict, X[:60])
        places.append(found.rank(ascending=False).loc["c × d"].min())
        small = LGBMRegressor(**page.SMALL)
        assert page.cost_of_barring(small, X, y, "c", "d", rounds=[900])["low"] > 0
    assert min(places) > 1
    assert max(places) > 2


def test_a_product_term_takes_another_pairs_interaction_for_its_own():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(1000, 3)), columns=list("abc"))
    X["b"] = 0.6 * X["c"] + 0.8 * X["b"]
    y = random.logistic(size=1000) < X.eval("a + b + c + a * c")
    assert page.p_of_product(X, y, "a", "b") < 0.01
    assert page.p_of_product(X.assign(ac=X["a"] * X["c"]), y, "a", "b") > 0.01
    small = LGBMClassifier(**page.SMALL)
    assert page.cost_of_barring(small, X, y, "a", "b", rounds=(100, 300))["low"] < 0


def test_sex_with_class_survives_the_other_products_and_squares():
    X, y = datasets.titanic()
    X = X[["sex", "pclass", "age", "sibsp", "fare"]].assign(
        sex=1 * (X["sex"] == "male")
    )
    X = (X.fillna(X.median()) - X.mean()) / X.std()
    others = {
        f"{a} {b}": X[a] * X[b]
        for a, b in combinations_with_replacement(X, 2)
        if (a, b) not in [("sex", "sex"), ("sex", "pclass")]
    }
    assert page.p_of_product(X.assign(**others), y, "sex", "pclass") < 0.01


def test_a_tree_fits_a_sum_exactly_if_its_features_have_few_values():
    random = np.random.default_rng(0)
    for X, exact in [
        (random.integers(3, size=(400, 2)), True),
        (random.random((400, 2)), False),
    ]:
        tree = DecisionTreeRegressor(random_state=0).fit(X[:200], X[:200].sum(axis=1))
        assert np.allclose(tree.predict(X[200:]), X[200:].sum(axis=1)) == exact
