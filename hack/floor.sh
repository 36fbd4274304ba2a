#!/usr/bin/env bash
# Builds the root module and its tests with the oldest supported Go. Then adds the module to an operator
# of each supported OpenShift branch, and fails if that moves any version, the operator's Go included.
set -euo pipefail
cd "$(dirname "$0")/.."
oldest=1.24.13
module=$(go list -m) checkout=$PWD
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

for branch in hack/testdata/openshift-*.mod; do
	name=$(basename "$branch" .mod)
	mkdir "$work/$name"
	cp "$branch" "$work/$name/go.mod"
	(
		cd "$work/$name"
		before=$(versions)
		go mod edit -require "$module@v0.0.0" -replace "$module=$checkout"
		after=$(versions)
		moved=$(comm -23 <(sort <<<"$before") <(sort <<<"$after"))
		if [[ -n $moved ]]; then
			printf 'Adding the library moves these versions of an operator for %s:\n%s\n' "$name" "$moved" >&2
			exit 1
		fi
	)
	echo "An operator for $name keeps its versions."
done
