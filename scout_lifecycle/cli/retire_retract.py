"""`scout retire` and `scout retract`"""

from argparse import Namespace

from scout_lifecycle.cli.arguments import Parser
from scout_lifecycle.cli.output import Result
from scout_lifecycle.features.removal import Withdrawn, retire, retract
from scout_lifecycle.project import open_project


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
