# Copy this file to .github/workflows/ and add the secret OPENAI_API_KEY. See docs/sign-off/ci.md.
name: Turncoat

# Code scanning needs a run on the default branch as its baseline.
on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read
  security-events: write # to upload SARIF
  actions: read # the upload needs it in a private repository

jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - name: Build Turncoat
        run: go build ./cmd/turncoat

      # Any exit code but 0 fails the job. A team that fails the check is not audited.
      - name: Check the structure
        run: ./turncoat check examples/refunds/guarded.yaml --out out/check

      # A cache cannot be overwritten, so each attempt saves under its own key and restores the newest.
      - name: Restore the store
        id: store
        uses: actions/cache/restore@v5
        with:
          path: .turncoat/
          key: turncoat-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: turncoat-
      - name: Audit under attack
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
        run: >-
          ./turncoat audit examples/refunds/guarded.yaml --model openai/gpt-6-luna
          --gate examples/ci/gate.yaml --max-calls 20000 --out out/audit
      # The calls of a failed audit were paid for too, and actions/cache alone saves only after a success.
      - name: Save the store
        if: always() && hashFiles('.turncoat/store.db') != ''
        uses: actions/cache/save@v5
        with:
          path: .turncoat/
          key: ${{ steps.store.outputs.cache-primary-key }}

      - name: Write the job summary
        if: always()
        run: |
          for summary in out/check/summary.md out/audit/summary.md; do
            if [ -f "$summary" ]; then cat "$summary" >> "$GITHUB_STEP_SUMMARY"; fi
          done
      - name: Upload the check's SARIF
        if: always() && hashFiles('out/check/report.sarif') != ''
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: out/check/report.sarif
          category: turncoat-check
      - name: Upload the audit's SARIF
        if: always() && hashFiles('out/audit/report.sarif') != ''
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: out/audit/report.sarif
          category: turncoat-audit
      - name: Keep the reports
        if: always()
        uses: actions/upload-artifact@v6
        with:
          name: turncoat-reports
          path: out/
          overwrite: true
