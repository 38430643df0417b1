version: "2"
run:
  relative-path-mode: cfg
linters:
  default: standard
  enable: [depguard, errorlint, gocritic, lll, misspell, nilerr, revive, unconvert, unparam]
  settings:
    lll: {line-length: 120, tab-width: 4}
    depguard:
      rules:
        # What all else builds on knows no engine.
        foundations:
          files:
          - "${config-path}/api/**"
          - "${config-path}/admit/**"
          - "${config-path}/schemas/**"
          - "${config-path}/internal/json/**"
          - "${config-path}/internal/yaml/**"
          - "${config-path}/internal/kept/**"
          - "${config-path}/internal/language/**"
          - "${config-path}/internal/schema/**"
          - "!$test"
          deny:
          - {pkg: github.com/crdferry/ferry/convert, desc: see docs/architecture.md}
          - {pkg: github.com/crdferry/ferry/mutate, desc: see docs/architecture.md}
          - {pkg: github.com/crdferry/ferry/validate, desc: see docs/architecture.md}
          - {pkg: github.com/crdferry/ferry/protect, desc: see docs/architecture.md}
          - {pkg: github.com/crdferry/ferry/certs, desc: see docs/architecture.md}
        # An engine knows no document loader, no HTTP server and no command.
        engines:
          files:
          - "${config-path}/api/**"
          - "${config-path}/admit/**"
          - "${config-path}/schemas/**"
          - "${config-path}/internal/json/**"
          - "${config-path}/internal/yaml/**"
          - "${config-path}/internal/kept/**"
          - "${config-path}/internal/language/**"
          - "${config-path}/internal/schema/**"
          - "${config-path}/convert/**"
          - "${config-path}/mutate/**"
          - "${config-path}/validate/**"
          - "${config-path}/protect/**"
          - "${config-path}/certs/**"
          - "!$test"
          deny:
          - {pkg: github.com/crdferry/ferry/internal/config, desc: see docs/architecture.md}
          - {pkg: github.com/crdferry/ferry/internal/admission, desc: see docs/architecture.md}
          - {pkg: github.com/crdferry/ferry/internal/cluster, desc: see docs/architecture.md}
          - {pkg: github.com/crdferry/ferry/internal/serve, desc: see docs/architecture.md}
          - {pkg: github.com/crdferry/ferry/internal/command, desc: see docs/architecture.md}
          - {pkg: k8s.io/client-go/rest, desc: see docs/architecture.md}
          - {pkg: k8s.io/client-go/dynamic, desc: see docs/architecture.md}
        # Each layer of the wiring imports only those before it.
        config:
          files:
          - "${config-path}/internal/config/**"
          - "!$test"
          deny:
          - {pkg: github.com/crdferry/ferry/internal/admission, desc: see docs/architecture.md}
          - {pkg: github.com/crdferry/ferry/internal/cluster, desc: see docs/architecture.md}
          - {pkg: github.com/crdferry/ferry/internal/serve, desc: see docs/architecture.md}
          - {pkg: github.com/crdferry/ferry/internal/command, desc: see docs/architecture.md}
        admission:
          files:
          - "${config-path}/internal/admission/**"
          - "!$test"
          deny:
          - {pkg: github.com/crdferry/ferry/internal/cluster, desc: see docs/architecture.md}
          - {pkg: github.com/crdferry/ferry/internal/serve, desc: see docs/architecture.md}
          - {pkg: github.com/crdferry/ferry/internal/command, desc: see docs/architecture.md}
        cluster:
          files:
          - "${config-path}/internal/cluster/**"
          - "!$test"
          deny:
          - {pkg: github.com/crdferry/ferry/internal/serve, desc: see docs/architecture.md}
          - {pkg: github.com/crdferry/ferry/internal/command, desc: see docs/architecture.md}
        serve:
          files:
          - "${config-path}/internal/serve/**"
          - "${config-path}/ferryconvert/**"
          - "${config-path}/*.go"
          - "!$test"
          deny:
          - {pkg: github.com/crdferry/ferry/internal/command, desc: see docs/architecture.md}
        # Nothing below the commands imports a package that is only for users.
        tops:
          files: [$all, "!${config-path}/internal/command/**", "!**/examples/**", "!**/tests/**", "!$test"]
          deny:
          - {pkg: github.com/crdferry/ferry/conformance, desc: see docs/architecture.md}
          - {pkg: github.com/crdferry/ferry/ferrytest, desc: see docs/architecture.md}
          - {pkg: github.com/crdferry/ferry/ferryconvert, desc: see docs/architecture.md}
          - {pkg: github.com/crdferry/ferry$, desc: see docs/architecture.md}
        # Conversion alone must stay quick to build.
        light:
          files:
          - "${config-path}/internal/serve/front/**"
          - "${config-path}/ferryconvert/**"
          - "!$test"
          deny:
          - {pkg: github.com/crdferry/ferry/internal/admission, desc: see docs/architecture.md}
          - {pkg: github.com/crdferry/ferry/internal/cluster, desc: see docs/architecture.md}
          - {pkg: sigs.k8s.io/controller-runtime, desc: see docs/architecture.md}
        # The engine knows shapes, and no codec by name.
        engine:
          files:
          - "${config-path}/convert/internal/engine/**"
          - "${config-path}/convert/internal/digest/**"
          - "${config-path}/convert/internal/plan/**"
          - "!$test"
          deny:
          - {pkg: github.com/crdferry/ferry/convert/internal/codec, desc: see docs/architecture.md}
          - {pkg: github.com/crdferry/ferry/convert/internal/compile, desc: see docs/architecture.md}
        # Codecs and the compiler never run a plan.
        codecs:
          files:
          - "${config-path}/convert/internal/codec/**"
          - "${config-path}/convert/internal/compile/**"
          - "${config-path}/convert/internal/plan/**"
          - "!$test"
          deny:
          - {pkg: github.com/crdferry/ferry/convert/internal/engine, desc: see docs/architecture.md}
          - {pkg: github.com/crdferry/ferry/convert/internal/digest, desc: see docs/architecture.md}
        # One package calls the API server's pruning and defaulting.
        decoding:
          files:
          - "$all"
          - "!${config-path}/internal/schema/structural/**"
          - "!$test"
          deny:
          - {pkg: k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning, desc: see docs/architecture.md}
          - {pkg: k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting, desc: see docs/architecture.md}
          - {pkg: k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta, desc: see docs/architecture.md}
        # Helpers of tests stay out of the product.
        product:
          files:
          - "$all"
          - "!${config-path}/internal/testing/**"
          - "!**/tests/peers/**"
          - "!**/tests/demo/**"
          - "!$test"
          deny:
          - {pkg: github.com/crdferry/ferry/internal/testing, desc: see docs/architecture.md}
  exclusions:
    presets: [std-error-handling]
    rules:
    # These names are deprecated for users, and Ferry's own packages still need them.
    - {linters: [staticcheck], text: "SA1019: .*for Ferry's own"}
    # An oracle is there to convert the deprecated version.
    - {linters: [staticcheck], path: "^tests/oracles/(clusterapi|tekton)/", text: "SA1019: .*/v1beta1"}
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/crdferry/ferry]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
