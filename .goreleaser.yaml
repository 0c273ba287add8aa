version: 2
project_name: finishline

builds:
  - env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
    targets:
      - linux_amd64
      - linux_arm64
      - darwin_amd64
      - darwin_arm64
      - windows_amd64
      - windows_arm64

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - LICENSE
      - README.md
      - config.example.yaml
      - docs
      - deploy/grafana
      - deploy/kubernetes
      - deploy/prometheus/alerts.yml

checksum:
  name_template: checksums.txt

release:
  github:
    owner: finishline
    name: finishline
  draft: true
