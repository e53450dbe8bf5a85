#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Read a JUnit report of "perf test" from standard input.

junit.py tap SUITE...     print it as TAP; those suites must be in it
junit.py unpassed         list the suites with a case that failed or was skipped
junit.py compare REPORT   print it as TAP, excusing what does not pass in upstream's REPORT either
"""
import sys
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree


@dataclass
class Case:
    suite: str
    title: str
    failure: str | None
    skip: str | None

    @property
    def passed(self) -> bool:
        return self.failure is None and self.skip is None


def skip_reason(skipped: ElementTree.Element) -> str:
    """A shell test has no message, but says why just before it ends."""
    if skipped.get("message", "Skip") != "Skip":
        return skipped.attrib["message"]
    said = [line for line in (skipped.text or "").splitlines()
            if line.strip() and not line.startswith(("--- ", "---- ", "test child "))]
    return said[-1].strip() if said else "perf test gives no reason"


def parse(report: bytes) -> list[Case]:
    cases = []
    # A failed test's log may hold any bytes.
    for element in ElementTree.fromstring(report.decode(errors="replace")).iter("testcase"):
        suite, name = element.attrib["classname"], element.attrib["name"]
        skipped = element.find("skipped")
        skip = None if skipped is None else skip_reason(skipped)
        title = suite if name == suite else f"{suite}: {name}"
        cases.append(Case(suite, title, element.findtext("failure"), skip))
    return cases


def print_tap(case: Case) -> None:
    if case.failure is not None:
        print(f"not ok - {case.title}")
        for line in case.failure.strip().splitlines()[-40:]:
            print(f"# {line}")
    elif case.skip is not None:
        print(f"ok - {case.title} # SKIP {case.skip}")
    else:
        print(f"ok - {case.title}")


def compare(case: Case, upstream: Case | None) -> Case:
    if upstream and upstream.passed and case.skip is not None:
        return Case(case.suite, case.title, f"Upstream passes, ours skips: {case.skip}", None)
    if upstream and upstream.failure is not None and case.failure is not None:
        return Case(case.suite, case.title, None, "fails without the series too")
    return case


def main() -> None:
    match sys.argv[1:]:
        case ["tap", *suites]:
            cases = parse(sys.stdin.buffer.read())
            missing = set(suites) - {case.suite for case in cases}
            for case in cases + [Case(s, s, "perf has no such test", None) for s in sorted(missing)]:
                print_tap(case)
        case ["unpassed"]:
            cases = parse(sys.stdin.buffer.read())
            print(*sorted({case.suite for case in cases if not case.passed}), sep="\n")
        case ["compare", report]:
            upstream = {case.title: case for case in parse(Path(report).read_bytes())}
            for case in parse(sys.stdin.buffer.read()):
                print_tap(compare(case, upstream.get(case.title)))
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main()
