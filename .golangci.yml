version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - durationcheck
    - errorlint
    - gocritic
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    errcheck:
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    gocritic:
      disabled-checks:
        - singleCaseSwitch # a generated lookup is a switch, however few its rows
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    generated: disable # generated code is product
    presets:
      - std-error-handling
    rules:
      - path: example_test\.go # an example shows an error with log.Fatal
        text: exitAfterDefer

formatters:
  enable:
    - gofmt
  exclusions:
    generated: disable

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
