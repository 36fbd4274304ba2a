#!/usr/bin/env bash
# Usage: api.sh APIDIFF check|record
# Holds the exported API against its record. Neither mode accepts an incompatible change.
set -euo pipefail
cd "$(dirname "$0")/.."
apidiff=$1 mode=$2
module=$(go list -m)
record=hack/api.export
export GOFLAGS="$(go env GOFLAGS) -trimpath" # keeps this checkout's path out of the record

if [[ -f $record || $mode != record ]]; then
	broken=$("$apidiff" -m -incompatible "$record" "$module" 2> >(grep -v '^Ignoring internal package' >&2))
	if [[ -n $broken ]]; then
		printf 'These changes would break programs written against a release:\n%s\n' "$broken" >&2
		exit 1
	fi
fi
if [[ $mode == record ]]; then
	exec "$apidiff" -m -w "$record" "$module"
fi
added=$("$apidiff" -m "$record" "$module" 2>/dev/null)
if [[ -n $added ]]; then
	printf '%s\nIf these additions are meant to last, run make api-record.\n' "$added" >&2
	exit 1
fi
echo "The exported API matches its record."
