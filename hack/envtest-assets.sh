#!/usr/bin/env bash
# Usage: envtest-assets.sh [kube-controller-manager]
# Prints a folder that holds kube-apiserver, etcd, kubectl and that program, installing them first if need be.
set -euo pipefail
cd "$(dirname "$0")/.."

programs=(kube-apiserver etcd kubectl "$@")
complete() { for program in "${programs[@]}"; do [[ -x $1/$program ]] || return; done; }
fail() {
	echo "The tests need ${programs[*]}, but $1." >&2
	echo "Set KUBEBUILDER_ASSETS to a folder that has them all, or run go test ./... for the tests that need only Go." >&2
	exit 1
}

prefix=$PWD/.bin/envtest
conda=$(command -v micromamba || command -v conda || true)
if [[ -n ${KUBEBUILDER_ASSETS:-} ]]; then
	assets=$KUBEBUILDER_ASSETS
elif complete "$prefix/bin"; then
	assets=$prefix/bin
elif [[ -n $conda ]]; then
	rm -rf "$prefix" # what an interrupted run left
	"$conda" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
		kubernetes-server=1.34.3 kubernetes-client=1.34.3 etcd=3.4.16 >&2 || fail "$conda could not install them"
	assets=$prefix/bin
elif (($# > 0)); then
	fail "there is no micromamba or conda to install them from conda-forge"
else
	assets=$(go run sigs.k8s.io/controller-runtime/tools/setup-envtest@v0.24.1 use 1.34.x --bin-dir "$PWD/.bin" -p path) ||
		fail "there is no micromamba or conda, and setup-envtest could not download them"
fi
complete "$assets" || fail "$assets lacks one of them"
cd "$assets" && pwd
