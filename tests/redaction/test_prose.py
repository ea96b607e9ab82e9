"""A doubtful word is archived only if a tracked file holds it, and a credential never is."""

import json
import string
from random import Random

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from scout_lifecycle import schemas
from scout_lifecycle.helpers.escape import markdown
from scout_lifecycle.redaction import credentials, possible_secrets
from scout_lifecycle.reports.fields import is_copy_of
from tests.redaction.support import HEX, NOISE, copy_of, quoting, redactor
from tests.support import ARCHIVED, DOSSIER, ID, finding, report
from tools.benchmarks import withholding

JWT = "eyJhbGciOiJIUzI1NiJ9" + ".eyJzdWIiOiIxIn0."
UUID = "550e8400-e29b-41d4-a716-446655440000"
TOKEN_CHARACTERS = f"{string.ascii_letters}{string.digits}_+/=.:-"


def question(repo, text, local=()):
    return copy_of(repo, local, question=text).report["question"]


@pytest.mark.parametrize(
    ("quote", "value"),
    [
        ("DB_PASSWORD_PROD=Sunflower79", "Sunflower79"),
        ("HASH_SALT=purplemonkeydishwasher", "purplemonkeydishwasher"),
        ("DATABASE_URL=postgres://app:" + "p@ssW0rdXy@db.internal/app", "ssW0rdXy"),
        ("DB=postgres://app:" + "tiger%21lily@db", "tiger!lily"),
        (f"HOOK_URL=https://hooks.example.com/in/{HEX[:20]}", HEX[:20]),
        ("db.internal:5432:app:app:Zebra9Crossing", "Zebra9Crossing"),
        ("db.internal:5432:app:app:tigerlily", "tigerlily"),
        ("1042,customer1042@example.com,active", "customer1042@example.com"),
        ("A=1 SMTP_PASS=tigerlily", "tigerlily"),
        ("  smtp_login: tigerlily", "tigerlily"),
        ('"login": "open the gate",', "open the gate"),
        ("GREETING=open the gate # for guests", "open the gate"),
        ("machine example.com login me password tigerlily", "tigerlily"),
        ("3: `PIN=1234`", "1234"),
        (f"TENANT={UUID}", UUID),
        ("tigerlily", "tigerlily"),
        ("DB_PASSWORD=tiger.lily", "tiger.lily"),
        ("DB_PASSWORD=my_tiger", "my_tiger"),
        ("STATE=withheld OTHER=tigerlily", "tigerlily"),
        ("MOT=пароль", "пароль"),
        ("We let the Lisbon office go in May", "We let the Lisbon office go in May"),
    ],
)
def test_a_value_from_a_withheld_quote_of_any_scout(repo, quote, value):
    text, expected = (f"The job starts with {word} each time." for word in (value, "[withheld]"))
    assert question(repo, text, [quoting(".env", quote)]) == expected
    own = copy_of(repo, question=text, findings=[finding(file=".env", evidence=quote)])
    assert own.report["question"] == expected


def test_a_value_that_another_scout_gave_away_in_prose(repo):
    other = report(id="other", question='Is password = "tigerlily" still right?')
    assert question(repo, "Who knows tigerlily?", [other]) == "Who knows [withheld]?"


def test_the_names_in_a_withheld_line_of_code_stay(repo):
    local = [quoting("new.py", "retry_limit = config.max_retries\ndelay = backOff(attempt)")]
    text = "Is retry_limit config.max_retries, and does backOff(attempt) give the delay?"
    assert question(repo, text, local) == text


def test_a_value_from_a_quote_that_history_holds_stays(repo):
    for text in ("mode: lenient", "mode: strict"):
        repo.write("app.yml", text)
        repo.commit_all()
    local = [quoting("app.yml", "mode: lenient")]
    assert question(repo, "Why was it lenient?", local) == "Why was it lenient?"


