"""`scout retire` and `scout retract`"""

from argparse import Namespace

from scout_lifecycle.cli.arguments import Parser
from scout_lifecycle.cli.output import Result
from scout_lifecycle.features.removal import Withdrawn, retire, retract
from scout_lifecycle.helpers.wording import count, some_of
from scout_lifecycle.problems import Refusal
from scout_lifecycle.project import open_project


def retire_arguments(parser: Parser) -> None:
    parser.add_argument("ids", nargs="*", metavar="ID", help="a scout, by its whole id")
    parser.add_option("--by", "ID", "the scout that replaces it")
    parser.add_option("--reason", "TEXT", "kept in the mark", default="")
    meaning = "in place of ids, the shared scouts that are stale or replaced; a survey is removed"
    parser.add_flag("--outdated", meaning)
    parser.add_dry_run()


def retire_command(args: Namespace) -> Result:
    if args.outdated:
        return _retire_outdated(args)
    if not args.ids:
        raise Refusal("input_invalid", "no scout is named; give an id, or --outdated")
    project = open_project()
    retired = retire(project, *args.ids, by=args.by, reason=args.reason, dry_run=args.dry_run)
    return _result(retired, "retired", "`scout show` still has it.", dry_run=args.dry_run)


def retract_arguments(parser: Parser) -> None:
    parser.add_argument("ids", nargs="+", metavar="ID", help="a shared scout, by its whole id")
    parser.add_option("--reason", "TEXT", "kept in the mark", default="")
    parser.add_dry_run()


def retract_command(args: Namespace) -> Result:
    retracted = retract(open_project(), *args.ids, reason=args.reason, dry_run=args.dry_run)
    return _result(retracted, "retracted", "Git's history still has it.", dry_run=args.dry_run)


def _retire_outdated(args: Namespace) -> Result:
    from scout_lifecycle.checks.outdated import retire_outdated

    if args.ids or args.by or args.reason:
        raise Refusal("input_invalid", "--outdated picks the scouts itself; give it alone")
    cleared = retire_outdated(open_project(), dry_run=args.dry_run)
    result = _result(cleared, "cleared", "Git's history still has it.", dry_run=args.dry_run)
    return result if cleared.ids else result._replace(lines=["No shared scout is outdated."])


def _result(withdrawn: Withdrawn, state: str, remark: str, *, dry_run: bool) -> Result:
    ids = withdrawn.ids
    subject, verb = some_of(ids), "is"
    if len(ids) > 1:
        subject, verb = f"{count(len(ids), 'scout')} ({subject})", "are"
        remark = remark.replace(" it.", " them.")
    if not withdrawn.staged:
        lines = [f"{subject} {verb} already {state}."]
    elif dry_run:
        lines = [f"Would change {name}" for name in withdrawn.staged]
    else:
        lines = [f"{state.title()} {subject}. It is staged; commit to finish. {remark}"]
    if withdrawn.staged and withdrawn.reason_withheld:
        lines.append("The reason seems to hold a secret, which is withheld from the mark.")
    return Result({"id": withdrawn.id, **withdrawn._asdict()}, lines)
