name: CI
on:
  push:
    branches: [main]
  pull_request:
  workflow_call:
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        target: [lint, test, race, vulncheck]
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/setup
      - run: make ${{ matrix.target }}
  generated:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/setup
      - run: make generate docs && git add --all && git diff --cached --exit-code
  e2e:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/setup
      - uses: helm/kind-action@v1
        with:
          cluster_name: kind
      - run: KUBECONFIG="$HOME/.kube/config" LOAD_IMAGE="kind load image-archive" make e2e
