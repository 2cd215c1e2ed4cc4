# Builds the plugin for every platform, and publishes it with both SDKs as the release of a tag vVERSION.
name: release

on:
  push:
    tags: ["v*"]
  # Builds the packages without publishing them.
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  plugin:
    strategy:
      matrix:
        include:
          # musl gives a static program, which runs in any container.
          - { platform: linux-amd64, runner: ubuntu-24.04, target: x86_64-unknown-linux-musl }
          - { platform: linux-arm64, runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl }
          - { platform: darwin-amd64, runner: macos-15-intel, target: x86_64-apple-darwin }
          - { platform: darwin-arm64, runner: macos-15, target: aarch64-apple-darwin }
          - { platform: windows-amd64, runner: windows-2025, target: x86_64-pc-windows-msvc, suffix: .exe }
    runs-on: ${{ matrix.runner }}
    env:
      PLUGIN: target/${{ matrix.target }}/release/pulumi-resource-keelson${{ matrix.suffix }}
      TARGET: ${{ matrix.target }}
      # Takes aws-lc's assembly ready-made, so that Windows needs no NASM.
      AWS_LC_SYS_PREBUILT_NASM: "1"
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target "$TARGET"
      - if: runner.os == 'Linux'
        run: |
          sudo apt-get update && sudo apt-get install --yes musl-tools
          echo "CC_${TARGET//-/_}=musl-gcc" >> "$GITHUB_ENV"
      - run: cargo build --release --locked --target "$TARGET"
      - name: Render a chart with it
        run: '"$PLUGIN" template demo examples/hello/chart | grep "^kind: Deployment"'
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: ${{ env.PLUGIN }}
          if-no-files-found: error

  packages:
    needs: plugin
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - uses: actions/download-artifact@v4
        with:
          path: plugins
      - name: Pack
        run: |
          options=()
          for plugin in plugins/*/*; do options+=(--plugin "$(basename "$(dirname "$plugin")")=$plugin"); done
          cargo xtask dist "${options[@]}"
          (cd dist && sha256sum -- * > SHA256SUMS)
      - uses: actions/upload-artifact@v4
        with:
          name: packages
          path: dist
      - name: Publish
        if: github.event_name == 'push'
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          if [ ! -f "dist/pulumi-resource-keelson-$GITHUB_REF_NAME-linux-amd64.tar.gz" ]; then
            echo "The tag $GITHUB_REF_NAME is not the version in Cargo.toml." >&2
            exit 1
          fi
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes dist/*
