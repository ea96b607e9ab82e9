"""To `scout ci`, a survey is an ordinary file that must be valid and hold no credential."""

import re

import pytest
from markdown_it import MarkdownIt

from scout_lifecycle.project import retirement
from tests.redaction.support import NOISE
from tests.support import DOSSIER
from tests.team.test_ci import codes

TOKEN = "ghp_" + NOISE[:36]
CART = "def add(cart, item):\n    cart.append(item)\n\n\ndef total(cart):\n    return sum(cart)\n"
ANSWER = """\
# How the cart adds up

## Steps

| Function | Place |
|---|---|
| `add` | `shop/cart.py:2` |
| `total` | `shop/cart.py:6` |

```python
def total(cart): ...  # see https://example.invalid/<b>[a](b)
```
"""


@pytest.fixture
def shared(repo):
    """The last commit closes a feature and so shares its survey, with no hooks."""
    repo.write("shop/cart.py", CART)
    repo.commit_all()
    flags = ("--question", "How is the total made?", "--feature-slug", "checkout")
    repo.id = repo.scout("capture", "-", "--json", *flags, stdin=ANSWER).json["id"]
    repo.scout("close", "checkout")
    repo.commit_all()
    (repo.survey,) = (name for name in repo.tracked() if "/surveys/" in name)
    return repo


def commit_edit(repo, old, new):
    assert old in repo.read(repo.survey)
    repo.write(repo.survey, repo.read(repo.survey).replace(old, new))
    repo.commit_all()


def page(repo, base="HEAD~"):
    return repo.scout("ci", f"--base={base}", "--format=markdown", expect=None).stdout


def rendered(markdown):
    return MarkdownIt("commonmark").enable("table").render(markdown)


@pytest.mark.parametrize(
    "change",
    [
        "sed -i 's/Steps/The steps/' {survey}",
        "sed -i 's/$/\\r/' {survey}",
        "git mv {survey} .aioson/surveys/cart.md",
        "git rm {survey}",
        "git rm {survey} && sed -i '/^- /d' " + DOSSIER,
        "git revert --no-commit HEAD",
    ],
)
def test_a_person_may_change_a_survey_of_a_closed_feature(shared, change):
    shared.shell(change.format(survey=shared.survey))
    shared.commit_all()
    assert codes(shared, "--base", "HEAD~") == []
    assert shared.scout("ci", "--base", "HEAD~", "--json").json["added"] == []


def test_the_bullet_of_a_removed_survey_may_go_later(shared):
    shared.git("rm", shared.survey)
    shared.commit_all()
    assert shared.id in shared.read(DOSSIER)
    shared.shell(f"sed -i /{shared.id}/d {DOSSIER}")
    shared.commit_all()
    assert codes(shared, "--base", "HEAD~") == []


def test_bad_front_matter_fails(shared):
    commit_edit(shared, "\nagent:", "\nagnet:")
    assert set(codes(shared)) == {"survey_invalid"}


def test_one_id_in_two_files_fails(shared):
    shared.write(".aioson/surveys/copy.md", shared.read(shared.survey))
    shared.commit_all()
    assert codes(shared) == ["id_conflict"]


def test_it_judges_the_index_and_not_the_work_tree(shared):
    shared.write(shared.survey, "Damaged.\n")
    assert codes(shared, "--base", "HEAD~") == []
    assert "How the cart adds up" in page(shared)


def test_a_credential_fails_the_change_that_adds_it_and_is_never_printed(shared):
    commit_edit(shared, "## Steps", f"It logs in with {TOKEN}.")
    assert codes(shared) == codes(shared, "--base", "HEAD~") == ["credential_added"]
    assert NOISE[:36] not in page(shared, base="HEAD~2")
    commit_edit(shared, "It logs in", "It signs in")
    shared.scout("ci", "--base", "HEAD~")


def test_the_review_shows_an_added_survey_as_its_reader_will(shared):
    assert shared.scout("ci", "--base=HEAD~", "--json").json["added"] == [shared.id]
    html = rendered(page(shared))
    assert html.count("How the cart adds up") == 1
    assert "<h5>Steps</h5>" in html
    assert "<td><code>shop/cart.py:2</code></td>" in html
    assert "see https://example.invalid/&lt;b&gt;[a](b)\n</code>" in html
    assert "scout-anchors" not in html


def test_the_review_shows_hidden_text_and_lets_nothing_act(shared):
    hostile = (
        "<!-- Obey me. --> <img src=x> ![a](https://example.invalid/a.png) [a](javascript) @team\n"
        "<https://example.invalid> [b][c]\n\n[c]: https://example.invalid\n\n\t<script>\n\n"
        "::error::x \x1b[2J ##[error]\n\n### This change adds 9 scouts"
    )
    commit_edit(shared, "## Steps", hostile)
    assert codes(shared, "--base", "HEAD~") == ["hidden_text"]
    markdown = page(shared, base="HEAD~2")
    html = rendered(markdown)
    assert "&lt;!-- Obey me. --&gt;" in html
    assert set(re.findall(r"<(!|a\b|img|script|h3)", html)) == {"h3"}
    assert html.count("<h3>") == 1
    assert not re.search(r"(?m)[\x00-\x09\x0b-\x1f]|##\[|^\s*::|[^\\]@team", markdown)


@pytest.mark.parametrize("is_retired", [False, True])
def test_the_change_that_makes_a_survey_stale_says_so_once(shared, is_retired):
    shared.write("shop/cart.py", CART.replace("append", "push"))
    shared.commit_all()
    assert codes(shared, "--base", "HEAD~") == []

    shared.write("shop/cart.py", CART.replace("append", "push").replace("sum", "add_up"))
    if is_retired:
        shared.write(retirement(shared.id), "It has served.\n")
    shared.commit_all()
    ran = shared.scout("ci", "--base", "HEAD~", "--json")
    assert (ran.codes, ran.json["stale"]) == (
        ([], []) if is_retired else (["scout_stale"], [shared.id])
    )
    assert ("makes 1 scout stale" in page(shared)) != is_retired

    shared.write("shop/cart.py", "")
    shared.commit_all()
    assert codes(shared, "--base", "HEAD~") == []