@pytest.mark.parametrize(
    "quote",
    [
        "NODE_ENV=production",
        "REQUIRE_API_KEY=true",
        "PORT=8080",
        "RELEASE=2.14.1",
        "SECRET=/run/secrets/db",
        f"TENANT_ID={UUID}",
        'TOKEN="\n\n\n\n"',
        "PASSWORD=port",
    ],
)
def test_an_ordinary_value_of_a_private_file_stays(repo, quote):
    text = f"In production, is it true that 2.14.1 reports {UUID} to 8080 from /run/secrets/db?"
    assert question(repo, text, [quoting(".env", quote)]) == text


@pytest.mark.parametrize("others", [0, 250])
def test_a_word_that_a_tracked_file_holds_stays(repo, others):
    """With many doubtful words, the files are searched in another way."""
    errors = [{"type": "noise", "message": f"{NOISE[::-1][:12]}{n}"} for n in range(others)]
    repo.write("db.py", f"import postgres\nSAMPLE = '{NOISE[1:21]}'\nhunter22 = 1\n")
    repo.write(f"migrations/{HEX[:16]}.sql", "")
    repo.git("add", "-A")
    local = [quoting(".env", "DB_PASSWORD=postgres\nOTHER=hunter2")]
    text = f"Does postgres take {NOISE[1:21]}, {HEX[:16]} or "
    copy = copy_of(repo, local, question=f"{text}hunter2?", errors=errors)
    assert copy.report["question"] == f"{text}[withheld]?"
    assert len(copy.withheld) == 1 + others


@pytest.mark.parametrize("name", [ARCHIVED, DOSSIER, "elsewhere/a.json", ".aioson/runtime/a.txt"])
def test_our_own_files_excuse_no_word(repo, name):
    text = f"Is {NOISE[:20]} in use?"
    repo.write(name, report(question=text))
    repo.git("add", "--force", name)
    assert question(repo, text) == "Is [withheld] in use?"


@pytest.mark.parametrize(
    ("before", "secret", "after"),
    [
        ('password = "', "Winter-2031", '"'),
        ('password = "', "Turkey2026", '"'),
        ('password = "', "tiger.lily", '"'),
        ("Server=db;Uid=sa;Pwd=", "Quiet!Harbor", ";"),
        ('<add key="SmtpPassword" value="', NOISE[:12], '" />'),
        ("process.env.JWT_SECRET || '", NOISE[:16], "'"),
        ('STRIPE_KEY = "', HEX[:32], '"'),
        ("app:", "G0Dsn7secr", "@tcp(db:3306)/app"),
        ("deploy --password ", "Fl4gPw9xQz", ""),
        ("mysql -p", "Anch0r!", " shop"),
        ("", "acme_" + NOISE[:24], ", from a vendor that nobody knows"),
        ("https://chat.example.com/hooks/", NOISE[:24], "?wait=1"),
        ("the signing key ", HEX, "."),
        ("the passphrase “", "open the gate", "”"),
        ("密码是", "walnut42", "。"),
    ],
)
def test_a_secret_in_prose(repo, before, secret, after):
    assert question(repo, f"It has {before}{secret}{after}") == f"It has {before}[withheld]{after}"


def test_no_secret_of_the_tuning_list_gets_through_from_a_quote_and_few_from_prose(repo):
    cases = list(withholding.secret_sentences("tuning", Random(0)))[::5]
    assert len(list(withholding.leaks_from_prose(repo, cases))) <= len(cases) * 0.05
    assert list(withholding.leaks_from_quotes(repo, cases)) == []


@pytest.mark.parametrize(
    ("before", "secret", "after"),
    [
        ("", "AKIA" + "QWERTYUIOPASDFGH", " is the key"),
        ("token ", "ghp_" + NOISE[:36], "."),
        ("", "github_pat_" + NOISE[:60], ""),
        ('x = "', "sk_live_" + NOISE[:50], '"'),
        ("", "glpat-" + "made-of-plain-words-only", ""),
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
        ("-----BEGIN " + "PRIVATE KEY-----\\n", f"{NOISE[:40]}\\nAb==", "\\n-----END"),
    ],
)
def test_a_credential_is_withheld_even_where_git_holds_it(repo, before, secret, after):
    text = f"It has {before}{secret}{after}"
    repo.write("shop/pay.py", text)
    repo.commit_all()
    errors = [{"type": "leak", "message": text}]
    copy = copy_of(repo, question=text, findings=[finding(evidence=text)], errors=errors).report
    texts = {copy["question"], copy["findings"][0]["evidence"], copy["errors"][0]["message"]}
    assert texts == {f"It has {before}[withheld]{after}"}
    for archived in (*texts, markdown(*texts)):
        assert list(credentials.spans(archived)) == []


