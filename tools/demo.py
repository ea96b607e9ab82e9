"""`make demo`: the life of a scout, in a scratch repository, under the real pre-commit."""

import os
import shlex
from textwrap import indent

from tests.runners import publish
from tests.support import DOSSIER, finding, scratch_folder
from tools import story


def say(title):
    print(f"\n# {title}")


def show(repo, *words, expect=0):
    print(f"$ {shlex.join(map(str, words))}", flush=True)
    ran = repo.run(*words, expect=expect)
    print(ran.output, end="")
    return ran


def a_survey_reaches_a_teammate(repo):
    say("Claude Code sends Explore, as it always does. Its task and its answer:")
    print(indent(f"{story.TASK}\n\n{story.ANSWER}", "    "), end="")
    story.explore(repo, story.TASK, story.ANSWER)

    say("A hook has kept the answer, on this machine alone.")
    show(repo, "scout", "list")
    (survey_id,) = repo.listed()

    say("A commit that touches the code says so, and adds nothing by itself.")
    repo.write("shop/pay.py", f"from uuid import uuid4\n\n\n{story.PAY}")
    show(repo, "git", "commit", "-am", "Import uuid4")

    say("A person reads the survey and shares it. The task stays here.")
    show(repo, "scout", "share", survey_id)
    repo.git("commit", "-m", "Share the survey of retries")
    (shared,) = (name for name in repo.tracked() if "/surveys/" in name)
    show(repo, "cat", shared)

    say("In another clone the code has moved on. An Explore sub-agent there gets this task:")
    teammate = story.teammates_clone(repo)
    teammate.scout("init", "--agent=claude")
    teammate.write("shop/pay.py", f"from uuid import uuid4\n\n\n{story.PAY_WITH_A_GUARD}")
    print(indent(story.explore(teammate, story.LATER_TASK), "    "))

    say("It opens the brief, and need read only what has changed.")
    show(teammate, "git", "scout", "show", survey_id)


def the_git_hooks_three_jobs(repo):
    say("The git hooks also stop a commit for an invalid scout. The message has the remedy.")
    refunds = {"question": "Are refunds sent twice too?", "findings": [finding(line=6)]}
    repo.add_scout(id="scout-by-hand", status="Success", **refunds)
    repo.write("shop/keys.py", "KEYS = {}\n")
    repo.git("add", "shop")
    blocked = show(repo, "git", "commit", "-m", "Keep the keys", expect=1)
    show(repo, *shlex.split(blocked.suggested("--fix")))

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
    a_survey_reaches_a_teammate(repo)
    the_git_hooks_three_jobs(repo)


if __name__ == "__main__":
    with scratch_folder() as scratch:
        play(story.create_shop(scratch / "shop"), publish(scratch / "scout-lifecycle"))
