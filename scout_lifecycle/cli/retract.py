"""`scout retract`"""

from argparse import Namespace

from scout_lifecycle.cli.arguments import Parser
from scout_lifecycle.cli.output import Result
from scout_lifecycle.features.removal import Withdrawn, retract
from scout_lifecycle.project import open_project


def configure(parser: Parser) -> None:
    parser.add_argument("id", metavar="ID", help="an archived scout, by its whole id")
    parser.add_argument("--reason", metavar="TEXT", default="", help="kept in the record")
    parser.add_dry_run()


def run(args: Namespace) -> Result:
    retracted = retract(open_project(), args.id, reason=args.reason, dry_run=args.dry_run)
    return describe(retracted, "retracted", "Git's history still has it.", dry_run=args.dry_run)


def describe(withdrawn: Withdrawn, state: str, remark: str, *, dry_run: bool) -> Result:
    if not withdrawn.staged:
        lines = [f"{withdrawn.id} is already {state}."]
    elif dry_run:
        lines = [f"Would change {name}" for name in withdrawn.staged]
    else:
        lines = [f"{state.title()} {withdrawn.id}. It is staged; commit to finish. {remark}"]
    if withdrawn.staged and withdrawn.reason_withheld:
        lines.append("The reason seems to hold a secret, which is withheld from the record.")
    return Result(withdrawn._asdict(), lines)
