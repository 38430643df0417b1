.DEFAULT_GOAL := build
.PHONY: generate build demo playground cluster test lint bench

LINT_VERSION := v2.15.0
TOOLS := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/ferry/tools
LINT := $(TOOLS)/golangci-lint-$(LINT_VERSION)/golangci-lint
MODULES := . examples/operator tests/peers tests/controlplane/certmanager

build:
	go build -o bin/webhook ./cmd/webhook

generate:
	go test ./internal/install -run 'CRDs|Schemas' -update
	go run ./cmd/webhook manifests > manifests/base/ferry.yaml

bin/demo: FORCE
	@echo "Building Ferry..."
	@go build -o $@ ./tests/demo

demo: bin/demo
	@bin/demo

playground: build bin/demo
	@bin/demo -playground

cluster: build bin/demo
	@bin/demo -playground -empty

# The control plane is built first, where its progress shows and no test's time runs.
test: bin/demo
	@bin/demo -build-only
	go test -timeout 30m ./...
	cd tests/peers && go test ./...
	cd examples/operator && go test ./...

lint: $(LINT)
	for module in $(MODULES); do (cd $$module && go vet ./... && "$(LINT)" run ./...) || exit 1; done

$(LINT):
	GOBIN="$(@D)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)

bench: bin/demo
	@bin/demo -build-only
	cd tests/peers && go run ./bench
	go test ./convert -run '^$$' -bench Check -count 3
	go test ./tests/e2e -run '^$$' -bench . -benchtime 1x

FORCE:
