# SPDX-License-Identifier: GPL-2.0
"""Check that the units and scales of a mock PMU reach the readers of a recording."""

import json
import re
import shutil
import struct

from perf_unittest import CPU_CLOCK, PerfTest, alias, main, parse_csv

HEADER_CLOCKID, HEADER_COMPRESSED = 23, 27
INTERVALS = ["-I", "10", "--interval-count", "3"]


class RecordingTest(PerfTest):
    def setUp(self):
        super().setUp()
        self.mock_pmu("software", {})
        self.mock_pmu("mock", {
            **alias("touched", scale="4", unit="KiB"), **alias("plain"),
            **alias("energy", scale="0.25", unit="milliJoules"),
            **alias("absent", "event=999", unit="V"), **alias("clock", CPU_CLOCK),
            **alias("pkg", CPU_CLOCK, per_pkg="1"), **alias("level", CPU_CLOCK, snapshot="1")})
        for pmu, scale in [("imc_0", "4"), ("imc_1", "8")]:
            self.mock_pmu(pmu, alias("read", CPU_CLOCK, scale=scale, unit="B"), cpumask="0")


class StatRecord(RecordingTest):
    def assert_replays(self, *args):
        """The report has the rows of the run that made the file."""
        def rows(text):
            return [line for line in text.splitlines()
                    if re.search("mock/|imc|_time|time elapsed|# +time", line)
                    and "Performance counter" not in line]

        live = rows(self.stat("record", "-o", "perf.data", *args))
        self.assertRegex("\n".join(live), "[1-9][0-9.]* .*(mock|duration_time)")
        self.assertEqual(rows(self.stat("report", "-i", "perf.data")), live)

    def test_workload(self):
        self.require_counting()
        for events in ["mock/energy/,mock/plain/", "mock/plain/,duration_time,user_time",
                       "mock/absent/,mock/touched/", "mock/plain/,mock/clock,cpu=0/"]:
            with self.subTest(events):
                self.assert_replays("-e", events, "true")

    def test_cpus(self):
        self.require_counting("-a")
        events = "mock/clock/,mock/pkg/,mock/level/,imc/read/,duration_time"
        for options in [["-a"], ["-a", *INTERVALS], ["-a", "-A", *INTERVALS],
                        ["-a", "--per-socket", *INTERVALS], ["-C0", "--per-socket"]]:
            with self.subTest(options):
                self.assert_replays(*options, "-e", events, *([] if "-I" in options else ["true"]))

        with self.subTest("an uncore event beside those of a workload"):
            self.assert_replays("-e", "mock/plain/,imc/read/", "true")

    def test_pipe(self):
        self.require_counting()
        data = self.perf("stat", "record", "-o", "-", "-e",
                         "mock/plain/,mock/touched/,mock/absent/,duration_time", "true").stdout
        plain, touched, absent, duration = parse_csv(self.stat("-x,", "report", stdin=data))
        self.assertEqual(touched[:2], [str(4 * int(plain[0])), "KiB"])
        self.assertEqual(absent[:2], ["<not supported>", "V"])
        self.assertRegex(absent[2], "^mock/absent/")
        self.assertRegex(duration[2], "^duration_time")
        self.assertGreater(int(duration[0]), 0)

    def test_empty_compression_feature(self):
        self.require_counting()
        expected = self.stat("record", "-x,", "-o", "perf.data", "-e", "mock/touched/", "true")

        # Add the feature as perf used to write it. The index of features follows the data.
        data = bytearray((self.dir / "perf.data").read_bytes())
        index = sum(struct.unpack_from("=QQ", data, 40))
        features, = struct.unpack_from("=Q", data, 72)
        self.assertFalse(features & (1 << HEADER_COMPRESSED | 1 << HEADER_CLOCKID))
        sections = [struct.unpack_from("=QQ", data, index + 16 * i)
                    for i in range(bin(features).count("1"))]
        sections.insert(bin(features % (1 << HEADER_COMPRESSED)).count("1"), (len(data), 20))
        data[index:index + 16 * (len(sections) - 1)] = b"".join(
            struct.pack("=QQ", offset + 16, size) for offset, size in sections)
        struct.pack_into("=Q", data, 72, features | 1 << HEADER_COMPRESSED)
        (self.dir / "old.data").write_bytes(data + bytes(20))

        self.assertEqual(self.stat("-x,", "report", "-i", "old.data"), expected)

    def test_script(self):
        self.require_counting()
        self.stat("record", "-o", "perf.data", "-e", "mock/touched/", "true")
        output = self.perf("script", "-i", "perf.data", "-F", "+scaled").stdout.decode()
        fields = output.splitlines()[1].split()
        self.assertEqual(fields[-2:], [str(4 * int(fields[2])), "KiB"])


class Samples(RecordingTest):
    def record(self, *args, workload="true"):
        self.require_counting()
        return self.perf("record", "-o", "perf.data", "-B", "-N", "--no-bpf-event", "-c", "3",
                         *args, workload).stdout

    def text(self, *args, stdin=b""):
        return self.perf(*args, stdin=stdin).stdout.decode()

    def test_evlist(self):
        for options in ([], ["--tail-synthesize"], ["-o", "-"]):
            with self.subTest(options):
                data = self.record("-e", "mock/touched/,mock/plain/", *options)
                touched, plain = self.text("evlist", "-v", "-i", "-" if data else "perf.data",
                                           stdin=data).splitlines()[:2]
                self.assertRegex(touched, "^mock/touched/.*, scale: 4, unit: KiB$")
                self.assertNotRegex(plain, "scale|unit")

    def test_report_and_script(self):
        self.record("-e", "{mock/touched/,mock/energy/,mock/plain/}")
        lines = [line.split() for line in
                 self.text("script", "-i", "perf.data", "-F", "period,scaled,event").splitlines()]
        self.assertEqual({" ".join(line[:-1]) for line in lines},
                         {"3 12 KiB", "3 0.75 milliJoules", "3 3"})
        self.assertNotIn("KiB", self.text("script", "-i", "perf.data"))

        kib, joules = (sum(float(line[1]) for line in lines if unit in line)
                       for unit in ("KiB", "milliJoules"))
        for option in ("--group", "--no-group"):
            with self.subTest(option):
                report = self.text("report", "-i", "perf.data", "--stdio", "--sort=comm", option)
                totals = re.findall(r"Scaled count of 'mock/(\w+)/u?' .*: (\S+) (\S+)", report)
                self.assertEqual([(name, float(total), unit) for name, total, unit in totals],
                                 [("touched", kib, "KiB"), ("energy", joules, "milliJoules")])
                raw = re.findall(r"Event count \(approx.\): (\d+)$", report, re.M)
                self.assertEqual(sum(map(int, raw)), 3 * len(lines))

    def test_convert_to_json(self):
        workload = self.dir / 'tré"€'
        workload.symlink_to(shutil.which("sh"))
        self.record("-e", "mock/energy/,mock/plain/", workload=str(workload))
        self.perf("data", "convert", "-i", "perf.data", "--to-json", "out.json")
        samples = json.loads((self.dir / "out.json").read_bytes())["samples"]
        self.assertEqual({(s.get("event", "")[:12], s.get("period"), s.get("scaled-period"),
                           s.get("unit")) for s in samples},
                         {("mock/energy/", 3, 0.75, "milliJoules"), ("", None, None, None)})
        self.assertEqual(samples[-1]["comm"], workload.name)


if __name__ == "__main__":
    main()
