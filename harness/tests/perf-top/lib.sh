# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Reading the tables of perf stat --top and mpstat. A guest prints "== NAME" before each section.
. "$(dirname "${BASH_SOURCE[0]}")/../perf-test/lib.sh"

# measure SCRIPT: run that file of this folder in a guest, and keep what it prints.
measure() { guest "exec 2>&1; $(<"$HARNESS/tests/perf-top/$1")" 2>&1 | tee -a "$TMP/sections"; }

# section NAME
section() { awk -v name="$1" '$1 == "==" { inside = $2 == name; next } inside' "$TMP/sections"; }

# cells NAME: the last table of a section, as lines of "ROW COLUMN VALUE".
cells() {
	section "$1" | awk '
		/%usr/ { columns = split($0, heading); table = ""; next }
		NF == columns {
			row = heading[NF] ~ /%|MHz/ ? (heading[1] == "CPU" ? $1 : $2) : $NF
			for (i = 1; i <= NF; i++)
				if (heading[i] ~ /%|MHz/)
					table = table row " " heading[i] " " $i "\n"
		}
		END { printf "%s", table }'
}

# cell NAME ROW COLUMN
cell() { cells "$1" | awk -v row="$2" -v column="$3" '$1 "" == row && $2 == column { print $3 }'; }

# rows NAME
rows() { cells "$1" | awk '$2 == "%usr" { print $1 }' | paste -sd' '; }

# between VALUE LOW HIGH: the bounds may be arithmetic.
between() {
	[[ $1 =~ ^[0-9.]+$ ]] || die "'$1' is no number"
	awk "BEGIN { exit !($2 <= $1 && $1 <= $3) }" || die "$1 is not between $2 and $3"
}

# near VALUE EXPECTED TOLERANCE
near() { between "$1" "$2 - $3" "$2 + $3"; }

# adds_up NAME: the shares in each row that has any make 100, give or take their rounding.
adds_up() {
	cells "$1" | awk '$2 ~ /^%[a-z]/ && $3 != "-" { sum[$1] += $3 }
		END {
			for (row in sum) {
				rows++
				if (sum[row] < 99.9 || sum[row] > 100.1) { print row, sum[row]; exit 1 }
			}
			exit !rows
		}'
}

# fits NAME: no line of the section's tables is wider than 100.
fits() { same "$(section "$1" | grep -E '%usr|\.[0-9]{2}' | awk 'length > 100')" ''; }
