version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocritic
    - intrange
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
    - zerologlint
  settings:
    # Imports point one way. Each rule denies a layer the layers that are built on it; see docs/architecture.md.
    # Tests may import anything.
    depguard:
      rules:
        contracts:
          list-mode: lax
          files: ["${base-path}/schema/**", "${base-path}/migrations/**", "${base-path}/taskclient/**", "!$test"]
          deny:
            - {pkg: github.com/pawl/pawl/internal/, desc: other programs import this package}
            - &ingress {pkg: github.com/pawl/pawl/ingress, desc: &layers imports point one way; see docs/architecture.md}
            - &consumers {pkg: github.com/pawl/pawl/consumers, desc: *layers}
        platform:
          list-mode: lax
          files: ["${base-path}/internal/db/**", "${base-path}/internal/platform/**", "!$test"]
          deny:
            - {pkg: github.com/pawl/pawl/internal/billing/, desc: *layers}
            - *ingress
            - *consumers
            - &stripe {pkg: github.com/pawl/pawl/internal/stripe/, desc: *layers}
            - &ops {pkg: github.com/pawl/pawl/internal/ops/, desc: *layers}
            - &app {pkg: github.com/pawl/pawl/internal/app/, desc: *layers}
            - &service {pkg: github.com/pawl/pawl/internal/service, desc: *layers}
            - &dev {pkg: github.com/pawl/pawl/internal/dev/, desc: *layers}
        billing:
          list-mode: lax
          files: ["${base-path}/internal/billing/**", "!$test"]
          deny: [*ingress, *consumers, *stripe, *ops, *app, *service, *dev]
        pipeline:
          list-mode: lax
          files: ["${base-path}/ingress/**", "${base-path}/consumers/**", "!$test"]
          deny: [*stripe, *ops, *app, *service, *dev]
        stripe:
          list-mode: lax
          files: ["${base-path}/internal/stripe/**", "!$test"]
          deny:
            - *ops
            - *app
            - *service
            - *dev
            - {pkg: github.com/pawl/pawl/internal/platform/router, desc: routes live in internal/app}
        ops:
          list-mode: lax
          files: ["${base-path}/internal/ops/**", "!$test"]
          deny: [*app, *service, *dev]
        app:
          list-mode: lax
          files: ["${base-path}/internal/app/**", "!$test"]
          deny: [*service, *dev]
        service:
          list-mode: lax
          files: ["${base-path}/internal/service/**", "!$test"]
          deny: [*dev]
        binary:
          list-mode: lax
          files: ["!${base-path}/internal/testkit/**", "!${base-path}/loadtest/**", "!$test"]
          deny:
            - {pkg: github.com/pawl/pawl/internal/testkit/, desc: test support stays out of the binary}
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    generated: strict
    presets: [comments, std-error-handling]
    rules:
      # staticcheck does not know this option of the JSON library yet.
      - {linters: [staticcheck], text: "unknown `embed` tag option"}
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/pawl/pawl]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
