name: Set up
description: Installs Go, and the programs that the tests run against
runs:
  using: composite
  steps:
    - uses: actions/setup-go@v5
      with:
        go-version-file: go.mod
        cache-dependency-path: "**/go.sum"
    - uses: mamba-org/setup-micromamba@v2
    - run: make tools
      shell: bash
