#!/usr/bin/env bash
# Usage: build.sh SERIES
# Builds the lab's programs, and its modules for that kernel, and prints the folder that has them
# in bin/ and modules/. A program with a line "// Link with: FLAGS" gets those flags.
set -euo pipefail
shopt -s inherit_errexit nullglob

lab=$(dirname "$(realpath "$0")")
out=$(realpath -m "$lab/../../build/lab/built-$1")

build_programs() {
	local source program flags
	for source in "$lab"/programs/*.c; do
		program=$out/bin/$(basename "$source" .c)
		if [[ -e $program && -z $(find "$source" "$lab"/*/*.h -newer "$program") ]]; then
			continue
		fi
		read -ra flags <<<"$(sed -n 's|^// Link with: ||p' "$source")"
		cc -std=c11 -D_GNU_SOURCE -O1 -g -Wall -Wextra -Wconversion -Werror -I"$lab" \
			-I"$lab/../../include" -o "$program" "$source" "${flags[@]}"
	done
}

# Modules are cached beside the headers, under a digest of their sources.
build_modules() {
	local sources=("$lab"/modules/*) headers folder
	[[ ${#sources[@]} -gt 0 ]] || return 0
	headers=$("$lab/fetch.sh" headers "$1")
	folder=$headers/modules-$(cat "${sources[@]}" | sha256sum | cut -c 1-16)
	exec 8>"$folder.lock"
	flock 8
	if [[ ! -e $folder/done ]]; then
		mkdir -p "$folder"
		cp "${sources[@]}" "$folder"
		# Type information would take a vmlinux, which the headers lack.
		MAKEFLAGS='' make -s -j "$(nproc)" -C "$headers/build" M="$folder" \
			CONFIG_DEBUG_INFO_BTF_MODULES= modules
		touch "$folder/done"
	fi
	for module in "$folder"/*.ko; do
		cmp -s "$module" "$out/modules/${module##*/}" || cp "$module" "$out/modules/"
	done
}

mkdir -p "$out"/{bin,modules}
exec 9>"$out/lock"
flock 9
build_programs >&2
build_modules "$1" >&2
echo "$out"
