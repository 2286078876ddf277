# GitHub Actions runs this once it is copied to .github/workflows. A tag such as v1.2.3 drafts a release of every
# package and publishes the site; a run by hand only builds and tries the packages.
name: Release

on:
  push:
    tags: ["v[0-9]*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  RUSTUP_TOOLCHAIN: "1.95.0"

jobs:
  linux:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    # The program asks for the C library that it was built with, and Debian 12's is old enough for most.
    container: rust:1.95.0-bookworm
    steps:
      - uses: actions/checkout@v5
      - name: The tag is the version
        if: github.ref_type == 'tag'
        run: test "$GITHUB_REF_NAME" = "v$(cargo pkgid --locked | sed 's/.*[#@]//')"
      - run: cargo test --locked --release
      - run: packaging/linux.sh
      - name: Try it
        run: |
          tar --extract --file target/packages/*.tar.gz --strip-components 1 --directory /usr/local
          packaging/try.sh /usr/local/bin/lookonce
      - uses: actions/upload-artifact@v5
        with:
          name: package-${{ matrix.runner }}
          path: target/packages/*

  windows:
    runs-on: ubuntu-24.04
    container: rust:1.95.0-bookworm
    steps:
      - uses: actions/checkout@v5
      - run: apt-get update && apt-get install -y gcc-mingw-w64-x86-64-win32 zip
      - run: rustup target add x86_64-pc-windows-gnu
      - run: packaging/windows.sh
      - uses: actions/upload-artifact@v5
        with:
          name: package-windows
          path: target/packages/*

  try-windows:
    needs: windows
    runs-on: windows-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v6
        with:
          name: package-windows
      - run: unzip -q lookonce-*.zip && packaging/try.sh "$PWD"/lookonce-*/lookonce.com

  macos:
    runs-on: macos-latest
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target aarch64-apple-darwin,x86_64-apple-darwin
      - run: packaging/macos.sh
      - name: Try it
        run: |
          ditto -x -k target/packages/*.zip "$RUNNER_TEMP"
          codesign --verify --strict "$RUNNER_TEMP/lookonce.app"
          packaging/try.sh "$RUNNER_TEMP/lookonce.app/Contents/MacOS/lookonce"
      - uses: actions/upload-artifact@v5
        with:
          name: package-macos
          path: target/packages/*

  site:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target wasm32-unknown-unknown
      - run: packaging/web.sh
      - uses: actions/upload-pages-artifact@v4
        with:
          path: target/web

  release:
    if: github.event_name == 'push'
    needs: [linux, try-windows, macos, site]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v6
        with:
          pattern: package-*
          merge-multiple: true
      - run: sha256sum lookonce-* >SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes lookonce-* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}

  publish-site:
    needs: release
    runs-on: ubuntu-24.04
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v4
