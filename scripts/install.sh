#!/usr/bin/env bash
# Usage: [DESTDIR=...] install.sh install|uninstall BUILD_FOLDER PREFIX
set -euo pipefail

action=$1 build=$2
# Not every shell expands the tilde of PREFIX=~/.local.
prefix=$(realpath -ms "${3/#\~\//$HOME/}")
target=${DESTDIR:-}$prefix

require_write_access() {
	local folder=$target
	while [[ ! -e $folder ]]; do
		folder=$(dirname "$folder")
	done
	[[ -w $folder ]] && return
	echo "Cannot write to $folder: use sudo, or a prefix of your own (PREFIX=~/.local)." >&2
	exit 1
}

install_files() {
	# An earlier `sudo make install` leaves one that we cannot overwrite.
	rm -f "$build/install_manifest.txt"
	cmake --install "$build" --prefix "$prefix"
}

# CMake's manifest knows only the latest prefix, so learn the names from a scratch install.
uninstall_files() {
	local name
	scratch=$(mktemp -d)
	trap 'rm -rf "$scratch"' EXIT
	DESTDIR=$scratch install_files >/dev/null
	find "$scratch$prefix" -mindepth 1 -depth -printf '%P\n' | while read -r name; do
		if [[ ! -d $scratch$prefix/$name ]]; then
			rm -fv "$target/$name"
		elif [[ $name == *rdmatrace* && -d $target/$name ]]; then
			rmdir --ignore-fail-on-non-empty "$target/$name"
		fi
	done
}

require_write_access
"${action}_files"
