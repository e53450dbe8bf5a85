# SPDX-License-Identifier: GPL-2.0
"""Check the CpuTime and CpuFreq metrics, and the metric code that they rely on."""

import json
import re

from cputime_mock import AVG_MHZ, BUSY_PERCENT, BZY_MHZ, MODES, CputimeTest
from perf_unittest import main, parse_csv, parse_json_lines

SHARES = ["usr", "nice", "sys", "iowait", "irq", "soft", "steal", "guest", "gnice", "idle"]


def right_edges(line):
    return {match.end() for match in re.finditer(r"\S+", line)}


class Metrics(CputimeTest):
    def rows(self, *args):
        rows = parse_json_lines(self.stat("-j", "--metric-only", *args))
        return [{key.split()[-1]: value for key, value in row.items()} for row in rows if row]

    def test_shares(self):
        self.require_counting()
        for active, expected in [
            (["user"], {"usr": 100}),
            (["user", "guest", "system"], {"guest": 50, "sys": 50}),
            (["nice", "guest_nice", "irq", "steal", "idle"],
             {"gnice": 25, "irq": 25, "steal": 25, "idle": 25}),
            (["nice", "softirq", "iowait", "user"], {"nice": 25, "soft": 25, "iowait": 25, "usr": 25}),
        ]:
            with self.subTest(active):
                self.mock_cputime(active)
                row, = self.rows("-M", "CpuTime", "true")
                self.assertEqual({name: float(row[f"cpu_{name}"]) for name in SHARES},
                                 {name: expected.get(name, 0) for name in SHARES})

    def test_no_value(self):
        self.require_counting()
        self.mock_cputime(active=[])
        self.assertRegex(self.stat("-M", "cpu_usr", "true"), "#        - %  cpu_usr")

    def test_frequency_is_the_same_for_any_aggregation(self):
        self.require_two_cpus()
        self.mock_aperfmperf()
        for option in ["--all-cpus", "-A", "--per-core", "--per-socket", "--cpu=1"]:
            with self.subTest(option):
                rows = self.rows(*([] if option == "--cpu=1" else ["-a"]), option,
                                 "-M", "cpu_avg_mhz,cpu_busy,cpu_bzy_mhz", "sleep", "0.3")
                self.assertTrue(rows)
                for row in rows:
                    self.assert_near(row["cpu_avg_mhz"], AVG_MHZ)
                    self.assert_near(row["cpu_busy"], BUSY_PERCENT)
                    self.assert_near(row["cpu_bzy_mhz"], BZY_MHZ)

    def test_frequency_over_unequal_runs(self):
        self.require_counting("-a")
        self.mock_aperfmperf()
        output = self.stat("-a", "-r2", "-x,", "-M", "cpu_avg_mhz",
                           "sh", "-c", "test -e ran || sleep 0.5; touch ran")
        self.assert_near(parse_csv(output)[0][-2], AVG_MHZ)

    def test_one_group(self):
        self.require_counting()
        self.mock_cputime()
        self.mock_aperfmperf()
        output = self.stat("-vv", "-M", "CpuTime,CpuFreq", "true")
        groups = re.findall(r"group_fd (\S+) .* = \d+", output)
        self.assertEqual((len(groups), groups.count("-1")), (len(MODES) + 2, 1))

    def test_order(self):
        self.require_counting()
        self.mock_cputime()
        names = [f"cpu_{name}" for name in SHARES]
        row, = self.rows("-M", ",".join(names), "true")
        self.assertEqual(list(row), names)

    def test_missing_pmu(self):
        self.mock_aperfmperf()
        result = self.run_perf("stat", "-M", "CpuTime", "true")
        self.assertNotEqual(result.returncode, 0)
        self.assertEqual(result.stderr.decode(), "Cannot count metric or group `CpuTime': "
                         "this system has no cputime PMU\n")

    def test_missing_event(self):
        self.require_counting()
        self.mock_aperfmperf()
        output = self.stat("-M", "CpuFreq", "true")
        self.assertIn("Skipping metric `cpu_productive': the aperfmperf PMU has no event 'pperf'",
                      output)
        self.assertIn("cpu_bzy_mhz", output)
        self.assertNotEqual(self.run_perf("stat", "-M", "cpu_productive", "true").returncode, 0)

    def test_columns_line_up(self):
        self.require_two_cpus()
        self.mock_cputime()
        for interval in [], ["-I", "10000"]:
            for options in [], ["-A"], ["--per-core"], ["--per-socket"], ["--per-node"], \
                           ["--for-each-cgroup=/,/"], ["-A", "--for-each-cgroup=/,/"]:
                with self.subTest(options=options + interval):
                    if any("cgroup" in option for option in options):
                        self.require_cgroups()
                    output = self.stat("-a", *options, *interval, "--metric-only", "-M",
                                       "CpuTime,CPUs_utilized", "sleep", "0.2")
                    heading, *rows = [line for line in output.splitlines()
                                      if line and not re.search("stats for|seconds|nodes", line)]
                    ends = {match.end() for match in re.finditer(r"(?i)cpus?_\w+", heading)}
                    self.assertEqual(len(ends), 11)
                    self.assertTrue(rows)
                    for row in rows:
                        self.assertLessEqual(ends, right_edges(row), output)
                        self.assertEqual(len(row), len(heading), output)
                    self.assertNotIn("nan", output)

    def test_zero_counts_of_a_thread(self):
        self.require_counting("-a")
        self.mock_cputime(event="event=1")
        output = self.stat("-a", "--per-thread", "-x,", "-M", "CpuTime", "--timeout", "100")
        shares = [row[-2] for row in parse_csv(output) if row[-1].endswith("cpu_usr")]
        self.assertTrue(shares)
        self.assertNotIn("", shares)

    def test_list(self):
        self.mock_cputime()
        self.mock_aperfmperf()
        for pmu, names in [("cputime", MODES), ("aperfmperf", ["aperf", "mperf", "busy"])]:
            events = [event for event in json.loads(self.perf("list", "-j", "--unit", pmu).stdout)
                      if event.get("Unit") == pmu]
            self.assertEqual({event["EventName"] for event in events},
                             {f"{pmu}/{name}/" for name in names})
            self.assertTrue(all(event["BriefDescription"] for event in events))
        self.assertNotEqual(self.run_perf("stat", "-e", "pperf", "true").returncode, 0)


if __name__ == "__main__":
    main()
