"""The manual's commands run, and its configs, links and tables are true."""

import ast
import json
import os
import re
import sys

import pytest

from tests.agents.support import answer
from tests.agents.support import stage as stage
from tests.evidence.support import add_scout
from tests.support import CHECKOUT, PAY, RUNTIME, Repo
from tools import reference, story

PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]
MOST_WORDS = 18_000
TUTORIALS = ("getting-started", "reports")
# Installing has a test of its own.
INSTALLS = ("pipx install", "pip install")
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
SYSTEM_PATH = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])

CLAUDE = f"""
if "acceptEdits" in sys.argv:
    Path("idea.txt").write_text("An idea")
print({json.dumps({"type": "result", "result": answer(), "total_cost_usd": 0.01})!r})
"""


def blocks(page, *languages):
    found = re.findall(r"(?ms)^(```+)(\w+)\n(.*?)^\1$", page.read_text("utf-8"))
    return [(language, text) for _, language, text in found if language in languages]


def is_shown_in(output, shown):
    """Whether the output has the text of the manual, in which … stands for anything."""
    pattern = ".*".join(map(re.escape, shown.split("…")))
    return re.search(pattern, output, re.DOTALL) is not None


def commands(page):
    """Each command with the output that the page shows. In an `sh` block it need only succeed."""
    for language, text in blocks(page, "sh", "console"):
        text = text.replace("\\\n", "")
        if language == "sh":
            yield from ((line, []) for line in text.splitlines())
        for session in re.split(r"(?m)^\$ ", text)[1:] if language == "console" else ():
            line, *output = session.splitlines()
            yield line, output


def readmes_shop(path):
    """The README's survey, shared under the id that is shown, after `pay` was edited."""
    repo = story.create_shop(path)
    repo.scout("init", "--runner=git", "--agent=claude")
    ((_, survey),) = blocks(PAGES[0], "markdown")
    story.explore(repo, story.TASK, survey)
    (survey_id,) = repo.listed()
    (shared,) = repo.scout("share", survey_id, "--json").json["shared"]
    text = repo.read(shared["path"])
    assert survey in text
    text = text.replace(survey_id, "scout-2027-01-04-d30be8")
    repo.write(shared["path"], re.sub(r"(?m)^date: .*", "date: 2027-01-04", text))
    repo.write("shop/pay.py", story.PAY_WITH_A_GUARD)
    return repo


def scene(page, path):
    """The project that a page takes for granted."""
    if page.stem == "README":
        return readmes_shop(path)
    repo = Repo.empty(path) if page.stem in TUTORIALS else Repo.create(path)
    repo.write("shop/pay.py", story.PAY if page.stem == "getting-started" else PAY)
    if page.stem in ("closing", "ci", "search"):
        repo.add_scout()
    if page.stem == "ci":
        repo.scout("close", "checkout")
        repo.commit_all()
    if page.stem == "evidence":
        claims = [(42, "key = new_key(order)"), (43, "send(key)"), (12, "retry(key)")]
        add_scout(repo, *(("shop/pay.py", *claim) for claim in claims), seen=True)
        repo.write("shop/pay.py", "\n" + PAY.replace("send(key)", "send(key, timeout=5)"))
    return repo


@pytest.mark.parametrize(
    "page", [p for p in PAGES if list(commands(p))], ids=lambda page: page.name
)
def test_the_commands_run_and_print_what_is_shown(page, tmp_path, stage, runners):
    stage.program(CLAUDE, "claude")  # first on the PATH, so no real agent can start
    repo = scene(page, tmp_path / "project")
    repo.env["PATH"] = f"{stage.bin}{os.pathsep}{SYSTEM_PATH}"
    for line, shown in commands(page):
        if line.startswith("make "):
            Repo(CHECKOUT, repo.env).shell(line.replace("make", "make --dry-run", 1))
        elif not line.startswith(INSTALLS):
            ran = repo.shell(line)
            assert is_shown_in(ran.output, "\n".join(shown)), f"{line}\n{ran.output}"
            if line.startswith("scout init") and page.stem in TUTORIALS:
                runners.adopt_config(repo)
            if line.startswith("scout prep"):
                repo.env["OUTPUT_PATH"] = f"{RUNTIME}/{ran.json['id']}.json"
                repo.write(repo.env["OUTPUT_PATH"], answer())
            if line == 'git commit -m "Keep surveys"':
                story.explore(repo, story.TASK, story.ANSWER)
    if page.stem == "getting-started":
        teammate = story.teammates_clone(repo)
        teammate.scout("init", "--runner=git")
        ((_, offer),) = blocks(page, "text")
        assert is_shown_in(story.explore(teammate, story.LATER_TASK), offer)


def test_the_readmes_config_works(repo, runners):
    ((_, config),) = blocks(PAGES[0], "yaml")
    config = config.replace("URL", str(runners.source)).replace("COMMIT", runners.rev)
    runners.init(Repo.empty(repo.path.parent / "warm"), "pre-commit")
    runners.prepare(repo, "pre-commit")
    repo.write(".pre-commit-config.yaml", config)
    repo.run("pre-commit", "install")
    repo.add_scout()
    assert "Archived 1 scout" in repo.commit_all("feature:close checkout").output


def test_the_runner_recipes_are_what_init_writes(repo, runners):
    runners.init(repo, "lefthook")
    recipe, line = blocks(CHECKOUT / "docs/runners.md", "yaml", "text")
    assert repo.read("lefthook.yml") == recipe[1]
    repo.scout("init", "--runner=git")
    assert line[1] in repo.read(".git/hooks/pre-commit")


def test_the_ci_jobs_meet_their_services_schemas_and_run(repo):
    jobs = [text for _, text in blocks(CHECKOUT / "docs/ci.md", "yaml")]
    for schema, job in zip(("github-workflows", "gitlab-ci"), jobs, strict=True):
        repo.run(
            "check-jsonschema", "--builtin-schema", f"vendor.{schema}", repo.write("job.yml", job)
        )
        repo.shell(re.search("scout ci.*", job)[0])


def test_the_reference_is_current():
    assert reference.PATH.read_text("utf-8") == reference.page(), "run `make docs`"


def test_troubleshooting_has_every_code_and_no_other():
    page = (CHECKOUT / "docs/troubleshooting.md").read_text("utf-8")
    first_cells = re.findall(r"(?m)^\| (`.*?) \|", page)
    listed = set(re.findall(r"`(\w+)`", " ".join(first_cells)))
    sources = [path.read_text() for path in (CHECKOUT / "scout_lifecycle").rglob("*.py")]
    raised = {
        node.args[0].value
        for source in sources
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("Problem", "Refusal")
        if isinstance(node.args[0], ast.Constant) and node.args[0].value
    }
    assert raised - listed == set()
    assert {code for code in listed if not any(f'"{code}"' in text for text in sources)} == set()


def test_the_manual_is_short_enough_to_hand_round():
    words = sum(len(page.read_text("utf-8").split()) for page in PAGES)
    assert words <= MOST_WORDS


def test_the_architecture_page_names_real_files():
    page = (CHECKOUT / "docs/architecture.md").read_text("utf-8")
    names = re.findall(r"`(\w+/[\w./]*)`", page)
    assert len(names) >= 10
    assert [name for name in names if not (CHECKOUT / "scout_lifecycle" / name).exists()] == []


@each_page
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
