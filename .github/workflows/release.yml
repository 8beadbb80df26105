# Builds the binaries and wheels for a version tag and attaches them, with checksums, to a draft release.
name: Release
on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-musl }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Install the C compiler for static Linux binaries
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update && sudo apt-get install -y musl-tools
          echo "CC_${TARGET//-/_}=musl-gcc" >> "$GITHUB_ENV"
      - name: Build
        run: |
          rustup toolchain install stable --profile minimal --target "$TARGET"
          cargo +stable install --locked --path . --target "$TARGET" --root stage --target-dir target
          test "$(stage/bin/plangate --version)" = "plangate ${GITHUB_REF_NAME#v}"
      - name: Pack
        run: |
          mkdir dist stage/bin/completions
          cp README.md LICENSE stage/bin
          cd stage/bin
          for shell in bash zsh fish powershell; do ./plangate completions "$shell" > "completions/plangate.$shell"; done
          if [ "$RUNNER_OS" = Windows ]; then
            7z a "../../dist/plangate-$TARGET.zip" .
          else
            tar -czf "../../dist/plangate-$TARGET.tar.gz" -- *
          fi
      - name: Build the wheel
        env:
          RUSTUP_TOOLCHAIN: stable
        run: |
          # A static binary runs under glibc and musl alike.
          if [ "$RUNNER_OS" = Linux ]; then tags=(--compatibility manylinux_2_17 musllinux_1_1); fi
          pipx run maturin build --release --target "$TARGET" --out dist "${tags[@]}"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum plangate-* > SHA256SUMS
          # The action compares this with the commit that it is pinned to.
          echo "$GITHUB_SHA" > COMMIT
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes plangate-* SHA256SUMS COMMIT
