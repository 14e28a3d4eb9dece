name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 40
    strategy:
      fail-fast: false
      matrix:
        release: ["2022.11", "2024.5", "rachis"]
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git make
      - uses: actions/checkout@v4
      - run: make test QIIME=${{ matrix.release }}
