"""`scout search`"""

from argparse import Namespace

from scout_lifecycle.cli.arguments import Parser
from scout_lifecycle.cli.list import as_result
from scout_lifecycle.cli.output import Result
from scout_lifecycle.project import open_project
from scout_lifecycle.reading.search import search_scouts


def configure(parser: Parser) -> None:
    parser.add_argument(
        "words", nargs="+", metavar="WORD", help="plain words; no sign has a special meaning"
    )
    parser.add_argument(
        "--limit", metavar="N", type=int, default=20, help="the most scouts to print (default: 20)"
    )


def run(args: Namespace) -> Result:
    found = search_scouts(open_project(), " ".join(args.words), args.limit)
    if not found.scouts:
        footer = "No scout has any of those words."
    elif not found.all_words:
        footer = "No scout has all of those words; these have some."
    else:
        footer = "There are more; add a word, or raise --limit." if found.more else ""
    data = {"scouts": found.scouts, "all_words": found.all_words, "more": found.more}
    return as_result(data, found.problems, footer, with_advice=True)
