#!/usr/bin/env bash
# Usage: record.sh RELEASE_CHECKOUT RESULTS
# Makes this folder's recordings in RESULTS, with the build and the lab of the release's checkout.
set -euo pipefail

in_guest() {
	# shellcheck source=/dev/null
	. "$LAB/helpers.sh"
	rxe_up
	mkdir -m 777 /tmp/release
	cd /tmp/release
	cp /results/{verbs_mistakes,pincache} .
	as_nobody rdmatrace run -q -o run.dat -- ./verbs_mistakes stale-key
	as_nobody rdmatrace run -q --all -o run-all.dat -- ./verbs_mistakes none
	as_nobody rdmatrace run -q -o run-pincache.dat -- ./pincache leak
	rdmatrace record --only probes -o record-probes.dat -- bash -c \
		'./verbs_mistakes leak; ./verbs_mistakes rnr-exhausted'

	mkfifo ended
	rdmatrace run -q -o run-killed.dat -- \
		sh -c './verbs_mistakes out-of-range; echo $$ >ended; exec sleep 60' &
	local program
	program=$(<ended)
	sleep 5 # The recorder saves once a second.
	kill -KILL $!
	kill "$program"
	cp ./*.dat /results
}

results=$(realpath -m "$2")
mkdir -p "$results"
cd "$1"
# No path of the machine that builds them may reach a recorded stack.
build=(cc -D_GNU_SOURCE -O1 -g "-ffile-prefix-map=$PWD=/run/checkout" -Iinclude)
"${build[@]}" -Itests/lab tests/lab/programs/verbs_mistakes.c -libverbs -o "$results/verbs_mistakes"
"${build[@]}" examples/pincache.c build/librdmatrace-tracepoint.a -o "$results/pincache"
tests/lab/guest --results "$results" -- bash -euc "$(declare -f in_guest); in_guest"
