"""JUnit XML: a test case a problem. Only an error is a failure."""

import re
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from scout_lifecycle.cli.output.result import Result
from scout_lifecycle.cli.output.services import repository_path
from scout_lifecycle.helpers.escape import printable


def print_result(result: Result) -> None:
    failures = sum(problem.level == "error" for problem in result.problems)
    totals = {"tests": str(len(result.problems) or 1), "failures": str(failures), "errors": "0"}
    suites = Element("testsuites", totals)
    suite = SubElement(suites, "testsuite", totals, name="scout-lifecycle")
    for problem in result.problems:
        path, message = _text(repository_path(problem)), _text(problem.message)
        name = f"{path}:{problem.line}:{problem.column} {problem.code}"
        case = SubElement(suite, "testcase", classname=path, name=name, file=path)
        if problem.level == "error":
            SubElement(case, "failure", type=problem.code, message=message).text = message
        else:
            SubElement(case, "system-out").text = f"{problem.level}: {message}"
    if not result.problems:  # some services take an empty suite for a run that failed
        SubElement(suite, "testcase", classname="scout-lifecycle", name="scouts are valid")
    ElementTree.indent(suites)
    print(ElementTree.tostring(suites, "us-ascii", xml_declaration=True).decode())


def _text(text: str) -> str:
    return re.sub("[\ufffe\uffff]", "", printable(text))  # two more that XML forbids
