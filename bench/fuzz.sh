#!/usr/bin/env bash
# Runs every fuzz target for a time (default 5m), JOBS at once (default 2).
set -euo pipefail
cd "$(dirname "$0")/.."
export FUZZ_TIME=${1:-5m}

fuzz() { # file, target
  local output status=0
  output=$(go test "./$(dirname "$1")" -run '^$' -fuzz "^$2\$" -fuzztime "$FUZZ_TIME" -parallel 1 2>&1) || status=$?
  if ((status)); then echo "$output"; else echo "$1 $2: $(grep -o 'execs: [0-9]*' <<<"$output" | tail -1)"; fi
  return "$status"
}
export -f fuzz

grep -rEo --include '*_test.go' '^func Fuzz\w+' internal | sed 's/:func//' | xargs -L 1 -P "${JOBS:-2}" bash -c 'fuzz "$@"' fuzz
