#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Set the tables that bench.sh left in a folder beside the project's targets."""
import sys
from pathlib import Path

Row = dict[str, float]


def load(folder: Path) -> dict[tuple[str, str, str], Row]:
    rows = {}
    for table in folder.glob("*/table"):
        columns: list[str] = []
        for line in table.read_text().splitlines():
            words = line.split()
            if line.startswith("# benchmark"):
                columns = words[4:]
            elif columns and not line.startswith("#"):
                rows[table.parent.name, words[0], words[2]] = dict(zip(columns, map(float, words[3:])))
    return rows


def show(work: str, cost: float, limit: float, source: str) -> None:
    print(f"{work:50} {cost:8.0f} {limit:8.0f}  {'met' if cost <= limit else 'MISSED':7} {source}")


def report(rows: dict[tuple[str, str, str], Row]) -> None:
    def added(table: str, benchmark: str, meter: str, column: str = "traced") -> float:
        return rows[table, benchmark, meter][column] - rows[table, benchmark, "none"][column]

    plain = rows["plain", "syscall", "none"]
    hooks = plain["hooks"]
    nohz = rows["nohz", "syscall-nohz", "none"]["traced"] - plain["traced"]

    print(f"\n== Targets\n{'# work':50} {'cost':>8} {'limit':>8}")
    show("system call, no event: NOPs added", hooks, 2, "")
    show("system call of a bystander: added", added("plain", "syscall-bystander", "microstate") + hooks, 12, "")
    show("measured system call: added", added("plain", "syscall", "microstate") + hooks, nohz / 4,
         "a quarter of nohz_full")
    show("measured system call: clock reads", added("plain", "syscall", "microstate", "clocks"), 2, "")

    for source in "microstate", "procstat":
        show(f"pipe round trip, {source}: added", added("plain", "switch", source),
             added("plain", "switch", "task-clock"), "task-clock")
        for cpus, table in (2, "plain"), (16, "cpus-16"), (64, "cpus-64"):
            show(f"read {cpus} CPUs, {source}", rows[table, "read-cpus", source]["traced"],
                 rows[table, "read-cpus", "/proc/stat"]["traced"] / 2, "half of /proc/stat")
        for state in "idle", "busy", "nohz":
            show(f"IPIs in 20 reads, {state} CPU, {source}",
                 20 * rows["ipis", f"read-{state}", source]["IPIs"], 0, "")

    for benchmark in "switch", "read-self":
        ours, peer = (rows["aperfmperf", benchmark, meter] for meter in ("aperfmperf/0,1", "msr/1,2"))
        show(f"aperfmperf, {benchmark}", ours["traced"], peer["traced"], "msr")
        show(f"aperfmperf, {benchmark}: register reads", ours["MSRs"], peer["MSRs"], "msr")


if __name__ == "__main__":
    try:
        report(load(Path(sys.argv[1])))
    except KeyError as missing:
        sys.exit(f"error: the benchmark gave no figure for {missing}")
