"""The hand-outs: each can be solved from itself alone, and gives nothing away."""

import io
import re
from fractions import Fraction
from functools import cache
from itertools import combinations, permutations
from pathlib import PurePath

import nbformat
import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.inspection import permutation_importance
from sklearn.model_selection import GroupKFold
from sklearn.tree import DecisionTreeClassifier

from book.course.assignment import handout, owners, roster, secret, table, tree
from book.course.assignment.questions import MARKS, NAMES, is_right
from book.course.assignment.roster import Student

SECRETS = range(2)  # each table takes seconds to draw


@cache
def handed_out(k):
    return handout.make(Student("007"), f"secret {k}".encode())


def right_ones(answers, key):
    def texts(value):
        return [str(each) for each in (value if isinstance(value, list) else [value])]

    return {name for name, a in answers.items() if is_right(name, texts(a), key[name])}


def splits_in(drawing):
    """Each numbered node's feature, and its two children's counts."""
    pattern = r"(?m)^([│├└─ ]*)(?:node (\d)|leaf) \[(\d+), (\d+)\](?: splits on (\w+))?"
    splits, latest = {}, {}
    for indent, node, apples, bananas, feature in re.findall(pattern, drawing):
        if indent:
            splits[latest[len(indent) - 4]].append((int(apples), int(bananas)))
        if node:
            splits[node], latest[len(indent)] = [feature], node
    return splits


def by_hand(drawing, slip=None, rounded=lambda value: value):
    def gini(a, b):
        return 1 - sum(rounded(rounded(Fraction(k, a + b)) ** 2) for k in (a, b))

    def weighted(counts, rows):
        return rounded(rounded(rows / n_rows) * gini(*counts))

    splits, answers = splits_in(drawing), {"mdi_weight": 0, "mdi_length": 0}
    n_rows = sum(map(sum, splits["1"][1:]))
    for node, (feature, left, right) in splits.items():
        parent, n = np.add(left, right).tolist(), sum(left + right)
        sizes = (n / 2, n / 2) if slip == "plain mean" else (sum(left), sum(right))
        importance = weighted(parent, n) - sum(map(weighted, (left, right), sizes))
        importance *= n_rows / n if slip == "no share" else 1
        answers |= {f"gini_{node}": gini(*parent), f"importance_{node}": importance}
        answers[f"mdi_{feature}"] += importance
    total = answers["mdi_weight"] + answers["mdi_length"]
    for name in ("mdi_weight", "mdi_length"):
        answers[name] /= 1 if slip == "no total" else total
    return answers


def investigate(own):
    """Part 2, with pandas and scikit-learn, and a forest with another seed."""
    X = pd.read_csv(io.StringIO(own.table))
    y = X.pop("recovery")
    leak = X.corrwith(y).abs().idxmax()
    X = X.drop(columns=leak)
    pairs = [list(pair) for pair in combinations(X, 2)]
    copies = max(pairs, key=lambda pair: abs(X[pair[0]].corr(X[pair[1]])))
    (traits,) = (
        pair
        for pair in pairs
        if set(X[pair].nunique()) == {len(X[pair].drop_duplicates())}
        and X[pair[0]].nunique() < len(X) / 2
    )
    forest, rises = RandomForestRegressor(30, random_state=1), []
    for train, test in GroupKFold(3).split(X, y, X[traits[0]]):
        forest.fit(X.values[train], y[train])
        rows = X.values[test], y[test]
        shuffled = permutation_importance(forest, *rows, n_repeats=3, random_state=1)
        rises.append(shuffled.importances_mean)
    rise = pd.Series(np.mean(rises, axis=0), X.columns).drop(copies + traits)
    mdi = pd.Series(forest.fit(X, y).feature_importances_, X.columns)
    useful = rise.nlargest(3).index
    noise = [name for name in rise.index.drop(useful) if mdi[name] > mdi[useful].min()]
    sheet = {}
    (given,) = (c.source for c in own.notebook().cells if "def cv_error" in c.source)
    exec("import pandas as pd\n" + given.rpartition("print")[0], sheet)
    return {
        "leak_feature": leak,
        "patient_features": traits,
        "n_patients": X[traits[0]].nunique(),
        "error_by_row": sheet["cv_error"](X, y),
        "error_by_patient": sheet["cv_error"](X, y, X[traits[1]]),
        "copy_features": copies,
        "useful_features": list(useful),
        "noise_features": noise,
    }


