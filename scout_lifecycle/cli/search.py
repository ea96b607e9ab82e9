"""`scout search`"""

from argparse import Namespace

from scout_lifecycle.cli.arguments import Parser
from scout_lifecycle.cli.output.result import Result
from scout_lifecycle.cli.projects import others_below
from scout_lifecycle.cli.views import listing
from scout_lifecycle.problems import Refusal
from scout_lifecycle.project import open_project
from scout_lifecycle.search import cache, queries

_MAX_CHARACTERS = 1000


def configure(parser: Parser) -> None:
    parser.add_argument(
        "words", nargs="+", metavar="WORD", help="plain words; no sign has a special meaning"
    )
    parser.add_argument(
        "--limit", metavar="N", type=int, default=20, help="the most scouts to print (default: 20)"
    )


def run(args: Namespace) -> Result:
    text = " ".join(args.words)
    if not 0 < len(text.strip()) <= _MAX_CHARACTERS:
        raise Refusal("input_invalid", f"give words of 1 to {_MAX_CHARACTERS:,} characters in all")
    if not 1 <= args.limit <= 1_000_000:
        raise Refusal("input_invalid", "--limit is out of range; give 1 to 1,000,000")
    project = open_project()
    (entries, has_all_words), invalid = cache.ask(
        project, lambda db: (queries.ranked(db, text.split(), args.limit + 1), queries.invalid(db))
    )
    more = len(entries) > args.limit
    if not entries:
        footer = "No scout has any of those words." + others_below()
    elif not has_all_words:
        footer = "No scout has all of those words; these have some."
    else:
        footer = "There are more; add a word, or raise --limit." if more else ""
    result = listing.result(entries[: args.limit], invalid, footer)
    return result._replace(data={**result.data, "all_words": has_all_words, "more": more})
