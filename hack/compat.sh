#!/usr/bin/env bash
# Proves both compatibility promises against the releases, which it takes from git.
set -euo pipefail
cd "$(dirname "$0")/.."
releases=(40f0945 545753f 1eb309f) # the last one's manual must keep working
checkout=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

for release in "${releases[@]}"; do
	if ! git cat-file -e "$release^{commit}" 2>/dev/null; then
		echo "Release $release is not in this clone; run git fetch --unshallow." >&2
		exit 1
	fi
	tree=$work/$release
	mkdir -p "$tree/compat"
	git archive "$release" | tar -x -C "$tree"

	# go test ./conditions opens each sample, so it is enough that they are still what the release stored.
	for sample in "$tree"/conditions/testdata/*.json; do
		cmp "$sample" "conditions/testdata/$(basename "$sample")"
	done
	cp hack/testdata/rollback_test.go "$tree/compat"
	go test -C "$tree" -trimpath ./compat -count=1 -checkout "$checkout"
	echo "The samples of $release are kept, and it survives reading every format."
done

go test -C test ./manual -count=1 -run TestTheLastReleasesManual -release "$tree"
echo "The manual of $release runs on today's code, after the steps in CHANGELOG.md."
