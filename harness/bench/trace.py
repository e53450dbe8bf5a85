#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Boot a guest that runs "cputime_bench -t", and trace the operations that it marks.

QEMU's gdb stub stops the guest around them, and QEMU logs every instruction in
between. The benchmark's rows are passed on with what one operation executed.
"""
import argparse
import bisect
import os
import re
import socket
import struct
import subprocess
import sys
import tempfile
import threading
from collections import Counter
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

# What an emulator weighs at one instruction, although it costs far more.
COSTLY = {
    "x86_64": {"clocks": r"rdtscp?\b", "locked": r"lock |xchg.*\(", "MSRs": r"rdmsr"},
    "arm64": {"clocks": r"mrs .*cnt[vp]ct", "locked": r"stl?x[rp]|cas|swp|(ld|st)(add|set|clr)"},
    "arm": {"clocks": r"mrrc .*c14", "locked": r"strex"},
}
KERNEL_START = {"x86_64": 1 << 63, "arm64": 1 << 63, "arm": 0xBF000000}


class Instruction(NamedTuple):
    address: int
    text: str


class Stub:
    """As much of gdb's remote protocol as is needed. Raises EOFError once QEMU ends."""

    def __init__(self, connection: socket.socket) -> None:
        self.connection = connection
        self.received = b""

    def receive(self) -> str:
        while not (packet := re.search(rb"\$([^#]*)#..", self.received)):
            data = self.connection.recv(65536)
            if not data:
                raise EOFError
            self.received += data
        self.received = self.received[packet.end():]
        if packet[1].startswith(b"W"):
            raise EOFError
        self.connection.sendall(b"+")
        return packet[1].decode()

    def ask(self, request: str) -> str:
        self.connection.sendall(f"${request}#{sum(request.encode()) % 256:02x}".encode())
        return self.receive()

    def monitor(self, command: str) -> None:
        reply = self.ask("qRcmd," + command.encode().hex())
        if reply != "OK":
            raise RuntimeError(f"QEMU refused '{command}': {bytes.fromhex(reply[1:]).decode()}")

    def run_to(self, address: int) -> None:
        self.ask(f"Z0,{address:x},2")
        self.ask("c")
        self.ask(f"z0,{address:x},2")

    def read(self, start: int, end: int) -> bytes:
        return b"".join(bytes.fromhex(self.ask(f"m{at:x},{min(1024, end - at):x}"))
                        for at in range(start, end, 1024))


class Symbols:
    def __init__(self, listing: str) -> None:
        rows = sorted((int(row[0], 16), row[2])
                      for row in map(str.split, listing.splitlines()) if len(row) == 3)
        self.addresses = [address for address, _ in rows]
        self.names = [name for _, name in rows]
        self.by_name = dict(zip(self.names, self.addresses))

    def name_at(self, address: int) -> str:
        return self.names[bisect.bisect(self.addresses, address) - 1]


def parse_log(log: Path) -> list[Instruction]:
    texts: dict[int, str] = {}
    executed: list[Instruction] = []
    with log.open() as lines:
        for line in lines:
            if line.startswith("Trace"):
                address = int(line.split("/")[1], 16)
                executed.append(Instruction(address, texts.get(address, "?")))
            elif match := re.match(r"0x(\w+): +(?:[0-9a-f]{2,8} )+ +(\S.*)", line):
                texts[int(match[1], 16)] = " ".join(match[2].split())
            elif line.startswith(("Stopped execution", "cpu_io_recompile")):
                executed.pop()  # It did not run, and will be logged again.
    return executed


