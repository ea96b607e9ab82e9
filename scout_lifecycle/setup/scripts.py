"""Put our lines into hook scripts and take them out again, so that the rest runs as it did."""

import os
import re
from pathlib import Path

from scout_lifecycle.helpers import files, text
from scout_lifecycle.helpers.programs import this_program
from scout_lifecycle.helpers.wording import display_path
from scout_lifecycle.problems import Refusal
from scout_lifecycle.setup.plan import Plan
from scout_lifecycle.vcs.git import Git
from scout_lifecycle.vcs.hooks import STAGES, mentions, renamed_hooks, runnable_script

MARK = "# scout-lifecycle"  # It ends each line that we add to someone else's file.
SHEBANG = "#!/bin/sh\n"
# Our hooks in .pre-commit-hooks.yaml. `init` writes the first id of each stage.
IDS = {
    "pre-commit": ("scout-lifecycle", "scout-validate", "scout-archive", "scout-doctor"),
    "post-commit": ("scout-close",),
    "manual": ("scout-prep", "scout-commit"),
}
_SET_ASIDE = ".before-scout"
_SHELL_SHEBANG = re.compile(r"#!.*\b(ba|da|z|k)?sh\b.*\n")
_HUSKY_8_LINE = re.compile(r"^\. .*husky\.sh.*\n", re.MULTILINE)


def calls_scout(stage: str) -> str:
    """The pattern of a line that runs our hook, through the thin script or directly."""
    return rf"scout-{stage}\b|scout hook {stage}"


def has_our_hook(content: str, stage: str) -> bool:
    """Whether a script or a config runs our hook. A commit may ask, so no parser is loaded."""
    return mentions(content, rf"\bid\W+({'|'.join(IDS[stage])})\b|{calls_scout(stage)}")


def thin_script(stage: str, folder: Path) -> Path:
    """Where a folder keeps our small shell script that finds `scout` and runs this stage."""
    return folder / f"scout-{stage}"


def copy_thin_script(plan: Plan, stage: str, folder: Path) -> Path:
    package = Path(__file__).parent.parent
    # The wheel has the scripts inside the package, and a checkout has them beside it.
    shipped = package / "hooks" if (package / "hooks").is_dir() else package.parent / "hooks"
    write_script(plan, thin_script(stage, folder), text.read(shipped / stage))
    return thin_script(stage, folder)


def write_script(plan: Plan, path: Path, content: str) -> None:
    plan.write(path, content, executable=True)
    keep_line_feeds(plan, path)


def remove_script(plan: Plan, path: Path) -> None:
    plan.remove(path)
    _drop_line_feed_rule(plan, path)


def keep_line_feeds(plan: Plan, script: Path) -> None:
    """Under `core.autocrlf`, a tracked script would get CRLF line ends, which sh cannot read."""
    attributes, rule = plan.git.top / ".gitattributes", _line_feed_rule(plan.git, script)
    if rule and rule not in plan.read(attributes):
        plan.append_lines(attributes, [rule])


def attributes_pattern(name: str) -> str:
    """The pattern for exactly this name in `.gitattributes`, where a space would end it."""
    return re.sub(r"[\\*?\[]", r"\\\g<0>", name).replace(" ", "[[:space:]]")


def note_program(plan: Plan) -> None:
    """Tell the thin scripts where `scout` is. Only this clone's git config gets the path."""
    if (program := this_program()) and program != plan.git.local_setting("scout.program"):
        plan.run("git", "config", "--local", "scout.program", program)


def serves_other_repositories(plan: Plan) -> bool:
    """Whether the hooks folder lies outside the repository, as a global one does."""
    folder, git = plan.hooks.folder, plan.git
    return not (files.is_inside(folder, git.top) or files.is_inside(folder, git.common_dir))


def add_line(plan: Plan, hook: Path, line: str) -> None:
    """Make a hook run a shell line first, since an `exit` or `exec` could skip a later one."""
    if serves_other_repositories(plan):
        line = f'[ -z "$(git config --local scout.program)" ] || {line}'
        note_program(plan)
    ours = f"{line} || exit $?  {MARK}"
    is_run_by_git = hook.parent == plan.hooks.folder  # husky runs its own scripts with `sh`.
    if not os.path.lexists(hook):
        write_script(plan, hook, _with_first_line(plan.read(hook) or SHEBANG, ours, hook.name))
    elif _can_take_a_line(hook, is_run_by_git):
        script = _with_first_line(plan.read(hook), ours, hook.name)
        plan.write(hook, script, executable=is_run_by_git)
    else:
        _set_aside(plan, hook, first_line=f"{ours}\n")


def _can_take_a_line(hook: Path, is_run_by_git: bool) -> bool:
    if MARK in text.read(hook):
        return True
    if hook.is_symlink() or _links_to(hook):  # The script serves something else too.
        return False
    return not is_run_by_git or bool(_SHELL_SHEBANG.match(runnable_script(hook)))


def _with_first_line(script: str, line: str, stage: str) -> str:
    """The script with our line in place of an earlier one, even one that is commented out."""
    if line in script.splitlines():
        return script
    rest = _without_our_call(script, stage)
    # husky 8 runs the whole script again from its own line, so ours must follow that.
    opening = _HUSKY_8_LINE.search(rest) or _SHELL_SHEBANG.match(rest)
    at = opening.end() if opening else 0
    return rest[:at] + line + text.line_end(script) + rest[at:]


