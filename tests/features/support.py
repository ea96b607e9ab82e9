"""A little shop, and surveys of it."""

import os
import re

SURVEYS = ".aioson/surveys"
SHOP = "shop/orders.py"
CODE = """\
def pay(order):
    for attempt in range(3):
        key = new_key(order)
        send(key, order.total)
    return receipt(order)


def refund(order):
    return send(order.key, -order.total)
"""
ANSWER = f"""\
# Where a payment is sent twice

Make the key once, before the retry loop.

- `{SHOP}:3`: Each try makes a new key, so a retry pays twice.
"""


def with_shop(repo):
    repo.write(SHOP, CODE)
    repo.commit_all("Add the orders")
    return repo


def survey(repo, answer=ANSWER, *flags, task="Why was a card charged twice?"):
    """Keep an answer, and return the survey's id."""
    ran = repo.scout("capture", "-", "--question", task, *flags, "--json", stdin=answer)
    return ran.json["id"]


def private_survey(repo, *flags):
    repo.write(".env", "PIN=orchard-lamp\n")
    return survey(repo, f"# A weak PIN\n\nThe PIN in .env is weak. See {SHOP}:3.\n", *flags)


def shared_surveys(repo, revision="HEAD"):
    return [name for name in repo.tracked(revision) if name.startswith(SURVEYS)]


def touch_the_shop(repo, *flags):
    """Commit a change that leaves the surveyed function as it is, and return what was said."""
    repo.write(SHOP, repo.read(SHOP) + "# One more remark.\n")
    repo.git("add", SHOP)
    return repo.run("git", "commit", "-q", "-m", "Work", *flags).output


def rewrite_the_shop(repo):
    """Commit a change that makes the surveys stale."""
    repo.write(SHOP, CODE.replace("new_key(order)", "order.key"))
    return repo.commit_all("Rewrite").output


def local_file(repo, scout_id, suffix=".md"):
    return repo.path / ".git/scout/surveys" / f"{scout_id}{suffix}"


def add_front_matter(repo, scout_id, line):
    path = local_file(repo, scout_id)
    path.write_text(path.read_text().replace("\nagent:", f"\n{line}\nagent:", 1))


def make_old(repo, scout_id):
    path = local_file(repo, scout_id)
    path.write_text(re.sub("(?m)^date: .*", "date: 2020-01-01T00:00:00Z", path.read_text()))
    os.utime(path, (0, 0))
