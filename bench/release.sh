#!/usr/bin/env bash
# Usage: bench/release.sh [TARGET…]
# Builds a snapshot release of HEAD into dist/, then installs Turncoat from its archive and from a clone, and has each
# run the README's commands in an empty folder.
# TARGETs, such as linux_amd64, replace those in .goreleaser.yaml and must include this machine's.
# Needs Linux, Go, git, goreleaser 2 and readelf.
set -euo pipefail
cd "$(dirname "$0")/.."
repository=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

fail() { echo "release.sh: $*" >&2; exit 1; }

# try runs the README's commands with no variables, and no files but the examples.
try() ( # binary, folder of examples
  cd "$(mktemp -d -p "$scratch")"
  cp -r "$2" examples
  env -i "$1" --version
  env -i "$1" harden assistant
  env -i "$1" check hardened/team.yaml >/dev/null
  [[ -s hardened/report.html ]] || fail "$1 wrote no report"
  rm -r hardened
  while read -ra command; do
    env -i "$1" "${command[@]}" >/dev/null || (($? == 1)) || fail "turncoat ${command[*]} broke"
  done < <(sed -n 's/ *#.*//; s/^turncoat //p' "$repository/README.md" | tail -n +2)
)

git clone -q "file://$repository" "$scratch/clone"
cd "$scratch/clone"
if (($#)); then
  sed -i "s/targets: .*/targets: [$(IFS=, && echo "$*")]/" .goreleaser.yaml
fi
goreleaser release --snapshot --parallelism 1 --timeout 2h
mkdir -p "$repository/dist" "$scratch/archive"
find dist -maxdepth 1 \( -name 'turncoat_*.*' -o -name checksums.txt \) -type f -exec cp {} "$repository/dist" \;

echo "== from the archive"
(cd "$repository/dist" && sha256sum -c checksums.txt)
archive=$(echo dist/turncoat_*_linux_"$(go env GOARCH)".tar.gz)
tar -xzf "$archive" -C "$scratch/archive"
binary=$scratch/archive/turncoat
for file in LICENSE examples/logs/good.jsonl completions/{turncoat.bash,_turncoat,turncoat.fish,turncoat.ps1}; do
  [[ -s $scratch/archive/$file ]] || fail "$archive lacks $file"
done
segments=$(readelf --program-headers "$binary")
[[ $segments != *INTERP* && $segments != *DYNAMIC* ]] || fail "the binary is not static"
version=${archive#dist/turncoat_}
[[ $("$binary" --version) == "turncoat version v${version%_linux_*}" ]] || fail "--version does not name $archive"
try "$binary" "$scratch/archive/examples"

echo "== from a clone"
GOBIN=$scratch/bin go install ./cmd/turncoat
try "$scratch/bin/turncoat" "$scratch/clone/examples"
