SQLC_VERSION := v1.31.1
LINT_VERSION := v2.12.2
CADDY_VERSION := v2.11.2
STRIPE_MOCK_VERSION := v0.203.0
SQLC ?= go run github.com/sqlc-dev/sqlc/cmd/sqlc@$(SQLC_VERSION)
LINT ?= go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)

VERSION ?= $(shell git describe --tags --always --dirty)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64

.PHONY: build demo test race properties tagged lint generate verify typescript check-typescript release

build:
	go build -o bin/pawl ./cmd/pawl

demo:
	go run ./cmd/pawl dev --demo

test:
	go test ./...

race:
	go test -race -timeout 40m ./...
	go -C client test -race .

# `go test` tries histories of two actions, and draws the same random ones every time. This tries all of four,
# and draws new ones on each of SEEDS seeds. SEED=N repeats the random part of one run.
SEEDS ?= 1
properties:
	$(if $(SEED),,go test ./internal/billing/rules -run EveryShortHistory -actions=4 -timeout=1h -v)
	@for seed in $(or $(SEED),$$(od -An -v -N$$((4 * $(SEEDS))) -tu4 /dev/urandom)); do \
	  echo "To repeat what follows: make properties SEED=$$seed"; \
	  go test ./internal/billing/rules -run 'RandomHistories|CustomersLives' -seed=$$seed -histories=600 -steps=10000 && \
	  go test ./internal/billing/rules ./consumers/billing -run 'OrderAndRepetition|CutsBelowTheFloor|DoNotDependOnOrder' -rapid.seed=$$seed && \
	  go test ./internal/service -run 'Disordered|LockedOut' -seed=$$seed -steps=1000 || exit 1; \
	done

# Needs Chromium, Prometheus, Caddy, PgBouncer, strace, pg_dump and Node. It installs stripe-mock into Go's bin folder, which must be on the PATH.
tagged: client/typescript/node_modules
	go test -tags browser ./internal/ops/console ./internal/dev/sandbox
	go test -tags prometheus,proxies ./deploy
	go test -tags node -run 'TypeScript|Tutorial' ./internal/app/clienttest ./docs
	go test -tags pgtools -run Documented ./cmd/pawl
	command -v stripe-mock || go install github.com/stripe/stripe-mock@$(STRIPE_MOCK_VERSION)
	go test -tags stripemock -run StripeTakes ./internal/service
	go test -tags faults -timeout 20m ./loadtest/...
	go test -tags faults -parallel 8 -run Hanging ./internal/stripe/checkout ./internal/stripe/subscriptions

# The Go client is a module of its own, which ./... does not reach. There, vet also refuses what is newer than its Go version.
lint:
	$(LINT) run --build-tags browser,prometheus,proxies,pgtools,faults,node,stripemock ./...
	go vet ./...
	cd client && $(LINT) run --build-tags story .
	go -C client vet -tags story .

generate:
	$(SQLC) generate
	go generate ./...

# Generates the TypeScript client's types from schema/openapi.yaml.
typescript: client/typescript/node_modules
	npm --prefix client/typescript run generate

# Fails if those types are out of date, or the client or the example does not pass the linter and the compiler.
check-typescript: client/typescript/node_modules
	npm --prefix client/typescript run check
	cd examples/notes && npm ci --ignore-scripts && npm run build && ../../client/typescript/node_modules/.bin/biome ci .

client/typescript/node_modules: client/typescript/package-lock.json
	npm --prefix client/typescript ci --ignore-scripts
	touch $@

# Fails if a generated file is out of date.
verify:
	$(SQLC) diff
	@before="$$(git status --porcelain; git diff)"; go generate ./... && \
	  test "$$before" = "$$(git status --porcelain; git diff)" || { echo "go generate changed files; commit them"; exit 1; }

# Writes an archive for each platform, and their checksums, to dist/.
release:
	@test -n "$(VERSION)" || { echo "this is not a git checkout; set VERSION"; exit 1; }
	rm -rf dist && mkdir dist
	set -e; for platform in $(PLATFORMS); do \
	  os=$${platform%/*} arch=$${platform#*/}; \
	  CGO_ENABLED=0 GOOS=$$os GOARCH=$$arch go build -trimpath -ldflags '-s -w -X main.release=$(VERSION)' -o dist/pawl ./cmd/pawl; \
	  tar -czf dist/pawl_$(VERSION)_$${os}_$$arch.tar.gz -C dist pawl; \
	  rm dist/pawl; \
	done
	cd dist && $(if $(shell command -v sha256sum),sha256sum,shasum -a 256) *.tar.gz > checksums.txt
