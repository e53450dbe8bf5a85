# SPDX-License-Identifier: GPL-2.0
"""Check the rows, columns and formats of perf stat --top."""

import os
import re
import shutil
import signal
import subprocess
import sys

from cputime_mock import AVG_MHZ, BUSY_PERCENT, BZY_MHZ, CPU_CLOCK, MODES, CputimeTest
from perf_unittest import main, parse_csv, parse_json_lines

MPSTAT = "%usr %nice %sys %iowait %irq %soft %steal %guest %gnice %idle".split()
PIDSTAT = "%usr %nice %sys %irq %soft %steal %guest %gnice %CPU".split()
TURBOSTAT = ["Avg_MHz", "Busy%", "Bzy_MHz"]
TWICE = ["-I", "50", "--interval-count", "2"]


def right_edges(line):
    return [match.end() for match in re.finditer(r"\S+", line)]


class Top(CputimeTest):
    def setUp(self):
        super().setUp()
        self.require_counting()
        self.mock_cputime()

    def top(self, *args):
        return self.stat("--top", *args)

    def averages(self, *args):
        return [row for row in parse_json_lines(self.top("-j", *args)) if row["interval"] is None]

    def start(self, *args, **kwargs):
        child = subprocess.Popen(args, env=self.env, **kwargs)
        self.addCleanup(child.communicate)
        self.addCleanup(child.kill)
        return child

    def check_table(self, table, headings):
        """Returns the first two words of each row."""
        lines = table.splitlines()
        self.assertLessEqual(max(map(len, lines)), 100)
        heading, *rows = [line for line in lines if " " in line]
        self.assertEqual(heading.split()[-len(headings):], headings)
        for row in rows:
            self.assertEqual(right_edges(row), right_edges(heading), table)
            for value in row.split()[-len(headings):]:
                self.assertRegex(value, r"^(\d+\.\d\d|-)$")
        return [row.split()[:2] for row in rows]

    def test_cpus(self):
        self.require_two_cpus()
        note, *tables = self.top("-C", "0,1", *TWICE).split("\n\n")
        self.assertIn("no aperfmperf PMU", note)
        self.assertEqual(len(tables), 3)
        for table, stamp in zip(tables, [r"\d\d:\d\d:\d\d"] * 2 + ["Average:"]):
            labels = self.check_table(table, MPSTAT)
            self.assertEqual([cpu for _, cpu in labels], ["all", "0", "1"])
            self.assertRegex(labels[0][0], stamp)

    def test_frequency(self):
        self.require_two_cpus()
        self.mock_cputime(event=CPU_CLOCK)
        self.mock_aperfmperf()
        self.check_table(self.top(*TWICE).split("\n\n")[-1], MPSTAT + TURBOSTAT)
        self.check_table(self.top("--per-core", *TWICE).split("\n\n")[-1], MPSTAT + TURBOSTAT[1:])
        for row in self.averages("--timeout", "300"):
            self.assertAlmostEqual(sum(row[name] for name in MPSTAT), 100, delta=0.05)
            for name, expected in zip(TURBOSTAT, [AVG_MHZ, BUSY_PERCENT, BZY_MHZ]):
                self.assert_near(row[name], expected)

    def test_frequency_without_busy(self):
        self.require_counting("-a")
        self.mock_aperfmperf(busy=False)
        note, table = self.top("--timeout", "100").split("\n\n")
        self.assertIn("no event 'busy'", note)
        self.check_table(table, MPSTAT + TURBOSTAT[:1])

    def test_one_group_for_each_cpu(self):
        self.require_two_cpus()
        self.mock_aperfmperf()
        groups = re.findall(r"group_fd (\S+) .* = \d+", self.top("-vv", "-C", "0,1", *TWICE))
        self.assertEqual((len(groups), groups.count("-1")), (2 * (len(MODES) + 2), 2))

    def test_command(self):
        row, = self.averages("true")
        self.assertEqual(list(row), ["interval", "command"] + PIDSTAT)
        self.assertEqual((row["command"], row["%usr"], row["%sys"]), ("true", 50, 50))

    def test_time_after_the_last_interval(self):
        self.mock_cputime(event=CPU_CLOCK)
        row, = self.averages("-I", "100000", "true")
        self.assertGreater(row["%CPU"], 0)

    def test_exit_status(self):
        self.assertEqual(self.run_perf("stat", "--top", "sh", "-c", "sleep 0.1; exit 3").returncode, 3)

    def test_command_that_does_not_start(self):
        result = self.run_perf("stat", "--top", "./absent")
        self.assertNotEqual(result.returncode, 0)
        self.assertNotIn(b"%usr", result.stderr)

    def test_sleeping_thread_with_an_odd_name(self):
        name = 'a"b,\x1b'
        shutil.copy(shutil.which("sh"), self.dir / name)
        child = self.start(self.dir / name, "-c", "kill -STOP $$")
        os.waitpid(child.pid, os.WUNTRACED)
        args = ["-p", str(child.pid), "--per-thread", *TWICE]

        rows = self.averages(*args)
        self.assertEqual([row["thread"] for row in rows], ["all", f"{name}-{child.pid}"])
        self.assertEqual((rows[1]["%usr"], rows[1]["%CPU"]), (None, 0))

        heading, *lines = parse_csv(self.top("-x,", *args))
        self.assertEqual(heading, ["time", "thread"] + PIDSTAT)
        self.assertEqual(len(lines), 6)
        self.assertEqual(lines[-1], ["summary", rows[1]["thread"]] + [""] * 8 + ["0.00"])

        self.assertEqual(self.top(*args).splitlines()[-1].split(),
                         ["Average:"] + ["-"] * 8 + ["0.00", f'a"b,?-{child.pid}'])

    def test_threads_that_come_and_go(self):
        """Those that stay may have inherited half a group."""
        churn = self.start(sys.executable, "-c", """if True:
            import itertools, threading, time
            print(flush=True)
            for seconds in itertools.cycle([0.002, 0.002, 0.3]):
                threading.Thread(target=time.sleep, args=[seconds]).start()
                time.sleep(0.001)
            """, stdout=subprocess.PIPE)
        churn.stdout.readline()
        for _ in range(10):
            output = self.top("-x,", "-p", str(churn.pid), "--timeout", "10")
            self.assertRegex(output, fr"(?m)^summary,{churn.pid},.*,\d+\.\d\d$")

    def test_children_that_exit_during_a_read(self):
        spawn = "for i in $(seq 300); do (:) & done; wait"
        rows = parse_json_lines(self.top("-j", "-I", "1", "sh", "-c", spawn))
        self.assertNotIn(None, [row["%CPU"] for row in rows])

    def test_cgroups(self):
        self.require_two_cpus()
        self.require_cgroups()
        for options in ["-a"], ["-a", "--per-socket"], ["-C", "1"]:
            with self.subTest(options):
                rows = self.averages(*options, "--for-each-cgroup=/", "taskset", "-c", "1", "true")
                rows = [row for row in rows if row.get("socket", "all") == "all"]
                self.assertEqual([(row["cgroup"], row["%usr"]) for row in rows], [("/", 50)])
                self.assertIsNotNone(rows[0]["%CPU"])
                self.assertNotIn("%idle", rows[0])

    def test_interrupt_ends_with_averages(self):
        top = self.start("perf", "stat", "--top", "-x,", "-I", "20", "-p", str(os.getpid()),
                         stderr=subprocess.PIPE, text=True,
                         preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
        top.stderr.readline()
        top.send_signal(signal.SIGINT)
        self.assertRegex(top.stderr.readlines()[-1], f"^summary,{os.getpid()},")

    def test_procstat(self):
        for option, expected in ("--top", 0), ("--top=procstat", len(MODES)):
            output = self.stat(option, "-vv", "--all-user", "true")
            self.assertEqual(len(re.findall(r"config1 }? +0x1$", output, re.M)), expected)

    def test_refusals(self):
        def refusal(*args):
            result = self.run_perf("stat", *args, "true")
            self.assertNotEqual(result.returncode, 0)
            return result.stderr.decode()

        self.assertIn("Unknown source 'ticks'", refusal("--top=ticks"))
        for args in ["-e", "cs"], ["-M", "CpuTime"], ["-r", "2"], ["record"]:
            self.assertIn("--top cannot be used with", refusal("--top", *args))
        self.mock_cputime(active=MODES, event="event=999")
        self.assertNotIn("leader", refusal("--top"))
        shutil.rmtree(self.dir / "sys/bus/event_source/devices/cputime")
        self.assertIn("no cputime PMU", refusal("--top"))


if __name__ == "__main__":
    main()
