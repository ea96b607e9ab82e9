"""How often `scout evidence` is right: between real releases, and after hard edits.

python -m tools.benchmarks.evidence_accuracy [--only PART] [--misses] [PACKAGE...]
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import zipfile
from collections import Counter, defaultdict
from random import Random

from scout_lifecycle.evidence.archiving import records_to_archive
from scout_lifecycle.evidence.records import check_draft
from scout_lifecycle.project import open_project
from scout_lifecycle.store.scouts import Store
from tests.support import CHECKOUT, FEATURE, Repo, finding, report, scratch_folder
from tools.benchmarks.evidence_edits import FATES, HOLDING, EditedFile
from tools.benchmarks.evidence_releases import UNFOUNDED, Case, Releases
from tools.benchmarks.timing import print_head, print_row

# Only the misses in these may be studied to improve the matching.
TUNED = {
    "click": ("7.1.2", "8.1.7"),
    "flask": ("1.1.4", "3.0.3"),
    "requests": ("2.25.1", "2.32.3"),
    "rich": ("10.16.2", "13.9.4"),
}
UNTUNED = {
    "django": ("3.2", "4.2"),
    "httpx": ("0.18.2", "0.27.2"),
    "pip": ("21.0", "24.0"),
    "pytest": ("6.2.5", "8.3.3"),
    "sphinx": ("4.0.0", "7.0.0"),
    "tqdm": ("4.50.0", "4.66.5"),
}
REAL, INVENTED, PER_SCOUT = 1000, 200, 20
FILES, PER_FATE = 25, 60
WAYS = ("Author", "Shallow clone", "No record")
RECORDS = ".aioson/runtime/scout-evidence"
SUFFIXES = (".py", ".pyi", ".js", ".css", ".html", ".rst", ".txt")
DOWNLOADS = CHECKOUT / ".cache/releases"


def release(package, version):
    folder = DOWNLOADS / f"{package}-{version}"
    if not any(folder.glob("*.whl")):
        options = ["--quiet", "--no-deps", "--only-binary=:all:", "--dest", folder]
        command = [sys.executable, "-m", "pip", "download", *options, f"{package}=={version}"]
        subprocess.run(command, check=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        names = (n for n in wheel.namelist() if n.endswith(SUFFIXES) and ".dist-info/" not in n)
        return {name: wheel.read(name).decode(errors="replace") for name in names}


def commit_release(repo, texts, date):
    repo.git("rm", "-rq", "--ignore-unmatch", ".")
    for name, text in {**texts, ".gitignore": ".aioson/runtime/\n"}.items():
        repo.write(name, text)
    repo.commit_all(env={"GIT_COMMITTER_DATE": f"{date}T00:00:00Z"})


def verdicts(folder, old, new, cases):
    """The rows of `scout evidence` in each of the `WAYS`, for findings of `old` in `new`."""
    repo = Repo.empty(folder / "author")
    commit_release(repo, old, "2020-01-01")
    for start in range(0, len(cases), PER_SCOUT):
        own = cases[start : start + PER_SCOUT]
        findings = [finding(file=c.file, line=c.line, evidence=c.quote) for c in own]
        value = report(id=f"s{start:05}", completed_at="2020-06-01T00:00:00Z", findings=findings)
        repo.add_scout(**value)
        repo.write(f"{RECORDS}/{value['id']}.json", check_draft(open_project(repo.path), value)[1])
    store = Store(open_project(repo.path))
    pairs = [(scout, scout.report) for scout in store.scouts()]
    records = records_to_archive(store.project, store.git, pairs)
    commit_release(repo, new, "2021-01-01")
    repo.git("clone", "-q", "--depth=1", repo.path.as_uri(), folder / "clone")
    clone = Repo(folder / "clone")
    for (scout, value), record in zip(pairs, records, strict=True):
        clone.write(f"{FEATURE}/scouts/{scout.id}.json", value)
        clone.write(f"{FEATURE}/scouts/{scout.id}.evidence", record)
    authors = rows_in(repo)
    shutil.rmtree(repo.path / RECORDS)
    return authors, rows_in(clone), rows_in(repo)


def rows_in(repo):
    # Not `repo.scout`, which takes the word "Traceback" in a line of code for a crash.
    output = subprocess.check_output(["scout", "evidence", "--json"], cwd=repo.path)
    return json.loads(output)["findings"]


def verdict(row):
    return row["state"], row["line"] and row["file"], row["line"]


def score_releases(package, versions, folder, show_misses):
    releases = Releases(*(release(package, version) for version in versions))
    random = Random(package)
    cases = [case for _ in range(REAL) if (case := releases.real(random)).answer]
    counts = Counter(real=len(cases), invented=INVENTED, sampled=REAL)
    cases += [releases.invented(random) for _ in range(INVENTED)]
    passed = set()
    for way, rows in zip(WAYS, verdicts(folder, releases.old, releases.new, cases), strict=True):
        for case, row in zip(cases, rows, strict=True):
            if case.answer == UNFOUNDED:
                passed |= {case} if row["state"] in ("exact", "moved", "gone") else set()
            else:
                counts[way] += verdict(row) == case.answer
            if show_misses and verdict(row) != case.answer and (way == WAYS[0] or case in passed):
                print(f"  {case} gave {verdict(row)}")
    return counts + Counter(passed=len(passed))


def edited(texts, random):
    """The files before and after hard edits, and up to `PER_FATE` findings for each fate."""
    code = {
        n: t for n, t in sorted(texts.items()) if n.endswith(".py") and 100 < t.count("\n") < 3000
    }
    old = dict(random.sample(list(code.items()), min(len(code), FILES)))
    foreign = [line.strip() for text in code.values() for line in text.split("\n")]
    foreign = [
        line for line in foreign if re.search(r"[=(]", line) and not re.search("\"\"|''", line)
    ]
    new, by_fate = {}, defaultdict(list)
    for name, text in old.items():
        quotes = [line.strip() for line in text.split("\n")]
        file, places = EditedFile(text, foreign, random), {}
        for new_name, lines in ((name, file.lines), (f"{name[:-3]}_more.py", file.other_file)):
            new[new_name] = "\n".join(line.text for line in lines)
            places |= {line: (new_name, number) for number, line in enumerate(lines, 1)}
        for line in file.old:
            if re.search(r"\w", quote := quotes[line.origin - 1]) and len(quote) < 200:
                by_fate[line.fate].append(
                    Case(name, line.origin, quote, (line.fate, places.get(line)))
                )
    samples = (random.sample(by_fate[f], min(len(by_fate[f]), PER_FATE)) for f in FATES)
    return old, new, [case for sample in samples for case in sample]


def score_edits(package, versions, folder, show_misses):
    old, new, cases = edited(release(package, versions[1]), Random(package))
    counts = Counter(case.answer[0] for case in cases)
    by_way = verdicts(folder, old, new, cases)
    counts["differ"] = sum(verdict(a) != verdict(b) for a, b in zip(*by_way[:2], strict=True))
    for way, rows in zip(WAYS, by_way, strict=True):
        for case, row in zip(cases, rows, strict=True):
            fate, place = case.answer
            line = row["line"] or (row["hint"] and row["hint"]["line"])
            given = (row["file"], line) if line else None
            is_right = given == place and bool(row["line"]) == (fate in HOLDING)
            counts[way, fate] += is_right
            counts[way, "holds"] += bool(row["line"])
            counts[way, "holds wrongly"] += bool(row["line"]) and not is_right
            counts[way, "hints"] += bool(row["hint"])
            counts[way, "wrong hints"] += bool(row["hint"]) and given != place
            if show_misses and way == WAYS[0] and not is_right:
                print(f"  {case} gave {row['state']} {given}")
    return counts


def print_releases(groups):
    print_head("Packages", "Findings", *WAYS, "Invented quotes that passed")
    for label, counts in groups.items():
        shares = (f"{counts[way] / counts['real']:.1%}" for way in WAYS)
        told = f"{counts['real']:,} of {counts['sampled']:,}"
        print_row(label, told, *shares, f"{counts['passed']} of {counts['invented']:,}")
    return all(
        not counts["passed"] and counts[way] >= 0.98 * counts["real"]
        for counts in groups.values()
        for way in WAYS
    )


def print_edits(label, counts):
    def share(way, fates):
        return sum(counts[way, fate] for fate in fates) / sum(counts[fate] for fate in fates)

    print_head(label, "Findings", *WAYS)
    for name, fates in (*((fate, [fate]) for fate in FATES), ("**all**", FATES)):
        total = sum(counts[fate] for fate in fates)
        print_row(name, f"{total:,}", *(f"{share(way, fates):.1%}" for way in WAYS))
    for name, wrong, of in (
        ("wrong `exact` or `moved`", "holds wrongly", "holds"),
        ("wrong hints", "wrong hints", "hints"),
    ):
        print_row(name, "", *(f"{counts[way, wrong]} of {counts[way, of]:,}" for way in WAYS))
    print(f"\nThe shallow clone's verdict differs from the author's {counts['differ']} times.")
    return share(WAYS[0], FATES) >= 0.85


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", nargs="*", default=[*TUNED, *UNTUNED])
    parser.add_argument("--only", choices=("releases", "edits"), help="run one of the two parts")
    parser.add_argument("--misses", action="store_true", help="print each wrong answer")
    args = parser.parse_args()
    groups = {
        label: chosen
        for label, group in (("Tuned on", TUNED), ("Not tuned on", UNTUNED))
        if (chosen := {name: group[name] for name in group if name in args.packages})
    }
    for group in groups.values():  # before the environment is replaced, since pip needs it
        for package, versions in group.items():
            for version in versions:
                release(package, version)

    def totals(score, folder):
        return {
            label: sum((score(p, v, folder / p, args.misses) for p, v in group.items()), Counter())
            for label, group in groups.items()
        }

    met = []
    with scratch_folder() as folder:
        if args.only != "edits":
            met.append(print_releases(totals(score_releases, folder / "releases")))
        if args.only != "releases":
            met += [print_edits(*group) for group in totals(score_edits, folder / "edits").items()]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
