"""`make demo`: the life of a scout, in a scratch repository, under the real pre-commit.

No agent runs. The hooks are given the events that Claude Code sent in recorded sessions.
"""

import os
import shlex
from textwrap import indent

from tests.capture import loop
from tests.capture.sessions import replay
from tests.capture.support import QUESTION
from tests.runners import publish
from tests.support import DOSSIER, PAY, Repo, scratch_folder


def say(title):
    print(f"\n# {title}")


def show(repo, *words, expect=0):
    print(f"$ {shlex.join(map(str, words))}", flush=True)
    ran = repo.run(*words, expect=expect)
    print(ran.output, end="")
    return ran


def a_survey_comes_back(repo):
    say("On a branch, Claude Code sends Explore, as it always does. Its question and its answer:")
    repo.git("switch", "-c", "keys")
    print(indent(f"{QUESTION}\n\n{loop.ANSWER}", "    "), end="")
    replay("claude", repo, "survey")

    say("A hook has kept that answer as a scout. The next commit takes it along.")
    repo.write("shop/pay.py", f"import keys\n{PAY}")
    show(repo, "git", "commit", "-am", "Import the keys")

    say("In a teammate's clone, an agent reads shop/pay.py. It is told this, at today's line:")
    repo.git("clone", "--quiet", ".", "../teammate")
    teammate = Repo(repo.path.parent / "teammate")
    print(replay("claude", teammate, "read"))

    say("The teammate edits that line. The finding no longer holds, so the next agent is told:")
    teammate.write("shop/pay.py", PAY.replace("new_key(order)", "order.key"))
    print(replay("claude", teammate, "read-again") or "(nothing)")
    show(teammate, "scout", "evidence", expect=None)


def the_git_hooks_three_jobs(repo):
    say("The git hooks also stop a commit for an invalid scout. The message has the remedy.")
    repo.add_scout(id="scout-by-hand", question="Are refunds sent twice too?", status="Success")
    repo.write("shop/keys.py", "KEYS = {}\n")
    repo.git("add", "shop")
    blocked = show(repo, "git", "commit", "-m", "Keep the keys", expect=1)
    show(repo, "scout", *shlex.split(blocked.suggested("--fix"))[1:])

    say("An old scout with no feature gets an advisory, and the commit goes through.")
    old = repo.add_scout(id="scout-old", feature_slug=None, completed_at="2025-01-05T09:00:00Z")
    os.utime(old, (0, 0))
    show(repo, "git", "commit", "-m", "Keep the keys")
    show(repo, "scout", "doctor", "--fix")

    say("Closing a feature in the registry archives its scouts in that same commit.")
    repo.mark_done()
    show(repo, "git", "commit", "-am", "Close checkout")
    show(repo, "tail", "-n", "3", DOSSIER)


def play(repo, source):
    say("Set a project up. The first commit builds the hooks' environment, which takes a moment.")
    show(repo, "scout", "init", "--agent=claude", "--runner=pre-commit", "--repo", source.path)
    repo.commit_all("Add the scout hooks")
    a_survey_comes_back(repo)
    the_git_hooks_three_jobs(repo)


if __name__ == "__main__":
    with scratch_folder() as scratch:
        play(Repo.create(scratch / "shop"), publish(scratch / "scout-lifecycle"))
