"""`make fuzz`: feed the parsers that we wrote to atheris. Make each find a test."""

import sys
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["scout_lifecycle"]):
    import scout_lifecycle.schemas.explain  # noqa: F401  (It loads late, so it is named here.)
    from scout_lifecycle import schemas
    from scout_lifecycle.agents.agent import RunTranscript
    from scout_lifecycle.agents.clis import CLIS
    from scout_lifecycle.features import dossier
    from scout_lifecycle.features.messages import closes_in
    from scout_lifecycle.helpers import files
    from scout_lifecycle.problems import Refusal
    from scout_lifecycle.reports.repair import Draft
    from scout_lifecycle.spikes import approaches
    from scout_lifecycle.store.registry import Registry
    from scout_lifecycle.surveys.mentions import mentions

from tests.support import CASES, CHECKOUT, ID, report


def fuzz_drafts(content):
    draft = Draft(content, "draft")
    if not draft.problems():
        assert schemas.accepts("report", draft.value)
        again = Draft(files.json_bytes(draft.value), "draft")
        assert (again.value, again.repairs, again.problems()) == (draft.value, [], [])


def fuzz_registry(content):
    registry = Registry(content)
    for slug in registry.slugs:
        for verdict in ("PASS", "FAIL"):
            after = Registry(registry.with_verdict(slug, verdict, "2027-01-02"))
            assert after.shows_verdict(slug, verdict)
            assert after.slugs == registry.slugs
            assert after.closed - {slug} == registry.closed - {slug}


def fuzz_dossier(content):
    once = dossier.with_bullets(content, "dossier", [report()])
    assert ID in [bullet.id for bullet in dossier.bullets_in(once, "dossier")]
    assert dossier.with_bullets(once, "dossier", [report()]) == once
    assert len(dossier.without_bullets(once, "dossier", [ID])) < len(once)
    assert dossier.with_bullet_lines(once, "dossier", {}) == once
    prose = content[:1000].decode(errors="replace")
    assert " ".join(prose.split()).startswith(dossier.first_sentence(prose))


def fuzz_message(content):
    for close in closes_in(content.decode(errors="surrogateescape")):
        assert close.verdict is None or schemas.allows("feature_slug", close.slug)


def fuzz_approaches(content):
    names = [name for name, _ in approaches.parse(content.decode(errors="surrogateescape"))]
    assert len(set(names)) == len(names) >= 2
    assert not any("/" in name or name.startswith(".") for name in names)


def fuzz_answers(content):
    text = content.decode(errors="replace")
    end = 0
    for mention in mentions(text):
        assert mention.start >= end
        assert text[mention.start : mention.end][0].isdigit()
        assert mention.first <= mention.last
        end = mention.end


def fuzz_events(content):
    for cli in CLIS.values():
        transcript = cli.read(content, RunTranscript())
        assert isinstance(transcript.final_text, str)
        assert transcript.cost_usd is None or transcript.cost_usd >= 0


SEEDS = {
    "drafts": list(CASES.glob("reports/*.json")),
    "registry": list(CASES.glob("registries/*.md")),
    "dossier": list(CASES.glob("dossiers/*.before.md")),
    "message": [
        b"x\n\nFeature-Close: a FAIL",
        b'x (#1)\n\n* feature:close . --feature=a --verdict PASS --notes "b c"',
        b"Squashed commit of the following:\n\ncommit 1234567\nDate: x\n\n    feature:close a",
    ],
    "approaches": [b"pool: use a pool | a \\| b | loop: a loop"],
    "answers": [
        b"## Where\n\n- `src/a.py:42` calls `send()`, as do `:50-52` and line 7.\n\nSo fix it.",
        b"[a.py](/src/a.py#L3-L9)\n```py\n3: send()\n```\n\n| File | Line |\n|-|-|\n| a.py | 4 |",
    ],
    "events": [p for p in (CHECKOUT / "tests/agents/streams").rglob("*") if p.is_file()],
}


def main(name, seconds):
    corpus = CHECKOUT / ".cache/fuzz" / name
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(SEEDS[name]):
        (corpus / f"seed-{number}").write_bytes(
            seed.read_bytes() if isinstance(seed, Path) else seed
        )

    def target(content):
        with suppress(Refusal):
            globals()[f"fuzz_{name}"](content)

    options = [f"-max_total_time={seconds}", "-timeout=10", f"-artifact_prefix={corpus}-"]
    atheris.Setup(
        [sys.argv[0], *options, "-verbosity=0", "-print_final_stats=1", str(corpus)], target
    )
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
