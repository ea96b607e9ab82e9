"""Repair the slips in a model's answer that can mean only one thing. Nothing is cut or guessed."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from scout_lifecycle import schemas
from scout_lifecycle.helpers import clock
from scout_lifecycle.problems import Problem
from scout_lifecycle.reports.fields import IDENTITY
from scout_lifecycle.schemas import Pointer, Schema, field_name
from scout_lifecycle.schemas.check import parse_json, with_violations

_LINES = r"\s*(?P<first>[0-9]{1,9})(?:\s*[-–]\s*(?P<last>[0-9]{1,9}))?\s*"


class Repair(NamedTuple):
    field: str
    change: str

    def __str__(self) -> str:
        return f"{self.field}: {self.change}" if self.field else self.change


class Draft:
    """A model's answer, repaired as far as it can be."""

    def __init__(self, content: bytes, path: str) -> None:
        self.content = content
        self.path = path
        self.repairs: list[Repair] = []
        self.last_lines: dict[int, int] = {}  # by finding, the end of a range that it cites
        value, faults = parse_json(content, path)
        self._faults = [fault for fault in faults if fault.code != "text_around"]
        if len(faults) > len(self._faults):
            self.repairs.append(Repair("", "took the JSON object out of its fence or prose"))
        self.value = self._repaired(value, schemas.load(schemas.REPORT), ())
        if isinstance(self.value, dict) and "schema_version" not in self.value:
            self.value = {"schema_version": 1, **self.value}
            self.repairs.append(Repair("schema_version", "was missing, and became 1"))

    def get(self, key: str) -> Any:
        return self.value.get(key) if isinstance(self.value, dict) else None

    def problems(self) -> list[Problem]:
        """What is still wrong."""
        return with_violations(self._faults, self.value, schemas.REPORT, self.content, self.path)

    def take_identity(self, identity: Mapping[str, Any], since: float, now: float) -> None:
        """Let the prep record decide who and when: a model mistypes ids and has no clock."""
        if not isinstance(self.value, dict):
            return
        for key in IDENTITY:
            if self.value.get(key) == identity.get(key):
                continue
            if key in identity:
                self.value[key] = identity[key]
            else:
                del self.value[key]
            self.repairs.append(Repair(key, "made it as the prep record has it"))
        stated = self.value.get("completed_at")
        moment = clock.seconds(stated) if schemas.allows("completed_at", stated) else None
        # `since` is rounded down, because times are often written without a fraction.
        if moment is None or moment < int(since) or moment > now:
            self.value["completed_at"] = clock.iso(now)
            self.repairs.append(Repair("completed_at", "was not between the prep and now"))
        self.value = in_schema_order(self.value)

    def _repaired(self, value: Any, node: Schema, pointer: Pointer) -> Any:
        node = schemas.resolve(node)
        if isinstance(value, dict) and "properties" in node:
            return self._repaired_object(value, node, pointer)
        if isinstance(value, list) and "items" in node:
            return [self._repaired(v, node["items"], (*pointer, i)) for i, v in enumerate(value)]
        if isinstance(value, float) and value.is_integer():
            return int(value)  # JSON Schema takes 42.0 for 42, so this is no repair to report.
        if not isinstance(value, str):
            return value
        better = self._repaired_text(value, node, pointer)
        if better != value:
            self.repairs.append(Repair(field_name(pointer), f'"{value}" became {better}'))
        return better

    def _repaired_text(self, text: str, node: Schema, pointer: Pointer) -> str | int:
        if text.strip().lower() in node.get("enum", ()):
            return text.strip().lower()
        if pointer == ("schema_version",) and text.strip() == "1":
            return 1
        if pointer == ("completed_at",):
            return _spelt_in_full(text)
        if pointer[-1:] == ("line",) and (lines := re.fullmatch(_LINES, text)):
            if lines["last"]:
                self.last_lines[int(pointer[1])] = int(lines["last"])
            return int(lines["first"])
        return text

    def _repaired_object(self, value: dict[str, Any], node: Schema, pointer: Pointer) -> Any:
        repaired = {}
        for key, item in value.items():
            if key not in node["properties"]:
                repaired[key] = item
            elif item is None and key not in node.get("required", ()):
                self.repairs.append(Repair(field_name((*pointer, key)), "removed the null"))
            else:
                repaired[key] = self._repaired(item, node["properties"][key], (*pointer, key))
        return repaired


def in_schema_order(report: dict[str, Any]) -> dict[str, Any]:
    known = schemas.load(schemas.REPORT)["properties"]
    return {key: report[key] for key in known if key in report} | report


def _spelt_in_full(text: str) -> str:
    time = re.fullmatch(r"(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d)(:\d\d)?(\S*)", text)
    if time is None or schemas.allows("completed_at", text):
        return text
    spelt = f"{time[1]}T{time[2]}{time[3] or ':00'}{time[4] or 'Z'}"
    return spelt if schemas.allows("completed_at", spelt) else text
