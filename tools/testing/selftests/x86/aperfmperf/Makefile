# SPDX-License-Identifier: GPL-2.0
ARCH ?= $(shell uname -m)

ifneq ($(filter x86 x86_64,$(ARCH)),)
TEST_GEN_PROGS := aperfmperf_test
TEST_PROGS := aperfmperf_nested.sh
endif

CFLAGS += -Wall -O2 $(KHDR_INCLUDES)
# The nested guest has no libraries.
LDLIBS += -static
LOCAL_HDRS += aperfmperf_test.h ../../nested/nested.h

include ../../lib.mk
