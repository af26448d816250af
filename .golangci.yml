version: "2"
linters:
  default: standard
  enable: [errorlint, gocognit, misspell, nolintlint, unconvert]
  settings:
    gocognit: {min-complexity: 30}
    nolintlint: {require-explanation: true, require-specific: true}
    staticcheck:
      # ST1005: an error is often a state's comment, which begins with a capital and which scripts match.
      checks: [all, -ST1005]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
