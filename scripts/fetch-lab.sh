#!/usr/bin/env bash
# Usage: fetch-lab.sh check|install SERIES...
# The lab's part of deps.sh: Debian's kernels of these series, their headers and the NFS server.
# `check` fails if one is missing. `install` downloads each once, and unpacks it in the cache.
# They are never installed: that would give the host a new kernel and a running NFS server.
set -euo pipefail
shopt -s inherit_errexit
exec >&2

# shellcheck source=tests/lab/cache.sh
. "$(dirname "$0")/../tests/lab/cache.sh"
PATH=$PATH:/usr/sbin:/sbin
apt_options=()

module_folders=(arch crypto lib net/{9p,core,dns_resolver,ipv4,ipv6,rds,sched/sch_netem,sunrpc}
	fs/{9p,configfs,ext4,fscache,jbd2,lockd,mbcache,netfs,nfs,overlayfs} block
	drivers/{dca,i2c/algos,nvme,target,virtio} drivers/scsi/{scsi_common,scsi_mod,scsi_transport_srp,sd_mod}
	drivers/infiniband/{core,hw/hfi1,sw,ulp/srp} 'drivers/net/veth*' 'drivers/block/[bl][ro][do]*')

# dependency PACKAGE PATTERN
dependency() {
	apt-cache "${apt_options[@]}" depends "$1" | sed -n 's/^ *Depends: //p' | grep -E "$2"
}

download() {
	apt-get -qq "${apt_options[@]}" -o APT::Sandbox::User=root download "$@"
}

unpack() {
	local package
	download "$@"
	for package in *.deb; do
		dpkg-deb -x "$package" .
	done
	rm ./*.deb
}

image_package() {
	dependency "linux-image-$1-amd64" '^linux-image-' 2>/dev/null ||
		dependency linux-image-amd64 "^linux-image-$1\\."
}

fetch_kernel() {
	local package release
	package=$(image_package "$1")
	release=${package#linux-image-}
	download "$package"
	dpkg-deb --fsys-tarfile ./*.deb >files.tar
	tar -tf files.tar >files
	local pattern name wanted=('./boot/*' './lib/modules/*/modules.*')
	for pattern in "${module_folders[@]}"; do
		wanted+=("./lib/modules/*/kernel/$pattern*")
	done
	while read -r name; do
		for pattern in "${wanted[@]}"; do
			# shellcheck disable=SC2053 # A pattern.
			[[ $name == */ || $name != $pattern ]] || { echo "$name" && break; }
		done
	done <files | tar -xf files.tar -T -
	rm ./*.deb files.tar files
	# Decompressing is ten times slower in the guest.
	find lib -name '*.ko.xz' -print0 | xargs -0 -r -n 50 -P "$(nproc)" xz -d
	depmod -b . "$release"
	echo "$release" >release
}

fetch_headers() {
	local release package
	release=$(<"$cache/kernel-$1/release")
	package=linux-headers-$release
	unpack "$package" "$(dependency "$package" '^linux-headers-.*-common$')" \
		"$(dependency "$package" '^linux-kbuild-')"
	sed -i "s| /usr/src/| $folder/usr/src/|" "usr/src/$package/Makefile"
	ln -s "usr/src/$package" build
}

fetch_nfs() {
	unpack nfs-kernel-server nfs-common libevent-core-2.1-7 libsqlite3-0 libtirpc3 libwrap0 libnsl2
}

# Fills a folder beside the real one, so that an interrupted run leaves nothing half made.
attempt() (
	rm -rf "$folder.part"
	mkdir "$folder.part"
	cd "$folder.part"
	"fetch_${1%%-*}" "${1#*-}"
	mv "$folder.part" "$folder"
)

# The host's package lists may be missing or old, and updating those takes root.
use_own_lists() {
	mkdir -p "$folder.lists/partial"
	apt_options=(-o "Dir::State::Lists=$folder.lists" -o Dir::Cache::pkgcache=
		-o Dir::Cache::srcpkgcache= -o APT::Sandbox::User=root)
	apt-get -qq "${apt_options[@]}" update || true
}

# fetch PART
fetch() {
	folder=$cache/$1
	apt_options=()
	mkdir -p "$cache"
	exec 9>"$folder.lock"
	flock 9
	[[ ! -d $folder ]] || return 0
	echo "Unpacking the lab's $1 in $folder"
	# In the background, because `set -e` is off in a command whose status is tested.
	attempt "$1" &
	if ! wait $!; then
		use_own_lists
		attempt "$1" &
		wait $! || echo "Cannot fetch the lab's $1. It takes Debian 12's main and security sources;" \
			"if the cached kernel has left them, remove $cache."
		rm -rf "$folder.lists" "$folder.part"
	fi
	[[ -d $folder ]]
}

if [[ ! "$*" =~ ^(check|install)(\ [0-9]+\.[0-9]+)+$ ]]; then
	sed -n '2s/^# //p' "$0"
	echo "A series is a kernel's first two numbers, such as 6.12."
	exit 2
fi
mapfile -t missing < <(missing_parts "${@:2}")
if [[ $1 == check && ${#missing[@]} -gt 0 ]]; then
	echo "The lab lacks ${missing[*]}. To fetch what is missing, run:"
	echo "  KERNELS='${*:2}' scripts/deps.sh install lab"
	exit 1
fi
for part in "${missing[@]}"; do
	fetch "$part"
done
