# SPDX-License-Identifier: GPL-2.0
# A benchmark, not a test: it has no verdict.
TEST_GEN_PROGS_EXTENDED := cputime_bench

CFLAGS += -Wall -O2 $(KHDR_INCLUDES)
LDLIBS += -pthread
LOCAL_HDRS += bench.h $(wildcard ../cputime_*.h)

include ../../lib.mk

$(OUTPUT)/cputime_bench: benchmarks.c meter.c trace.c
