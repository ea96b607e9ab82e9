"""`scout attach` and `scout discard`"""

from argparse import Namespace

from scout_lifecycle.cli.arguments import Parser
from scout_lifecycle.cli.output import Result
from scout_lifecycle.helpers.wording import scout_command
from scout_lifecycle.project import open_project
from scout_lifecycle.scouting.attach_discard import attach, discard


def attach_arguments(parser: Parser) -> None:
    parser.add_argument("id", metavar="ID", help="a local report, by its whole id")
    parser.add_argument("slug", metavar="SLUG", help="any feature")


def attach_command(args: Namespace) -> Result:
    attached = attach(open_project(), args.id, args.slug)
    then = {
        "next commit": "the next commit archives it",
        "close": "its close archives it",
        "request": f"share it with {scout_command('share', args.id)}",
    }[attached.archived_by]
    lines = [f"Attached {args.id} to {args.slug}; {then}."]
    if similar := attached.similar_feature:
        lines.append(f'That feature has no row or branch. Did you mean "{similar}"?')
    return Result(attached._asdict(), lines)


def discard_arguments(parser: Parser) -> None:
    meaning = "a local scout or a draft, by its whole id"
    parser.add_argument("ids", nargs="+", metavar="ID", help=meaning)
    parser.add_dry_run()


def discard_command(args: Namespace) -> Result:
    ids, problems = discard(open_project(), *args.ids, dry_run=args.dry_run)
    verb = "Would discard" if args.dry_run else "Discarded"
    return Result({"id": ids[0], "ids": ids}, [f"{verb} {scout_id}" for scout_id in ids], problems)
