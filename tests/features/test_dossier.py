import json
import re

import pytest
from markdown_it import MarkdownIt
from ruamel.yaml import YAML

from scout_lifecycle.features import dossier
from scout_lifecycle.features.dossier import bullet, new_dossier
from scout_lifecycle.problems import Refusal
from tests.support import BULLET, CASES, DOSSIER, ID, report

SECTION = "## Sub-task scouts\n"


def added(text, *reports):
    return dossier.with_bullets(text.encode(), "d", reports or [report()]).decode()


@pytest.mark.parametrize("before", sorted(CASES.glob("dossiers/*.before.md")), ids=lambda p: p.name)
def test_cases(repo, before):
    after = before.with_name(before.name.replace("before", "after")).read_bytes()
    path = repo.write(DOSSIER, before.read_bytes())
    repo.commit_all()
    repo.add_scout()
    for _ in range(2):
        repo.scout("archive", "checkout")
        assert path.read_bytes() == after


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", f"{SECTION}\n{BULLET}\n"),
        (f"\ufeff{SECTION}", f"\ufeff{SECTION}\n{BULLET}\n"),
        (f"{SECTION}## Next\n", f"{SECTION}\n{BULLET}\n\n## Next\n"),
        (f"{SECTION}None yet.\n\n\n", f"{SECTION}None yet.\n\n{BULLET}\n\n\n"),
        ("## sub-task Scouts ##\r\r- a: b\r", f"## sub-task Scouts ##\r\r- a: b\r{BULLET}\r"),
        (f"<!--\n{SECTION}-->\n", f"<!--\n{SECTION}-->\n\n{SECTION}\n{BULLET}\n"),
        (f"- {ID}: elsewhere\n", f"- {ID}: elsewhere\n\n{SECTION}\n{BULLET}\n"),
        (f"{SECTION}```\n- {ID}: x\n```\n", f"{SECTION}```\n- {ID}: x\n```\n\n{BULLET}\n"),
        (f"{SECTION}{BULLET}\n".replace(" ", "\xa0"), None),
        (f"{SECTION}* **{ID}**: reformatted\n", None),
        (f"{SECTION}- {ID}: x\n\n{SECTION}- b: y\n", None),
    ],
)
def test_where_a_bullet_goes(before, after):
    assert added(before) == (after or before)


def test_an_unclosed_fence_is_refused_since_it_would_hide_the_bullet():
    with pytest.raises(Refusal, match="code fence"):
        added("```\ncode\n")


def test_bullets_go_by_time_and_then_by_id():
    times = {
        "c": "2026-12-01T12:00:00+05:00",
        "b": "2026-12-01T08:00:00Z",
        "a": "2026-12-01T08:00:00.0",
    }
    text = added("", *(report(id=name, completed_at=time) for name, time in times.items()))
    assert [line[2] for line in text.splitlines()[2:]] == ["c", "a", "b"]


@pytest.mark.parametrize(
    ("recommendation", "sentence"),
    [
        ("Use v1.2 of a.py.\nThen more.", "Use v1.2 of a.py."),
        ("Strip headers (e.g. X-Key) first. Then test.", "Strip headers (e.g. X-Key) first."),
        ("Use a lock, e.g. Redis, vs. None. Then test.", "Use a lock, e.g. Redis, vs. None."),
        (
            "Retry (it fails (a lot. Often). Yes) once. B.",
            "Retry (it fails (a lot. Often). Yes) once.",
        ),
        ("Run `a . b` or ``c. `` now. Then test.", "Run \\`a . b\\` or \\`\\`c. \\`\\` now."),
        ('Log "Failed. Retrying" once. Then test.', 'Log "Failed. Retrying" once.'),
        ("Step a) comes (first. Then test.", "Step a) comes (first."),
        ("Yes. The key is made twice. Move it.", "Yes. The key is made twice."),
        ("1. Move the key. 2. Test it.", "1. Move the key."),
        ("Never call save! twice in a row! It pays twice.", "Never call save! twice in a row!"),
        ("It may wait... For ever, even. Then test.", "It may wait... For ever, even."),
        ("Use uma trava, p. ex. Redis. Depois teste.", "Use uma trava, p. ex. Redis."),
        (
            "はい。キーはループの中で毎回作られます。直します。",
            "はい。キーはループの中で毎回作られます。",
        ),
        ("No full stop at all", "No full stop at all"),
        ("x" * 199 + ".", "x" * 199 + "."),
        ("x" * 200 + ".", "x" * 199 + "…"),
    ],
)
def test_the_first_sentence(recommendation, sentence):
    assert f"→ {sentence} (confidence" in bullet(report(recommendation=recommendation))


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script> <!-- x",
        "[a](http://x.invalid) ![b](http://x.invalid/b.png) <http://x.invalid>",
        "\\[a\\](b) &lt;b&gt; `<b>` **bold** __init__ a_b ~~c~~ www.x.invalid me@x.invalid",
    ],
)
def test_a_models_text_stays_text(text):
    parser = MarkdownIt("commonmark").enable("strikethrough")
    (inline,) = (t for t in parser.parse(bullet(report(question=text))) if t.children)
    assert {child.type for child in inline.children} == {"text"}
    assert text in "".join(child.content for child in inline.children)
    assert "http://" not in inline.content


