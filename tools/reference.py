"""`make docs`: write docs/reference.md from the parsers, the hook manifest and the schemas."""

import json
import re

from ruamel.yaml import YAML

from scout_lifecycle import schemas
from scout_lifecycle.cli.main import GROUPS, parser_for
from scout_lifecycle.project import SETTINGS_SCHEMAS
from scout_lifecycle.scouting.prep import contract
from tests.support import CHECKOUT

PATH = CHECKOUT / "docs/reference.md"


def table(head, rows):
    lines = [table_row(head), "|---" * len(head) + "|", *map(table_row, rows)]
    return "\n".join(lines)


def table_row(cells):
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def spelling(action):
    value = "|".join(action.choices) if action.choices else action.metavar or action.dest.upper()
    if action.option_strings:
        return action.option_strings[0] + ("" if action.nargs == 0 else f" {value}")
    if value.startswith("["):
        return value
    return {"?": f"[{value}]", "*": f"[{value}...]", "+": f"{value}..."}.get(action.nargs, value)


def arguments(name):
    """Each argument's spelling, with its help."""
    actions = [a for a in parser_for(name)._actions if a.dest not in ("help", "json")]
    return {spelling(action): action.help.replace("*", "\\*") for action in actions}


def command(name, summary):
    own = arguments(name)
    synopsis = ["scout", name]
    synopsis += [word for word in own if not word.startswith("-")]
    if "--dry-run" in own:
        synopsis.append("[--dry-run]")
    explained = {"[PROJECT]", "--dry-run"}
    summary += "."
    if name == "run":
        explained |= own.keys() & arguments("prep").keys()
        summary += " It takes prep's flags, but for `--harness`."
    items = [
        f"- `{word}`: {meaning}"
        for word, meaning in own.items()
        if word not in explained and not meaning.startswith("accepted for AIOSON")
    ]
    return "\n\n".join([f"### `{' '.join(synopsis)}`", summary, "\n".join(items)]).rstrip()


def group(heading):
    commands = [command(name, summary) for name, summary in GROUPS[heading].items()]
    return "\n\n".join([f"## {heading}", *commands])


def report_keys():
    """The prompt's contract, with the keys of a scope given only once."""
    inner_scope = r"(?m)^(  - `scope` \(optional\): ).*\n(    .*\n)+"
    return re.sub(inner_scope, r"\1as above\n", contract())


def hook_ids():
    hooks = YAML(typ="safe").load(CHECKOUT / ".pre-commit-hooks.yaml")
    rows = [[f"`{hook['id']}`", hook["stages"][0], hook["description"]] for hook in hooks]
    return table(["Id", "Stage", "Job"], rows)


def settings_file(name):
    rows = [
        [
            f"`{key}`",
            f"`{json.dumps(node['default'])}`",
            schemas.in_words(node),
            node["description"],
        ]
        for key, node in schemas.load(SETTINGS_SCHEMAS[name])["properties"].items()
        if "default" in node
    ]
    return f"`{name}`:\n\n{table(['Key', 'Default', 'Allowed', 'Meaning'], rows)}"


def page():
    parts = [
        "# Reference",
        "<!-- Written by `make docs`. -->",
        'Every command takes `--json`, and then prints exactly one object with `"ok"`. `PROJECT`\n'
        "is a project's folder, by default this one. `--dry-run` says what would change, and\n"
        "changes nothing. [AIOSON's spellings and flags](aioson.md) work too.",
        *map(group, GROUPS),
        "## Hook ids",
        "`scout-lifecycle` does the work of the next three in one process.",
        hook_ids(),
        "## Settings",
        "Either file may be absent. An unknown key or a bad value stops every command.",
        *map(settings_file, SETTINGS_SCHEMAS),
        "## The report",
        "No other keys are allowed, at any level.",
        report_keys(),
    ]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PATH.write_text(page(), "utf-8")
