#!/usr/bin/env bash
# Usage: compat.sh APIDIFF
# Proves against each release, which it takes from git, that programs keep working and that what was
# stored opens whole.
set -euo pipefail
cd "$(dirname "$0")/.."
apidiff=$1
releases=(40f0945 545753f)
module=$(go list -m) checkout=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

check_api() {
	broken=$(GOFLAGS="$(go env GOFLAGS) -trimpath" "$apidiff" -m -incompatible "$tree/hack/api.export" "$module" 2> >(grep -v '^Ignoring internal package' >&2))
	if [[ -n $broken ]]; then
		printf 'These changes would break programs written against %s:\n%s\n' "$release" "$broken" >&2
		exit 1
	fi
	echo "The API of $release is kept."
}

# The release's examples become a user's module, which requires today's library.
check_programs() (
	mkdir "$tree-user" && cd "$tree-user"
	cp -r "$tree"/{examples,internal,docs,README.md} "$checkout"/go.{mod,sum} .
	find . -name '*.go' -exec sed -i.orig -E "s#\"$module/(examples|internal)/#\"example.com/user/\1/#" {} +
	go mod edit -module example.com/user -go 1.25.0 -require "$module@v0.0.0" -replace "$module=$checkout"
	cp "$checkout"/examples/operator/go.{mod,sum} examples/operator
	go mod edit -replace "$module=$checkout" examples/operator/go.mod
	export GOFLAGS="$(go env GOFLAGS) -mod=mod"
	unset STEADYSTATE_CORPUS STEADYSTATE_SKIPPED # the corpus changes from release to release

	go vet -C examples/operator ./...
	corrected=$(sed -n "s/^$release \([^ ]*\) .*/^\1\$/p" "$checkout/hack/testdata/corrected.txt" | sed 's#/#$/^#g' | paste -sd '|' -)
	if ! go test -skip "$corrected" $(go list ./examples/... | grep -v /internal/); then
		echo "If a test above expects wording, or a result that was wrong, add it to hack/testdata/corrected.txt." >&2
		exit 1
	fi
	echo "The programs of $release build with today's library, and pass their tests."
)

# The tests in hack/testdata run inside the release, on its code.
in_release() { go test -C "$tree" ./compat -count=1 -run "$1" -checkout "$checkout" -commands "$work/bin"; }

check_commands() {
	in_release TestCommands
	echo "Today's commands take the flags of $release, and keep its exit statuses and JSON."
}

check_stored() {
	for sample in "$tree"/conditions/testdata/format*.json; do
		cmp "$sample" "conditions/testdata/$(basename "$sample")"
		format=$(basename "$sample" .json)
		opens=TestFormat${format#format}
		go test ./conditions -v -run "^$opens\$" | grep -e "^--- PASS: $opens " || {
			echo "go test ./conditions has no $opens that passes." >&2
			exit 1
		}
	done
	echo "What $release stored opens whole."
	in_release TestRollback
	echo "$release survives reading every format."
}

go build -o "$work/bin/" ./examples/audit ./examples/explain
for release in "${releases[@]}"; do
	if ! git cat-file -e "$release^{commit}" 2>/dev/null; then
		echo "Release $release is not in this clone; run git fetch --unshallow." >&2
		exit 1
	fi
	tree=$work/$release
	mkdir -p "$tree/compat"
	git archive "$release" | tar -x -C "$tree"
	cp hack/testdata/*_test.go "$tree/compat"

	check_api
	check_programs
	check_commands
	check_stored
done