@pytest.fixture(scope="module")
def trees():
    keys = (f"secret {k}".encode() for k in range(50))
    drawn = (tree.draw(secret.generator(key, "007", "tree")) for key in keys)
    return [(each.drawing(), each.answers()) for each in drawn]


@pytest.mark.parametrize("k", SECRETS)
def test_a_hand_out_can_be_solved_from_itself_alone(k):
    own = handed_out(k)
    assert right_ones(by_hand(own.sheet) | investigate(own), own.key) == set(NAMES)


def test_a_tree_is_right_in_fractions_or_in_decimals(trees):
    for drawing, key in trees:
        assert right_ones(by_hand(drawing), key) == set(key)
        working = by_hand(drawing, rounded=lambda value: round(float(value), 3))
        decimals = {name: f"{value:.3f}" for name, value in working.items()}
        assert right_ones(decimals, key) == set(key)


def test_a_nodes_numbers_are_scikit_learns(trees):
    for drawing, key in trees:
        splits = splits_in(drawing)
        for node, (_, left, right) in splits.items():
            rows = np.repeat([[0, 0], [0, 1], [1, 0], [1, 1]], left + right, axis=0)
            stump = DecisionTreeClassifier().fit(rows[:, :1], rows[:, 1]).tree_
            weighted = stump.impurity * stump.n_node_samples
            fall = (weighted[0] - weighted[1:].sum()) / sum(map(sum, splits["1"][1:]))
            assert key[f"gini_{node}"] == pytest.approx(stump.impurity[0])
            assert key[f"importance_{node}"] == pytest.approx(fall)


@pytest.mark.parametrize(
    ("slip", "lost", "kept"),
    [
        ("no share", {"importance_2", "importance_3"}, {"importance_1"}),
        ("plain mean", {"importance_1", "importance_2", "importance_3"}, set()),
        ("no total", {"mdi_weight", "mdi_length"}, {"importance_1", "importance_3"}),
    ],
)
def test_a_usual_slip_loses_its_marks_and_keeps_the_others(trees, slip, lost, kept):
    for drawing, key in trees:
        right = right_ones(by_hand(drawing, slip), key)
        assert not right & lost
        assert right >= kept | {"gini_1", "gini_2", "gini_3"}


def test_keeping_the_leak_or_swapping_the_folds_loses_the_errors():
    own = handed_out(0)
    X = pd.read_csv(io.StringIO(own.table))
    y = X.pop("recovery")
    assert table.error(X, y) < own.key["error_by_row"] / 5
    swapped = {
        "error_by_row": own.key["error_by_patient"],
        "error_by_patient": own.key["error_by_row"],
    }
    assert not right_ones(swapped, own.key)


def test_a_neighbours_answers_earn_next_to_nothing():
    for mine, theirs in combinations(map(handed_out, SECRETS), 2):
        # Two numbers can agree by chance.
        assert len(right_ones({n: theirs.key[n] for n in NAMES}, mine.key)) <= 2


@pytest.mark.slow
def test_over_many_secrets_own_work_earns_everything_and_a_neighbours_little():
    worth = {name: n for part in MARKS.values() for name, n in part.items()}
    sheets = [handed_out(k) for k in range(2, 32)]
    answers = [by_hand(own.sheet) | investigate(own) for own in sheets]

    def marks(author, owner):
        return sum(map(worth.get, right_ones(answers[author], sheets[owner].key)))

    students = range(len(sheets))
    copied = [marks(*pair) for pair in permutations(students, 2)]
    print(
        f"Copied answers earn {np.mean(copied):.2f} on average, {max(copied)} at most"
    )
    assert [marks(k, k) for k in students] == [20] * len(sheets)
    assert np.mean(copied) < 1


