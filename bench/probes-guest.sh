#!/usr/bin/env bash
# Usage, in the guest: probes-guest.sh
# What the probes add to registering one page on Soft-RoCE, and to deregistering it.
set -euo pipefail
# shellcheck source=tests/lab/helpers.sh
. "$LAB/helpers.sh"

# median COLUMN FILE
median() {
	cut -d ' ' -f "$1" "$2" | sort -n | sed -n 3p
}

# compare COLUMN NAME
compare() {
	awk -v name="$2" -v off="$(median "$1" off)" -v on="$(median "$1" on)" 'BEGIN {
		printf "%s: %.0f us without probes, %.0f us with them: %.2f times as long\n",
			name, off / 1000, on / 1000, on / off }'
}

rxe_up
mkdir /run/bench && cd /run/bench
for _ in 1 2 3 4 5; do
	hold_regions time 1000 >>off
	rdmatrace record --only probes -- sh -c 'hold_regions time 1000 >>on' >log 2>&1 ||
		{ cat log >&2 && exit 1; }
done
compare 1 ibv_reg_mr
compare 2 ibv_dereg_mr
