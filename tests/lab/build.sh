#!/usr/bin/env bash
# Usage: build.sh SERIES
# Builds the lab's programs, and its modules for that kernel, and prints the folder that has them
# in bin/ and modules/. docs/internals/lab.md says how a source asks for flags, and for more sources.
set -euo pipefail
shopt -s inherit_errexit nullglob

lab=$(dirname "$(realpath "$0")")
out=$(realpath -m "$lab/../../build/lab/built-$1")
# shellcheck source=tests/lab/cache.sh
. "$lab/cache.sh"

# is_fresh OUTPUT SOURCE...
is_fresh() {
	[[ -e $1 && -z $(find "${@:2}" "$lab"/{build.sh,rig,*/*.h} -newer "$1") ]]
}

# Prints what a source's own lines ask for.
flags_of() {
	local packages
	packages=$(sed -n 's|^// Packages: ||p' "$1")
	sed -n 's|^// Link with: ||p' "$1" | tr '\n' ' '
	[[ -z $packages ]] || xargs pkg-config --cflags --libs <<<"$packages"
}

compile() {
	(cd "$lab" && cc -std=c11 -D_GNU_SOURCE -O1 -g -Wall -Wextra -Wconversion -Werror -I"$lab" \
		-I"$lab/../../include" -o "$@")
}

build_programs() {
	local source program flags
	for source in "$lab"/programs/*.c; do
		program=$out/bin/$(basename "$source" .c)
		! is_fresh "$program" "$source" "${source%.c}"/* || continue
		read -ra flags <<<"$(flags_of "$source")"
		compile "$program" "$source" "${source%.c}"/*.c "${flags[@]}"
	done
}

# The loader orders a library's dependencies differently for each way of reaching it.
build_libraries() {
	local source name flags main=$lab/rig/library_main.c
	# shellcheck disable=SC2016 # The loader expands it.
	local beside=(-L"$out/bin" '-Wl,-rpath,$ORIGIN')
	for source in "$lab"/libraries/*.c; do
		name=$(basename "$source" .c)
		! is_fresh "$out/bin/$name-dlopened" "$source" || continue
		read -ra flags <<<"$(flags_of "$source")"
		compile "$out/bin/lib$name.so" -shared -fPIC "$source" "${flags[@]}"
		compile "$out/bin/$name-direct" "$main" "$source" "${flags[@]}"
		compile "$out/bin/$name-indirect" "$main" "${beside[@]}" -l"$name"
		compile "$out/bin/$name-dlopened" "$main" -DLIBRARY="\"/run/lab/bin/lib$name.so\""
	done
}

# Modules are cached beside the headers, under a digest of their sources.
build_modules() {
	local sources=("$lab"/modules/*) headers folder
	[[ ${#sources[@]} -gt 0 ]] || return 0
	"$lab/../../scripts/fetch-lab.sh" check "$1"
	headers=$cache/headers-$1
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
build_libraries >&2
build_modules "$1" >&2
echo "$out"
