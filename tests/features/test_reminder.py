"""A commit mentions each unshared scout about its files once, and takes none."""

import sys

import pytest

from tests.features.support import (
    ANSWER,
    SHOP,
    add_front_matter,
    private_survey,
    rewrite_the_shop,
    survey,
    touch_the_shop,
    with_shop,
)
from tests.support import ID, finding


@pytest.fixture
def shop(hooked):
    return with_shop(hooked)


def test_one_line_names_the_scouts_and_the_command_once(shop):
    scout_id = survey(shop)
    shop.add_scout(feature_slug=None, findings=[finding(file=SHOP, line=3)])
    shop.write("notes.txt", "")
    assert scout_id not in shop.commit_all().output
    (line,) = touch_the_shop(shop).splitlines()
    assert scout_id in line and ID in line and "`scout share`" in line
    assert (shop.git("show", "--name-only", "--format=").split(), shop.status()) == ([SHOP], [])
    assert touch_the_shop(shop) == ""


def test_a_report_that_waits_for_a_close_is_not_mentioned(shop):
    shop.add_scout(findings=[finding(file=SHOP, line=3)])
    assert touch_the_shop(shop) == ""


def test_a_scout_that_this_commit_makes_stale_is_not_mentioned(shop):
    assert survey(shop) not in rewrite_the_shop(shop)


def test_the_code_as_staged_decides_and_not_an_unstaged_edit(shop):
    scout_id = survey(shop)
    shop.write(SHOP, shop.read(SHOP) + "# A remark.\n")
    shop.git("add", SHOP)
    shop.write(SHOP, "")
    assert scout_id in shop.run("git", "commit", "-m", "Work").output


def test_a_private_shared_or_replaced_survey_is_not_mentioned(shop):
    private_survey(shop)
    replaced, newer = survey(shop), survey(shop, ANSWER + "\nIt still does.\n")
    add_front_matter(shop, newer, f"replaces: {replaced}")
    shop.scout("share", newer)
    assert touch_the_shop(shop) == ""


def test_with_nothing_to_mention_no_survey_is_parsed(shop):
    survey(shop)
    rewrite_the_shop(shop)
    shop.write(SHOP, "")
    shop.git("add", SHOP)
    hook = (sys.executable, "-X", "importtime", "-m", "scout_lifecycle", "hook", "pre-commit")
    imports = shop.run(*hook, env={"GIT_INDEX_FILE": ".git/index"}).stderr
    assert "features.reminder" in imports
    assert [name for name in ("tree_sitter", "sqlite3", "ruamel") if name in imports] == []
