"""`make demo`: the life of a scout, in a scratch repository, under the real pre-commit."""

import os
import shlex

from tests.runners import publish
from tests.support import DOSSIER, PAY, Repo, report, scratch_folder
from tests.verbs.agent import prep_flags


def say(title):
    print(f"\n# {title}")


def show(repo, *words, expect=0, quiet=False):
    print(f"$ {shlex.join(map(str, words))}", flush=True)
    ran = repo.run(*words, expect=expect)
    print("" if quiet else ran.output, end="")
    return ran


def play(repo, source):
    say("Set a project up. The first commit builds the hooks' environment, which takes a moment.")
    show(repo, "scout", "init", "--runner=pre-commit", "--repo", source.path)
    repo.commit_all("Add the scout hooks")

    say("An agent prepares a scout.")
    prepared = show(repo, "scout", "prep", "--json", *prep_flags(), quiet=True).json
    print(f"output_path: {prepared['output_path']}\nprompt: {prepared['prompt'].splitlines()[0]} …")

    say("The scout answers (here, a canned report). The agent checks the draft and stores it.")
    repo.write(prepared["output_path"], report(id=prepared["id"], confidence="High"))
    show(repo, "scout", "validate", "--input", prepared["output_path"])
    show(repo, "scout", "commit", "--input", prepared["output_path"], quiet=True)

    say("An invalid scout stops a commit, and the message has the remedy.")
    repo.add_scout(id="scout-by-hand", question="Are refunds sent twice too?", status="Success")
    repo.write("shop/pay.py", "import keys\n\n" + PAY)
    blocked = show(repo, "git", "commit", "-am", "Import the keys", expect=1)
    show(repo, *shlex.split(blocked.suggested("--fix")))

    say("An old scout with no feature gets an advisory, and the commit goes through.")
    old = repo.add_scout(id="scout-old", feature_slug=None, completed_at="2025-01-05T09:00:00Z")
    os.utime(old, (0, 0))
    show(repo, "git", "commit", "-am", "Import the keys")
    show(repo, "scout", "doctor", "--fix")

    say("That commit moved the code, and the finding follows it.")
    show(repo, "scout", "evidence", prepared["id"])

    say("Closing the feature archives its scouts in that same commit.")
    repo.mark_done()
    show(repo, "git", "commit", "-am", "Close checkout")
    show(repo, "git", "status", "--short")
    show(repo, "cat", DOSSIER)


if __name__ == "__main__":
    with scratch_folder() as scratch:
        play(Repo.create(scratch / "shop"), publish(scratch / "scout-lifecycle"))
