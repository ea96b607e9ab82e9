"""Archival moves text into shared history. The tokens here are made up, and built in pieces."""

import json

import pytest

from scout_lifecycle import schemas
from scout_lifecycle.redaction.shareable import shareable
from scout_lifecycle.reports.markers import is_copy_of
from scout_lifecycle.vcs.git import Git
from tests.support import ARCHIVED, ID, RUNTIME, Repo, finding, report

NOISE = "q7Zr2Lx9Vb4Nk8Tw1Yc6Hd3Mf5Gs0Jp" * 4
HEX = "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08"
JWT = "eyJhbGciOiJIUzI1NiJ9" + ".eyJzdWIiOiIxIn0."


def copy_of(repo, **changes):
    whole = report(**changes)
    (copy,) = shareable(Git(repo.path), repo.path, [whole])
    assert schemas.accepts("report", copy.report)
    assert is_copy_of(copy.report, whole)
    return copy


def test_a_quote_from_an_ignored_file_never_reaches_history(hooked):
    quote = "DB_PASSWORD=swordfish"
    hooked.add_scout(
        findings=[finding(file=".env", evidence=quote, explanation=f"It says {quote}"), finding()],
        recommendation="Rotate swordfish today, and move it to the vault.",
    )
    whole = hooked.read(f"{RUNTIME}/{ID}.json")
    hooked.mark_done()
    ran = hooked.commit_all()
    assert "withheld from this copy: recommendation, findings[0].evidence" in ran.output
    assert "swordfish" not in hooked.git("log", "-p") + ran.output
    assert json.loads(hooked.read(ARCHIVED))["findings"][1] == finding()
    assert hooked.read(f"{RUNTIME}/{ID}.json") == whole
    assert "id_conflict" not in hooked.commit_all().output
    assert hooked.scout("summary", "--json").json["dispatched"] == 1
    hooked.scout("ci")


@pytest.mark.parametrize(
    "file",
    [
        "./.env",
        "shop/../.env",
        ".env:3",
        ".env (line 3)",
        "ROOT/.env",
        "link",
        "../x",
        "~/.netrc",
        ".git/config",
    ],
)
def test_every_way_to_name_a_private_file(repo, file):
    (repo.path / "link").symlink_to(".env")
    named = finding(file=file.replace("ROOT", str(repo.path)), evidence="ab")
    assert copy_of(repo, findings=[named]).withheld == ["findings[0].evidence"]


@pytest.mark.parametrize("file", ["shop/pay.py", "gone.py", ":odd", ".", "sub/a.py"])
def test_a_shared_file_may_be_quoted(repo, file):
    repo.write(".gitignore", "pay.py\n")  # tracked all the same
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{HEX[:40]},sub")
    assert copy_of(repo, findings=[finding(file=file)]).withheld == []


def test_a_blank_value_is_no_needle(repo):
    findings = [finding(file=".env", evidence='TOKEN="\n\n\n\n"')]
    assert copy_of(repo, findings=findings).withheld == ["findings[0].evidence"]


@pytest.mark.parametrize("quote", ["DB=postgres://app:tigerlily@db", "A=1 SMTP_PASS=tigerlily"])
def test_a_secret_of_one_scout_is_withheld_from_the_prose_of_all(repo, quote):
    quoting = report(findings=[finding(file=".env", evidence=quote)])
    telling = report(id="other", question="Who else knows tigerlily?")
    _, copy = shareable(Git(repo.path), repo.path, [quoting, telling])
    assert copy.report["question"] == "Who else knows [withheld]?"


def test_a_file_is_judged_in_the_work_tree_where_the_scout_ran(hooked, tmp_path):
    hooked.git("worktree", "add", tmp_path / "linked")
    linked = Repo(tmp_path / "linked")
    linked.write(".gitignore", "local.yml\n")
    cited = ["local.yml", str(linked.path / "shop/pay.py")]
    linked.add_scout(
        findings=[finding(file=file, evidence=f"quote {n}") for n, file in enumerate(cited)]
    )
    hooked.mark_done()
    hooked.commit_all()
    archived = json.loads(hooked.read(ARCHIVED))["findings"]
    assert [each["evidence"] for each in archived] == ["[withheld]", "quote 1"]


def test_a_nested_project_may_cite_from_the_top(repo):
    repo.write(".gitignore", "/local.yml\n")
    (copy,) = shareable(
        Git(repo.path), repo.path / "shop", [report(findings=[finding(file="local.yml")])]
    )
    assert copy.withheld == ["findings[0].evidence"]


def test_an_ordinary_value_of_a_private_file_stays_in_prose(repo):
    findings = [finding(file=".env", evidence="NODE_ENV=production")]
    copy = copy_of(repo, findings=findings, question="What runs in production?")
    assert copy.withheld == ["findings[0].evidence"]


