# For a tag such as v0.1.0: runs the tests, builds an abi3 wheel on each system and an sdist,
# tries each in a clean environment, and attaches them to a draft release. A manual run stops before
# the release.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: .ci/run
        env:
          UV_TORCH_BACKEND: cpu

  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { name: linux-x86_64, runner: ubuntu-24.04, command: build, args: --release }
          - { name: linux-arm64, runner: ubuntu-24.04-arm, command: build, args: --release }
          - { name: macos-arm64, runner: macos-15, command: build, args: --release }
          - { name: windows-x86_64, runner: windows-2025, command: build, args: --release }
          - { name: source, runner: ubuntu-24.04, command: sdist, args: "" }
    name: ${{ matrix.name }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 40
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Check that the tag is the version
        if: github.ref_type == 'tag'
        run: grep --fixed-strings --line-regexp "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - uses: PyO3/maturin-action@v1
        with:
          command: ${{ matrix.command }}
          args: ${{ matrix.args }} --out dist
          manylinux: auto
      - name: Install OpenMP, which LightGBM needs
        if: runner.os == 'macOS'
        run: brew install libomp
      - name: Try a plain install
        run: |
          python -m pip install dist/*
          mkdir "$RUNNER_TEMP/trial"
          cd "$RUNNER_TEMP/trial"
          python "$GITHUB_WORKSPACE/scripts/try_installed.py"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.name }}
          path: dist/*
          if-no-files-found: error

  release:
    if: github.ref_type == 'tag'
    needs: [test, build]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
