#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat digits, quoting and locale

shelldir=$(dirname "$0")
# shellcheck source=lib/setup_python.sh
. "${shelldir}"/lib/setup_python.sh

exec "$PYTHON" -B "${shelldir}"/lib/stat_format_test.py
