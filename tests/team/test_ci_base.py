"""How `scout ci` finds its base, in clones and with variables like those of the real services."""

import json
import re

import pytest
from ruamel.yaml import YAML

from tests.support import ARCHIVED, CHECKOUT, FEATURE, Repo

ZEROS = "0" * 40
SERVICES = pytest.mark.parametrize("service", ["github", "gitlab"])


@pytest.fixture
def server(repo):
    """The default branch, `trunk`, has a scout. `topic` removes it, then makes another commit."""
    repo.git("branch", "-m", "trunk")
    repo.add_scout()
    repo.scout("close", "checkout")
    repo.commit_all()
    repo.git("switch", "-c", "topic")
    repo.git("rm", "-r", FEATURE)
    repo.commit_all("Remove the scout")
    repo.commit_all("More")
    return repo


def oid(repo, revision):
    return repo.git("rev-parse", revision).strip()


def checkout(server, revision, *options):
    """A runner fetches into a new repository, and has no local branch and no `origin/HEAD`."""
    clone = Repo.empty(server.path.parent / "runner")
    clone.git("remote", "add", "origin", server.path.as_uri())
    wanted = [] if options else ["+refs/heads/*:refs/remotes/origin/*"]
    clone.git("fetch", *options, "origin", *wanted, oid(server, revision))
    clone.git("checkout", "--detach", oid(server, revision))
    return clone


def on_github(clone, ref, **event):
    path = clone.path.parent / "event.json"
    path.write_text(json.dumps({"repository": {"default_branch": "trunk"}, **event}))
    clone.env = {"GITHUB_ACTIONS": "true", "GITHUB_EVENT_PATH": str(path), "GITHUB_REF": ref}
    return clone


def on_gitlab(clone, **variables):
    always = {"GITLAB_CI": "true", "CI_DEFAULT_BRANCH": "trunk", "CI_COMMIT_BEFORE_SHA": ZEROS}
    clone.env = always | variables
    return clone


def pushed(service, clone, branch, before, *, forced=False):
    if service == "github":
        return on_github(clone, f"refs/heads/{branch}", before=before, forced=forced)
    return on_gitlab(clone, CI_COMMIT_BRANCH=branch, CI_COMMIT_BEFORE_SHA=before)


def requested(service, clone, base, head):
    if service == "github":
        request = {"base": {"sha": base}, "head": {"sha": head}}
        return on_github(clone, "refs/pull/1/merge", pull_request=request, before=head)
    return on_gitlab(clone, CI_MERGE_REQUEST_DIFF_BASE_SHA=base, CI_COMMIT_REF_NAME="topic")


def assert_finds_the_loss(clone, base, reason, *flags):
    ran = clone.scout("ci", "--json", *flags, expect=1)
    assert (ran.json["base"], ran.json["problems"][0]["path"]) == (base, ARCHIVED)
    assert re.search(
        rf"against {base[:7]} \(.*{reason}", clone.scout("ci", *flags, expect=1).stdout
    )


@SERVICES
@pytest.mark.parametrize("flags", [(), ("--base", ""), ("--base", ZEROS)])
def test_a_request_is_compared_with_its_base(server, service, flags):
    base = oid(server, "trunk")
    clone = requested(service, checkout(server, "topic"), base, oid(server, "topic"))
    assert_finds_the_loss(clone, base, "request", *flags)


def test_a_given_base_wins(server):
    clone = requested("github", checkout(server, "topic"), oid(server, "trunk"), ZEROS)
    assert clone.scout("ci", "--base", "HEAD~", "--json").json["base"] == oid(server, "topic~")


@SERVICES
def test_a_trial_merge_is_compared_with_what_it_was_merged_into(server, service):
    stale = oid(server, "trunk~")
    server.git("switch", "--detach", "trunk")
    server.git("merge", "--no-ff", "topic")
    clone = requested(service, checkout(server, "HEAD"), stale, oid(server, "topic"))
    clone.env["CI_MERGE_REQUEST_TARGET_BRANCH_SHA"] = oid(server, "trunk")
    assert_finds_the_loss(clone, oid(server, "trunk"), "request")


def test_a_merge_group_is_compared_with_its_base(server):
    base, ref = oid(server, "trunk"), "refs/heads/gh-readonly-queue/trunk/pr-1"
    clone = on_github(checkout(server, "topic"), ref, merge_group={"base_sha": base})
    assert_finds_the_loss(clone, base, "merge group")


