#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# A realistic workload for the guest: compile, archive and compress a small library.
set -e
cd /tmp
cc -O2 -I"$SRC/tools/include" -c "$SRC/tools/lib/ctype.c" "$SRC/tools/lib/list_sort.c"
ar rcs lib.a ctype.o list_sort.o
tar -czf lib.tar.gz lib.a
rm ctype.o list_sort.o lib.a lib.tar.gz
