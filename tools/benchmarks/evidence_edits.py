"""Hard edits of real Python files, made by a program that knows what becomes of every line.

Nothing here uses the product.
"""

import ast
import keyword
import re
from collections import Counter
from dataclasses import dataclass

HOLDING = ("untouched", "twin kept", "re-wrapped", "comment added", "moved", "other file")
EDITED = ("edited", "added to", "commented out")
DELETED = ("deleted", "twin deleted")
FATES = (*HOLDING, *EDITED, *DELETED)


@dataclass(eq=False)
class Line:
    text: str
    origin: int = 0  # its number before the edits; 0 for a line that they add
    fate: str = "untouched"

    @property
    def indent(self):
        return self.text[: len(self.text) - len(self.text.lstrip())]


class EditedFile:
    """About one line in three is changed or deleted, mostly in bursts, as in a heavy rewrite."""

    def __init__(self, text, foreign, random):
        """`foreign` is the lines of other files, from which new code is taken."""
        self.old = [Line(line, n) for n, line in enumerate(text.split("\n"), 1)]
        self.lines, self.other_file = list(self.old), []
        self._foreign, self._random = foreign, random
        times = Counter(line.text.strip() for line in self.old)
        twins = {line for line in self.old if times[line.text.strip()] > 1}
        self._plain = self._plain_code(text)
        self._rearrange_functions(text)
        for _ in range(len(self.old) // 25):
            self._burst(random.randrange(len(self.lines)), random.choice((1, 1, 3, 6, 12)))
        if repeated := [line for line in self.lines if line in twins and line in self._plain]:
            for line in random.sample(repeated, len(repeated) // 15):
                self._delete(line)
        for line in twins:
            line.fate = {"untouched": "twin kept", "deleted": "twin deleted"}.get(
                line.fate, line.fate
            )

    def _plain_code(self, text):
        """The lines that have a word, and are in no string of several lines and no comment."""
        strings = (
            n for n in ast.walk(ast.parse(text)) if isinstance(n, ast.Constant | ast.JoinedStr)
        )
        long = {
            i for n in strings if n.end_lineno > n.lineno for i in range(n.lineno, n.end_lineno + 1)
        }
        code = (line for line in self.old if re.fullmatch(r"[^#\\]*\w[^#\\]*", line.text))
        return {line for line in code if line.origin not in long}

    def _rearrange_functions(self, text):
        tree = ast.parse(text)
        bodies = [tree.body, *(n.body for n in tree.body if isinstance(n, ast.ClassDef))]
        functions = [
            self.old[min(n.lineno for n in (node, *node.decorator_list)) - 1 : node.end_lineno]
            for body in bodies
            for node in body
            if isinstance(node, ast.FunctionDef)
        ]
        self._random.shuffle(functions)
        chosen, staying = functions[: len(functions) // 4], functions[len(functions) // 4 :]
        for function in chosen:
            action = self._random.choice(("copied", "deleted", "moved", "other file"))
            if action == "copied":  # under another name, so each of its lines has a new twin
                name = rf"def {self._word()}_\1"
                function = [Line(re.sub(r"def (\w+)", name, line.text)) for line in function]
            else:
                start = self.lines.index(function[0])
                del self.lines[start : start + len(function)]
                for line in function:
                    line.fate = action
            if action == "other file":
                self.other_file += [*function, Line("")]
            elif action != "deleted":
                place = self.lines.index(self._random.choice(staying)[0])
                self.lines[place:place] = [*function, Line("")]

    def _burst(self, start, length):
        actions = [self._edit] * 8 + [self._delete, self._replace, self._insert, self._insert]
        actions += [self._add_to, self._comment_out, self._add_comment, self._wrap, self._join]
        for line in self.lines[start : start + length]:
            if line in self._plain and line.fate == "untouched":
                self._random.choice(actions)(line)

    def _edit(self, line):
        """Change one to three names or numbers."""
        words = [w for w in re.findall(r"\w+", line.text) if not keyword.iskeyword(w)]
        text = line.text
        for word in self._random.sample(
            words, min(len(words) // 2 or len(words), self._random.randint(1, 3))
        ):
            new = self._random.choice((self._word(), f"{word}_{self._word()}", f"_{word}"))
            text = re.sub(rf"\b{word}\b", new, text, count=1)
        if text != line.text:
            line.text, line.fate = text, "edited"

    def _add_to(self, line):
        if line.text[-1] not in ":,([{":
            line.text += self._random.choice((" or ", " * ", " // ", ".")) + self._word()
            line.fate = "added to"

    def _comment_out(self, line):
        line.text, line.fate = f"{line.indent}# {line.text.strip()}", "commented out"

    def _add_comment(self, line):
        line.text, line.fate = f"{line.text}  # {self._word()} {self._word()}", "comment added"

    def _wrap(self, line):
        """Give each argument a line and a comma, as a formatter does."""
        if call := re.fullmatch(r"([^('\"]*\w\()([^()'\"]*[^(),'\"])(\):?)", line.text):
            arguments = [Line(f"{line.indent}    {a},") for a in call[2].split(", ")]
            after = self.lines.index(line) + 1
            self.lines[after:after] = [*arguments, Line(line.indent + call[3])]
            line.text, line.fate = call[1], "re-wrapped"

    def _join(self, line):
        at = self.lines.index(line)
        below = self.lines[min(at + 1, len(self.lines) - 1)]
        if line.text[-1] in "(," and below in self._plain and below.fate == "untouched":
            line.text += " " + below.text.strip()
            line.fate, below.fate = "re-wrapped", "joined to the line above"
            del self.lines[at + 1]

    def _delete(self, line):
        if line.fate == "untouched":
            self.lines.remove(line)
            line.fate = "deleted"

    def _replace(self, line):
        self._insert(line)
        self._delete(line)

    def _insert(self, line):
        start, at = self._random.randrange(len(self._foreign)), self.lines.index(line)
        new = self._foreign[start : start + self._random.randint(1, 4)]
        self.lines[at:at] = [Line(line.indent + text) for text in new]

    def _word(self):
        while not (words := re.findall(r"\b[a-z_]{3,12}\b", self._random.choice(self._foreign))):
            pass
        return self._random.choice(words)