def test_position_and_size_say_nothing_of_a_features_role():
    randoms = map(np.random.default_rng, range(150))
    tables = [table.candidate(each, table.choose_useful(each))[0] for each in randoms]
    for role in tables[0].columns.drop("recovery"):
        assert len({each.columns.get_loc(role) for each in tables}) == 12
    measured = [each.drop(columns=table.FLAGS) for each in tables]
    for size in (pd.DataFrame.mean, pd.DataFrame.std):
        ranks = pd.DataFrame([size(each).rank() for each in measured]).mean()
        assert ranks.between(4.3, 5.7).all()  # of nine; a standard error is 0.2


def test_no_count_of_values_or_of_flags_gives_an_answer():
    chosen = [table.choose_useful(np.random.default_rng(k)) for k in range(30)]
    assert {len({*each} & {*table.FLAGS}) for each in chosen} == {1, 2, 3}
    for role in table.MEASURES:
        assert {role in each for each in chosen} == {True, False}
    own = handed_out(0)
    counts = pd.read_csv(io.StringIO(own.table)).nunique()
    assert (counts == own.key["n_patients"]).sum() == 3


def test_the_noise_loses_its_lead_with_its_cut_points():
    """The rubric's reason for 3a."""
    own = handed_out(0)
    X = pd.read_csv(io.StringIO(own.table)).drop(columns=own.key["leak_feature"])
    y, noise = X.pop("recovery"), own.key["noise_features"]
    X[noise] = X[noise] > X[noise].median()
    forest = RandomForestRegressor(10, random_state=0).fit(X, y)
    mdi = pd.Series(forest.feature_importances_, X.columns)
    assert mdi[noise].max() < mdi[own.key["useful_features"]].min()


def test_the_notebook_holds_no_answer_and_no_seed():
    def without_tree(own):
        notebook = own.notebook()
        nbformat.validate(notebook)
        return re.sub(r"(?s)```text.*?```", "", nbformat.writes(notebook))

    assert without_tree(handed_out(0)) == without_tree(handed_out(1))


def test_the_secret_the_student_and_the_part_each_change_the_draws():
    cases = [(b"a", "1", "tree"), (b"b", "1", "tree"), (b"a", "01", "tree")]
    cases += [(b"a", "1", "table"), cases[0]]
    assert len({secret.generator(*case).random() for case in cases}) == 4


@pytest.mark.parametrize(
    "weak",
    ["", "ML-2026!", "password" * 4, "1234567890" * 3, "abcdefghijklmnopqrstuvwxyz"],
)
def test_a_weak_secret_is_refused(weak):
    with pytest.raises(ValueError, match="random characters"):
        secret.stretched(weak)


def test_another_secret_does_not_replace_tables_that_are_out(tmp_path):
    handout.write([handed_out(0)], tmp_path)
    handout.write([handed_out(0)], tmp_path)
    with pytest.raises(ValueError, match="another secret"):
        handout.write([handed_out(1)], tmp_path)
    assert (tmp_path / "007" / "table.csv").read_text() == handed_out(0).table


@pytest.mark.parametrize(
    ("delimiter", "encoding"), [(",", "utf-8-sig"), (";", "utf-8-sig"), ("\t", "utf-8")]
)
def test_a_roster_is_read_as_a_spreadsheet_saves_it(tmp_path, delimiter, encoding):
    text = (
        "Trees, forests; spring\r\n\r\n"
        "First name|Last name| Student ID \r\nZoë|One|007\r\nB|Two|7\r\n||\r\n"
        "C|Three| Ab 12\r\nC|Three|aB12\r\nPoints Possible\r\nD|Four|NA\r\n"
    )
    (tmp_path / "r.csv").write_bytes(text.replace("|", delimiter).encode(encoding))
    students, notes = roster.read(tmp_path / "r.csv")
    assert [student.id for student in students] == ["007", "7", "Ab 12", "NA"]
    assert students[0].name == "Zoë One"
    assert "Line 8 repeats" in notes[0] and "Line 9 has no id" in notes[1]


