# -trimpath shares one build cache with the temporary modules of dfogen replay and of the tests.
DFOGEN    := go run -trimpath ./cmd/dfogen
VERSION   := $(shell sed -n 's/^const Version = "\(.*\)"/\1/p' runtime/dfo/version/version.go)
TESTFLAGS ?=
DIST      ?= dist
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64

.PHONY: test lint generate check dist bench

# Set DFOGEN_SHARED to test against the real contract too.
test:
	go test -trimpath -timeout=60m $(TESTFLAGS) ./...
	cd examples/otel && go test -trimpath $(TESTFLAGS) ./...

# Needs golangci-lint and actionlint; .ci/run has their versions.
lint:
	go vet ./...
	golangci-lint run ./...
	cd bench && go vet ./... && golangci-lint run ./...
	cd examples/otel && go vet ./... && golangci-lint run ./...
	actionlint docs/workflows/*.yml

generate:
	$(DFOGEN) generate --contract contract --out out --no-runtime
	go test -trimpath ./gen/emit -run TestGolden -update
	go test -trimpath ./gen/fit -run TestList -update

check:
	$(DFOGEN) check --contract contract --out out

dist:
	set -e; for platform in $(PLATFORMS); do \
		os=$${platform%/*} arch=$${platform#*/}; name=dfogen_$(VERSION)_$${os}_$$arch; \
		CGO_ENABLED=0 GOOS=$$os GOARCH=$$arch go build -trimpath -ldflags='-s -w' -o "$(DIST)/$$name/" ./cmd/dfogen ./cmd/dfo; \
		cp -R docs $(wildcard *.md) "$(DIST)/$$name/"; \
		tar -czf "$(DIST)/$$name.tar.gz" -C "$(DIST)" $$name; \
		rm -r "$(DIST)/$$name"; \
	done
	cd "$(DIST)" && sha256sum dfogen_$(VERSION)_*.tar.gz > SHA256SUMS

bench:
	cd bench && go run ./peers && go run ./table
