PREFIX ?= /usr/local
export CGO_ENABLED = 0
# Property tests draw the same inputs at every run. RAPID_SEED=0 draws new ones.
export RAPID_SEED ?= 1
BUILD = go build -trimpath -ldflags='-s -w'

.PHONY: build test bench figures install dist lint reference clean

build:
	$(BUILD) -o bin/formula ./cmd/formula

# Prints each package's result, every failure, and by name each test that this machine cannot run.
test:
	@go test -buildvcs=false -trimpath -timeout 60m -json ./... | go run -buildvcs=false -trimpath ./tests/internal/summary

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

dist: dist/formula-linux-amd64.tar.gz dist/formula-linux-arm64.tar.gz

dist/formula-linux-%.tar.gz: FORCE
	GOOS=linux GOARCH=$* $(BUILD) -o dist/formula-linux-$* ./cmd/formula
	tar -czf $@ --owner=0 --group=0 --transform='s,^dist/formula-linux-.*,formula,' dist/formula-linux-$* README.rst docs examples

lint:
	go vet -buildvcs=false -trimpath ./...
	golangci-lint run
	rubocop --cache false formula/internal/suite/controls
	ruff check --no-cache formula/internal/engine/python
	mypy --config-file formula/internal/engine/python/mypy.ini
	ruff check --no-cache --config formula/internal/remote/saltmodule/ruff.toml formula/internal/remote/saltmodule tests/lib
	for file in formula/internal/remote/saltmodule/files/*/*.py tests/lib/*.py; do \
	  mypy --strict --cache-dir /dev/null --ignore-missing-imports $$file || exit; done

reference:
	go test ./tests -run TestReference -update

clean:
	rm -rf bin dist

FORCE:
