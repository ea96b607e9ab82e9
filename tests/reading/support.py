"""Surveys of a small shop, kept as an agent's answers are."""

import re
from pathlib import Path

from scout_lifecycle.project import open_project
from scout_lifecycle.reading.index import index_path
from scout_lifecycle.scouting.capture import Answer, keep_answer
from scout_lifecycle.store.scouts import Store

CART = """\
def add(cart, item):
    cart.items.append(item)
    return cart


def total(cart):
    return sum(item.price for item in cart.items)


def empty(cart):
    cart.items.clear()
"""
REWRITTEN_CART = "class Basket:\n    lines = ()\n"
ON_ADDING = "Items are appended with no check at `shop/cart.py:2`."
ON_ALL = f"{ON_ADDING} They are summed at `shop/cart.py:7`, and dropped at `shop/cart.py:11`."


def with_cart(repo):
    repo.write("shop/cart.py", CART)
    repo.commit_all()
    return repo


def add_survey(repo, title="How the cart grows", text=ON_ADDING, task="", **facts):
    answer = Answer(f"# {title}\n\n{text}\n", task=task, **facts)
    return keep_answer(open_project(repo.path), answer).id


def change_survey(repo, scout_id, **changes):
    """Change fields of a local survey or of its record."""
    surveys = Store(open_project(repo.path)).surveys
    stored = surveys.local[scout_id]
    in_record = {key: changes.pop(key) for key in stored.record._fields if key in changes}
    surveys.keep(stored.survey._replace(**changes), stored.record._replace(**in_record))


def index_file(repo):
    path = Path(index_path(str(repo.path)))
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def ids_in(offer):
    return re.findall(r'(?m)^(\S+) "', offer or "")


def files_with(folder, word):
    files = (path for path in folder.rglob("*") if path.is_file())
    return [path for path in files if word.encode() in path.read_bytes()]
