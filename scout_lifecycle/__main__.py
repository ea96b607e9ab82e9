"""The `scout` program."""

import sys


def scout() -> None:
    # The agent hook runs on every file that an agent reads, so it loads nothing of `cli/`.
    if sys.argv[1:] == ["hook", "agent"]:
        from scout_lifecycle.agent_hooks.entry import main
    else:
        from scout_lifecycle.cli.main import scout as main
    main()


if __name__ == "__main__":
    scout()
