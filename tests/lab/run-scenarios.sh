#!/usr/bin/env bash
# Usage, in the guest: run-scenarios.sh NAME...
# Runs each /results/NAME/script in an empty folder in memory, for at most the seconds in the
# `time-limit` beside it. Then moves what it left there to /results/NAME, with its output as `log`
# and its exit status as `status`.
set -u

# With libraries at new addresses, QEMU translates them anew for every process.
echo 0 >/proc/sys/kernel/randomize_va_space

for name; do
	folder=/run/scenarios/$name
	mkdir -p "$folder" && chmod 777 "$folder" && cd "$folder" || exit
	started=$SECONDS
	echo "<4>lab: $name" >/dev/kmsg
	# shellcheck disable=SC2016
	timeout -k 5 "$(<"/results/$name/time-limit")" bash -Eeuo pipefail -c \
		'trap "echo \"line \$LINENO failed: \$BASH_COMMAND\" >&2" ERR; . "$LAB/helpers.sh"; . "$0"' \
		"/results/$name/script" >>log 2>&1
	status=$?
	echo "$status" >status
	cd / && cp -rx "$folder/." "/results/$name/" && rm -rf --one-file-system "$folder"
	echo "lab $KERNEL: $name: status $status, $((SECONDS - started)) s"
done
