#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Units and scales in recordings

shelldir=$(dirname "$0")
# shellcheck source=lib/setup_python.sh
. "${shelldir}"/lib/setup_python.sh

exec "$PYTHON" -B "${shelldir}"/lib/recorded_units_test.py
