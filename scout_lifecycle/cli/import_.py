"""`scout import`"""

from argparse import Namespace
from collections.abc import Iterator

from scout_lifecycle.agent_hooks.importing.surveys import Import, import_surveys
from scout_lifecycle.cli.arguments import Parser
from scout_lifecycle.cli.output import Result, say
from scout_lifecycle.helpers.wording import count, some_of
from scout_lifecycle.project import open_project

_PROGRESS_EVERY = 20  # transcripts


def import_arguments(parser: Parser) -> None:
    parser.add_project()
    parser.add_dry_run()


def import_command(args: Namespace) -> Result:
    done = import_surveys(open_project(args.project), dry_run=args.dry_run, progress=_say_progress)
    data = {
        "imported": [survey.id for survey in done.surveys],
        "surveys": [survey._asdict() for survey in done.surveys],
        "not_kept": dict(done.not_kept),
        "transcripts": done.transcripts,
        "dry_run": args.dry_run,
    }
    return Result(data, list(_lines(done, args.dry_run)))


def _say_progress(done: int, total: int) -> None:
    if done % _PROGRESS_EVERY == 0:
        say(f"Reading transcript {done + 1} of {total}")


def _lines(done: Import, dry_run: bool) -> Iterator[str]:
    if not done.transcripts:
        yield "Claude Code and Codex have no transcript of an exploring sub-agent in this project."
        return
    for survey in done.surveys:
        unsure = f" (unsure what it saw of {some_of(survey.unsure)})" if survey.unsure else ""
        yield survey.title + unsure if dry_run else f"{survey.id}  {survey.title}{unsure}"
    for reason, answers in done.not_kept.items():
        yield f"Left out {count(answers, 'answer')}: {reason}."
    verb = "Would import" if dry_run else "Imported"
    surveys = count(len(done.surveys), "survey")
    yield f"{verb} {surveys} from {count(done.transcripts, 'transcript')}."
    if done.surveys and not dry_run:
        yield "A survey stays on this machine until you share it with `scout share`."
