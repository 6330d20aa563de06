# The binaries of a release. The image and the chart come from "make image-push chart".
version: 2
project_name: triage-mcp
# GoReleaser empties its directory, and dist/ holds the chart.
dist: dist/release
builds:
  - env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X github.com/triage-mcp/triage-mcp/cmd.version={{ .Tag }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
    targets: [linux_amd64, linux_arm64, linux_ppc64le, linux_s390x, darwin_amd64, darwin_arm64]
archives:
  - files: [LICENSE, README.md, CHANGELOG.md]
checksum:
  name_template: checksums.txt
changelog:
  disable: true
release:
  draft: true
  prerelease: auto
  extra_files:
    - glob: dist/triage-mcp-*.tgz
