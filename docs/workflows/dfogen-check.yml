# Fails a pull request whose vendored SDK is not what dfogen would write.
# Copy to .github/workflows/ and set SDK. It expects dfogen as a tool in go.mod:
#   go get -tool github.com/dfogen/dfogen/cmd/dfogen
name: dfogen check

on: pull_request

permissions:
  contents: read

env:
  SDK: internal/dfo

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
      - run: go tool dfogen check --out "$SDK"
