#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# In the guest: the CPU time of perf beside upstream's perf and beside mpstat.
set -euo pipefail
shopt -s inherit_errexit

cpu_time() { cputime_bench -m none -r 1 -c "exec $1 >/dev/null 2>&1" command | awk '!/^#/ { printf "%.0f", $4 }'; }

row() { printf '%-52s %12s\n' "$1" "$2"; }

# per_interval COMMAND: its last argument is to be the number of intervals.
per_interval() {
	local one eleven
	one=$(cpu_time "$1 1")
	eleven=$(cpu_time "$1 11")
	row "$1 1" "$one"
	row "  each further interval" $(((eleven - one) / 10))
}

row "# command" inst
per_interval "mpstat -P ALL 1"
per_interval "perf stat --top --interval-count"
per_interval "perf stat --top=procstat --interval-count"
for arguments in --version list "stat -e task-clock true" "stat true"; do
	for perf in stock-perf perf; do
		time=$(cpu_time "$perf $arguments")
		row "$perf $arguments" "$time"
	done
done
