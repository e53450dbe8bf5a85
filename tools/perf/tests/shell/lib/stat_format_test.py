# SPDX-License-Identifier: GPL-2.0
"""Check perf stat's formats on chosen counts, which it reads from a made-up recording."""

import codecs
import os
import random
import shutil
import struct
import subprocess
import unittest
from fractions import Fraction

from perf_unittest import PERF_TYPE_SOFTWARE, PerfTest, main, parse_csv, parse_json_lines

HEADER_ATTR, THREAD_MAP, CPU_MAP, STAT_CONFIG, STAT, STAT_ROUND, EVENT_UPDATE = (
    64, 73, 74, 75, 76, 77, 78)
UPDATE_UNIT, UPDATE_SCALE, UPDATE_NAME = 0, 1, 2
AGGR_GLOBAL, AGGR_THREAD = 1, 7
PID = 42
RAPL_SCALE = 2.3283064365386962890625e-10

codecs.register_error("each_byte", lambda error: ("\ufffd", error.start + 1))


def record(kind, payload):
    payload += bytes(-len(payload) % 8)
    return struct.pack("=IHH", kind, 0, 8 + len(payload)) + payload


def event(count=1, scale=1.0, unit=b"", name=b"ev", enabled=1000, running=1000):
    return count, scale, unit, name, enabled, running


def recording(events, comm=None):
    """What 'perf stat record -o -' writes; with a comm, for --per-thread."""
    attr = struct.pack("=IIQ", PERF_TYPE_SOFTWARE, 64, 2).ljust(64, b"\0")
    data = struct.pack("=QQ", 0x32454C4946524550, 16)
    for ident, (_, scale, unit, name, _, _) in enumerate(events, 1):
        data += record(HEADER_ATTR, attr + struct.pack("=Q", ident))
        data += record(EVENT_UPDATE, struct.pack("=QQ", UPDATE_UNIT, ident) + unit + b"\0")
        data += record(EVENT_UPDATE, struct.pack("=QQd", UPDATE_SCALE, ident, scale))
        data += record(EVENT_UPDATE, struct.pack("=QQ", UPDATE_NAME, ident) + name + b"\0")
    data += record(THREAD_MAP, struct.pack("=QQ16s", 1, PID, comm or b""))
    data += record(CPU_MAP, struct.pack("=HHh", 0, 1, -1))
    data += record(STAT_CONFIG, struct.pack("=QQQQQ", 2, 0, AGGR_THREAD if comm else AGGR_GLOBAL,
                                            2, 0))
    for ident, (count, _, _, _, enabled, running) in enumerate(events, 1):
        data += record(STAT, struct.pack("=QiIQQQ", ident, -1, 0, count, enabled, running))
    return data + record(STAT_ROUND, struct.pack("=QQ", 1, 10**9))


