name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  # The web viewer is the same for every system, and Apple's clang cannot build it.
  web:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - run: rustup default 1.95
      - name: Check that the tag is the version
        run: test "$GITHUB_REF_NAME" = "v$(cargo pkgid -p retick | sed 's/.*[#@]//')"
      - run: bash replay-viewer/web/build
      - uses: actions/upload-artifact@v4
        with:
          name: web
          path: target/web

  archive:
    needs: web
    strategy:
      fail-fast: false
      matrix:
        # The programs need a glibc at least as new as the one that they were built with.
        os: [ubuntu-22.04, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: rustup default 1.95
      - uses: actions/download-artifact@v4
        with:
          name: web
          path: built-web
      - run: RETICK_WEB=built-web bash .ci/release
      - name: Record a match, and pack it as a page
        run: |
          target/release/shrine simulate --out match --seconds 5
          target/release/retick pack match -o match.html
      - uses: actions/upload-artifact@v4
        with:
          name: archive-${{ matrix.os }}
          path: target/dist/retick-*
          if-no-files-found: error

  draft:
    needs: archive
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          pattern: archive-*
          merge-multiple: true
      - run: sha256sum retick-* >SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --notes 'CHANGELOG.md says what has changed.' retick-* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