def test_a_bullet_is_one_line_with_nothing_invisible():
    line = bullet(report(question="a\n## b\u2028c\u200b\u202e\x1b[2J\U000e0041\u3164 é🙂"))
    assert line.startswith(f"- {ID}: a ## b c\\[2J é🙂 →")


@pytest.mark.parametrize("slug", ["checkout", "2024", "no", "1.10"])
def test_a_new_dossier_has_aiosons_front_matter(slug):
    reports = [report(), report(id="b", completed_at="2026-12-02T07:00:00-03:00")]
    front = new_dossier(slug, reports, closed=True).decode().split("---\n")[1]
    assert YAML(typ="safe").load(front)["feature_slug"] == slug
    assert json.dumps(YAML(typ="base").load(front), sort_keys=True) == json.dumps(
        {
            "feature_slug": slug,
            "schema_version": "1.2",
            "created_by": "dossier-init",
            "last_updated_by": "dossier-init",
            "created_at": "2026-12-01T10:00:00.000Z",
            "last_updated_at": "2026-12-02T10:00:00.000Z",
            "status": "closed",
            "classification": "SMALL",
        },
        sort_keys=True,
    )


@pytest.mark.parametrize("with_aioson_headings", [False, True])
@pytest.mark.parametrize("closed", [False, True])
def test_a_new_dossier_is_known_until_someone_touches_it(closed, with_aioson_headings):
    new = new_dossier("a", [report()], closed=closed, with_aioson_headings=with_aioson_headings)
    theirs = ["Why", "What", "Code Map", "Rules & Design-Docs aplicáveis", "Agent Trail"]
    theirs = [*theirs, "Revision Requests"] if with_aioson_headings else []
    assert re.findall("(?m)^## (.*)", new.decode()) == [*theirs, "Sub-task scouts"]
    assert dossier.is_new_dossier(new, "a", [report(), report(id="b")])
    assert not dossier.is_new_dossier(new + b"A note.\n", "a", [report()])


@pytest.mark.parametrize(
    "note",
    [
        "TODO: the real cause was the cron overlap.\n",
        "  An indented note.\n",
        f"  - {ID}: is wrong about the loop\n    - and deeper\n",
        f"- {ID}: is wrong about the loop\n",
        f"- {ID}4: another\n",
    ],
)
@pytest.mark.parametrize(
    "ours",
    [BULLET, BULLET.replace(" → ", "\n  → ").replace("high, ", "high,\n  ")],
    ids=["as written", "wrapped by a formatter"],
)
def test_removing_a_bullet_keeps_the_notes_near_it(ours, note):
    before = f"{SECTION}\n{ours}\n{note}".encode()
    assert dossier.without_bullets(before, "d", [ID]).decode() == f"{SECTION}\n{note}"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (f"{BULLET} See the cron job too.\r\n", "- See the cron job too.\r\n"),
        (f"- {ID}: reworded\nA note.\n", "A note.\n"),
    ],
)
def test_removing_a_bullet_that_someone_edited(before, after):
    assert (
        dossier.without_bullets((SECTION + before).encode(), "d", [ID]).decode() == SECTION + after
    )


def test_a_nested_note_is_no_bullet():
    assert BULLET in added(f"{SECTION}- other: x\n  - {ID}: will say more\n")


def test_only_the_chosen_bullet_lines_are_rewritten():
    before = f"{BULLET}\r\n\r\n{SECTION}{BULLET}\r\n- b: stays\nA note."
    replacements = {BULLET: f"- {ID}: new", "A note.": "no bullet"}
    after = dossier.with_bullet_lines(before.encode(), "d", replacements).decode()
    assert after == f"{BULLET}\r\n\r\n{SECTION}- {ID}: new\r\n- b: stays\nA note."


@pytest.mark.parametrize("command", [("retract", ID), ("close", "checkout", "--verdict=FAIL")])
def test_a_line_typed_under_a_bullet_outlives_it(repo, command):
    repo.write(DOSSIER, "# checkout\n")
    repo.commit_all()
    repo.add_scout()
    repo.scout("close", "checkout")
    repo.write(DOSSIER, repo.read(DOSSIER) + "TODO: the cron overlap.\n")
    repo.scout(*command)
    assert repo.read(DOSSIER) == f"# checkout\n\n{SECTION}\nTODO: the cron overlap.\n"
