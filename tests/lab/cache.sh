# shellcheck shell=bash
# Where scripts/fetch-lab.sh unpacks the lab's packages, and where the lab finds them.

# Raise the number whenever what is unpacked changes.
cache=${XDG_CACHE_HOME:-$HOME/.cache}/rdmatrace/lab-2

# missing_parts SERIES...
# Prints the folders that the cache lacks for these kernels, in the order in which to fetch them.
missing_parts() {
	local series part parts=(nfs)
	for series; do
		parts+=("kernel-$series" "headers-$series")
	done
	for part in "${parts[@]}"; do
		[[ -d $cache/$part ]] || echo "$part"
	done
}
