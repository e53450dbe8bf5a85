#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Spend each second 40% in user mode, 20% in the kernel and 40% asleep."""
import time

buffer = bytearray(1 << 20)
start = time.monotonic()
print(flush=True)
with open("/dev/zero", "rb", buffering=0) as zero:
    while True:
        while time.monotonic() < start + 0.4:
            pass
        while time.monotonic() < start + 0.6:
            zero.readinto(buffer)
        start += 1
        time.sleep(max(0, start - time.monotonic()))
