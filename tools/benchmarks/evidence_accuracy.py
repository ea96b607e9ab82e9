"""How often `scout evidence` is right between two releases of real packages.

python -m tools.benchmarks.evidence_accuracy [--misses] [PACKAGE...]
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections import Counter
from pathlib import Path
from random import Random

from scout_lifecycle.evidence import at_source
from scout_lifecycle.project import open_project
from tests.support import CHECKOUT, Repo, finding, isolated_environment, report
from tools.benchmarks.evidence_accuracy_truth import Releases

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


def add_scouts(repo, cases):
    for start in range(0, len(cases), PER_SCOUT):
        own = cases[start : start + PER_SCOUT]
        findings = [finding(file=c.file, line=c.line, evidence=c.quote) for c in own]
        value = report(id=f"s{start:05}", completed_at="2020-06-01T00:00:00Z", findings=findings)
        repo.add_scout(**value)
        at_source.remember(open_project(repo.path), value)


def score(repo, cases, invented_state, show_misses):
    counts = Counter()
    # Not `repo.scout`, which takes the word "Traceback" in a line of code for a crash.
    output = subprocess.check_output(["scout", "evidence", "--json"], cwd=repo.path, env=repo.env)
    for case, row in zip(cases, json.loads(output)["findings"], strict=True):
        given = row["state"], row["line"] and row["file"], row["line"]
        right = given == (case.answer or (invented_state, None, None))
        if case.answer:
            counts.update(right=right, right_state=given[0] == case.answer[0])
        else:
            counts.update(passed=given[0] in ("exact", "moved", "gone"))
        if show_misses and not right:
            print(f"  {case} gave {given}")
    return counts


def measure(package, versions, folder, show_misses):
    """The scores with what `scout commit` saw, and with git's history alone."""
    releases = Releases(*(release(package, version) for version in versions))
    random = Random(package)
    cases = [releases.real(random) for _ in range(REAL)]
    cases += [releases.invented(random) for _ in range(INVENTED)]
    repo = Repo.empty(folder / package)
    repo.env = isolated_environment(folder / "home", Path(sys.executable).parent)
    commit_release(repo, releases.old, "2020-01-01")
    add_scouts(repo, cases)
    commit_release(repo, releases.new, "2021-01-01")
    recorded = score(repo, cases, "unfounded", show_misses)
    shutil.rmtree(repo.path / ".aioson/runtime/scout-evidence")
    from_history = score(repo, cases, "unverified", show_misses=False)
    return Counter(case.answer[0] for case in cases if case.answer), recorded, from_history


def print_row(name, truth, recorded, from_history):
    real = truth.total()
    cells = (
        name,
        " / ".join(f"{truth[state]:,}" for state in ("exact", "moved", "gone")),
        f"{recorded['right_state'] / real:.1%}",
        f"{recorded['right'] / real:.1%}",
        f"{from_history['right'] / real:.1%}",
        f"{recorded['passed']} and {from_history['passed']} of {real * INVENTED // REAL:,}",
    )
    print(f"| {' | '.join(cells)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", nargs="*", default=[*TUNED, *UNTUNED])
    parser.add_argument("--misses", action="store_true", help="print each wrong answer")
    args = parser.parse_args()
    print("| Releases | Exact / moved / gone | State | State and line | From history | Invented |")
    print("|---|---|---|---|---|---|")
    met = True
    with tempfile.TemporaryDirectory() as folder:
        for label, group in (("Tuned on", TUNED), ("Not tuned on", UNTUNED)):
            results = []
            for package in (name for name in group if name in args.packages):
                results.append(measure(package, group[package], Path(folder), args.misses))
                print_row(f"{package} {' to '.join(group[package])}", *results[-1])
            if results:
                truth, *scores = (sum(column, Counter()) for column in zip(*results, strict=True))
                print_row(f"**{label}**", truth, *scores)
                met &= all(s["right"] >= 0.98 * truth.total() and not s["passed"] for s in scores)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