def test_a_student_with_no_number_is_known_by_username_or_email(tmp_path):
    text = '"ID number",Username,"Email address"\n#01,#a,a@x\n,b,b@x\n,,c@x\n'
    (tmp_path / "r.csv").write_text(text)
    students, _ = roster.read(tmp_path / "r.csv")
    assert [student.id for student in students] == ["01", "b", "c@x"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "headed 'id'"),
        ("name\nA", "headed 'id'"),
        ("id\n", "no students"),
        ("id,name\nx,A\nX,B", "second person"),
    ],
)
def test_a_bad_roster_is_refused(tmp_path, text, message):
    (tmp_path / "r.csv").write_text(text)
    with pytest.raises(ValueError, match=message):
        roster.read(tmp_path / "r.csv")


def test_a_roster_that_is_not_utf_8_is_refused_with_the_cure(tmp_path):
    pd.DataFrame({"id": ["Zoë"]}).to_excel(tmp_path / "r.xlsx")
    for encoding in ["cp1252", "utf-16"]:
        (tmp_path / f"{encoding}.csv").write_text("id\nZoë", encoding)
    for path in tmp_path.iterdir():
        with pytest.raises(ValueError, match="Save it as CSV UTF-8"):
            roster.read(path)


def test_every_id_gets_a_safe_folder_of_its_own():
    ids = [
        "../x",
        "x",
        "a/b",
        "a\\b",
        "a-b",
        "..",
        "CON",
        "nul.txt",
        "李",
        "王",
        "x" * 300,
    ]
    folders = [Student(id_).folder for id_ in ids]
    assert len(set(folders)) == len(ids)
    assert all(re.fullmatch(r"\w[\w.-]{0,80}", name, re.ASCII) for name in folders)
    assert not {"con", "nul.txt"} & set(folders)


CLASS = [
    Student("007", "Zoë One", "zo1@example.com"),
    Student("12", "Two, Student", "st2@example.com"),
    Student("31", "Same Name"),
    Student("sn32", "Same Name"),
]


@pytest.mark.parametrize(
    ("path", "owner"),
    [
        ("007.ipynb", "007"),
        ("7/12.ipynb", "007"),
        ("SN32/work/assignment.ipynb", "sn32"),
        ("zo1@example.com.ipynb", "007"),
        # The student chose the end of each name, and 12 is a neighbour.
        ("Zoe One_12_assignsubmission_file_/12.ipynb", "007"),
        ("onezoe_LATE_12_5551_12.ipynb", "007"),
        ("Task 12_zo1_attempt_2026-03-01-10-00-00_12.ipynb", "007"),
        ("Task_zo1_attempt_2026-03-01-10_st2_attempt_2026-03-01.ipynb", "007"),
        ("12-5551 - Zoë One - Mar 1, 2026 1000 AM/12.ipynb", "007"),
        ("Week_31_007_attempt_2026-03-01-10-00-00_12.ipynb", "007"),
        ("Zoe One_1_assignsubmission_file_st2_attempt_2026-03-01.ipynb", "007"),
        ("Noe Zoe_1_assignsubmission_file_/a.ipynb", None),
        ("twostudent_901_5551_assignment-1.ipynb", "12"),
        ("namesame_31_5551_assignment.ipynb", "31"),
        ("Same Name_31_assignsubmission_file_/assignment.ipynb", None),
        ("Not Listed_12_assignsubmission_file_/12.ipynb", None),
        ("assignment.ipynb", None),
    ],
)
def test_a_file_belongs_to_whoever_handed_it_in(path, owner):
    assert getattr(owners.of_file(PurePath(path), CLASS), "id", None) == owner


@pytest.mark.parametrize(
    ("users", "owner"),
    [
        ([{"email": "ZO1@example.com", "id": 12, "name": "Student Two"}], "007"),
        ([{"email": "other@example.com", "sid": "7"}], "007"),
        ([{"email": "sn32@example.com", "sid": None}], "sn32"),
        ([{"email": "other@example.com", "id": 12, "name": "Zoë One"}], None),
        ([{"email": "zo1@example.com"}, {"email": "st2@example.com"}], None),
    ],
)
def test_on_gradescope_the_submitter_is_the_owner(users, owner):
    assert getattr(owners.on_gradescope({"users": users}, CLASS), "id", None) == owner