@pytest.mark.parametrize(
    "text",
    [
        f'key = "{HEX}"',
        f"integrity sha512-{NOISE[:20]}AC{HEX[:40]}==",
        'password = os.environ["DB_PASSWORD"]; token = next_token2()',
        'API_KEY=${API_KEY_V2} secret: "{{ vault_v2 }}" token = "identifier"',
        'f"postgres://{user}:{password}@host" https://user:password@example.invalid',
        'if "BEGIN RSA ' + 'PRIVATE KEY" in certificate_or_private_key_text:',
        'bypass = "layer2_cache"; first_pass = "stage1_parse"; token = "utf8_string"',
        "MAX_TOKEN=limit*1024 PASSWORD=settings.DB2_PASSWORD secret = sha256(data2x3)",
        '{"next_token": "2026-05-13T10:00", "password": "required", "secret": "app-tls-2024"}',
        "password = password1; secret = client_secret2; get_secret('prod/db2')",
        "Bearer token_from_oauth2_provider_response",
        "curl http://localhost:3000 -H x; ssh://git@example.invalid:22/a",
    ],
)
def test_ordinary_code_is_no_credential(text):
    assert list(credentials.spans(text)) == []


@pytest.mark.parametrize(
    "text",
    [
        f"It came with {HEX[:40]}, after {HEX[:7]}..{HEX[8:20]} and sha256:{HEX}.",
        f"The password check changed in commit {HEX[:40]} and in {HEX[:9]}.",
        f"Request {UUID} went to 8.8.8.8 with v2.14.1-rc1.",
        f"As {ID} found, the token is stale.",
        f"The secret is read by dist/main.{NOISE[:10]}.js and /tmp/build/{NOISE[:10]}/run.",
        "The password is hashed with PBKDF2SHA1PasswordHasher, argon2id or base64.",
        "The password is required. The password is wrong, says OAuth2Client.",
        "The key is parsed by urllib3 as Ed25519, X509v3 or diffie-hellman-group16-sha512.",
        "password: the user's choice; PASSWORD must be set; the `password` field is write-only.",
        "The login mail goes to support@example.com, as in APEXCONTROLLERFACTORYBUILDER.",
    ],
)
def test_ordinary_prose_stays_though_git_has_none_of_it(repo, text):
    assert question(repo, text) == text


def test_every_string_is_covered_also_one_that_the_schema_does_not_know(repo):
    text = "The importer was given Walnut42, and it has used that since the move."
    scope = {key: [text] for key in ("paths", "globs", "exclude", "files_resolved")}
    plain = ("parent_agent", "parent_session_id", "parent_session_excerpt", "recommendation")
    copy = copy_of(
        repo,
        [quoting(".env", "LOGIN=Walnut42")],
        **dict.fromkeys(plain, text),
        scope=scope,
        files_inspected=[text],
        findings=[finding(file=text, explanation=text)],
        next_scout_suggested={"question": text, "scope": scope},
        errors=[{"type": text, "message": text}],
        added_later={"notes": [text]},
    )
    assert "Walnut42" not in json.dumps(copy.report)
    assert "added_later.notes[0]" in copy.withheld


def test_a_session_id_may_look_random(repo):
    assert copy_of(repo, parent_session_id=f"ses_{NOISE[:26]}").withheld == []


@pytest.mark.parametrize("explanation", ["PIN=1234 " * 33, "Here: PIN=1234 " + "x" * 285, "k" * 20])
def test_the_copy_stays_within_the_limits(repo, explanation):
    evidence = "PIN=1234" if "PIN" in explanation else explanation
    quoted = finding(file=".env", evidence=evidence, explanation=explanation)
    copy = copy_of(repo, findings=[quoted]).report
    assert evidence not in json.dumps(copy)
    assert schemas.accepts("report", copy)


