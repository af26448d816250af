# The .deb and the .rpm. `make dist` sets the variables, and runs nFPM in the repository's root.
name: formula
arch: ${ARCH}
version: ${VERSION}
section: admin
maintainer: The formula maintainers
description: |-
  Run SaltStack formulas unchanged, with no Salt
  One static binary that applies, checks and tests Salt's states.
# Only some commands use these, so none is a dependency.
suggests: [git, python3, ruby]
umask: 0o022
contents:
  - {src: "dist/formula-linux-${ARCH}", dst: /usr/bin/formula, expand: true, file_info: {mode: 0o755}}
  - {src: dist/share/man/*, dst: /usr/share/man/man1/}
  - {src: dist/share/completions/formula, dst: /usr/share/bash-completion/completions/formula}
  - {src: dist/share/completions/formula.fish, dst: /usr/share/fish/vendor_completions.d/formula.fish}
  - {src: dist/share/completions/_formula, dst: /usr/share/zsh/vendor-completions/_formula, packager: deb}
  - {src: dist/share/completions/_formula, dst: /usr/share/zsh/site-functions/_formula, packager: rpm}
  - {dst: /usr/share/doc/formula, type: dir}
  - {src: README.rst, dst: /usr/share/doc/formula/README.rst}
  - {src: CHANGELOG.md, dst: /usr/share/doc/formula/CHANGELOG.md}
  - {src: docs, dst: /usr/share/doc/formula/docs, type: tree}
  - {src: examples, dst: /usr/share/doc/formula/examples, type: tree}
