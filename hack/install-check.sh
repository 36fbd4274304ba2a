#!/usr/bin/env bash
# Installs the committed tree as a user would, once from a git URL and once from a module zip.
# Both are local, and dependencies come from the module cache.
set -euo pipefail
cd "$(dirname "$0")/.."
module=$(go list -m) version=v0.1.0 checkout=$PWD
nested=conditions/librarygo pinned=$(hack/pin.sh check)
go mod download
go mod download -C $nested
dependencies=file://$(go env GOMODCACHE)/cache/download,$(go env GOPROXY)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

git init --quiet --bare "$work/repo.git"
git -C "$work/repo.git" fetch --quiet --update-shallow "$checkout" "HEAD:refs/heads/main" "HEAD:refs/tags/$version" "HEAD:refs/tags/$nested/$version"

# publish MODULE VERSION TREE: a module zip holds the tree without its nested modules, under MODULE@VERSION.
publish() {
	local versions=$work/proxy/$1/@v
	mkdir -p "$versions"
	git archive --format=zip --prefix="$1@$2/" --output="$versions/$2.zip" "$3" -- . ":!$nested" ':!test' ':!examples/operator' ':!examples/webapp'
	git show "$(git rev-parse "$3"):go.mod" >"$versions/$2.mod"
	echo "{\"Version\":\"$2\"}" >"$versions/$2.info"
	echo "$2" >>"$versions/list"
}
publish "$module" "$version" HEAD
publish "$module" "$pinned" "${pinned##*-}"
publish "$module/$nested" "$version" "HEAD:$nested"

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

	mkdir ../operator && cd ../operator
	go mod init example.com/operator
	cat >main.go <<EOF
package main

import "$module/$nested"

func main() { _ = librarygo.NewClusterOperatorStatusController }
EOF
	go get "$module/$nested@$version"
	go run .
	[[ $(go list -m -f '{{.Version}}' "$module") == "$pinned" ]]
)

for from in git zip; do
	if [[ $from == git ]]; then
		settings=("GOPROXY=$dependencies" "GONOPROXY=$module" GIT_ALLOW_PROTOCOL=file GIT_CONFIG_COUNT=1
			"GIT_CONFIG_KEY_0=url.file://$work/repo.git.insteadOf" "GIT_CONFIG_VALUE_0=https://$module")
	else
		settings=("GOPROXY=file://$work/proxy,$dependencies")
	fi
	try "$from" "${settings[@]}" 2> >(grep -Ev '^go: (creating|downloading|finding|found|added) ' >&2) >/dev/null
	echo "go get and go install work from $from, also for $nested."
done