@SERVICES
def test_a_push_to_the_default_branch_is_compared_with_its_old_tip(server, service):
    before = oid(server, "trunk")
    server.git("branch", "--force", "trunk")
    clone = pushed(service, checkout(server, "trunk"), "trunk", before)
    assert_finds_the_loss(clone, before, "before this push")


@SERVICES
@pytest.mark.parametrize("before", ["new branch", "earlier push", "force-push"])
def test_a_push_to_another_branch_is_compared_with_its_fork_point(server, service, before):
    tips = {"new branch": ZEROS, "earlier push": oid(server, "topic~"), "force-push": "1" * 40}
    fork = oid(server, "trunk")
    server.git("switch", "trunk")
    server.commit_all("The default branch moves on")
    clone = pushed(service, checkout(server, "topic"), "topic", tips[before])
    assert_finds_the_loss(clone, fork, "where HEAD left trunk")


@SERVICES
@pytest.mark.parametrize("passes_old_tip", [False, True])
def test_after_a_force_push_the_other_checks_run(server, service, passes_old_tip):
    server.git("switch", "trunk")
    server.commit_all("To be replaced")
    before = oid(server, "trunk")
    server.git("commit", "--amend", "--allow-empty", "-m", "Feature-Close: search")
    clone = pushed(service, checkout(server, "trunk"), "trunk", before, forced=True)
    output = clone.scout("ci", *(["--base", before] if passes_old_tip else []), expect=1).stdout
    assert "There is no base, since a force-push" in output and "close_unrecorded" in output


@pytest.mark.parametrize("run", ["first push", "schedule", "unrelated branch"])
def test_a_run_with_no_base_says_so_and_passes(server, run):
    server.git("checkout", "--orphan", "pages")
    server.commit_all()
    clone = checkout(server, "pages" if run == "unrelated branch" else "trunk")
    if run == "schedule":
        on_github(clone, "refs/heads/trunk", schedule="0 0 * * *", repository=None)
    else:
        pushed("gitlab", clone, "trunk" if run == "first push" else "pages", ZEROS)
    assert "There is no base, since" in clone.scout("ci").stdout


@SERVICES
@pytest.mark.parametrize("event", ["request", "topic", "trunk"])
def test_a_shallow_clone_is_refused_with_a_remedy_that_works(server, service, event):
    base = oid(server, "trunk")
    clone = checkout(server, "topic", "--depth=1")
    if event == "request":
        requested(service, clone, base, oid(server, "topic"))
    else:
        pushed(service, clone, event, base)
    clone.shell(clone.scout("ci", expect=2).suggested("--unshallow"))
    assert clone.scout("ci", "--json", expect=1).json["base"] == base


def test_a_shallow_clone_says_what_it_could_not_check(server):
    clone = pushed("github", checkout(server, "trunk", "--depth=1"), "trunk", "1" * 40, forced=True)
    output = clone.scout("ci").stdout
    assert "force-push" in output and "older commits were not checked" in output


@pytest.mark.parametrize("content", ["", "[]", '{"pull_request": {}}'])
def test_an_event_that_cannot_be_read_is_no_pass(repo, content):
    env = {"GITHUB_EVENT_PATH": str(repo.write("event.json", content))}
    assert repo.scout("ci", "--json", env=env, expect=2).code == "base_not_found"


def test_off_a_service_an_empty_base_is_none(repo):
    assert repo.scout("ci", "--base=", "--json").json["base"] is None


def test_the_manuals_recipes_find_a_removed_scout(server):
    page = (CHECKOUT / "docs/ci.md").read_text(encoding="utf-8")
    github, gitlab = map(YAML(typ="safe").load, re.findall("(?s)```yaml\n(.*?)```", page))
    assert github["on"].keys() == {"pull_request", "merge_group", "push"}
    assert "merge_request_event" in gitlab["scouts"]["rules"][0]["if"]
    clone, commits = checkout(server, "topic"), (oid(server, "trunk"), oid(server, "topic"))
    step = github["jobs"]["scouts"]["steps"][-1]["run"]
    assert (
        "title=scout_removed" in requested("github", clone, *commits).shell(step, expect=1).stdout
    )
    requested("gitlab", clone, *commits).shell(gitlab["scouts"]["script"][-1], expect=1)
    issues = json.loads(clone.read(gitlab["scouts"]["artifacts"]["reports"]["codequality"]))
    assert issues[0]["check_name"] == "scout_removed"
