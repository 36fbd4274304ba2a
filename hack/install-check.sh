#!/usr/bin/env bash
# Installs the committed tree as a user would, once from a git URL and once from a module zip.
# Both are local, and dependencies come from the module cache.
set -euo pipefail
cd "$(dirname "$0")/.."
module=$(go list -m) version=v0.1.0 checkout=$PWD
go mod download
dependencies=file://$(go env GOMODCACHE)/cache/download,$(go env GOPROXY)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

git init --quiet --bare "$work/repo.git"
git -C "$work/repo.git" fetch --quiet --update-shallow "$checkout" "HEAD:refs/tags/$version"

# A module zip holds the tree without its nested modules, under MODULE@VERSION.
versions=$work/proxy/$module/@v
mkdir -p "$versions"
git archive --format=zip --prefix="$module@$version/" --output="$versions/$version.zip" HEAD -- . ':!test' ':!examples/operator' ':!examples/webapp'
git show HEAD:go.mod >"$versions/$version.mod"
echo "{\"Version\":\"$version\"}" >"$versions/$version.info"
echo "$version" >"$versions/list"

try() (
	from=$1
	shift
	export GOMODCACHE=$work/$from/cache GOBIN=$work/$from/bin GOFLAGS='-modcacherw -trimpath' GONOSUMDB=$module "$@"
	mkdir -p "$work/$from/user" && cd "$work/$from/user"
	go mod init example.com/user
	cat >main.go <<EOF
package main

import (
	"$module/conditions"
	_ "$module/conditions/reporter"
	_ "$module/imageimport/samples"
	_ "$module/versioning"
)

func main() { _ = conditions.Policy{} }
EOF
	go get "$module@$version"
	go mod tidy
	go run .
	go install "$module/examples/explain@$version"
	"$GOBIN/explain" --release 1 "$checkout/examples/explain/testdata/jenkins.yaml" | grep 'Degraded=True'
)

for from in git zip; do
	if [[ $from == git ]]; then
		settings=("GOPROXY=$dependencies" "GONOPROXY=$module" GIT_ALLOW_PROTOCOL=file GIT_CONFIG_COUNT=1
			"GIT_CONFIG_KEY_0=url.file://$work/repo.git.insteadOf" "GIT_CONFIG_VALUE_0=https://$module")
	else
		settings=("GOPROXY=file://$work/proxy,$dependencies")
	fi
	try "$from" "${settings[@]}" 2> >(grep -Ev '^go: (creating|downloading|finding|found|added) ' >&2) >/dev/null
	echo "go get and go install work from $from."
done
