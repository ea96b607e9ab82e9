"""`scout hook`"""

from argparse import Namespace
from pathlib import Path

from scout_lifecycle.cli.arguments import Parser
from scout_lifecycle.cli.output.result import Result

PRE_COMMIT_STEPS = ("validate", "archive", "doctor")


def configure(parser: Parser) -> None:
    parser.add_argument(
        "stage",
        choices=("pre-commit", *PRE_COMMIT_STEPS, "post-commit"),
        help="a git stage, or one step of pre-commit",
    )


def run(args: Namespace) -> Result:
    if args.stage == "post-commit":
        return _after_commit()

    from scout_lifecycle.git_hooks import pre_commit

    return pre_commit.run(PRE_COMMIT_STEPS if args.stage == "pre-commit" else [args.stage])


def _after_commit() -> Result:
    from scout_lifecycle.features.message import closes_in
    from scout_lifecycle.vcs import history
    from scout_lifecycle.vcs.git import Git

    # Most messages record no close, and then nothing more is loaded.
    for commit in history.commits(Git.around(Path.cwd()), "--max-count=1"):
        if closes := closes_in(commit.message):
            from scout_lifecycle.git_hooks import post_commit

            return post_commit.run(commit.oid, closes)
    return Result()
