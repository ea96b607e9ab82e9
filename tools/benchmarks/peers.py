"""Our commands beside the peers, on the same schema and files."""

import itertools
import platform
import shutil
import sys

from scout_lifecycle.evidence.records import check_draft
from scout_lifecycle.project import open_project
from scout_lifecycle.store.scouts import Store
from tests.support import CHECKOUT, REGISTRY, RUNTIME
from tests.verbs.agent import prep_flags
from tools.benchmarks.timing import Run, medians, print_head, print_row, says

SCHEMA = CHECKOUT / "scout_lifecycle/schemas/report.schema.json"
IN_A_COMMIT = {"GIT_INDEX_FILE": ".git/index"}


class Peers:
    def __init__(self, tools, corpus, scratch):
        self.corpus, self.scratch = corpus, scratch
        self.ajv = tools / "node_modules/.bin/ajv"
        # The native program itself, without the Python launcher that its package adds.
        machine = platform.machine().replace("aarch64", "arm64")
        self.sourcemeta = (
            tools / f"sourcemeta/sourcemeta_jsonschema/jsonschema-{sys.platform}-{machine}"
        )
        self.single = corpus.project(scratch / "single", runtime=1)

    def validators(self, repo):
        names = sorted(f"{RUNTIME}/{path.name}" for path in (repo.path / RUNTIME).glob("*.json"))
        ajv = [self.ajv, "validate", "-s", SCHEMA, "-d", f"{RUNTIME}/*.json"]
        return {
            "scout": Run(
                repo, ["scout", "validate", *names], says(f"Checked {len(names):,} scout")
            ),
            "check-jsonschema": Run(
                repo, ["check-jsonschema", "--schemafile", SCHEMA, *names], says("ok --")
            ),
            "ajv": Run(repo, ajv, lambda output: output.count(" valid\n") > 0),
            "Sourcemeta": Run(repo, [self.sourcemeta, "validate", SCHEMA, *names], lambda _: True),
        }

    def assert_each_finds_a_fault(self, repo, runs):
        """In the last file, so that a validator which skips work cannot win."""
        last = max((repo.path / RUNTIME).glob("*.json"))
        valid = last.read_bytes()
        last.write_bytes(valid.replace(b'"success"', b'"fine"'))
        for name, run in runs.items():
            assert repo.run(*run.command, expect=None).returncode, f"{name} missed a fault"
        last.write_bytes(valid)

    def compare(self, work, ours, theirs, goal, rounds=15):
        mine, *others = medians([ours, *theirs.values()], rounds)
        for name, time in zip(theirs, others, strict=True):
            print_row(
                work, f"{mine:.0f}", name, f"{time:.0f}", f"{time / mine:.1f}", goal.get(name, "")
            )

    def against_one_file(self, work, ours, goal=3):
        peer = self.validators(self.single)["check-jsonschema"]
        name = "check-jsonschema, 1 file"
        self.compare(work, ours, {name: peer}, {name: goal}, rounds=25)

    def validate(self):
        goals = {1: {"check-jsonschema": 4}, 1000: {"check-jsonschema": 8, "ajv": 3.5}}
        for size in (1, 1000, 10_000):
            repo = self.corpus.project(self.scratch / f"validate-{size}", runtime=size)
            runs = self.validators(repo)
            if size > 1000:
                del runs["check-jsonschema"]
            self.assert_each_finds_a_fault(repo, runs)
            goal = goals.get(size, {"ajv": 2, "Sourcemeta": 2})
            self.compare(
                f"Validate {size:,}", runs.pop("scout"), runs, goal, 15 if size == 1 else 7
            )

    def verbs(self):
        repo = self.corpus.project(self.scratch / "verbs", runtime=1000)
        sessions = itertools.count()

        def prep():
            session = f"s{next(sessions)}"
            return [
                "scout",
                "prep",
                "--json",
                *prep_flags(scope_paths="src/logging", parent_session_id=session),
            ]

        def with_draft(verb):
            path = repo.run(*prep()).json["output_path"]
            repo.write(path, self.corpus.report(0, "checkout"))
            return ["scout", verb, "--json", "--input", path]

        self.against_one_file("prep, 1,000 scouts", Run(repo, prep, says('"findings_holding"')))
        for verb, answer in (("validate", '"ok": true'), ("commit", '"committed": true')):
            run = Run(repo, lambda verb=verb: with_draft(verb), says(answer))
            self.against_one_file(f"{verb}, 1,000 scouts", run)

    def hook(self):
        for size in (1000, 10_000):
            repo = self.corpus.project(self.scratch / f"hook-{size}", archived=size, in_both=100)
            self.both_stages(f"{size:,} archived", repo)
        search = Run(repo, ["scout", "search", "event", "loop"], says("scout-feature-"))
        self.against_one_file("Warm search, 10,000 scouts", search)
        repo = self.corpus.project(self.scratch / "hook-surveys")
        self.corpus.keep_surveys(repo, 100)
        self.both_stages("100 local surveys", repo)

    def both_stages(self, case, repo):
        repo.scout("init", "--runner=git")
        repo.commit_all()
        repo.write("shop/pay.py", "changed\n")
        repo.git("add", "shop")
        stages = ["sh", "-c", ".git/hooks/pre-commit && .git/hooks/post-commit"]
        run = Run(repo, stages, lambda output: not output, IN_A_COMMIT)
        self.against_one_file(f"Both stages of a commit, {case}", run, goal=4)

    def close(self):
        self.close_all(
            "Close 1,000 with no records", self.corpus.project(self.scratch / "close", runtime=1000)
        )
        repo = self.corpus.project(self.scratch / "recorded", runtime=1000)
        store = Store(open_project(repo.path))
        for report in store.runtime_reports():  # This is how `scout commit` stores them.
            store.keep(report, check_draft(store.project, report)[1])
        self.close_all("Close 1,000 with records", repo)

    def close_all(self, work, repo):
        start = shutil.copytree(repo.path / ".git", repo.path.with_suffix(".git"))

        def close():
            # Git would not write again the objects that an earlier round left.
            shutil.rmtree(repo.path / ".git")
            shutil.copytree(start, repo.path / ".git")
            shutil.rmtree(repo.path / ".aioson/context/features", ignore_errors=True)
            repo.git("checkout", REGISTRY)
            repo.status()
            return ["scout", "close", "checkout"]

        peer = {"check-jsonschema": self.validators(repo)["check-jsonschema"]}
        ours = Run(repo, close, says("Archived 1,000 scouts"))
        self.compare(work, ours, peer, {"check-jsonschema": 1}, rounds=5)

    def memory(self):
        repo = self.corpus.project(self.scratch / "memory", runtime=100_000)
        measure = (
            "import resource, subprocess; subprocess.run(['scout', 'validate'], check=True);"
            "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
        )
        answer, peak = repo.run(sys.executable, "-c", measure).stdout.splitlines()
        assert answer == "Checked 100,000 scouts: none invalid."
        megabytes = int(peak) / (2**20 if sys.platform == "darwin" else 2**10)
        print(f"\nValidate 100,000: {megabytes:.0f} MB at most in any one process (goal: 150)")


PARTS = ("validate", "verbs", "hook", "close", "memory")


def main(tools, corpus, scratch, parts):
    peers = Peers(tools, corpus, scratch)
    print_head("Work", "scout, ms", "Peer", "Peer, ms", "Times as fast", "Goal")
    for part in parts:
        getattr(peers, part)()
