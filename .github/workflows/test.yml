name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    name: ${{ matrix.name }}
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        include:
          - { name: Python 3.11, python: "3.11", run: bash .ci/run }
          - { name: Python 3.12, python: "3.12", run: bash .ci/run }
          - { name: oldest Numba, python: "3.11", run: make quick-oldest-numba }
          - { name: bounds checks, python: "3.11", run: NUMBA_BOUNDSCHECK=1 make quick }
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
          cache: pip
          cache-dependency-path: constraints.txt
      - uses: actions/setup-node@v4
        with:
          node-version: 22
          cache: npm
      # Compiled code is filed under a hash of its source and the CPU, so an older cache is never wrong.
      - uses: actions/cache@v4
        with:
          path: ~/.cache/cribbage-rl
          key: compiled-${{ matrix.name }}-${{ hashFiles('constraints.txt') }}-${{ github.sha }}
          restore-keys: compiled-${{ matrix.name }}-${{ hashFiles('constraints.txt') }}-
      - run: ${{ matrix.run }}