def _without_our_call(script: str, stage: str) -> str:
    return re.sub(rf"(?m)^.*(scout-|--hook-stage ){stage}\b.*{MARK}\r?\n", "", script)


def make_way_for_runner(plan: Plan, stage: str, runner_sign: str, suffix: str) -> bool:
    """Prepare for a runner that renames the hook that it finds. Says whether there is one."""
    hook = plan.hooks.folder / stage
    script = text.read(hook)
    if not os.path.lexists(hook) or runner_sign in script:
        return False
    _require_free(hook.with_suffix(suffix), hook)  # The runner would overwrite it.
    if MARK not in script:
        _set_aside(plan, hook)
    return True


def remove_lines(plan: Plan, script: Path) -> None:
    """Take our lines out. If the script only stood in for a hook, that hook takes its place."""
    old = text.read(script)
    if MARK not in old or script.is_symlink():
        return
    rest = "".join(line for line in text.split_lines(old) if not line.rstrip().endswith(MARK))
    hook = script.with_suffix("")  # A runner may have renamed it.
    # Version 0.1 kept a set-aside hook in the second place.
    places = (_set_aside_path(hook), hook.with_suffix(_SET_ASIDE))
    kept = next(filter(os.path.lexists, places), None)
    if rest != SHEBANG:
        plan.write(script, rest)
    elif kept:
        plan.moves[kept] = script
        _drop_line_feed_rule(plan, script)
    else:
        remove_script(plan, script)


def uninstall(plan: Plan, hooks_folder: Path) -> None:
    for stage in STAGES:
        remove_script(plan, thin_script(stage, hooks_folder))
        remove_lines(plan, hooks_folder / stage)
        for renamed in filter(Path.is_file, renamed_hooks(hooks_folder / stage)):
            if MARK in text.read(renamed):
                plan.write(renamed, _without_our_call(plan.read(renamed), stage))
    _clear_set_aside_folder(plan, hooks_folder)


def _clear_set_aside_folder(plan: Plan, hooks_folder: Path) -> None:
    """Once our stages have their hooks back, undo the rest of what `_set_aside` did."""
    folder = _set_aside_path(hooks_folder / STAGES[0]).parent
    left = [path for path in sorted(folder.glob("*")) if path not in plan.moves]
    if any(path.name in STAGES for path in left):
        return
    for path in left:
        hook = hooks_folder / path.name
        if path.is_symlink() and path.readlink() == _link_to_neighbour(hook):
            plan.remove(path)
        else:
            remove_lines(plan, hook)


def run_if_present(hook: str) -> str:
    return f'[ ! -x "{hook}" ] || "{hook}" "$@"'


def hooks_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("*") if "." not in path.name and path.is_file())


def _drop_line_feed_rule(plan: Plan, script: Path) -> None:
    attributes, rule = plan.git.top / ".gitattributes", _line_feed_rule(plan.git, script)
    lines = text.split_lines(plan.read(attributes))
    plan.write_or_remove(attributes, "".join(line for line in lines if line.strip() != rule))


def _line_feed_rule(git: Git, script: Path) -> str | None:
    if git.top not in script.parents or git.common_dir in script.parents:
        return None
    return f"/{attributes_pattern(git.name_of(script))} text eol=lf"


def _set_aside(plan: Plan, hook: Path, first_line: str = "") -> None:
    """Move someone's hook out of the way, and leave a script in its place that runs it.

    A hook may look at its own name, and for files beside and above it. So it keeps its name, in a
    folder next to the hooks folder that has links to all its neighbours.
    """
    kept = _set_aside_path(hook)
    _require_free(kept, hook)
    # A hook that is a link to this one would otherwise run our line, and under the wrong name.
    aliases = [link for link in _links_to(hook) if link.name not in STAGES]
    for moved in (hook, *aliases):
        plan.moves[moved] = kept.with_name(moved.name)
        run = run_if_present(f"${{0%/*}}/../{kept.parent.name}/{moved.name}")
        ours = first_line if moved == hook else ""
        write_script(plan, moved, f"{SHEBANG}{ours}{run}  {MARK}\n")
    _link_neighbours(plan, hook.parent, kept.parent)


def _link_neighbours(plan: Plan, hooks_folder: Path, set_aside_folder: Path) -> None:
    may_move = set()
    for stage in STAGES:
        may_move.update([hooks_folder / stage, *_links_to(hooks_folder / stage)])
    for neighbour in sorted(hooks_folder.iterdir()):
        link = set_aside_folder / neighbour.name
        is_needed = neighbour not in may_move and neighbour.suffix != ".sample"
        if is_needed and not os.path.lexists(link):
            plan.links[link] = _link_to_neighbour(neighbour)


def _require_free(place: Path, hook: Path) -> None:
    if os.path.lexists(place):
        message = f"{display_path(place)} is in the way of keeping {display_path(hook)}"
        raise Refusal("install_failed", f"{message}; delete the one that you no longer need")


def _set_aside_path(hook: Path) -> Path:
    folder = hook.parent.resolve()
    return folder.with_name(folder.name + _SET_ASIDE) / hook.name


def _link_to_neighbour(neighbour: Path) -> Path:
    """The path to a file in the hooks folder, from the folder of the hooks that are set aside."""
    return Path("..", neighbour.parent.resolve().name, neighbour.name)


def _links_to(hook: Path) -> list[Path]:
    links = (path for path in hooks_in(hook.parent) if path.is_symlink())
    return [link for link in links if link.parent / link.readlink() == hook]
