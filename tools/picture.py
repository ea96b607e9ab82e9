"""`make docs`: draw docs/terminal.svg from what the commands print."""

import io
import shlex

from rich.console import Console
from rich.text import Text

from tests.evidence.support import at_terminal
from tests.support import CHECKOUT, scratch_folder
from tools import story

WIDTH = 90
# Rich's own template loads its font from the network.
TEMPLATE = """\
<svg viewBox="0 0 {width} {height}" xmlns="http://www.w3.org/2000/svg" xml:space="preserve">
<style>
.{unique_id}-matrix {{ font-family: Menlo, Consolas, "DejaVu Sans Mono", monospace;
  font-size: {char_height}px; }}
{styles}
</style>
<defs>{lines}</defs>
{chrome}
<g transform="translate({terminal_x}, {terminal_y})">
{backgrounds}
<g class="{unique_id}-matrix">{matrix}</g>
</g>
</svg>
"""


def main(scratch):
    repo = story.create_shop(scratch / "shop")
    repo.scout("init", "--runner=git", "--agent=claude")
    repo.commit_all("Add the hooks")
    console = Console(record=True, width=WIDTH, file=io.StringIO())

    def say(words):
        console.print(Text(f"# {words}", "green"))

    def show(repo, line):
        console.print(Text(f"$ {line}", "bold"))
        output = at_terminal(repo, "env", f"COLUMNS={WIDTH}", *shlex.split(line))
        console.print(Text.from_ansi(output.replace("\r\n", "\n").rstrip()))

    story.explore(repo, story.TASK, story.ANSWER)
    (survey_id,) = repo.listed()
    repo.write("shop/pay.py", story.PAY_WITH_A_GUARD)
    say("A hook kept Explore's answer. Then the code changed. The next agent runs:")
    show(repo, f"git scout show {survey_id[-6:]}")
    picture = console.export_svg(title="", code_format=TEMPLATE, unique_id="scout")
    (CHECKOUT / "docs/terminal.svg").write_text(picture, "utf-8")


if __name__ == "__main__":
    with scratch_folder() as folder:
        main(folder)
