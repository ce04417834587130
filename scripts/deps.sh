#!/usr/bin/env bash
# Usage: deps.sh check|install GROUP...
# Finds what is missing of these groups in packaging/dependencies.txt. `install` installs it
# where there is apt-get; otherwise this says how to get it, and fails.
# The group `lab` includes the kernels that KERNELS names (6.1 and 6.12).
set -euo pipefail
exec >&2

list=$(dirname "$0")/../packaging/dependencies.txt
debian=()
fedora=()

present() {
	local name=${1#*:}
	case $1 in
	cmd:cc) command -v "${compiler[0]}" ;;
	cmd:*) command -v "$name" ;;
	header:*) echo "#include <$name>" | "${compiler[@]}" -E - ;;
	pc:*) pkg-config --exists "$name" ;;
	python:*) "${PYTHON:-/usr/bin/python3}" -c "import $name" ;;
	file:*) test -e "$name" ;;
	unpack:*) true ;; # Optional: see unpack_servers.
	conda:*) true ;;  # Optional: see conda_programs.
	*) false ;;
	esac >/dev/null 2>&1
}

find_missing() {
	local group deb rpm probe
	debian=() fedora=()
	while read -r group deb rpm probe; do
		if [[ -n $group && " $* " == *" $group "* ]] && ! present "$probe"; then
			[[ " ${debian[*]} " == *" $deb "* ]] || debian+=("$deb")
			[[ " ${fedora[*]} " == *" $rpm "* ]] || fedora+=("$rpm")
		fi
	done <"$list"
}

advise() {
	echo "Some packages are missing. Install them as root, then try again:"
	echo "  Debian, Ubuntu:  apt-get install ${debian[*]}"
	echo "  Fedora, RHEL:    dnf install ${fedora[*]}"
}

apt_get() {
	"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
		apt-get -qq -o DPkg::Lock::Timeout=300 -o Dpkg::Use-Pty=0 "$@" </dev/null
}

install_missing() {
	local install=(install -y --no-install-recommends "${debian[@]}")
	echo "Installing with ${as_root[*]:+sudo }apt-get: ${debian[*]}"
	# A fresh machine has no package lists, and old lists name files that are gone.
	if apt-get --simulate "${install[@]}" >/dev/null 2>&1 && apt_get "${install[@]}"; then
		return
	fi
	echo "Updating the package lists first."
	apt_get update || true # One dead source need not stop us.
	apt_get "${install[@]}"
}

# unpack PACKAGE FOLDER
unpack() (
	mkdir -p "$2" && cd "$2" && apt-get -qq -o APT::Sandbox::User=root download "$1" &&
		dpkg-deb -x ./*.deb . && rm ./*.deb && touch unpacked
)

unpack_servers() {
	local group deb probe folder
	while read -r group deb _ probe; do
		[[ $probe == unpack:* && " $* " == *" $group "* ]] || continue
		folder=${XDG_CACHE_HOME:-$HOME/.cache}/rdmatrace/$deb
		if [[ ! -e $folder/unpacked ]] && ! present "cmd:${probe#*:}" && present cmd:apt-get; then
			echo "Unpacking $deb in $folder"
			unpack "$deb" "$folder" </dev/null || echo "Cannot fetch $deb, so its tests will be skipped."
		fi
	done <"$list"
}

# from_conda PACKAGE FOLDER
from_conda() {
	rm -rf "$2" # What an interrupted run left.
	micromamba create --quiet --yes --prefix "$2" --override-channels --channel conda-forge "$1" &&
		touch "$2/unpacked"
}

conda_programs() {
	local group probe name folder
	while read -r group _ _ probe; do
		[[ $probe == conda:* && " $* " == *" $group "* ]] || continue
		name=${probe#*:}
		folder=${XDG_CACHE_HOME:-$HOME/.cache}/rdmatrace/$name
		if [[ -e $folder/unpacked ]] || present "cmd:$name"; then
			continue
		elif present cmd:micromamba; then
			echo "Installing conda-forge's $name in $folder"
			from_conda "$name" "$folder" </dev/null || echo "Cannot fetch $name, so its tests cannot run."
		else
			echo "Some tests need $name. Put it on PATH, or install micromamba and run this again."
		fi
	done <"$list"
}

# The lab's kernels have no fixed package names, so a script of their own finds them.
lab_kernels() {
	local series
	[[ " $* " == *" lab "* ]] || return 0
	read -ra series <<<"${KERNELS:-6.1 6.12}"
	"$(dirname "$0")/fetch-lab.sh" "$action" "${series[@]}" </dev/null
}

can_install() {
	command -v apt-get && command -v "${as_root[0]:-env}"
} >/dev/null

if [[ $# -lt 2 || ! $1 =~ ^(check|install)$ ]]; then
	echo "Usage: $0 check|install GROUP..."
	exit 2
fi
action=$1
shift
for group; do
	grep -q "^$group " "$list" || { echo "$list has no group '$group'" && exit 2; }
done
read -ra compiler <<<"${CC:-cc}"
as_root=()
[[ $(id -u) == 0 ]] || as_root=(sudo)

find_missing "$@"
if [[ ${#debian[@]} -gt 0 && $action == install ]] && can_install && install_missing; then
	find_missing "$@"
fi
[[ $action == check ]] || unpack_servers "$@"
[[ $action == check ]] || conda_programs "$@"
if [[ ${#debian[@]} == 0 ]]; then
	lab_kernels "$@"
	exit
fi
advise
if [[ $action == check ]] && can_install; then
	echo "Or run 'make deps', which installs them for you."
fi
exit 1
