import json

import pytest
from markdown_it import MarkdownIt
from ruamel.yaml import YAML

from scout_lifecycle.features import dossier
from scout_lifecycle.features.bullets import bullet, new_dossier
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


def test_removing_a_bullet_takes_its_wrapped_lines_and_no_others():
    before = f"{SECTION}\n- {ID}: wrapped\n  by an editor\n- {ID}4: another\n"
    assert (
        dossier.without_bullets(before.encode(), "d", [ID]).decode()
        == f"{SECTION}\n- {ID}4: another\n"
    )
