#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Units and scales of event aliases

shelldir=$(dirname "$0")
# shellcheck source=lib/setup_python.sh
. "${shelldir}"/lib/setup_python.sh

exec "$PYTHON" -B "${shelldir}"/lib/alias_units_test.py
