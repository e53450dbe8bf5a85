# SPDX-License-Identifier: GPL-2.0
# No tests: those in other folders run their guests with this monitor.
ARCH ?= $(shell uname -m)

ifneq ($(filter x86 x86_64,$(ARCH)),)
TEST_GEN_PROGS_EXTENDED := nested_vmm
endif

CFLAGS += -Wall -O2 $(KHDR_INCLUDES)
# It is also the guest's init.
LDLIBS += -static -pthread
LOCAL_HDRS += nested.h vmm.h

include ../lib.mk

$(OUTPUT)/nested_vmm: acpi.c boot.c counters.c init.c steal.c tcg.c