class StatFormat(PerfTest):
    def report(self, option, events, comm=None):
        return self.stat(option, "report", "-i", "-", stdin=recording(events, comm))

    def table_values(self, events, option="--no-big-num"):
        lines = self.report(option, events).splitlines()
        return [line.split()[0] for line in lines if "ev" in line.split()]

    def test_digits(self):
        for count, scale, table, in_csv, in_json in [
            (6000, 1, "6000", "6000", "6000.000000"),
            (0, 1e-6, "0.00", "0.00", "0.000000"),
            (5, 0.5, "2.50", "2.50", "2.500000"),
            (1523456, 1e-6, "1.52", "1.523456", "1.523456"),
            (60, RAPL_SCALE, "0.000000014", *["0.0000000139698386192322"] * 2),
            (2**53 + 1, 1, *["9007199254740993"] * 2, "9007199254740993.000000"),
            (2**53 + 1, 3, *["27021597764222979"] * 2, "27021597764222979.000000"),
            (2**63, 4, *["36893488147419103232"] * 2, "36893488147419103232.000000"),
        ]:
            with self.subTest(count=count, scale=scale):
                events = [event(count, scale)]
                self.assertEqual(self.table_values(events), [table])
                self.assertEqual(parse_csv(self.report("-x,", events))[0][0], in_csv)
                self.assertEqual(parse_json_lines(self.report("-j", events))[0]["counter-value"],
                                 in_json)

    def test_running_percentage(self):
        events = [event(enabled=3000, running=2000)]
        self.assertEqual(parse_csv(self.report("-x,", events))[0][4], "66.67")
        self.assertEqual(parse_json_lines(self.report("-j", events))[0]["pcnt-running"], 66.67)

    def test_only_what_needs_it_is_quoted(self):
        events = [event(unit=b"a b", name=b"cpu/event=1,umask=2/")]
        self.assertEqual(self.report("-x,", events), '1,a b,"cpu/event=1,umask=2/",1000,100.00,,\n')
        self.assertEqual(self.report("-x;", events), "1;a b;cpu/event=1,umask=2/;1000;100.00;;\n")

    def test_name_cut_inside_a_character(self):
        row, = parse_json_lines(self.report("-j", [event()], comm='a"bé€'.encode()[:-2]))
        self.assertEqual(row["thread"], f'a"bé\ufffd-{PID}')

    def use_german_locale(self):
        self.env["LC_ALL"] = "de_DE"
        if subprocess.run(["locale", "decimal_point"], env=self.env, capture_output=True,
                          check=False).stdout == b",\n":
            return
        if subprocess.run(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", self.dir / "de_DE"],
                          capture_output=True, check=False).returncode:
            self.skipTest("localedef cannot build de_DE")
        self.env["LOCPATH"] = str(self.dir)

    @unittest.skipUnless(shutil.which("localedef"), "no localedef")
    def test_decimal_comma_locale(self):
        events = [event(1234567, 0.5, enabled=3000, running=2000)]
        in_c = [self.report(option, events) for option in ("-x,", "-j")]

        self.use_german_locale()
        self.assertEqual(self.table_values(events, "--big-num"), ["617.283,50"])
        self.assertEqual([self.report(option, events) for option in ("-x,", "-j")], in_c)

    def test_metric_only_columns(self):
        self.require_counting("-a")
        for option, heading, value in [("--per-node", "node", "N"),
                                       ("--for-each-cgroup=/", "cgroup", "/")]:
            with self.subTest(option):
                args = ["-a", option, "-x,", "--metric-only", "-M", "page_faults_per_second"]
                if self.run_perf("stat", "-a", option, "-e", "page-faults", "true").returncode:
                    self.skipTest(f"{option} does not work here")
                # Without NUMA there is a warning, and the node is -1.
                header, row = parse_csv(self.stat(*args, "true"))[-2:]
                self.assertEqual(len(header), len(row))
                self.assertRegex(row[header.index(heading)], f"^{value}-?[0-9]*$")
                self.assertIn("page_faults_per_second", header[-2])
                self.assertRegex(row[-2], "^[0-9.]*$")

    def check_value(self, text, count, scale):
        exact = count * Fraction(scale)
        self.assertRegex(text, r"^[0-9]+(\.[0-9]+)?$")
        if scale.is_integer() and exact < 2**64:
            self.assertEqual(Fraction(text), exact)
        else:
            self.assertLessEqual(abs(Fraction(text) - exact), exact / 10**14, (count, scale))

    def test_any_scale_unit_and_name(self):
        seed = int(os.environ.get("PERF_TEST_SEED", 1))
        rng = random.Random(seed)
        pieces = [bytes([byte]) for byte in b'ab1 ,;:"\'\\/%{}#\t\r\n\x01\x7f\x80\xc3\xff']
        pieces += ["é".encode(), "€".encode(), "😀".encode(), b"\xed\xa0\x80", b"\xc0\xaf"]

        def text(most):
            return b"".join(rng.choices(pieces, k=rng.randint(1, 8)))[:most]

        def scale():
            return float(rng.choice([1, rng.randint(2, 10**6), 2.0**rng.randint(-40, 40),
                                     10.0**rng.randint(-15, 15), 10**rng.uniform(-20, 20)]))

        for sep in ",;:\t " * 2:
            comm = text(15)
            thread = comm + b"-%d" % PID
            events = [event(rng.getrandbits(rng.randint(1, 64)), scale(), text(31), text(64))
                      for _ in range(50)]

            with self.subTest("JSON", seed=seed):
                rows = parse_json_lines(self.report("-j", events, comm))
                self.assertEqual(len(rows), len(events))
                for row, (count, factor, unit, name, _, _) in zip(rows, events):
                    self.assertEqual([row["thread"], row["unit"], row["event"]],
                                     [s.decode(errors="each_byte") for s in (thread, unit, name)])
                    self.check_value(row["counter-value"], count, factor)

            # CSV and the table have no encoding of their own: bytes pass through.
            with self.subTest("CSV", seed=seed, sep=sep):
                output = self.perf("stat", "-x", sep, "report", "-i", "-",
                                   stdin=recording(events, comm)).stderr
                rows = parse_csv(output.decode("latin-1"), sep)
                self.assertEqual([len(row) for row in rows], [8] * len(events))
                for row, (count, factor, unit, name, _, _) in zip(rows, events):
                    self.assertEqual([row[i].encode("latin-1") for i in (0, 2, 3)],
                                     [thread, unit, name])
                    self.check_value(row[1], count, factor)

            with self.subTest("table", seed=seed):
                values = self.table_values([event(*ev[:2]) for ev in events])
                self.assertEqual(len(values), len(events))
                for value, (count, factor, *_) in zip(values, events):
                    exact = count * Fraction(factor)
                    rounding = exact if exact < Fraction(1, 100) else 1
                    self.assertLessEqual(abs(Fraction(value) - exact),
                                         Fraction(rounding, 200) + exact / 10**15, (count, factor))


if __name__ == "__main__":
    main()
