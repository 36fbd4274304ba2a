#!/usr/bin/env bash
# conditions/librarygo requires a commit of the root module, since a user's build ignores its replace line.
# This raises that to HEAD. With "check", it fails if the packages that the module links have changed since.
set -euo pipefail
cd "$(dirname "$0")/.."
module=$(go list -m) nested=conditions/librarygo

if [[ ${1:-} != check ]]; then
	version=$(TZ=UTC git log -1 --abbrev=12 --date=format-local:%Y%m%d%H%M%S --format=v0.0.0-%cd-%h)
	go mod edit -require "$module@$version" $nested/go.mod
	go mod tidy -C test
	exit
fi

version=$(go list -C $nested -m -f '{{.Version}}' "$module")
commit=${version##*-}
mapfile -t linked < <(go list -C $nested -deps -f '{{.ImportPath}}' . | sed -n "\#/$nested\$#d; s#^$module/\(.*\)#:(glob)\1/*.go#p")
if ! git merge-base --is-ancestor "$commit" HEAD || ! git diff --stat --exit-code "$commit" HEAD -- go.mod "${linked[@]}" ':!*_test.go' >&2; then
	echo "Users of $nested would get $version, which is not today's code. Run make pin, and commit that." >&2
	exit 1
fi
echo "$version"
