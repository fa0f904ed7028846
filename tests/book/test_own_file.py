"""Chapter 12 with other settings. `tests/files` has more ways to save a table."""

import contextlib

import numpy as np
import own_file
import pandas as pd
import pytest
import simulations as sim
from auditing import codes, saved, with_verdict

X, Y = sim.signal_and_noise(0, n=150, n_noise=1, strength=4)
TABLE = X.round(4).assign(
    town=["Paris", "Lyon", None] * 50, Churn=["yes" if v else "no" for v in Y]
)
CLEAN = TABLE.to_csv(index=False)
EUROPEAN = TABLE.to_csv(index=False, sep=";", decimal=",")


@pytest.fixture
def run(tmp_path):
    def on(content, **settings):
        path = tmp_path / "mine.csv"
        if isinstance(content, pd.DataFrame):
            content = content.to_csv(index=False)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return own_file.run(**{"PATH": path, "TARGET": "Churn"} | settings)

    return on


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    (path := tmp_path_factory.mktemp("clean") / "mine.csv").write_text(CLEAN)
    report = own_file.run(PATH=path, TARGET="Churn")["report"]
    assert with_verdict(report, "useful") == ["signal"]
    return report.table


@pytest.mark.parametrize(
    ("content", "settings"),
    [
        (
            "\ufeff"
            + CLEAN.replace("Churn", " CHURN ").replace("\n", ",\r\n")
            + ",,,,\n\n",
            {},
        ),
        (CLEAN.replace(",,", ",NA,").replace(",", ", "), {}),
        (CLEAN.replace("Paris", "paris ", 9).replace("yes", "YES", 2), {}),
        ("Customers\nMarch\n" + EUROPEAN, {}),
        (CLEAN.encode("utf-16"), {"READING": {"encoding": "utf-16"}}),
        (TABLE.assign(note=Y).to_csv(index=False), {"LEAVE_OUT": ["Note"]}),
        (TABLE.assign(note=Y).to_csv(index=False), {"LEAVE_OUT": "note"}),
    ],
    ids=range(7),
)
def test_a_file_as_people_save_it_gives_the_clean_result(run, clean, content, settings):
    pd.testing.assert_frame_equal(run(content, **settings)["report"].table, clean)


@pytest.mark.filterwarnings("error")
def test_text_that_a_whole_fold_lacks_raises_no_warning(run):
    """skrub warns of it on pandas 2, and a date is what brings skrub in."""
    days = (
        pd.date_range("2020", periods=len(TABLE))
        .to_series()
        .sample(frac=1, random_state=0)
    )
    rare = ["A1", "B2", *[None] * (len(TABLE) - 2)]
    report = run(TABLE.assign(cabin=rare, joined=days.to_numpy()))["report"]
    assert {"cabin", "joined"} <= set(report.table.index)


def test_a_workbook_is_read_whatever_its_name(run, clean, tmp_path):
    TABLE.to_excel(tmp_path / "book.xlsx", index=False)
    result = run((tmp_path / "book.xlsx").read_bytes())["report"]
    pd.testing.assert_frame_equal(result.table, clean)


def test_the_page_says_what_it_assumed_and_saves_the_report(run, tmp_path):
    names = run(CLEAN.replace("Paris", "paris", 3), SAVE_AS=tmp_path / "churn.html")
    assert "merged spellings" in " ".join(names["table"].attrs["notes"])
    assert "to predict Churn" in (tmp_path / "churn.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("content", "settings", "cause"),
    [
        (CLEAN.replace("Churn", "Left"), {}, "No column 'Churn'.*'Left'"),
        (CLEAN, {"LEAVE_OUT": ["id"]}, "No column 'id'"),
        (CLEAN, {"PATH": "nowhere.csv"}, "Cannot read nowhere.csv"),
        (CLEAN, {"TASK": "ranking"}, "task.* must be"),
        (CLEAN, {"TIME": "town"}, "'town'.*neither numbers nor dates"),
        (CLEAN.splitlines()[0], {}, "No rows"),
        (CLEAN.replace("Lyon", "Liège").encode("cp1252"), {}, "encoding"),
    ],
    ids=range(7),
)
def test_a_misread_file_stops_with_the_cause(run, content, settings, cause):
    with pytest.raises(ValueError, match=cause) as raised:
        run(content, **settings)
    assert len(str(raised.value)) < 400


@pytest.mark.parametrize("mistake", [{"PATH": "nowhere.csv"}, {"TARGET": "nothing"}])
def test_stepping_on_after_a_failed_read_gives_no_audit(run, mistake):
    names = run(CLEAN)
    for source in own_file.cells(
        **{"PATH": names["PATH"], "TARGET": "Churn"} | mistake
    ):
        with contextlib.suppress(Exception):
            exec(source, names)
    assert names["report"] is None


@pytest.mark.parametrize(
    ("n_values", "task", "chosen"),
    [
        (6, "auto", "classification"),
        (6, "regression", "regression"),
        (12, "auto", "regression"),
        (12, "classification", "classification"),
    ],
)
def test_the_task_is_said_and_can_be_changed(run, n_values, task, chosen):
    names = run(
        TABLE.assign(Churn=pd.qcut(X["signal"], n_values, labels=False)), TASK=task
    )
    assert names["problem"].facts["task"] == chosen
    assert ("Brier" in names["report"].summary) == (chosen == "classification")


@pytest.mark.parametrize(
    ("spelling", "rows", "settings"),
    [
        ("%Y-%m-%d", np.s_[:], {}),
        ("%d/%m/%Y", np.s_[::-1], {}),
        ("%d/%m/%y", np.s_[:], {"READING": {"date_format": "%d/%m/%y"}}),
        ("%Y-%m-%d", np.random.default_rng(0).permutation(500), {"TIME": "date"}),
    ],
)
def test_sales_with_a_trend_are_tested_in_time_order(run, spelling, rows, settings):
    random = np.random.default_rng(0)
    sales = pd.DataFrame(
        {
            "date": pd.date_range("2021-01-01", periods=500).strftime(spelling),
            "promo": random.integers(2, size=500),
            "price": random.normal(10, 1, 500).round(2),
        }
    )
    trend = np.arange(500) / 5 + random.normal(0, 5, 500)
    sales["sales"] = trend + 20 * sales["promo"] - 8 * sales["price"]
    names = run(sales.iloc[rows], TARGET="sales", **settings)
    assert (names["problem"].time is None) == ("TIME" not in settings)
    assert {"promo", "price"} <= set(with_verdict(names["report"], "useful"))
    assert "each observation is a block of time" in saved(names["report"])


def test_subjects_and_a_missing_code_are_settings(run):
    table, y, groups = sim.subjects(0, rows_each=5)
    table = table.assign(patient=groups, y=y.mask(groups == 0, -999))
    assert {"dependent_rows", "missing_code"} <= codes(run(table, TARGET="y")["report"])
    settings = {"SUBJECT": "patient", "READING": {"missing": [-999]}}
    report = run(table, TARGET="y", **settings)["report"]
    assert with_verdict(report, "useful") == ["signal"]
    assert "195 rows and" in saved(report)
    assert "each observation is a group" in saved(report)
