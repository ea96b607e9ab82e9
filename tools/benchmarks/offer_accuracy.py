"""How often the right title is in an offer, among 1,000 surveys of the same code.

The right survey is made just as the others are, and has no task to be matched on, like one that a
teammate has shared. Only the requests are written apart.
"""

import re
from pathlib import Path

from scout_lifecycle.project import open_project
from scout_lifecycle.reading.offer import offer
from scout_lifecycle.reading.search import list_scouts
from tests.support import scratch_folder
from tools.benchmarks.corpus import Corpus
from tools.benchmarks.surveys import share, surveys_of
from tools.benchmarks.timing import print_head, print_row

REQUESTS = Path(__file__).parent / "requests"
SURVEYS = 1000


def read_requests(name):
    """Each request, with the file and the name of its subject. Some have none."""
    requests = {}
    for line in (REQUESTS / f"{name}.txt").read_text("utf-8").splitlines():
        if not line.startswith("#"):
            place, request = line.split(" ", 1)
            file, _, definition = place.partition(":")
            requests[request] = (f"src/{file}", definition) if definition else None
    return requests


def stock(corpus, repo, wanted):
    """Share the surveys of the wanted subjects and of others, and return their ids by subject."""
    surveys = surveys_of(repo.path, corpus.lines)
    others = sorted(surveys.keys() - wanted)
    corpus.random.shuffle(others)
    chosen = [*sorted(wanted), *others][:SURVEYS]  # An older Python has a few less.
    corpus.random.shuffle(chosen)
    ids = {subject: share(repo, surveys[subject], n) for n, subject in enumerate(chosen)}
    list_scouts(open_project(repo.path))  # This makes the index.
    return ids


def offered(repo, listener, occasion, request):
    text = offer(str(repo.path), listener, occasion, request, in_task=occasion == "explorer")
    return re.findall(r"(?m)^scout-\S+", text or "")


def measure(repo, ids, requests):
    in_list = in_short_list = in_hint = first = needless_hints = 0
    for request, subject in requests.items():
        already = offered(repo, f"later {request}", "start", "")
        hint = offered(repo, f"later {request}", "prompt", request)
        if subject is None:
            needless_hints += bool(hint)
            continue
        listed = offered(repo, f"explorer {request}", "explorer", request)
        in_list += ids[subject] in listed
        first += ids[subject] in listed[:3]
        in_short_list += ids[subject] in offered(repo, f"session {request}", "start", request)
        in_hint += ids[subject] in already + hint
    covered = sum(subject is not None for subject in requests.values())
    shares = [f"{number} of {covered}" for number in (in_list, first, in_short_list, in_hint)]
    return [*shares, f"{needless_hints} of {len(requests) - covered}"]


def main():
    sets = {name: read_requests(name) for name in ("tuned", "held_out")}
    wanted = {subject for requests in sets.values() for subject in requests.values() if subject}
    corpus = Corpus("1")
    print_head(
        *("Requests", "In a sub-agent's list", "Among its first three", "In a session's list"),
        *("Offered by a later prompt", "A later prompt that no survey covers gets titles"),
    )
    with scratch_folder() as scratch:
        repo = corpus.project(scratch / "project")
        ids = stock(corpus, repo, wanted)
        for name, requests in sets.items():
            print_row(name, *measure(repo, ids, requests))


if __name__ == "__main__":
    main()
