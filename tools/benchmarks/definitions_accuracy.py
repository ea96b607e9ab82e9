"""How often are we right about what changed between two real releases, and about where a line is?

Each definition that another parser finds in the old release gets a scout, which cites the line of
its name and one more of its lines. The scouts are followed into the new release, with and without
the old blobs, and into a reformatted copy of the old one.

It needs node, npm, micromamba and rustfmt.
"""

import argparse
import re
import shutil
import subprocess
import tempfile
from collections import Counter
from difflib import SequenceMatcher
from functools import cache
from pathlib import Path
from random import Random
from typing import NamedTuple

from scout_lifecycle.anchors.code import WorkTree
from scout_lifecycle.anchors.follow import follow
from scout_lifecycle.anchors.make import make_anchors
from scout_lifecycle.anchors.model import Anchors, Place, dumps, loads
from scout_lifecycle.vcs.git import Git
from tools.benchmarks.definitions_inputs import Pair, reformat
from tools.benchmarks.definitions_oracles import Known, known_in
from tools.benchmarks.timing import print_head, print_row

_RUST = "lib/rustlib/src/rust/library"
# Only the misses in these may be studied to improve the product.
TUNED = [
    Pair(".py", "rich", "10.16.2", "13.9.4", "rich"),
    Pair(".py", "click", "7.1.2", "8.1.7", "click"),
    Pair(".ts", "@trpc/server", "11.0.0", "11.37.2", "src"),
    Pair(".go", "go", "1.22.1", "1.24.4", "go/src/go"),
    Pair(".rs", "rust-src", "1.85.0", "1.90.0", f"{_RUST}/alloc/src"),
]
UNTUNED = [
    Pair(".py", "django", "3.2", "4.2", "django/db"),
    Pair(".py", "pytest", "6.2.5", "8.3.3", "_pytest"),
    Pair(".ts", "ai", "7.0.0", "7.1.24", "src"),
    Pair(".ts", "rxjs", "7.0.0", "7.8.2", "src"),
    Pair(".go", "go", "1.22.1", "1.24.4", "go/src/net"),
    Pair(".rs", "rust-src", "1.85.0", "1.90.0", f"{_RUST}/std/src"),
]
MOST_OF_EACH = 800  # changed definitions, and unchanged ones, in one pair
COLUMNS = {
    "named": "Changed, and named",
    "alarm": "Unchanged, called changed",
    "formatted": "The same, after a formatter",
    "wrong": "Lines wrong and unmarked",
    "marked": "Lines that the oracle finds, but we mark",
    "marked shallow": "The same, with no old blob",
}


class Release:
    def __init__(self, folder, suffix):
        self.folder = folder
        self.known = known_in(folder, suffix)
        self.lines = cache(lambda file: (folder / file).read_text().split("\n"))

    def namesakes(self, file, definition):
        return [known for known in self.known.get(file, ()) if known.name == definition.name]

    def has(self, file, definition):
        return any(known.form == definition.form for known in self.namesakes(file, definition))

    def has_at(self, place, definition):
        """Whether this definition, under any name, starts within these lines."""
        lines = range(place.first, place.last + 1)
        there = (known for known in self.known.get(place.file, ()) if known.line in lines)
        return any(known.form == definition.form for known in there)

    def text(self, file, line):
        """A line's words, without a comment after them."""
        code = re.split(r"\s(?:#|//) ", self.lines(file)[line - 1])[0]
        return re.findall(r"\w+", code)


class Case(NamedTuple):
    file: str
    known: Known
    of_name: Anchors
    of_line: Anchors


class Tally:
    def __init__(self, prints_misses):
        self.counts, self.totals = Counter(), Counter()
        self._prints_misses = prints_misses

    def add(self, column, holds, *detail):
        self.counts[column] += holds
        self.totals[column] += 1
        is_miss = not holds if column == "named" else holds
        if self._prints_misses and is_miss and not column.startswith("marked"):
            print(column, *detail)


def sample(old, new):
    random = Random(0)
    changed, unchanged = [], []
    for file, definitions in old.known.items():
        for known in definitions:
            (unchanged if new.has(file, known) else changed).append((file, known))
    code = WorkTree(old.folder, None)

    def anchors(file, line):
        return loads(dumps(make_anchors(code, [Place(file, line, line)], [], [])))

    cases = []
    for group in (changed, unchanged):
        for file, known in random.sample(group, min(len(group), MOST_OF_EACH)):
            line = random.choice([known.line, *sorted({line for _, line in known.words})])
            cases.append(Case(file, known, anchors(file, known.line), anchors(file, line)))
    return cases


