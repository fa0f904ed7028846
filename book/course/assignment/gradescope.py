"""What the bundle runs on Gradescope, for one submission."""

import json
from pathlib import Path

from otter.run import AutograderConfig

from . import bundle, marking, owners, running


def main(autograder: Path) -> None:
    metadata = json.loads((autograder / "submission_metadata.json").read_text("utf-8"))
    with bundle.off_the_disk(autograder / "source" / bundle.KEY) as key:
        handouts = bundle.handouts_in(key)
        student = owners.on_gradescope(metadata, [each.student for each in handouts])
        if student is None:
            results = {
                "score": 0,
                "output": "Not marked. Submit alone, under the email address on the "
                "class list. If you did, tell your teacher.",
            }
        else:
            (own,) = (each for each in handouts if each.student == student)
            files = marking.files_in(autograder / "submission")
            marked = marking.mark(files, own, handouts, running.SECONDS)
            # Marks wait until they are published, or resubmitting would test guesses.
            config = AutograderConfig(
                {"show_hidden": True, "force_public_test_summary": False}
            )
            tests = sorted(autograder.glob("source/tests/*.py"))
            sources = [test.read_text("utf-8") for test in tests]
            scores = marking.score(marked.answers, own.key, sources)
            scores.set_output("\n".join(marked.notes) or "Every answer was found.")
            results = scores.to_gradescope_dict(config)
    results |= {"output_format": "text", "stdout_visibility": "hidden"}
    (autograder / "results" / "results.json").write_text(json.dumps(results), "utf-8")
