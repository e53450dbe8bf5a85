#!/bin/bash
# perf stat digits, quoting and locale
# SPDX-License-Identifier: GPL-2.0

shelldir=$(dirname "$0")
# shellcheck source=lib/setup_python.sh
. "${shelldir}"/lib/setup_python.sh

exec "$PYTHON" -B "${shelldir}"/lib/stat_format_test.py
