"""`make docs`: write docs/reference.md from the parsers, the hook manifest and the schemas."""

import json

from ruamel.yaml import YAML

from scout_lifecycle import schemas
from scout_lifecycle.cli.main import AIOSON_SPELLINGS, COMMANDS, parser_for
from scout_lifecycle.project import SETTINGS_SCHEMAS
from scout_lifecycle.scouting.prep import contract
from tests.support import CHECKOUT

PATH = CHECKOUT / "docs/reference.md"


def table(head, rows):
    lines = [head, ["---"] * len(head), *rows]
    return "\n".join(
        "| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines
    )


def spelling(action):
    value = "|".join(action.choices) if action.choices else action.metavar or action.dest.upper()
    if action.option_strings:
        return action.option_strings[0] + ("" if action.nargs == 0 else f" {value}")
    if value.startswith("["):
        return value
    return {"?": f"[{value}]", "*": f"[{value}...]", "+": f"{value}..."}.get(action.nargs, value)


def command(name):
    actions = [a for a in parser_for(name)._actions if a.dest not in ("help", "json")]
    rows = [[f"`{spelling(action)}`", action.help.replace("*", "\\*")] for action in actions]
    also = "".join(
        f" Also `scout {other}`." for other, own in AIOSON_SPELLINGS.items() if own == name
    )
    return f"### scout {name}\n\n{COMMANDS[name]}.{also}\n\n{table(['Argument', 'Meaning'], rows)}"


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
        "## Hook ids",
        "`scout-lifecycle` does the work of the next three in one process.",
        hook_ids(),
        "## Settings",
        "Either file may be absent. An unknown key or a bad value stops every command.",
        *map(settings_file, SETTINGS_SCHEMAS),
        "## The report",
        "No other keys are allowed, at any level. Lengths count characters.",
        contract(),
        "## Commands",
        'Each takes `--json`, and then prints exactly one object with `"ok"`.',
        *map(command, COMMANDS),
    ]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PATH.write_text(page(), "utf-8")
