#!/usr/bin/env bash
# Runs the root module's tests, in a copy, against the newest k8s.io release or the one in K8S_VERSION.
# If that needs a newer Go than yours, set GOTOOLCHAIN.
set -euo pipefail
cd "$(dirname "$0")/.."
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
git ls-files -z --cached --others --exclude-standard | tar --null --files-from=- -c | tar -x -C "$copy"
cd "$copy"

version=${K8S_VERSION:-latest}
go get "k8s.io/api@$version" "k8s.io/apimachinery@$version"
go mod tidy
go list -m k8s.io/api k8s.io/apimachinery github.com/openshift/api
go test -trimpath ./...