class Tracer:
    def __init__(self, arch: str, program: Path, system_map: Path, profiles: Path) -> None:
        self.arch = arch
        self.program = Symbols(subprocess.check_output(["nm", program], text=True)).by_name
        for function in "trace_begin", "trace_mark", "trace_end":
            self.program[function] &= ~int(arch == "arm")  # The Thumb bit.
        self.kernel = Symbols(system_map.read_text())
        self.profiles = profiles
        self.hooks: set[int] = set()
        self.typical: dict[str, list[Instruction]] = {}

    def find_hooks(self, stub: Stub) -> set[int]:
        """The addresses of the tracker's jump labels."""
        symbols = self.kernel.by_name
        stub.run_to(symbols["kernel_execve"])  # On ARM, only kernel mode can read the table.
        start, key = symbols["__start___jump_table"], symbols.get("microstate_key")
        table = stub.read(start, symbols["__stop___jump_table"])
        if self.arch == "arm":
            entries = [(code, owner) for code, _, owner in struct.iter_unpack("<III", table)]
        else:
            entries = [(start + 16 * i + code, start + 16 * i + 8 + owner)
                       for i, (code, _, owner) in enumerate(struct.iter_unpack("<iiq", table))]
        return {code for code, owner in entries if owner & ~3 == key}

    def trace_next(self, stub: Stub, log: Path) -> None:
        stub.run_to(self.program["trace_begin"])
        at = self.program["trace_label"]
        # Another program can have code at that address.
        if stub.ask(f"m{at:x},6") != b"trace ".hex():
            stub.ask("s")
            return
        label = "_".join(stub.read(at, at + 128).split(b"\0")[0].decode().split()[1:])

        for command in (f"logfile {log}", "singlestep on", "log in_asm,exec,nochain"):
            stub.monitor(command)
        stub.run_to(self.program["trace_end"])
        for command in ("log none", "singlestep off"):
            stub.monitor(command)

        trace = parse_log(log)
        log.unlink()
        marks = [i for i, step in enumerate(trace) if step.address == self.program["trace_mark"]]
        # A tick lengthens an operation, and a lucky wakeup shortens one.
        operations = sorted((trace[a:b] for a, b in pairwise(marks)), key=len)
        self.typical[label] = operations[(len(operations) - 1) // 2]

    def accept_idle_counters(self, stub: Stub) -> None:
        """QEMU's APERF and MPERF read 0, for which the driver would reject them."""
        stub.run_to(self.kernel.by_name["aperfmperf_pmu_init"])
        stub.run_to(self.kernel.by_name["perf_msr_probe"])
        rax_rbx_rcx = stub.ask("g")[:48]
        stub.ask("G" + rax_rbx_rcx + struct.pack("<Q", True).hex())  # rdx: the argument "zero"

    def serve(self, listener: socket.socket, log: Path) -> None:
        # If this thread fails, closing the connection alone would leave the guest stopped.
        with listener.accept()[0] as connection:
            try:
                stub = Stub(connection)
                if "setcpuid=aperfmperf" in os.getenv("APPEND", ""):
                    self.accept_idle_counters(stub)
                self.hooks = self.find_hooks(stub)
                while True:
                    self.trace_next(stub, log)
            except (EOFError, ConnectionError):
                pass
            except Exception:
                connection.sendall(b"$k#6b")
                raise

    def function_at(self, address: int) -> str:
        return self.kernel.name_at(address) if address >= KERNEL_START[self.arch] else "[user]"

    def write_profile(self, label: str, trace: list[Instruction]) -> None:
        functions = [self.function_at(step.address) for step in trace]
        stem = f"{self.profiles}/{label.replace('/', '-')}"
        Path(f"{stem}.profile").write_text(
            "".join(f"{count:7} {name}\n" for name, count in Counter(functions).most_common()))
        Path(f"{stem}.trace").write_text(
            "".join(f"{step.address:x} {name:32} {step.text}\n" for step, name in zip(trace, functions)))

    def columns(self, row: str) -> list[object]:
        if row.startswith("# benchmark"):
            return ["traced", "hooks", *COSTLY[self.arch]]
        label = "_".join(row.split()[:3])
        if not (trace := self.typical.pop(label, None)):
            return []
        self.write_profile(label, trace)
        kernel = [step for step in trace if step.address >= KERNEL_START[self.arch]]
        return [len(trace), sum(step.address in self.hooks for step in kernel),
                *(sum(bool(re.match(pattern, step.text)) for step in kernel)
                  for pattern in COSTLY[self.arch].values())]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("arch", choices=COSTLY)
    parser.add_argument("program", type=Path)
    parser.add_argument("system_map", type=Path)
    parser.add_argument("profiles", type=Path, help="the folder for profiles and traces")
    parser.add_argument("boot", nargs="+", help="boot.sh and its command")
    args = parser.parse_args()
    tracer = Tracer(args.arch, args.program, args.system_map, args.profiles)

    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as listener:
        listener.bind(f"{folder}/gdb")
        listener.listen()
        threading.Thread(target=tracer.serve, args=(listener, Path(folder, "log")), daemon=True).start()
        qemu_args = f"-S -chardev socket,id=gdb,path={folder}/gdb -gdb chardev:gdb"
        environment = os.environ | {"QEMU_ARGS": f"{os.getenv('QEMU_ARGS', '')} {qemu_args}"}

        with subprocess.Popen(args.boot, env=environment, stdout=subprocess.PIPE, text=True) as guest:
            for row in guest.stdout:
                print(row.rstrip() + "".join(f" {value:>7}" for value in tracer.columns(row)), flush=True)
        return guest.returncode


if __name__ == "__main__":
    sys.exit(main())
