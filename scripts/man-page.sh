#!/usr/bin/env bash
# Usage: man-page.sh PROGRAM TEMPLATE OUTPUT
# Fills the template's @NAME@ lines from the program's own help, so that the two cannot differ.
set -euo pipefail

program=$1 template=$2 output=$3
help=$("$program" --help)
version=$("$program" --version)

to_roff() {
	awk -f "$(dirname "$0")/help-to-roff.awk"
}

# The lines under one heading of `rdmatrace --help`.
section() {
	awk -v heading="$1:" '/^[^ ]/ { inside = $0 == heading; next } inside' <<<"$help"
}

description() {
	sed -e '1,/^$/d' -e '/^Commands:$/,$d' <<<"$help" | to_roff
}

commands() {
	local name
	section Commands | awk '/^  [^ ]/ { print $1 }' | while read -r name; do
		echo ".SS $name"
		"$program" "$name" --help </dev/null | to_roff
	done
}

rules() {
	"$program" rules | sed -E 's/^ *([^ ]+) +([^ ]+) +/  \1 (\2)  /' | to_roff
}

while IFS= read -r line; do
	case $line in
	@DESCRIPTION@) description ;;
	@OPTIONS@) section Options | to_roff ;;
	@COMMANDS@) commands ;;
	@RULES@) rules ;;
	@EXIT_STATUS@) section "Exit status" | to_roff ;;
	@EXAMPLES@) section Examples | to_roff ;;
	*) printf '%s\n' "${line//@VERSION@/$version}" ;;
	esac
done <"$template" >"$output.tmp"
mv "$output.tmp" "$output"
