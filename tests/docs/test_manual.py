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
from tools import reference

PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
SYSTEM_PATH = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])

CLAUDE = f"""
if "acceptEdits" in sys.argv:
    Path("idea.txt").write_text("An idea")
print({json.dumps({"type": "result", "result": answer(), "total_cost_usd": 0.01})!r})
"""


def blocks(page, *languages):
    found = re.findall(r"(?ms)^```(\w+)\n(.*?)^```$", page.read_text("utf-8"))
    return [(language, text) for language, text in found if language in languages]


def commands(page):
    """Each command with the output that the page shows. In an `sh` block it need only succeed."""
    for language, text in blocks(page, "sh", "console"):
        text = text.replace("\\\n", "")
        if language == "sh":
            yield from ((line, []) for line in text.splitlines())
        for session in re.split(r"(?m)^\$ ", text)[1:] if language == "console" else ():
            line, *output = session.splitlines()
            yield line, output


def scene(page, path):
    """The project that a page takes for granted."""
    repo = Repo.empty(path) if page.stem == "getting-started" else Repo.create(path)
    repo.write("shop/pay.py", PAY)
    if page.stem in ("README", "branches", "closing", "ci", "recall"):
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
def test_the_commands_run_and_print_what_is_shown(page, tmp_path, stage):
    stage.program(CLAUDE, "claude")  # first on the PATH, so no real agent can start
    repo = scene(page, tmp_path / "project")
    repo.env["PATH"] = f"{stage.bin}{os.pathsep}{SYSTEM_PATH}"
    for line, shown in commands(page):
        if line.startswith("make "):
            Repo(CHECKOUT, repo.env).shell(line.replace("make", "make --dry-run", 1))
        elif not line.startswith("pipx install"):  # installing has a test of its own
            ran = repo.shell(line)
            pattern = ".*".join(map(re.escape, "\n".join(shown).split("…")))
            assert re.search(pattern, ran.output, re.DOTALL), f"{line}\n{ran.output}"
            if line.startswith("scout prep"):
                repo.env["OUTPUT_PATH"] = f"{RUNTIME}/{ran.json['id']}.json"
                repo.write(repo.env["OUTPUT_PATH"], answer())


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
    listed = set(
        re.findall(r"(?m)^\| `(\w+)` \|", (CHECKOUT / "docs/troubleshooting.md").read_text())
    )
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


@each_page
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