@pytest.mark.parametrize(
    ("before", "secret", "after"),
    [
        ("", "AKIA" + "QWERTYUIOPASDFGH", " is the key"),
        ("token ", "ghp_" + NOISE[:36], "."),
        ("", "github_pat_" + NOISE[:60], ""),
        ('x = "', "sk_live_" + NOISE[:50], '"'),
        ("", "sk-ant-" + NOISE[:60], ""),
        ("", "xoxb-" + "1234-5678-" + NOISE[:24], ""),
        ("", JWT + NOISE[:43], ""),
        ("postgres://app:", "hunter", "@db/shop"),
        ('password = "', "hunter2!x", '"'),
        ("AWS_SECRET_ACCESS_KEY=", NOISE[:20] + "/" + NOISE[:19], ""),
        ("password: ", NOISE[:14], ""),
        ("aws_secret_access_key = ", NOISE[:20] + "/" + NOISE[:19], ""),
        ("User Id=sa;Password=", "hunter22", ";"),
        ("jdbc:x://db?user=a&password=", NOISE[:14], "&ssl=1"),
        ("redis://:", NOISE[:14], "@cache:6379"),
        ("curl -u admin:", "swordfish", " https://example.invalid"),
        ("SECRET_KEY = '", "insecure-7x(k2$m9@v!q4z", "'"),
        ('DB_PWD="', "$uperS3cret99", '"'),
        ('dbPassword = b"', "correcthorsebatterystaple", '"'),
        ('config["API_KEY"] = "', HEX[:32], '"'),
        ("API_KEY: str = `", HEX[:32], "`"),
        ('getenv("DB_PASSWORD", "', NOISE[:14], '")'),
        ("<password>", NOISE[:14], "</password>"),
        ("ENV DB_PASSWORD ", NOISE[:14], ""),
        ("Authorization: Basic ", NOISE[:30] + "==", ""),
        ("Authorization: Bearer ", NOISE[:30], ""),
        ("-----BEGIN RSA " + "PRIVATE KEY-----\n", f"{NOISE[:40]}\n{NOISE[:40]}", ""),
    ],
)
def test_a_credential_is_withheld_from_any_field(repo, before, secret, after):
    text = f"It has {before}{secret}{after}"
    errors = [{"type": "leak", "message": text}]
    copy = copy_of(repo, question=text, findings=[finding(evidence=text)], errors=errors).report
    expected = f"It has {before}[withheld]{after}"
    assert [copy["question"], copy["findings"][0]["evidence"], copy["errors"][0]["message"]] == [
        expected
    ] * 3


@pytest.mark.parametrize(
    "text",
    [
        f"commit {HEX[:40]} and sha256:{HEX}",
        f'key = "{HEX}"',
        f"integrity sha512-{NOISE[:20]}AC{HEX[:40]}==",
        "550e8400-e29b-41d4-a716-446655440000 at 8.8.8.8",
        'password = os.environ["DB_PASSWORD"]; token = next_token2()',
        'API_KEY=${API_KEY_V2} secret: "{{ vault_v2 }}" token = "identifier"',
        "key = compute_the_idempotency_key_for_each_order_x",
        'f"postgres://{user}:{password}@host" https://user:password@example.invalid',
        'if "BEGIN RSA ' + 'PRIVATE KEY" in certificate_or_private_key_text:',
        'bypass = "layer2_cache"; first_pass = "stage1_parse"; token = "utf8_string"',
        "MAX_TOKEN=limit*1024 PASSWORD=settings.DB2_PASSWORD secret = sha256(data2x3)",
        '{"next_token": "2026-05-13T10:00", "password": "required", "secret": "app-tls-2024"}',
        "Bearer token_from_oauth2_provider_response",
        "curl http://localhost:3000 -H x; ssh://git@example.invalid:22/a",
        "class APEXCONTROLLERFACTORYBUILDER",
    ],
)
def test_ordinary_code_and_hashes_are_never_withheld(repo, text):
    assert copy_of(repo, findings=[finding(evidence=text)]).withheld == []


@pytest.mark.parametrize("explanation", ["PIN=1234 " * 33, "Here: PIN=1234 " + "x" * 285, "k" * 20])
def test_the_copy_stays_within_the_limits(repo, explanation):
    evidence = "PIN=1234" if "PIN" in explanation else explanation
    copy = copy_of(
        repo, findings=[finding(file=".env", evidence=evidence, explanation=explanation)]
    )
    assert evidence not in json.dumps(copy.report)


def test_a_withheld_copy_does_not_hide_a_different_report():
    copy = report(question="Is [withheld] still valid?")
    assert not is_copy_of(copy, report(question="Is that key still in use?"))


@pytest.mark.parametrize("runner", ["git", "pre-commit"])
def test_a_whole_copy_that_someone_else_staged(repo, runners, runner):
    runners.install(repo, runner)
    secret = "ghp_" + NOISE[:36]
    repo.write(ARCHIVED, repo.add_scout(question=f"Is {secret} live?").read_bytes())
    repo.mark_done()
    assert "Withheld from the staged copy" in repo.commit_all().output
    assert (secret not in repo.git("log", "-p"), repo.status()) == (True, [])
    only_copy = repo.write(ARCHIVED.replace(ID, "b"), report(id="b", recommendation=secret))
    assert "secret_staged" in repo.commit_all().output
    assert secret in only_copy.read_text()
