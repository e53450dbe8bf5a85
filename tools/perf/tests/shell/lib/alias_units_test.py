# SPDX-License-Identifier: GPL-2.0
"""Check how the aliases of a mock PMU are parsed, listed and counted."""

import json
import os
import random
import re

from perf_unittest import CPU_CLOCK, PAGE_FAULTS, PerfTest, alias, main, parse_csv


class AliasTest(PerfTest):
    def setUp(self):
        super().setUp()
        self.mock_pmu("software", {})

    def refusal(self, event):
        result = self.run_perf("stat", "-e", event, "touch", "started")
        self.assertNotEqual(result.returncode, 0, event)
        self.assertFalse((self.dir / "started").exists())
        return result.stderr.decode()

    def rows(self, *args):
        return parse_csv(self.stat("-x,", *args))


class Parsing(AliasTest):
    def attr(self, event, command="stat"):
        """The attribute that perf tries to open, whether or not it may."""
        log = self.run_perf(command, "-vv", "-e", event, "true").stderr.decode()
        self.assertIn("perf_event_attr:", log)
        return log.split("perf_event_attr:")[1].split("sys_perf_event_open")[0]

    def config(self, event):
        found = re.search(r"^ *config +(\w+)", self.attr(event), re.M)
        return int(found[1], 0) if found else 0

    def test_invalid_files(self):
        cases = [("scale", text) for text in ("abc", "0", "0,5", "1/1024", "nan", "inf", "-1", "")]
        cases += [("unit", "u" * 32), ("per-pkg", "yes"), ("snapshot", "2")]
        for i, (suffix, text) in enumerate(cases):
            self.mock_pmu("mock", {f"e{i}": PAGE_FAULTS, f"e{i}.{suffix}": text})
        listing = self.perf("list", "--unit", "mock")

        for i, (suffix, text) in enumerate(cases):
            with self.subTest(suffix=suffix, text=text):
                message = f"/mock/events/e{i}.{suffix}: '{text}' is "
                self.assertIn(message, self.refusal(f"mock/e{i}/"))
                self.assertIn(message, listing.stderr.decode())
                self.assertIn(f"mock/e{i}/", listing.stdout.decode())

    def test_invalid_file_spoils_a_wildcard(self):
        self.mock_pmu("mock_0", {**alias("first", scale="x"), **alias("last")})
        self.mock_pmu("mock_1", {**alias("first"), **alias("last", scale="x")})
        self.assertIn("mock_0/events/first.scale", self.refusal("mock/first/"))
        self.assertIn("mock_1/events/last.scale", self.refusal("last"))

    def test_two_aliases(self):
        self.mock_pmu("mock", {**alias("plain"), **alias("same"), **alias("other", "event=1"),
                               **alias("kib", unit="KiB"), **alias("four", scale="4")})
        self.assertEqual(self.config("mock/plain,same/"), 2)
        self.assertEqual(self.config("mock/plain,other,event=4/"), 4)
        self.assertIn("unit or scale twice", self.refusal("mock/kib,four/"))
        self.assertIn("event=0x2 and event=0x1", self.refusal("mock/plain,other/"))

        self.require_counting()
        self.assertEqual([row[1] for row in self.rows("-e", "mock/kib,plain/,mock/plain,kib/",
                                                      "true")], ["KiB", "KiB"])

    def test_term_overrides_alias(self):
        self.mock_pmu("mock", {**alias("field"), **alias("word", "config=0x102"),
                               **alias("rate", PAGE_FAULTS + ",period=1000")})
        (self.dir / "sys/bus/event_source/devices/mock/format/low").write_text("config:0-7\n")
        for terms, config in [("field,event=1", 1), ("event=1,field", 1), ("field,config=1", 1),
                              ("config=1,word", 1), ("word,low=1", 0x101), ("field,event=0", 0)]:
            with self.subTest(terms):
                self.assertEqual(self.config(f"mock/{terms}/"), config)
        self.assertRegex(self.attr("mock/period=7,rate/", "record"), r"sample_freq } +7\n")


