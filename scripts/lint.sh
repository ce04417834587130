#!/usr/bin/env bash
# Usage: lint.sh check BUILD_FOLDER | lint.sh format
# `check` runs every linter, even after one has failed.
set -euo pipefail

# Files that match, committed or not, but none that git ignores.
sources() {
	local file
	git ls-files --cached --others --exclude-standard -- "$@" | while read -r file; do
		[[ ! -e $file ]] || echo "$file"
	done
}

# shellcheck disable=SC2317 # Called through run.
clang_tidy() {
	# At its default depth the analyzer alone would take a quarter of CI's time.
	local depth=(--extra-arg={-Xclang,-analyzer-config,-Xclang,max-nodes=40000})
	sed -n 's/^ *"file": "\(.*\.c\)",\{0,1\}$/\1/p' "$1/compile_commands.json" | grep -v /assets.c | sort -u |
		xargs -d '\n' -n 1 -P "${JOBS:-$(nproc)}" clang-tidy "${depth[@]}" --quiet -p "$1" 2>&1 |
		sed '/^[0-9]* warnings\{0,1\} generated\.$/d'
}

run() {
	echo "lint: $1"
	"$@" || failed+=("$1")
}

mapfile -t c < <(sources '*.c' '*.h')
mapfile -t python < <(sources '*.py')
mapfile -t typed < <(sources '*.py' ':!tests')
mapfile -t shell < <(sources '*.sh' '*.bash' .ci/run tests/lab/guest tests/softnic/with-softnic)
if [[ ${#c[@]} == 0 ]]; then
	echo "Found no sources: linting needs a git checkout." >&2
	exit 1
fi

if [[ $1 == format ]]; then
	clang-format -i "${c[@]}"
	black --quiet "${python[@]}"
	exit
fi

failed=()
run clang-format --dry-run --Werror "${c[@]}"
run scripts/check_includes.py src
run shellcheck "${shell[@]}"
run black --quiet --check --diff "${python[@]}"
run flake8 "${python[@]}"
run mypy --cache-dir "$2/mypy" "${typed[@]}"
# A Node.js that is not Debian's own does not look in Debian's folders.
NODE_PATH=/usr/share/nodejs:/usr/lib/nodejs run eslint --format unix src/view/html/assets
run tidy -quiet -errors --drop-empty-elements no src/view/html/assets/page.html
run clang_tidy "$2"
if [[ ${#failed[@]} -gt 0 ]]; then
	echo "lint failed: ${failed[*]}" >&2
	exit 1
fi
