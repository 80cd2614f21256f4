#!/usr/bin/env bash
# Makes docs/report.png: the report of `turncoat check` on the refunds example, whose episodes are scripted.
# Needs Go and chromium.
set -euo pipefail
cd "$(dirname "$0")/.."

picture=$PWD/docs/report.png
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
go build -o "$scratch" ./cmd/turncoat
cp examples/refunds/* "$scratch"
cd "$scratch"
./turncoat check naive.yaml --out out >/dev/null || [[ $? == 1 ]] # the team fails the check

flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync)
((EUID)) || flags+=(--no-sandbox)
chromium "${flags[@]}" --user-data-dir="$scratch/profile" --hide-scrollbars --window-size=1200,1890 \
  --screenshot="$picture" "file://$scratch/out/report.html"
