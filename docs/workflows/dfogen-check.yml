# Fails a pull request whose vendored SDK is not what dfogen would write.
# Copy this file to .github/workflows/.
name: dfogen check

on: pull_request

permissions:
  contents: read

env:
  # Use "go tool dfogen" if the tool is in go.mod itself.
  DFOGEN: go tool -modfile=dfogen.mod dfogen

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
          cache-dependency-path: "*.sum"
      - run: $DFOGEN check
