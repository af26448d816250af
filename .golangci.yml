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
        # Imports run one way. docs/architecture.md lists the floors.
        jinja:
          files: ["${base-path}/jinja/**"]
          deny:
            - {pkg: formula/states, desc: jinja imports nothing else of ours}
            - {pkg: formula/formula, desc: jinja imports nothing else of ours}
        jinja-has-no-host:
          files: ["${base-path}/jinja/**", "!$test"]
          deny:
            - {pkg: os, desc: ask the host through ambient.Machine}
        states:
          files: ["${base-path}/states/**"]
          deny:
            - {pkg: formula/formula, desc: states know nothing of the engine}
        floor-0:
          files: ["**/formula/internal/result/**", "**/formula/internal/problem/**", "**/formula/internal/trace/**", "**/formula/internal/wire/**", "**/formula/internal/release/**", "!$test"]
          deny:
            - {pkg: formula/formula/internal/input, desc: it is not on a lower floor}
            - {pkg: formula/formula/internal/present, desc: it is not on a lower floor}
            - {pkg: formula/formula/internal/engine, desc: it is not on a lower floor}
            - {pkg: formula/formula/internal/inspect, desc: it is not on a lower floor}
            - {pkg: formula/formula/internal/suite, desc: it is not on a lower floor}
            - {pkg: formula/formula/internal/remote, desc: it is not on a lower floor}
            - {pkg: formula/formula/internal/cli, desc: it is not on a lower floor}
        input:
          files: ["**/formula/internal/input/**", "!$test"]
          deny:
            - {pkg: formula/formula/internal/present, desc: it is not on a lower floor}
            - {pkg: formula/formula/internal/engine, desc: it is not on a lower floor}
            - {pkg: formula/formula/internal/inspect, desc: it is not on a lower floor}
            - {pkg: formula/formula/internal/suite, desc: it is not on a lower floor}
            - {pkg: formula/formula/internal/remote, desc: it is not on a lower floor}
            - {pkg: formula/formula/internal/cli, desc: it is not on a lower floor}
        present:
          files: ["**/formula/internal/present/**", "!$test"]
          deny:
            - {pkg: formula/formula/internal/input, desc: it is not on a lower floor}
            - {pkg: formula/formula/internal/engine, desc: it is not on a lower floor}
            - {pkg: formula/formula/internal/inspect, desc: it is not on a lower floor}
            - {pkg: formula/formula/internal/suite, desc: it is not on a lower floor}
            - {pkg: formula/formula/internal/remote, desc: it is not on a lower floor}
            - {pkg: formula/formula/internal/cli, desc: it is not on a lower floor}
        engine:
          files: ["**/formula/internal/engine/**", "!$test"]
          deny:
            - {pkg: formula/formula/internal/inspect, desc: it is not on a lower floor}
            - {pkg: formula/formula/internal/suite, desc: it is not on a lower floor}
            - {pkg: formula/formula/internal/remote, desc: it is not on a lower floor}
            - {pkg: formula/formula/internal/cli, desc: it is not on a lower floor}
        inspect:
          files: ["**/formula/internal/inspect/**", "!$test"]
          deny:
            - {pkg: formula/formula/internal/suite, desc: it is not on a lower floor}
            - {pkg: formula/formula/internal/remote, desc: it is not on a lower floor}
            - {pkg: formula/formula/internal/cli, desc: it is not on a lower floor}
        suite:
          files: ["**/formula/internal/suite/**", "!$test"]
          deny:
            - {pkg: formula/formula/internal/inspect, desc: it is not on a lower floor}
            - {pkg: formula/formula/internal/remote, desc: it is not on a lower floor}
            - {pkg: formula/formula/internal/cli, desc: it is not on a lower floor}
        remote:
          files: ["**/formula/internal/remote/**", "!$test"]
          deny:
            - {pkg: formula/formula/internal/inspect, desc: it is not on a lower floor}
            - {pkg: formula/formula/internal/suite, desc: it is not on a lower floor}
            - {pkg: formula/formula/internal/cli, desc: it is not on a lower floor}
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