def test_a_withheld_copy_does_not_hide_a_different_report():
    copy = report(question="Is [withheld] still valid?")
    assert not is_copy_of(copy, report(question="Is that key still in use?"))


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("Why? → Rotate tiger_*lily<3 now.", r"Why? → Rotate \[withheld\] now."),
        (markdown("Why? → Rotate tiger_*lily<3 now."), r"Why? → Rotate \[withheld\] now."),
        (markdown("Why? → Rotate tiger_*li…"), r"Why? → Rotate \[withheld\]…"),
        (markdown("Is https://a:" + "walnut@db up?"), r"Is https\://a:\[withheld\]\@db up?"),
        (markdown("Is a_b <i> & `c` so?"), markdown("Is a_b <i> & `c` so?")),
    ],
)
def test_a_bullet(repo, body, expected):
    head, tail = f"- scout-{NOISE[:12]}: ", " (confidence: high, 1 findings)"
    local = [quoting(".env", "LOGIN=tiger_*lily<3\nPASSWORD=high")]
    expected = [head + expected + tail]
    assert redactor(repo, local).lines([head + body + tail]) == expected
    assert redactor(repo, local).lines(expected) == expected


def test_a_reason(repo):
    reasons = [f'it held password = "{NOISE[:12]}"', "it was wrong", ""]
    assert redactor(repo).lines(reasons) == ['it held password = "[withheld]"', *reasons[1:]]


def test_a_line_that_only_looks_like_a_bullet(repo):
    assert redactor(repo).lines([f"- {NOISE[:12]}: leaked"]) == ["- [withheld]: leaked"]


def test_the_ids_of_scouts_and_sessions_stay(repo):
    local = [report(id=NOISE[:12], parent_session_id=NOISE[12:30])]
    lines = [f"`{NOISE[:12]}` of {NOISE[12:30]} was retracted."]
    assert redactor(repo, local).lines(lines) == lines


@pytest.mark.parametrize("value", ["tiger\0lily", "tiger\udce9lily", "-e.*[tiger", "!?!?!?"])
def test_any_characters_can_be_searched_for(repo, value):
    local = [quoting(".env", f"LOGIN={value}")]
    assert redactor(repo, local).lines([f"it held {value}"]) == ["it held [withheld]"]


PIECES = [
    *("password", "KEY", "token", "secret is ", "Bearer ", "curl -u ", "https://", "PIN", "-p"),
    *("tigerlily", "Walnut42", NOISE[:12], NOISE[:30], HEX[:40], "1234", "[withheld]", "é", "a.py"),
    *" \n=:\"'`@/.,;#(\\…",
]
TEXTS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=12).map("".join)


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(quote=TEXTS, prose=TEXTS)
def test_any_copy_is_valid_and_final_and_has_no_credential(repo, quote, prose):
    findings = [finding(file=".env", evidence=quote[:200])]
    copy = copy_of(repo, findings=findings, question=f"What of it? {prose}").report
    assert list(credentials.spans(copy["question"])) == []


MORE_PIECES = ["log", "identified", " in ", " by ", "mot de passe", "?sig=", "apikeyprod", " is "]


@settings(max_examples=500)
@given(st.lists(st.sampled_from([*PIECES, *MORE_PIECES]), max_size=6).map("".join))
def test_the_quick_test_for_plain_text_hides_nothing_from_the_rules(text):
    if not any(possible_secrets.worth_a_look([text])):
        assert [*credentials.spans(text), *possible_secrets.in_prose(text)] == []


def test_the_library_is_asked_about_every_token_that_it_knows():
    @settings(max_examples=10)
    @given(st.data())
    def check(pattern, data):
        token = data.draw(st.from_regex(pattern, fullmatch=True, alphabet=TOKEN_CHARACTERS))
        assert len(token) < 20 or list(credentials.spans(f"It has {token} here."))

    # One pattern is for a quoted value, and not for a token.
    for pattern in credentials._token_patterns():
        if not pattern.pattern.startswith("aws"):
            check(pattern)
