#!/usr/bin/env bash
# Usage: build.sh FOLDER [NAME=VALUE...]
# Builds $BUILD_TARGET, or all, in FOLDER with these CMake settings, keeping whichever generator it already has.
set -euo pipefail

folder=$1
shift
cache=$folder/CMakeCache.txt

cached() {
	sed -n "s/^$1:[A-Z]*=//p" "$cache" 2>/dev/null
}

# CMake refuses a folder that was moved or copied, or whose generator has been removed.
usable() {
	[[ $(cached CMAKE_HOME_DIRECTORY) -ef . && $(cached CMAKE_CACHEFILE_DIR) -ef $folder ]] &&
		command -v "$(cached CMAKE_MAKE_PROGRAM)" >/dev/null
}

# Configuring only on a change keeps `sudo make install` from leaving root's files behind.
configured() {
	local setting
	[[ -e $folder/Makefile || -e $folder/build.ninja ]] || return
	for setting; do
		[[ $(cached "${setting%%=*}") == "${setting#*=}" ]] || return
	done
}

if [[ -e $cache ]] && ! usable; then
	rm -rf "$cache" "$folder"/{CMakeFiles,Makefile,build.ninja}
fi
# The make that called us has no jobs to share with the one that CMake calls.
export MAKEFLAGS=--no-print-directory
if [[ ! -e $cache ]] || ! configured "$@"; then
	cmake --log-level=WARNING -S . -B "$folder" -DCMAKE_TARGET_MESSAGES=OFF "${@/#/-D}"
fi
cmake --build "$folder" --target "${BUILD_TARGET:-all}" --parallel "${JOBS:-$(nproc)}"
