"""`make bench-capture`: how many of the places that answers cite become findings.

A finding is right when its file is that of a labelled place, and its line lies within the place.
Give the numbers of some answers to measure only those, and `--show` to print their scouts.
"""

import csv
import json
import sys
from collections import Counter

from tests.support import CASES, CHECKOUT, Repo, scratch_folder

ANSWERS = CASES / "answers"
COMMIT = "af4d86b"  # The answers are about this project's own code at that commit.


def old_checkout(path):
    repo = Repo.empty(path)
    Repo(CHECKOUT).git("archive", "--output", path.with_suffix(".tar"), COMMIT)
    repo.run("tar", "xf", path.with_suffix(".tar"))
    repo.commit_all()
    return repo


def captured(repo, number):
    task, answer = (
        (ANSWERS / f"{number}.{name}").read_text("utf-8").replace("{ROOT}", str(repo.path))
        for name in ("task.txt", "answer.md")
    )
    done = repo.scout("capture", "-", "--question", task, "--json", stdin=answer).json
    return json.loads(repo.read(done["path"]))


def labelled_places():
    places = {}
    with open(ANSWERS / "places.tsv", encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            lines = range(int(row["first"]), int(row["last"]) + 1)
            places.setdefault(row["answer"], []).append((row["file"], lines))
    return places


def compare(report, places):
    """The labelled places that have no finding, and the findings that lie in no such place."""
    found = [(finding["file"], finding["line"]) for finding in report["findings"]]
    missed = [(f, lines) for f, lines in places if not any((f, n) in found for n in lines)]
    wrong = [(f, n) for f, n in found if not any(f == g and n in lines for g, lines in places)]
    return missed, wrong


def main(repo, arguments):
    places, total = labelled_places(), Counter()
    for number in [word for word in arguments if word != "--show"] or places:
        report = captured(repo, number)
        missed, wrong = compare(report, places[number])
        total.update(places=len(places[number]), findings=len(report["findings"]))
        total.update(missed=len(missed), wrong=len(wrong))
        print(f"{number}: missed {missed or 'none'}; not cited {wrong or 'none'}")
        if "--show" in arguments:
            print(json.dumps(report, indent=2, ensure_ascii=False))
    for whole, fault, meaning in (
        ("places", "missed", "cited places became findings"),
        ("findings", "wrong", "findings are cited places"),
    ):
        good = total[whole] - total[fault]
        print(f"{good} of {total[whole]} {meaning} ({good / total[whole]:.1%})")


if __name__ == "__main__":
    with scratch_folder() as scratch:
        main(old_checkout(scratch / "project"), sys.argv[1:])
