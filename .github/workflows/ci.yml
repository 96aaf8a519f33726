name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  tox:
    name: ${{ matrix.environments }}
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        include:
          - { python: "3.10", environments: "py310,py310-oldest" }
          - { python: "3.11", environments: "py311,lint,types,oracle" }
          - { python: "3.12", environments: py312 }
          - { python: "3.13", environments: py313 }
          - { python: "3.14", environments: py314 }
          - { python: "3.14t", environments: py314t }
          - { python: "3.12", environments: "install-wheel,install-sdist,install-git,install-editable,manylinux" }
          - { python: "3.12", environments: "asan,tsan" }
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # pip cannot install from a shallow clone's URL
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: python -m pip install tox
      - run: tox -e ${{ matrix.environments }}

  cross:
    name: ${{ matrix.environment }} from Linux
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        include:
          - { environment: windows, packages: wine wine64 g++-mingw-w64-x86-64-posix }
          - { environment: aarch64, packages: gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user }
          - { environment: "macos,cross-kernels", packages: "" }
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: sudo apt-get update && sudo apt-get install --yes ${{ matrix.packages }}
      - run: python -m pip install tox
      - run: tox -e ${{ matrix.environment }}

  # Each wheel is built on its own system, where it passes the tests. auditwheel makes those for Linux manylinux.
  wheels:
    runs-on: ${{ matrix.os }}
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, ubuntu-24.04-arm, macos-latest, macos-15-intel, windows-latest]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Build for one Python, unless this is a release
        if: github.event_name != 'workflow_dispatch' && !startsWith(github.ref, 'refs/tags/')
        run: echo "CIBW_BUILD=cp312-manylinux* cp312-macosx* cp312-win*" >> "$GITHUB_ENV"
        shell: bash
      - run: python -m pip install build "cibuildwheel>=3.1"
      - run: python -m build --sdist
        if: matrix.os == 'ubuntu-latest'
      - run: cibuildwheel --config-file cibuildwheel.toml
      - uses: actions/upload-artifact@v4
        with:
          name: dist-${{ matrix.os }}
          path: |
            wheelhouse/*.whl
            dist/*.tar.gz