def judge_verdicts(tally, cases, new, code):
    for case, followed in zip(cases, follow([c.of_name for c in cases], code), strict=True):
        verdict = followed.verdicts[0]
        says_changed = any(verdict.state != "unchanged" for verdict in followed.verdicts)
        detail = case.file, case.known.line, verdict
        if new.has(case.file, case.known):
            tally.add("alarm", says_changed, *detail)
        elif says_changed:
            tally.add("named", True)
        elif not new.has_at(verdict.today, case.known):
            tally.add("named", False, *detail)  # Otherwise it has only moved, or been renamed.


def judge_lines(tally, cases, old, new, code, column):
    for case, followed in zip(cases, follow([c.of_line for c in cases], code), strict=True):
        (today,) = followed.places
        right = right_lines(case, today.place.first, old, new)
        if right and column:
            tally.add(column, today.state != "same")
        if today.state != "same":
            continue
        if right:
            is_right = today.file == case.file and today.first in right
        elif today.place.first == case.known.line and new.has_at(today, case.known):
            is_right = True  # It has been renamed.
        else:  # The line went elsewhere, or the oracle lost it. It must at least read the same.
            is_right = old.text(case.file, today.place.first) == new.text(today.file, today.first)
        tally.add("wrong", not is_right, today, right)


def right_lines(case, line, old, new):
    """Where a line is in the new release, by a diff of its definition's identifiers."""
    before, after = case.known, _successor(case, old, new)
    if after is None:
        return ()
    if line == before.line and after.form == before.form:
        return range(min([after.line, *(n for _, n in after.words[:1])]), after.line + 1)
    on_line = [at for at, (_, number) in enumerate(before.words) if number == line]
    texts = [[word for word, _ in known.words] for known in (before, after)]
    for start, new_start, size in SequenceMatcher(None, *texts, False).get_matching_blocks():
        if on_line and start <= on_line[0] and on_line[-1] < start + size:
            at = new_start + on_line[0] - start
            found = after.words[at][1]
            if old.text(case.file, line) == new.text(case.file, found):
                return [found]
            if texts[0] == texts[1]:
                # Rewrapped: a keyword or a bracket may now stand above its first identifier.
                above = after.words[at - 1][1] if at else min(after.line, found)
                return range(above, found + 1)
    return ()


def _successor(case, old, new):
    before, after = old.namesakes(case.file, case.known), new.namesakes(case.file, case.known)
    equal = [known for known in after if known.form == case.known.form]
    if len(equal) == 1:
        return equal[0]
    return after[0] if len(before) == len(after) == 1 else None


def measure(pair, folder, tally):
    pair.copy(pair.old, folder / "old")
    pair.copy(pair.new, folder / "new")
    shutil.copytree(folder / "old", folder / "formatted")
    reformat(folder / "formatted", pair.suffix)
    old, new, formatted = (Release(folder / n, pair.suffix) for n in ("old", "new", "formatted"))
    cases = sample(old, new)

    subprocess.run(["git", "init", "--quiet", new.folder], check=True)
    git = Git(new.folder)
    paths = "\n".join(str(old.folder / file) for file in old.known)
    git.run("hash-object", "-w", "--stdin-paths", stdin=paths.encode())
    with_blobs, shallow = WorkTree(new.folder, git), WorkTree(new.folder, None)
    judge_verdicts(tally, cases, new, shallow)
    judge_lines(tally, cases, old, new, with_blobs, "marked")
    judge_lines(tally, cases, old, new, shallow, "marked shallow")

    code = WorkTree(formatted.folder, None)
    judge_lines(tally, cases, old, formatted, code, None)
    for case, followed in zip(cases, follow([c.of_name for c in cases], code), strict=True):
        if code.read(case.file) != (old.folder / case.file).read_bytes():
            says_changed = any(verdict.state != "unchanged" for verdict in followed.verdicts)
            tally.add("formatted", says_changed, case.file, case.known.line, followed.verdicts[0])


def print_tally(label, counts, totals):
    print_row(label, *(f"{counts[c] / (totals[c] or 1):.2%} of {totals[c]:,}" for c in COLUMNS))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", nargs="*", help="only these")
    parser.add_argument("--tuned", action="store_true", help="use the pairs that we tuned on")
    parser.add_argument("--misses", action="store_true", help="print each wrong answer")
    args = parser.parse_args()
    print_head("Releases", *COLUMNS.values())
    counts, totals = Counter(), Counter()
    for pair in TUNED if args.tuned else UNTUNED:
        if args.packages and pair.package not in args.packages:
            continue
        tally = Tally(args.misses)
        with tempfile.TemporaryDirectory(prefix="scout-") as folder:
            measure(pair, Path(folder).resolve(), tally)
        print_tally(f"{pair.package} {pair.old} to {pair.new}", tally.counts, tally.totals)
        counts += tally.counts
        totals += tally.totals
    print_tally("All", counts, totals)


if __name__ == "__main__":
    main()
