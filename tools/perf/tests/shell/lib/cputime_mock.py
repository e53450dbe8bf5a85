# SPDX-License-Identifier: GPL-2.0
"""Stand-ins for the cputime and aperfmperf PMUs whose counts have known ratios."""

import os
from typing import Iterable

from perf_unittest import PAGE_FAULTS, PerfTest

CPU_CLOCK = "event=0"
NOTHING = "event=9"
MODES = ["user", "nice", "system", "softirq", "irq", "idle", "iowait", "steal", "guest",
         "guest_nice"]
BUSY_PERCENT, AVG_MHZ, BZY_MHZ = 25, 1000, 4000


class CputimeTest(PerfTest):
    def mock_cputime(self, active: Iterable[str] = ("user", "system"),
                     event: str = PAGE_FAULTS) -> None:
        """The active modes all count the same event, and the others count nothing."""
        self.mock_pmu("software", {})
        self.mock_pmu("cputime", {mode: event if mode in active else NOTHING for mode in MODES})
        pmu = self.dir / "sys/bus/event_source/devices/cputime"
        (pmu / "format/procstat").write_text("config1:0\n")
        (pmu / "caps").mkdir(exist_ok=True)
        (pmu / "caps/microstate").write_text("1\n")

    def mock_aperfmperf(self, busy: bool = True) -> None:
        """A cycle for each nanosecond, a quarter of the time busy, and no PPERF."""
        events = {"aperf": CPU_CLOCK, "mperf": CPU_CLOCK}
        if busy:
            events.update({"busy": CPU_CLOCK, "busy.scale": "0.25e-6", "busy.unit": "ms"})
        self.mock_pmu("aperfmperf", events)

    def require_two_cpus(self) -> None:
        self.require_counting("-a")
        if not {0, 1} <= os.sched_getaffinity(0):
            self.skipTest("needs CPUs 0 and 1")

    def require_cgroups(self) -> None:
        result = self.run_perf("stat", "-a", "--for-each-cgroup=/", "-e", "{cs,faults}", "true")
        if result.returncode or b"<not" in result.stderr:
            self.skipTest("cannot count the root cgroup")

    def assert_near(self, actual: float, expected: float) -> None:
        self.assertAlmostEqual(float(actual), expected, delta=expected / 4)
