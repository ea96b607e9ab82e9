"""`make docs`: draw docs/terminal.svg from real commits and an agent's recorded hook events."""

import io
import shlex

from rich.console import Console
from rich.text import Text

from tests.capture import loop
from tests.capture.sessions import replay
from tests.capture.support import QUESTION
from tests.evidence.support import at_terminal
from tests.support import CHECKOUT, PAY, Repo, scratch_folder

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
    repo = Repo.create(scratch / "shop")
    loop.set_up(repo, "claude")
    console = Console(record=True, width=WIDTH, file=io.StringIO())

    def say(words, told=""):
        console.print(Text(f"# {words}", "green"))
        console.print(Text(told), end="\n" if told else "")

    def show(repo, line):
        console.print(Text(f"$ {line}", "bold"))
        output = at_terminal(repo, "env", f"COLUMNS={WIDTH}", *shlex.split(line))
        console.print(Text.from_ansi(output.replace("\r\n", "\n").rstrip()))

    say(f"Claude Code asks Explore: {QUESTION} A hook keeps the answer.")
    replay("claude", repo, "survey")
    repo.write("shop/pay.py", f"import keys\n{PAY}")
    show(repo, 'git commit -qam "Import the keys"')

    repo.git("clone", "--quiet", ".", "../teammate")
    teammate = Repo(scratch / "teammate")
    console.print()
    say("A teammate's agent reads shop/pay.py, and is told:", replay("claude", teammate, "read"))

    teammate.write("shop/pay.py", PAY.replace("new_key(order)", "new_key(order.id)"))
    console.print()
    say(
        "Once that line is edited, agents are no longer told.",
        replay("claude", teammate, "read-again"),
    )
    show(teammate, "scout evidence")
    picture = console.export_svg(title="", code_format=TEMPLATE, unique_id="scout")
    (CHECKOUT / "docs/terminal.svg").write_text(picture, "utf-8")


if __name__ == "__main__":
    with scratch_folder() as folder:
        main(folder)
