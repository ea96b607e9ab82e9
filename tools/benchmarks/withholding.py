"""How many made-up secrets reach the archive, and how many ordinary sentences lose a word.

python -m tools.benchmarks.withholding [--tuning] [--misses] [--seed N]

Only what `--tuning` shows may be studied to improve the rules.
"""

import argparse
import ast
import base64
import re
import string
import subprocess
import sys
import uuid
import warnings
import zipfile
from pathlib import Path
from random import Random
from urllib.parse import quote

from scout_lifecycle.redaction.withhold import Redactor
from scout_lifecycle.vcs.git import Git
from tests.support import CHECKOUT, Repo, finding, report, scratch_folder

LISTS = Path(__file__).parent / "secrets"
DOWNLOADS = CHECKOUT / ".cache/releases"
VALUES_PER_SENTENCE = 10
SENTENCES_PER_SCOUT = 20
# A secret got through if this many of its characters in a row did, or all of a shorter one.
TELLING = 8

# Packages whose docstrings are read, and packages whose description is mostly their changelog.
# Both lean towards logins and cryptography, where ordinary sentences are hardest to tell apart.
ORDINARY = {
    "tuning": {
        "docstrings": ("flask==3.0.3", "paramiko==3.4.0", "requests==2.32.3", "passlib==1.7.4"),
        "changelogs": ("bleach==6.1.0", "zope.security==7.0", "python-dotenv==1.0.1"),
    },
    "held_out": {
        "docstrings": ("django==4.2", "httpx==0.27.2", "oauthlib==3.2.2", "pytest==8.3.3"),
        "changelogs": ("Products.PluggableAuthService==2.8.1", "ZODB==6.0", "plone.session==4.0.4"),
    },
}

ALNUM = string.ascii_letters + string.digits
ALPHABETS = {
    "alnum": ALNUM,
    "base64_": ALNUM + "+/",
    "digits": string.digits,
    "hex": "0123456789abcdef",
    "lower": string.ascii_lowercase,
    "urlsafe": ALNUM + "-_",
}
WORDS = (
    "anchor", "biscuit", "compass", "dolphin", "emerald", "falcon", "glacier", "harvest", "lantern",
    "meadow", "nectar", "orchard", "pelican", "saffron", "thunder", "velvet", "walnut", "zephyr",
)  # fmt: skip


def made_up(kind, random):
    """A value of one kind. Tokens are put together here, so that no file holds one."""

    def some(alphabet, count):
        return "".join(random.choices(ALPHABETS.get(alphabet, alphabet), k=count))

    def word():
        return random.choice(WORDS)

    def encoded(text):
        return base64.urlsafe_b64encode(text.encode()).decode().rstrip("=")

    upper = string.ascii_uppercase + "234567"
    kinds = {
        "aws_id": lambda: "AKIA" + some(upper, 16),
        "azure": lambda: some("alnum", 3) + "8Q~" + some(ALNUM + "-_.~", 34),
        "base32": lambda: some(upper, 32),
        "basic": lambda: base64.b64encode(f"{word()}:{some('alnum', 10)}".encode()).decode(),
        "bcrypt": lambda: "$2b$12$" + some(ALNUM + "./", 53),
        "django": lambda: some(string.ascii_lowercase + string.digits + "!@#$%^&*(-_=+)", 50),
        "github": lambda: "ghp_" + some("alnum", 36),
        "gitlab": lambda: "glpat-" + some("urlsafe", 20),
        "google": lambda: "AIza" + some("urlsafe", 35),
        "jwt": lambda: ".".join(
            [encoded('{"alg":"HS256"}'), encoded(f'{{"sub":"{word()}"}}'), some("urlsafe", 43)]
        ),
        "leet": lambda: word().title().translate(str.maketrans("aeo", "430")) + some("!#19", 1),
        "licence": lambda: "-".join(some(upper, 5) for _ in range(5)),
        "pem": lambda: "PRIVATE KEY----- " + some("base64_", 64),
        "percent44": lambda: quote(some("base64_", 43) + "=", safe=""),
        "percent_password": lambda: quote(made_up("symbols", random), safe=""),
        "phrase_dashes": lambda: "-".join(random.sample(WORDS, 3)),
        "phrase_joined": lambda: "".join(random.sample(WORDS, 3)),
        "phrase_spaces": lambda: " ".join(random.sample(WORDS, 4)),
        "recovery": lambda: "-".join(some(string.ascii_lowercase + "23456789", 5) for _ in "ab"),
        "sendgrid": lambda: "SG." + some("urlsafe", 22) + "." + some("urlsafe", 43),
        "slack": lambda: "-".join(["xoxb", some("digits", 11), some("alnum", 24)]),
        "symbols": lambda: some("alnum", 5) + some("!#$%^&*", 1) + some(ALNUM + "!#$%^&*", 7),
        "telegram": lambda: some("digits", 10) + ":" + some("urlsafe", 35),
        "uuid": lambda: str(uuid.UUID(int=random.getrandbits(128), version=4)),
        "vendor_live": lambda: some("lower", 3) + "_live_" + some("alnum", 24),
        "vendor_long": lambda: some("lower", 2) + "-" + some("urlsafe", 64),
        "vendor_short": lambda: some("lower", 3) + "_" + some("alnum", 18),
        "word": word,
        "word_digits": lambda: (
            random.choice((str.title, str.lower))(word())
            + some("digits", random.choice((1, 2, 4)))
            + random.choice(("", "", "!"))
        ),
    }
    if kind in kinds:
        return kinds[kind]()
    alphabet, count = re.fullmatch(r"(base64_|[a-z]+)(\d+)", kind).groups()
    return some(alphabet, int(count))


