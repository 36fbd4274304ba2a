#!/usr/bin/env bash
# Builds the root module and its tests with the oldest supported Go. Then adds it to an operator of each supported
# OpenShift branch, and librarygo to operators on library-go, and fails if that moves any version, the operator's Go included.
set -euo pipefail
cd "$(dirname "$0")/.."
oldest=1.24.13
module=$(go list -m) checkout=$PWD nested=conditions/librarygo
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

prefix=$PWD/.bin/go$oldest
conda=$(command -v micromamba || command -v conda || true)
if [[ -n $conda && ! -x $prefix/bin/go ]]; then
	rm -rf "$prefix" # what an interrupted run left
	"$conda" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "go-nocgo=$oldest"
fi
# Without conda, the go command fetches that toolchain itself.
old_go() { env -u GOROOT PATH="$prefix/bin:$PATH" GOTOOLCHAIN="go$oldest" CGO_ENABLED=0 go "$@"; }

old_go vet ./...
echo "It builds with $(old_go env GOVERSION)."

# versions prints the build list, with the versions of Go that go.mod asks for.
versions() {
	go list -mod=mod -m -e -f '{{.Path}} {{.Version}}' all
	grep -E '^(go|toolchain) ' go.mod
}

# adds NAME GO.MOD MODULE
adds() {
	mkdir "$work/$1" && cp "$2" "$work/$1/go.mod"
	(
		cd "$work/$1"
		before=$(versions)
		go mod edit -require "$3@v0.0.0" -replace "$module=$checkout" -replace "$module/$nested=$checkout/$nested"
		after=$(versions)
		moved=$(comm -23 <(sort <<<"$before") <(sort <<<"$after"))
		if [[ -n $moved ]]; then
			printf 'Adding %s moves these versions of an operator for %s:\n%s\n' "$3" "$1" "$moved" >&2
			exit 1
		fi
	)
	echo "An operator for $1 keeps its versions."
}

for branch in hack/testdata/openshift-*.mod; do
	adds "$(basename "$branch" .mod)" "$branch" "$module"
done
for pins in hack/testdata/library-go-*.mod; do
	adds "$(basename "$pins" .mod)" "$pins" "$module/$nested"
done
