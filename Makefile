SQLC_VERSION := v1.31.1
LINT_VERSION := v2.12.2
SQLC ?= go run github.com/sqlc-dev/sqlc/cmd/sqlc@$(SQLC_VERSION)
LINT ?= go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)

.PHONY: build demo test race tagged lint generate verify

build:
	go build -o bin/pawl ./cmd/pawl

demo:
	go run ./cmd/pawl dev --demo

test:
	go test ./...

race:
	go test -race -timeout 40m ./...

# Needs Chromium, Prometheus, PgBouncer and strace.
tagged:
	go test -tags browser ./internal/ops/console
	go test -tags prometheus ./deploy
	go test -tags faults -timeout 20m ./loadtest/...

lint:
	$(LINT) run --build-tags browser,prometheus,faults ./...
	go vet ./...

generate:
	$(SQLC) generate
	go generate ./...

# Fails if a generated file is out of date.
verify:
	$(SQLC) diff
	@before="$$(git status --porcelain; git diff)"; go generate ./... && \
	  test "$$before" = "$$(git status --porcelain; git diff)" || { echo "go generate changed files; commit them"; exit 1; }
