"""`make bench-capture`: how many of the places that answers cite are found, in the right file.

With `--show`, each number in the answers is printed with its verdict. Give a project's folder and
some Markdown files to see the same for answers of your own.
"""

import csv
import re
import sys
from collections import defaultdict
from pathlib import Path

from scout_lifecycle.anchors.code import WorkTree
from scout_lifecycle.scouting.places import find_places
from scout_lifecycle.surveys.mentions import match_places
from scout_lifecycle.vcs.git import Git
from tests.support import CASES, CHECKOUT, Repo, scratch_folder

ANSWERS = CASES / "answers"
COMMIT = "af4d86b"  # The answers are about this project's own code at that commit.


def old_code(path):
    repo = Repo.empty(path)
    Repo(CHECKOUT).git("archive", "--output", path.with_suffix(".tar"), COMMIT)
    repo.run("tar", "xf", path.with_suffix(".tar"))
    return WorkTree(path, Git(path))


def read_answer(path):
    return path.read_text("utf-8").replace("{ROOT}/", "")


def labelled_places():
    """The places of each answer, by the answer's path."""
    places = defaultdict(set)
    with open(ANSWERS / "places.tsv", encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            answer = ANSWERS / f"{row['answer']}.answer.md"
            places[answer].add((row["file"], int(row["first"]), int(row["last"])))
    return places


def found_places(answer, code):
    places = find_places(read_answer(answer), code).places
    return {(place.file, place.first, place.last) for place in places}


def show_verdicts(answer, code):
    text = read_answer(answer)
    matches = match_places(text, find_places(text, code).places)
    verdicts = {}
    for number in re.finditer(r"\d+", text):
        verdicts[number.start()] = (number.end(), "no line")
    for mention, place in matches:
        for position in range(mention.start, mention.end):
            verdicts.pop(position, None)
        verdict = place.file if place else "NO FILE"
        verdicts[mention.start] = (mention.end, verdict + "?" * mention.is_doubtful)
    print(f"== {answer.name}")
    for start, (end, verdict) in sorted(verdicts.items()):
        before, after = text[max(0, start - 36) : start], text[end : end + 10]
        print(" ".join(f"{before}«{text[start:end]}»{after}".split()), "=>", verdict)


def measure(code, show):
    cited = right = wrong = 0
    for answer, labelled in labelled_places().items():
        found = found_places(answer, code)
        missed, extra = sorted(labelled - found), sorted(found - labelled)
        if show:
            show_verdicts(answer, code)
        print(f"{answer.name}: missed {missed or 'none'}; not cited {extra or 'none'}")
        cited += len(labelled)
        right += len(found & labelled)
        wrong += len(extra)
    print(f"{right} of {cited} cited places were found, and {wrong} that are not cited")


def main(arguments):
    if arguments in ([], ["--show"]):
        with scratch_folder() as scratch:
            measure(old_code(scratch / "project"), show=bool(arguments))
        return
    root, *answers = (Path(argument).resolve() for argument in arguments)
    code = WorkTree(root, Git.find(root))
    for answer in answers:
        show_verdicts(answer, code)


if __name__ == "__main__":
    main(sys.argv[1:])
