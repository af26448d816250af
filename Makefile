PREFIX ?= /usr/local
export CGO_ENABLED = 0
# Property tests draw the same inputs at every run. RAPID_SEED=0 draws new ones.
export RAPID_SEED ?= 1
VERSION := $(shell sed -n 's/^const Version = "\(.*\)"/\1/p' formula/internal/release/release.go)
COMMIT := $(shell git describe --always --dirty --abbrev=12 --exclude='*' 2>/dev/null)
BUILD = go build -trimpath -ldflags='-s -w -X formula/formula/internal/release.commit=$(COMMIT)'
ARCHES ?= amd64 arm64
NFPM ?= go run github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.47.0

.PHONY: build test race bench figures install dist lint reference clean

build:
	$(BUILD) -o bin/formula ./cmd/formula

# Prints each package's result, every failure, and by name each test that this machine cannot run.
test:
	@go test -buildvcs=false -trimpath -timeout 60m -json ./... | go run -buildvcs=false -trimpath ./tests/internal/summary

# The packages and the cases in which goroutines share something, under the race detector. It needs a C compiler.
RACE = CGO_ENABLED=1 go test -buildvcs=false -trimpath -race -timeout 30m
RACE_PACKAGES = $(addprefix ./formula/internal/,engine/... remote/... suite/... wire) ./states/host ./states/kube
RACE_CASES = TestCases/./parallel|TestCases/fleet/^(orch-batch|rollout-stops)|TestCases/ssh/two-hosts
RACE_CASES := $(RACE_CASES)|TestCases/^test$$/^(converge|coverage|dependencies|kitchen|manifests|progress|snapshots)$$

race:
	$(RACE) $(RACE_PACKAGES)
	$(RACE) ./tests -run '$(RACE_CASES)'

# SALT is a real Salt's salt-call to compare with. ONLY is a regexp that picks measurements, and skips Go's benchmarks.
BENCH = go run -buildvcs=false -trimpath ./tests/bench -salt '$(SALT)' -only '$(ONLY)'

bench: build
	$(if $(ONLY),,go test -buildvcs=false -trimpath -p 1 -run '^$$' -bench . -benchmem $$(grep -rl --include='*_test.go' '^func Benchmark' . | xargs dirname | sort -u))
	$(BENCH)

# Measures again, and rewrites the tables and the plot of docs/performance.md.
figures: build
	$(BENCH) -publish

install: build
	install -D -m 755 bin/formula $(DESTDIR)$(PREFIX)/bin/formula

# For each architecture: the binary, an archive, a .deb and an .rpm.
dist: $(ARCHES:%=dist/formula-linux-%.tar.gz) $(ARCHES:%=packages-%)
	cd dist && sha256sum formula-linux-* *.deb *.rpm >SHA256SUMS

$(ARCHES:%=dist/formula-linux-%): dist/formula-linux-%: FORCE
	GOOS=linux GOARCH=$* $(BUILD) -o $@ ./cmd/formula

dist/formula-linux-%.tar.gz: dist/formula-linux-%
	tar -czf $@ --owner=0 --group=0 --transform='s,^dist/formula-linux-.*,formula,' $< README.rst docs examples

# Man pages and shell completions.
dist/share: FORCE
	rm -rf $@
	go run -trimpath ./formula/packaging $@

packages-%: dist/formula-linux-% dist/share
	for kind in deb rpm; do \
	  ARCH=$* VERSION=$(VERSION) $(NFPM) package -f formula/packaging/nfpm.yaml -p $$kind -t dist || exit; done

lint:
	go vet -buildvcs=false -trimpath ./...
	golangci-lint run
	rubocop --cache false formula/internal/suite/controls
	ruff check --no-cache formula/internal/engine/python
	mypy --config-file formula/internal/engine/python/mypy.ini
	ruff check --no-cache --config formula/internal/engine/saltmodule/ruff.toml formula/internal/engine/saltmodule tests/lib
	for file in formula/internal/engine/saltmodule/files/*/*.py tests/lib/*.py; do \
	  mypy --strict --cache-dir /dev/null --ignore-missing-imports $$file || exit; done

reference:
	go test ./tests -run TestReference -update

clean:
	rm -rf bin dist

FORCE:
