# SPDX-License-Identifier: GPL-2.0
"""Run perf from a unittest, on a mock sysfs if need be, and parse what it prints."""

import csv
import io
import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Dict, List, NoReturn, Optional

PERF_TYPE_SOFTWARE = 1
CPU_CLOCK = "event=0"
TASK_CLOCK = "event=1"
PAGE_FAULTS = "event=2"


def alias(name: str, terms: str = PAGE_FAULTS, **files: str) -> Dict[str, str]:
    """The files of an alias, for mock_pmu(); per_pkg="1" makes NAME.per-pkg."""
    return {name: terms, **{f"{name}.{key.replace('_', '-')}": text for key, text in files.items()}}


def parse_csv(text: str, sep: str = ",") -> List[List[str]]:
    return list(csv.reader(io.StringIO(text, newline=""), delimiter=sep, strict=True))


def parse_json_lines(text: str) -> List[dict]:
    return [json.loads(line) for line in text.split("\n") if line]


class PerfTest(unittest.TestCase):
    """Each test has its own directory, in which perf runs, and its own environment."""

    def setUp(self) -> None:
        tmp = tempfile.TemporaryDirectory(prefix="__perf_test.")
        self.addCleanup(tmp.cleanup)
        self.dir = Path(tmp.name)
        self.env = dict(os.environ, LC_ALL="C", PERF_CONFIG="/dev/null")

    def run_perf(self, *args: str, stdin: bytes = b"") -> subprocess.CompletedProcess:
        return subprocess.run(["perf", *args], input=stdin, env=self.env, cwd=self.dir,
                              capture_output=True, check=False)

    def perf(self, *args: str, stdin: bytes = b"") -> subprocess.CompletedProcess:
        """Run perf, which has to succeed."""
        result = self.run_perf(*args, stdin=stdin)
        self.assertEqual(result.returncode, 0, result.stderr.decode(errors="replace"))
        return result

    def stat(self, *args: str, stdin: bytes = b"") -> str:
        """What perf stat prints, which has to be UTF-8."""
        return self.perf("stat", *args, stdin=stdin).stderr.decode()

    def mock_pmu(self, name: str, events: Dict[str, str], cpumask: str = "") -> None:
        """Add a PMU with these files in events/, whose aliases count software events.

        With a cpumask it is an uncore PMU, whose counts a wildcard merges.
        """
        sysfs = self.dir / "sys"
        if not sysfs.exists():
            sysfs.mkdir()
            (sysfs / "devices").symlink_to("/sys/devices")
            self.env["SYSFS_PATH"] = str(sysfs)

        files = {"type": str(PERF_TYPE_SOFTWARE), "format/event": "config:0-63"}
        if cpumask:
            files["cpumask"] = cpumask
        files.update({f"events/{file}": text for file, text in events.items()})
        for file, text in files.items():
            path = sysfs / "bus/event_source/devices" / name / file
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text.encode() + b"\n")

    def require_counting(self, target: Optional[str] = None) -> None:
        """Skip unless perf may count a child, or the given target such as -a."""
        args = [target] if target else []
        if self.run_perf("stat", *args, "-e", "page-faults", "true").returncode:
            self.skipTest(f"no permission to count {target or 'a child'}")


def main() -> NoReturn:
    """Run the script's tests, and exit as a shell test does: 1 failed, 2 skipped."""
    result = unittest.main(exit=False, verbosity=2).result
    if not result.wasSuccessful():
        sys.exit(1)
    sys.exit(2 if result.skipped else 0)
