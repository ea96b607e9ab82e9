"""`make docs`: draw docs/terminal.svg from a real session under pre-commit."""

import io
import shlex

from rich.console import Console
from rich.text import Text

from tests.evidence.support import add_scout, at_terminal
from tests.runners import Runners
from tests.support import CHECKOUT, PAY, Repo, scratch_folder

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
    repo = Runners(scratch / "runners").install(Repo.create(scratch / "shop"))
    claims = [
        (1, "step_1 = 1"),
        (42, "key = new_key(order)"),
        (43, "send(key)"),
        (12, "retry(key)"),
    ]
    add_scout(repo, *(("shop/pay.py", *claim) for claim in claims), seen=True)
    repo.write("shop/pay.py", PAY.replace("key =", "\nkey =").replace("(key)", "(key, timeout=5)"))
    repo.mark_done()
    console = Console(record=True, width=84, file=io.StringIO())
    for line in ('git commit -qam "Close checkout"', "scout evidence"):
        console.print(Text(f"$ {line}", "bold"))
        output = at_terminal(repo, "env", "COLUMNS=84", *shlex.split(line))
        console.print(Text.from_ansi(output.replace("\r\n", "\n")))
    picture = console.export_svg(title="", code_format=TEMPLATE, unique_id="scout")
    (CHECKOUT / "docs/terminal.svg").write_text(picture, "utf-8")


if __name__ == "__main__":
    with scratch_folder() as folder:
        main(folder)
