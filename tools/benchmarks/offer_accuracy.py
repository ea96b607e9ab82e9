"""How often the right title is in an offer, among 1,000 surveys of the same code.

For the standard library, the right survey is made of docstrings just as the others are, and has no
task, like one that a teammate has shared. For this project it is a sub-agent's real answer.
"""

import random
import re
import shutil
from pathlib import Path

from scout_lifecycle.project import open_project
from scout_lifecycle.reading.offer import offer
from scout_lifecycle.reading.search import list_scouts
from scout_lifecycle.scouting.capture import Answer, keep_answer
from tests.support import CHECKOUT, Repo, scratch_folder
from tools.benchmarks.capture_accuracy import ANSWERS, old_code, read_answer
from tools.benchmarks.corpus import Corpus
from tools.benchmarks.made_surveys import share, surveys_of
from tools.benchmarks.timing import print_head, print_row

REQUESTS = Path(__file__).parent / "requests"
SURVEYS = 1000


def read_requests(name):
    """Each request, with the subject whose survey covers it, or None."""
    requests = {}
    for line in (REQUESTS / f"{name}.txt").read_text("utf-8").splitlines():
        if not line.startswith("#"):
            subject, request = line.split(" ", 1)
            requests[request] = None if subject == "-" else subject
    return requests


def stock(repo, files, wanted=(), number=SURVEYS):
    """Share surveys of the wanted subjects and of others, and return their ids by subject."""
    surveys = surveys_of(repo.path, files)
    others = sorted(surveys.keys() - set(wanted))
    shuffle = random.Random(1).shuffle
    shuffle(others)
    chosen = [*sorted(wanted), *others][:number]
    shuffle(chosen)
    return {subject: share(repo, surveys[subject], n) for n, subject in enumerate(chosen)}


def standard_library(scratch, wanted):
    corpus = Corpus("1")
    repo = corpus.project(scratch / "library")
    return repo, stock(repo, corpus.lines, wanted)


def this_project(scratch):
    """The answers are about an old commit, which has too few docstrings without today's code."""
    repo = Repo(old_code(scratch / "ours").root)
    shutil.copytree(CHECKOUT / "scout_lifecycle", repo.path / "later")
    files = sorted(path.relative_to(repo.path).as_posix() for path in repo.path.rglob("*.py"))
    ids = {}
    for path in sorted(ANSWERS.glob("*.answer.md")):
        number = path.name[:2]
        description, task = read_answer(ANSWERS / f"{number}.task.txt").split("\n", 1)
        answer = Answer(read_answer(path), task, description, date=1)  # Being new must not help.
        ids[number] = keep_answer(open_project(repo.path), answer).id
    return repo, ids | stock(repo, files, number=SURVEYS - len(ids))


def offered(repo, listener, occasion, request):
    """The endings of the offered ids, which is all that a full list prints of them."""
    text = offer(str(repo.path), listener, occasion, request, in_task=occasion == "explorer")
    return re.findall(r'(?m)^\S*(\w{6}) "', text or "")


def measure(repo, ids, requests):
    surveys = list_scouts(open_project(repo.path)).scouts  # This makes the index.
    in_list = in_short_list = in_hint = first = needless_hints = 0
    for request, subject in requests.items():
        already = offered(repo, f"later {request}", "start", "")
        hint = offered(repo, f"later {request}", "prompt", request)
        if subject is None:
            needless_hints += bool(hint)
            continue
        listed = offered(repo, f"explorer {request}", "explorer", request)
        ending = ids[subject][-6:]
        in_list += ending in listed
        first += ending in listed[:3]
        in_short_list += ending in offered(repo, f"session {request}", "start", request)
        in_hint += ending in already + hint
    covered = sum(subject is not None for subject in requests.values())
    shares = [f"{number} of {covered}" for number in (in_list, first, in_short_list, in_hint)]
    return [f"{len(surveys):,}", *shares, f"{needless_hints} of {len(requests) - covered}"]


def main():
    sets = {name: read_requests(name) for name in ("tuned", "held_out")}
    wanted = {subject for requests in sets.values() for subject in requests.values() if subject}
    print_head(
        *(
            "Requests",
            "Surveys",
            "In a sub-agent's list",
            "Among its first three",
            "In a session's list",
        ),
        *("Offered by a later prompt", "A later prompt that no survey covers gets titles"),
    )
    with scratch_folder() as scratch:
        repo, ids = standard_library(scratch, wanted)
        for name, requests in sets.items():
            print_row(name, *measure(repo, ids, requests))
        print_row("real_answers", *measure(*this_project(scratch), read_requests("real_answers")))


if __name__ == "__main__":
    main()
