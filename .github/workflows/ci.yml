name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v5
        with:
          node-version: "22"
      - run: bash .ci/run

  # A test whose program or database is missing is skipped here. tests/needs_posix.py names those that Windows skips.
  other-systems:
    strategy:
      fail-fast: false
      matrix:
        include:
          - os: macos-latest
            tests: tests
          - os: windows-latest
            tests: >-
              tests/windows tests/gate tests/test_demo.py
              tests/hosts/test_install.py tests/hosts/test_doctor.py
              tests/hosts/test_hook.py tests/hosts/test_hook_events.py tests/hosts/test_hook_process.py
              tests/service tests/store tests/knowledge tests/eisv
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: python -m pip install --editable ".[test]"
      - run: python -m pytest --numprocesses auto ${{ matrix.tests }}
