name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  everything:  # with the real data, the published results and the lowest versions
    runs-on: ubuntu-latest
    env:
      SEQREC_DATA: ${{ github.workspace }}/.data
      PIP_EXTRA_INDEX_URL: https://download.pytorch.org/whl/cpu
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: make setup && .venv/bin/seqrec fetch
      - run: .ci/run

  platforms:  # what a user runs, without make and without the real data
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, macos-15-intel, windows-latest]
        python: ["3.12", "3.13"]
    runs-on: ${{ matrix.os }}
    env:
      CI: ""  # tests that need the real data may be skipped
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: python -m pip install uv
      - run: uv run --frozen seqrec book
      - run: >-
          uv run --frozen pytest -n auto --dist loadfile
          tests/core tests/data tests/metrics tests/papers tests/sequences tests/actions tests/store
