"""Checks as JUnit's XML, which GitLab, Jenkins and most other CI systems show."""

from collections import Counter
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from scorefold.compute.inference.requirements import PASSED
from scorefold.escaping import printable
from scorefold.render.checks import SKIPPED, Check

# Jenkins fails a build whose report has no case.
_WITHOUT_GATES = Check("evaluated", PASSED)


def as_junit(suite: str, checks: Sequence[Check], link: str | None = None) -> str:
    """`suite` should be the same from run to run, as histories go by it and by the cases' names."""
    checks, suite = checks or [_WITHOUT_GATES], printable(suite)
    skipped = sum(each.status == SKIPPED for each in checks)
    failures = sum(each.status != PASSED for each in checks) - skipped
    counts = {"tests": str(len(checks)), "failures": str(failures), "errors": "0"}
    root = Element("testsuites", counts)
    cases = SubElement(root, "testsuite", counts, name=suite, skipped=str(skipped))
    seen = Counter[str]()
    for check in checks:
        name, reason = printable(check.name), printable(check.reason)
        # GitLab drops all but the first case of a name.
        while seen[name]:
            seen[name] += 1
            name = f"{name} ({seen[name]})"
        seen[name] += 1
        case = SubElement(cases, "testcase", classname=f"scorefold.{suite}", name=name)
        if check.status == SKIPPED:
            SubElement(case, "skipped", message=reason).text = reason
        elif check.status != PASSED:
            SubElement(case, "failure", message=reason, type=check.status).text = reason
        if link is not None:
            SubElement(case, "system-out").text = printable(link)
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "unicode")}\n'
