"""An agent's side of the verbs."""

import json

from scout_lifecycle import telemetry
from scout_lifecycle.project import open_project
from tests.support import RUNTIME, report

EXCERPT = "Some customers are charged twice when the provider is slow; we suspect the retry loop."
FLAGS = {
    "question": "Where can a payment be sent twice?",
    "scope-paths": "shop/pay.py",
    "parent-agent": "dev",
    "parent-session-id": "run-7",
    "parent-session-excerpt": EXCERPT,
    "feature-slug": "checkout",
}


def prep_flags(**changes):
    flags = {**FLAGS, **{name.replace("_", "-"): value for name, value in changes.items()}}
    given = {name: value for name, value in flags.items() if value is not None}
    return [f"--{name}" if value is True else f"--{name}={value}" for name, value in given.items()]


def prep(repo, expect=0, **changes):
    return repo.scout("scout:prep", ".", "--json", *prep_flags(**changes), expect=expect)


def drafted(repo, content=None, **changes):
    """Prepare a scout and save its answer. Returns what prep said."""
    prepared = prep(repo, **changes).json
    repo.write(prepared["output_path"], report() if content is None else content)
    return prepared


def verb(repo, name, prepared, expect=0):
    path = prepared if isinstance(prepared, str) else prepared["output_path"]
    return repo.scout(f"scout:{name}", ".", "--json", f"--input={path}", expect=expect)


def state(repo):
    return json.loads(repo.read(f"{RUNTIME}/.state.json"))


def slots(repo, session="run-7"):
    return state(repo)["sessions"][session]["scouts_in_session"]


def events(repo):
    return telemetry.events(open_project(repo.path))


def actions(repo):
    return [event["action"] for event in events(repo)]
