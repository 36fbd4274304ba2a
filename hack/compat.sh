#!/usr/bin/env bash
# Usage: compat.sh APIDIFF
# Proves the two promises of docs/compatibility.md against each release, which it takes from git.
set -euo pipefail
cd "$(dirname "$0")/.."
apidiff=$1
releases=(40f0945)
module=$(go list -m)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

for release in "${releases[@]}"; do
	if ! git cat-file -e "$release^{commit}" 2>/dev/null; then
		echo "Release $release is not in this clone; run git fetch --unshallow." >&2
		exit 1
	fi
	mkdir "$work/$release"
	git archive "$release" | tar -x -C "$work/$release"

	broken=$(GOFLAGS="$(go env GOFLAGS) -trimpath" "$apidiff" -m -incompatible "$work/$release/hack/api.export" "$module" 2> >(grep -v '^Ignoring internal package' >&2))
	if [[ -n $broken ]]; then
		printf 'These changes would break programs written against %s:\n%s\n' "$release" "$broken" >&2
		exit 1
	fi
	echo "The API of $release is kept."

	for sample in "$work/$release"/conditions/testdata/format*.json; do
		cmp "$sample" "conditions/testdata/$(basename "$sample")"
	done
	go test ./conditions -run '^TestFormat'
	echo "What $release stored opens whole."

	mkdir "$work/$release/rollback"
	cp hack/testdata/rollback_test.go conditions/testdata/format2.json "$work/$release/rollback"
	go test -C "$work/$release" ./rollback
	echo "$release survives what is stored today."
done
