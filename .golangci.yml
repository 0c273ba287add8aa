version: "2"

run:
  build-tags: [valkey, deploy]

linters:
  default: standard
  enable: [depguard, errorlint, gocritic, misspell, revive, unconvert]
  settings:
    depguard:
      rules:
        importable:
          files: ["**/normalize/*.go", "**/sse/*.go", "!$test"]
          deny:
            - pkg: github.com/finishline/finishline
              desc: other programs import normalize and sse, so they stand alone
        prometheus:
          files: ["$all", "!**/internal/metrics/*.go"]
          deny:
            - pkg: github.com/prometheus/client_golang
              desc: series are made in internal/metrics, which bounds their labels
    errcheck:
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    misspell:
      ignore-rules: [cancelled] # the public spelling of the status
  exclusions:
    presets: [common-false-positives, std-error-handling]
    rules:
      # Methods of internal types mostly implement an interface that has the comment.
      - path: internal/
        linters: [revive]
        text: "exported: exported method"

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