class Listing(AliasTest):
    def test_text(self):
        rapl = "2.3283064365386962890625e-10"
        self.mock_pmu("mock", {**alias("energy", scale=rapl, unit="Joules"),
                               **alias("lines", unit="64B"), **alias("plain")})
        for options in ([], ["-v"], ["--details"]):
            with self.subTest(options):
                text = self.perf("list", *options, "--unit", "mock").stdout.decode()
                self.assertEqual(re.findall(r"mock/(\w+)/.*\n *\[One count is (.*)\]", text),
                                 [("energy", "2.3283064365386963E-10 Joules"), ("lines", "1 64B")])
        self.assertNotIn(b"One count", self.perf("list", "--no-desc", "--unit", "mock").stdout)

    def test_any_scale_and_unit_in_json(self):
        seed = int(os.environ.get("PERF_TEST_SEED", 1))
        rng = random.Random(seed)
        expected = {}
        for i in range(100):
            scale = rng.choice([2.0**rng.randint(-40, 40), 10**rng.uniform(-20, 20)])
            unit = "u" + "".join(rng.choices('a1 ,"\\/%\t\x01é€', k=rng.randint(0, 10)))
            self.mock_pmu("mock", alias(f"e{i}", scale=repr(scale), unit=unit))
            expected[f"mock/e{i}/"] = (scale, unit)

        listed = {}
        for event in json.loads(self.perf("list", "-j").stdout):
            if event.get("Unit") == "mock":
                scale, unit = re.fullmatch("([^u]*)(.*)", event["ScaleUnit"]).groups()
                listed[event["EventName"]] = (float(scale), unit)
        self.assertEqual(listed, expected, f"seed {seed}")


class Counting(AliasTest):
    def test_wildcard_over_scales(self):
        self.require_counting("-a")
        for pmu, scale, unit in [("mock_0", "0.5", "B"), ("mock_1", "4", "KiB")]:
            self.mock_pmu(pmu, {**alias("mixed", CPU_CLOCK, scale=scale),
                                **alias("same", CPU_CLOCK, scale="2"),
                                **alias("units", CPU_CLOCK, unit=unit)}, cpumask="0")

        for repeat in (1, 3):
            log = self.stat("-v", "-x,", "-r", str(repeat), "-e", "mock/mixed/,mock/same/", "true")
            for name, scales in [("mixed", (0.5, 4)), ("same", (2, 2))]:
                with self.subTest(name, repeat=repeat):
                    # -v prints the raw count of each PMU and run, in either order of PMUs.
                    raw = [int(n) for n in re.findall(f"^mock/{name}/: ([0-9]+) ", log, re.M)]
                    self.assertEqual(len(raw), 2 * repeat)
                    sums = [(a * sum(raw[0::2]) + b * sum(raw[1::2])) / repeat
                            for a, b in (scales, scales[::-1])]
                    shown, = re.findall(f"^([0-9.]+),,mock/{name}/,", log, re.M)
                    self.assertLess(min(abs(float(shown) - total) for total in sums), 2.5)

        self.assertCountEqual([row[1] for row in self.rows("-e", "mock/units/", "true")],
                              ["B", "KiB"])

    def test_per_package(self):
        self.require_counting("-a")
        self.mock_pmu("mock", {**alias("pkg", CPU_CLOCK, per_pkg="1"),
                               **alias("each", CPU_CLOCK, per_pkg="0")})
        rows = self.rows("-a", "--per-die", "-e", "mock/pkg/,mock/each/", "true")
        for row in rows[0::2]:
            self.assertEqual(row[1], "1")
            self.assertRegex(row[2], "^[1-9][0-9]*$")
        self.assertEqual(sum(int(row[1]) for row in rows[1::2]), os.sysconf("SC_NPROCESSORS_ONLN"))

    def test_snapshot_in_summary(self):
        self.require_counting("-a")
        self.mock_pmu("mock", alias("level", CPU_CLOCK, snapshot="1"))
        *_, last, summary = self.rows("-a", "-I", "10", "--interval-count", "2", "--summary",
                                      "-e", "mock/level/")
        self.assertRegex(last[1], "^[1-9][0-9]*$")
        self.assertEqual(summary[:2], ["summary", last[1]])


if __name__ == "__main__":
    main()
