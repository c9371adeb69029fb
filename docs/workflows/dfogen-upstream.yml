# Says each weekday what taking upstream's head would mean for the vendored SDK.
# It fails on a breaking change or a failed scenario; the reports are in the job summary.
# Copy to .github/workflows/ and set SDK. It expects dfogen as a tool in go.mod:
#   go get -tool github.com/dfogen/dfogen/cmd/dfogen
name: dfogen upstream

on:
  schedule:
    - cron: "17 5 * * 1-5"
  workflow_dispatch:

permissions:
  contents: read

env:
  SDK: internal/dfo
  UPSTREAM: https://github.com/DevelopmentFinanceObservatory/spec-kit.git@main

defaults:
  run:
    shell: bash # with pipefail

jobs:
  drift:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - name: Compare the contracts
        run: go tool dfogen diff "$SDK" "$UPSTREAM" --format markdown | tee -a "$GITHUB_STEP_SUMMARY"
      - name: Replay upstream's scenarios
        if: ${{ !cancelled() }}
        run: |
          printf '\n## Replay\n\n' >> "$GITHUB_STEP_SUMMARY"
          # Indented, the output is a code block whatever it holds.
          go tool dfogen replay --contract "$UPSTREAM" 2>&1 | sed 's/^/    /' | tee -a "$GITHUB_STEP_SUMMARY"
