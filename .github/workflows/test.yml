name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: rustup default 1.95
      - run: cargo test --workspace --locked

  everything:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # .ci/released needs the released commit.
      - run: rustup default 1.95 && rustup component add clippy rustfmt
      - run: bash .ci/run

  processors:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - run: rustup default 1.95
      - run: bash .ci/processors

  web:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: rustup default 1.95 && rustup component add clippy
      - run: CHROMIUM=$(command -v google-chrome) bash .ci/web

  install:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: rustup default 1.95
      - run: bash .ci/install-check

  semver:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # The baseline is the released commit.
      - run: rustup default 1.95
      # Each version reads the rustdoc output of only a few compilers, so raise the two together.
      - run: cargo install cargo-semver-checks --version 0.51.0 --locked
      # Left to itself, the tool takes 0.1 to 0.2 for a major release and skips every check.
      # `minor` forbids breaking changes whatever the versions are, and allows deprecations.
      - run: cargo semver-checks -p retick -p retick-viewer -p shrine --release-type minor --baseline-rev "$(cat .ci/released-commit)"
