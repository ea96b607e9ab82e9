"""Seeded projects for the benchmarks. The code that scouts quote is Python's standard library."""

import itertools
import random
import re
import shutil
import sysconfig
from pathlib import Path

from scout_lifecycle.features.dossier import new_dossier
from scout_lifecycle.project import open_project
from scout_lifecycle.store.scouts import Store
from scout_lifecycle.store.surveys import SurveyRecord
from tests.support import ENGINE, REGISTRY, RUNTIME, Repo, report
from tools.benchmarks.made_surveys import share, surveys_of

LIBRARY = Path(sysconfig.get_path("stdlib"))
PACKAGES = ("asyncio", "email", "logging", "unittest")
SCOUTS_A_FEATURE = 20


class Corpus:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.lines = {}
        for package in PACKAGES:
            for path in sorted((LIBRARY / package).glob("*.py")):
                numbered = enumerate(path.read_text("utf-8").split("\n"), 1)
                if lines := [
                    (n, line.strip()) for n, line in numbered if 20 < len(line.strip()) < 200
                ]:
                    self.lines[f"src/{package}/{path.name}"] = lines
        text = " ".join(
            line for lines in self.lines.values() for _, line in lines if line[0] == "#"
        )
        self.words = re.findall("[A-Za-z]{2,12}", text)

    def prose(self, shortest, longest):
        length = self.random.randint(shortest, longest)
        return " ".join(self.random.choices(self.words, k=length // 2))[: length - 1] + "."

    def report(self, number, slug):
        """One with 0 to 20 findings."""
        files = self.random.sample(list(self.lines), self.random.randint(1, 8))
        findings = []
        for file in self.random.choices(files, k=self.random.randint(0, 20)):
            line, quote = self.random.choice(self.lines[file])
            explained = {"relevance": "high", "explanation": self.prose(30, 200)}
            findings.append({"file": file, "line": line, "evidence": quote, **explained})
        return report(
            id=f"scout-{slug}-2026-12-01-{number:06x}",
            feature_slug=slug,
            parent_session_excerpt=self.prose(60, 400),
            question=self.prose(20, 150),
            scope={"paths": files, "files_resolved": files},
            recommendation=self.prose(40, 500),
            findings=findings,
            files_inspected=files,
        )

    def keep_surveys(self, repo, count):
        """Give a project local surveys, as if they had been captured there."""
        local = Store(open_project(repo.path)).surveys
        made = itertools.cycle(surveys_of(repo.path, self.lines).values())
        for number in range(count):
            local.keep(next(made)._replace(id=f"scout-2026-12-02-{number:06x}"), SurveyRecord())

    def project(self, path, *, runtime=0, archived=0, in_both=0, surveys=0):
        """Runtime scouts are of the open feature `checkout`; archived ones, of closed features."""
        repo = Repo.create(path)
        for package in PACKAGES:
            (path / "src" / package).mkdir(parents=True)
            for source in (LIBRARY / package).glob("*.py"):
                shutil.copy(source, path / "src" / package)
        repo.write(ENGINE, {})
        rows = repo.read(REGISTRY)
        for start in range(0, archived, SCOUTS_A_FEATURE):
            slug = f"feature-{start // SCOUTS_A_FEATURE}"
            folder = f".aioson/context/features/{slug}"
            reports = [self.report(start + n, slug) for n in range(SCOUTS_A_FEATURE)]
            for number, value in enumerate(reports, start):
                repo.write(f"{folder}/scouts/{value['id']}.json", value)
                if number < in_both:
                    repo.write(f"{RUNTIME}/{value['id']}.json", value)
            repo.write(f"{folder}/dossier.md", new_dossier(slug, reports, closed=True))
            rows += f"| {slug} | done | 2026-11-01 | 2026-12-02 |\n"
        repo.write(REGISTRY, rows)
        for number in range(runtime):
            value = self.report(number, "checkout")
            repo.write(f"{RUNTIME}/{value['id']}.json", value)
        if surveys:
            made = itertools.cycle(surveys_of(path, self.lines).values())
            for number in range(surveys):
                share(repo, next(made), number)
        repo.commit_all("Add the code and the archive")
        return repo
