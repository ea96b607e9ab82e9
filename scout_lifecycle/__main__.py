"""The programs `scout`, `scout-prep` and `scout-commit`."""

import gc
import sys


def scout() -> None:
    _run(sys.argv[1:])


def scout_prep() -> None:
    _run(["prep", *sys.argv[1:]])


def scout_commit() -> None:
    _run(["commit", *sys.argv[1:]])


def _run(arguments: list[str]) -> None:
    gc.set_threshold(2_000_000)  # Reports hold no cycles, and looking for them is slow.
    # The agent hook runs on every file that an agent reads, so it loads nothing of `cli/`.
    if arguments == ["hook", "agent"]:
        from scout_lifecycle.agent_hooks.entry import main

        main()

    from scout_lifecycle.cli.main import run_and_exit

    run_and_exit(arguments)


if __name__ == "__main__":
    scout()
