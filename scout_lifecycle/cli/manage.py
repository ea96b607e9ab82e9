"""`scout attach`, `discard`, `retire` and `retract`"""

from argparse import Namespace

from scout_lifecycle.cli.arguments import Parser
from scout_lifecycle.cli.output import Result
from scout_lifecycle.features.removal import Withdrawn, retire, retract
from scout_lifecycle.helpers.wording import scout_command
from scout_lifecycle.project import open_project
from scout_lifecycle.scouting.attach_discard import attach, discard


def attach_arguments(parser: Parser) -> None:
    parser.add_argument("id", metavar="ID", help="a runtime scout, by its whole id")
    parser.add_argument("slug", metavar="SLUG", help="any feature")


def attach_command(args: Namespace) -> Result:
    attached = attach(open_project(), args.id, args.slug)
    then = {
        "next commit": "the next commit archives it",
        "close": "its close archives it",
        "branch": "the next commit on its branch archives it",
        "request": f"share it with {scout_command('archive', args.id)}",
    }[attached.archived_by]
    lines = [f"Attached {args.id} to {args.slug}; {then}."]
    if similar := attached.similar_feature:
        lines.append(f'That feature has no row or branch. Did you mean "{similar}"?')
    return Result(attached._asdict(), lines)


def discard_arguments(parser: Parser) -> None:
    parser.add_argument("id", metavar="ID", help="a runtime scout or a draft, by its whole id")
    parser.add_dry_run()


def discard_command(args: Namespace) -> Result:
    discard(open_project(), args.id, dry_run=args.dry_run)
    verb = "Would discard" if args.dry_run else "Discarded"
    return Result({"id": args.id}, [f"{verb} {args.id}"])


def retire_arguments(parser: Parser) -> None:
    parser.add_argument("id", metavar="ID", help="a scout, by its whole id")
    parser.add_option("--by", "ID", "the scout that replaces it")
    parser.add_option("--reason", "TEXT", "kept in the record", default="")
    parser.add_dry_run()


def retire_command(args: Namespace) -> Result:
    retired = retire(open_project(), args.id, by=args.by, reason=args.reason, dry_run=args.dry_run)
    return _withdrawn(retired, "retired", "`scout show` still has it.", dry_run=args.dry_run)


def retract_arguments(parser: Parser) -> None:
    parser.add_argument("id", metavar="ID", help="an archived scout, by its whole id")
    parser.add_option("--reason", "TEXT", "kept in the record", default="")
    parser.add_dry_run()


def retract_command(args: Namespace) -> Result:
    retracted = retract(open_project(), args.id, reason=args.reason, dry_run=args.dry_run)
    return _withdrawn(retracted, "retracted", "Git's history still has it.", dry_run=args.dry_run)


def _withdrawn(withdrawn: Withdrawn, state: str, remark: str, *, dry_run: bool) -> Result:
    if not withdrawn.staged:
        lines = [f"{withdrawn.id} is already {state}."]
    elif dry_run:
        lines = [f"Would change {name}" for name in withdrawn.staged]
    else:
        lines = [f"{state.title()} {withdrawn.id}. It is staged; commit to finish. {remark}"]
    if withdrawn.staged and withdrawn.reason_withheld:
        lines.append("The reason seems to hold a secret, which is withheld from the record.")
    return Result(withdrawn._asdict(), lines)
