"""The teacher's two commands."""

from collections import defaultdict
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

from joblib import Parallel, delayed
from tqdm import tqdm

from . import bundle, handout, marking, owners, reports, roster, secret

BUNDLE = "autograder.zip"


def handouts(roster_file: Path, out: Path) -> None:
    students, notes = roster.read(roster_file)
    first = students[0].id
    print(*notes, f"Students: {len(students)}. The first id is {first!r}.", sep="\n")
    stretched = secret.stretched(secret.ask())
    jobs = (delayed(handout.make)(student, stretched) for student in students)
    results = Parallel(n_jobs=-1, return_as="generator")(jobs)
    made = list(tqdm(results, "Drawing tables", len(students), disable=None))
    handout.write(made, out / "handouts")
    if not (ignore := out / ".gitignore").exists():  # wherever the teacher put it
        ignore.write_text(
            f"/.gitignore\n/handouts/\n/{BUNDLE}\n/marks.csv\n/written.html\n"
        )
    bundle.write(made, out / BUNDLE)
    print(
        f"Send each student their own folder, of the {len(made)} in {out / 'handouts'}."
    )
    print(f"Keep {out / BUNDLE} from them: it holds the answers.")
    if lacking := sum("@" not in s.email + s.id + s.login for s in students):
        print(f"Gradescope knows students by email, and the roster lacks {lacking}.")


def marks(submissions: Path, out: Path, seconds: float) -> None:
    if not submissions.is_dir():
        raise ValueError(f"{submissions} is not a folder. If it is a zip, unpack it.")
    if not (out / BUNDLE).exists():
        raise ValueError(
            f"{out / BUNDLE} is missing. Make the hand-outs again, with the same "
            "roster and secret."
        )
    with bundle.off_the_disk(out / BUNDLE) as data:
        everyone = bundle.handouts_in(ZipFile(BytesIO(data)).read(bundle.KEY))
        students, files = [each.student for each in everyone], defaultdict(list)
        for path in marking.files_in(submissions):
            files[owners.of_file(path.relative_to(submissions), students)].append(path)
        for path in files.pop(None, []):
            print(f"Whose is {str(path)!r}? Rename it ID.ipynb, in {submissions}.")
        if not files:
            raise ValueError(
                f"No file in {submissions} belongs to anyone on the roster."
            )
        (out / "written.html").unlink(missing_ok=True)  # it holds answers too
        marked = [
            (own, marking.mark(files[own.student], own, everyone, seconds))
            for own in tqdm(everyone, "Running notebooks", disable=None)
        ]
    reports.write_page(marked, out / "written.html")
    reports.write_marks(marked, out / "marks.csv")
    # The teacher can often put these right, and must not pass on their zeros unseen.
    for own, result in marked:
        if files[own.student] and not result.answers:
            print(f"{own.student.folder} has no marks: {' '.join(result.notes)!r}")
    noted = sum(bool(result.notes) for _, result in marked)
    print(f"Wrote {out / 'marks.csv'}: {noted} of its {len(marked)} rows have notes.")
    print(f"The written answers are in {out / 'written.html'}.")
