version: "2"
linters:
  default: standard
  enable: [depguard, errorlint, forbidigo, gocognit, misspell, nolintlint, unconvert]
  settings:
    depguard:
      rules:
        door:
          files: ["**/states/internal/**", "!$test", "!**/servertest/**", "!**/edittest/**"]
          deny:
            - {pkg: os, desc: a state reaches the machine through host.Reader and host.Writer}
    forbidigo:
      # These apply to states/internal alone: see the exclusions.
      forbid:
        - pattern: ^filepath\.(Abs|EvalSymlinks|Glob|Walk|WalkDir)$
          msg: read the machine through host.Reader
        - pattern: ^(unix|syscall)\.(Access|Ch|Exec|F[a-z]|Get|Ioctl|Kill|L[a-z]|Mkdir|Mkfifo|Mknod|Mount|Open|Read|Re[mn]|Rmdir|Set|Stat$|Statfs$|Statx$|Symlink|Sys[ci]|Trunc|Un[a-z]|Utime|Write)
          msg: reach the machine through host.Reader and host.Writer
        - pattern: ^host\.(New|NewWriter|NewCache|With|LookupUser|LookupGroup|Users|Groups|Glob|BootedWithSystemd)$|[eE]nv\.Writer$|Environ\.(Set|Unset)$
          msg: use the Reader of the Env, or the Writer that a plan or an action is handed
        - pattern: \.HostChanged$
          msg: the writer forgets facts by itself
    gocognit: {min-complexity: 30}
    nolintlint: {require-explanation: true, require-specific: true}
    staticcheck:
      # ST1005: an error is often a state's comment, which begins with a capital and which scripts match.
      checks: [all, -ST1005]
  exclusions:
    presets: [std-error-handling]
    rules:
      - {linters: [forbidigo], path-except: ^states/internal/}
      - {linters: [forbidigo], path: _test\.go$|/servertest/|/edittest/}
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