def secret_sentences(name, random):
    """Each sentence of a list several times over, with the values that it was given."""
    lines = (LISTS / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    for template in (line for line in lines if not line.startswith("#")):
        for _ in range(VALUES_PER_SENTENCE):
            values = {kind: made_up(kind, random) for kind in re.findall(r"\{(\w+)\}", template)}
            secrets = [value.removeprefix("PRIVATE KEY----- ") for value in values.values()]
            yield template.format(**values), secrets


def got_through(secrets, text):
    return any(
        secret[start : start + TELLING] in text
        for secret in secrets
        for start in range(max(len(secret) - TELLING, 0) + 1)
    )


def leaks_from_prose(repo, cases):
    """Each sentence is judged alone, with no quote or other scout to give its value away."""
    for sentence, secrets in cases:
        (copy,) = redactor(repo).reports([report(recommendation=sentence, findings=[])])
        if got_through(secrets, copy.report["recommendation"]):
            yield copy.report["recommendation"]


def leaks_from_quotes(repo, cases):
    """The sentences are lines of an ignored file, an untracked one and an edited one."""
    for file in (".env", "scratch.txt", "shop/pay.py"):
        repo.write(file, "".join(f"{sentence}\n" for sentence, _ in cases))
        reports = [
            report(id=f"s{line}", findings=[finding(file=file, line=line, evidence=sentence[:200])])
            for line, (sentence, _) in enumerate(cases, 1)
        ]
        for copy, (_, secrets) in zip(redactor(repo).reports(reports), cases, strict=True):
            if got_through(secrets, evidence := copy.report["findings"][0]["evidence"]):
                yield evidence


def wheel_of(requirement):
    folder = DOWNLOADS / requirement.replace("==", "-")
    if not any(folder.glob("*.whl")):
        options = ["--quiet", "--no-deps", "--only-binary=:all:", "--dest", folder]
        subprocess.run([sys.executable, "-m", "pip", "download", *options, requirement], check=True)
    return zipfile.ZipFile(next(folder.glob("*.whl")))


def docstrings(wheel):
    documented = (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)
    for name in (name for name in wheel.namelist() if name.endswith(".py")):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            nodes = ast.walk(ast.parse(wheel.read(name)))
        yield from (ast.get_docstring(n) or "" for n in nodes if isinstance(n, documented))


def changelogs(wheel):
    name = next(name for name in wheel.namelist() if name.endswith(".dist-info/METADATA"))
    yield wheel.read(name).decode().partition("\n\n")[2]


def ordinary_sentences(requirements, texts_of):
    """The different sentences of at least four words, code examples and links included."""
    sentences = {}
    for requirement in requirements:
        with wheel_of(requirement) as wheel:
            for text in texts_of(wheel):
                for paragraph in re.split(r"\n\s*\n|\n\s*[-*] ", text):
                    for sentence in re.split(r"(?<=[.!?]) (?=[A-Z])", " ".join(paragraph.split())):
                        if len(sentence.split()) >= 4:
                            sentences[sentence[:1000]] = None
    return list(sentences)


def damaged(repo, sentences):
    """The repository holds none of their words, so no doubtful word is saved by git."""
    for start in range(0, len(sentences), SENTENCES_PER_SCOUT):
        batch = sentences[start : start + SENTENCES_PER_SCOUT]
        for sentence, copy in zip(batch, redactor(repo).lines(batch), strict=True):
            if copy != sentence:
                yield f"{sentence}\n      {copy}"


def redactor(repo):
    return Redactor(Git(repo.path), repo.path, list)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuning", action="store_true", help="use the lists that may be studied")
    parser.add_argument("--misses", action="store_true", help="print each error")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    name = "tuning" if args.tuning else "held_out"

    def show(label, errors, total):
        errors = list(errors)
        print(f"{label}: {len(errors):,} of {total:,} ({len(errors) / total:.2%})")
        for error in errors if args.misses else ():
            print("   ", error)

    cases = list(secret_sentences(name, Random(args.seed)))
    ordinary = {
        read.__name__: ordinary_sentences(ORDINARY[name][read.__name__], read)
        for read in (docstrings, changelogs)
    }
    with scratch_folder() as scratch:
        repo = Repo.create(scratch / "repo")
        show("Secrets that got through from prose", leaks_from_prose(repo, cases), len(cases))
        for kind, sentences in ordinary.items():
            show(f"Sentences of {kind} that lost a word", damaged(repo, sentences), len(sentences))
        show("Secrets that got through from quotes", leaks_from_quotes(repo, cases), 3 * len(cases))


if __name__ == "__main__":
    main()
