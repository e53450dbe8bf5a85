// SPDX-License-Identifier: GPL-2.0
/*
 * Landmarks for a debugger that follows single operations. They are in a file
 * of their own so that they are not inlined, and differ so as not to be merged.
 */
#include "bench.h"

char trace_label[TRACE_LABEL_SIZE];

void trace_begin(void)
{
	asm volatile("/* begin */");
}

void trace_mark(void)
{
	asm volatile("/* mark */");
}

void trace_end(void)
{
	asm volatile("/* end */");
}
