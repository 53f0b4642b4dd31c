name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.x"] # the oldest and the newest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: ${{ matrix.python }}
          check-latest: true
      - run: bash .ci/run
      - if: failure()
        uses: actions/upload-artifact@v7
        with:
          name: witnesses-${{ matrix.python }}
          path: .rvtheory/
          include-hidden-files: true
          if-no-files-found: ignore

  floors:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - run: python -m pip install uv
      - run: uv pip install --system --resolution lowest-direct --editable ".[test]"
      - run: python -m pytest -n auto

  sdist:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.13"
      - run: python -m pip install build && python -m build --sdist
      - run: mkdir "$RUNNER_TEMP/sdist" && tar -xf dist/*.tar.gz -C "$RUNNER_TEMP/sdist" --strip-components 1
      - run: python -m pip install ".[test]" && python -m pytest -n auto
        working-directory: ${{ runner.temp }}/sdist

  # These two have never been run: the project has been developed and tested on Linux alone.
  # They leave out the tests that send POSIX signals or run the docs' shell commands.
  other-systems:
    runs-on: ${{ matrix.system }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        system: [windows-latest, macos-latest]
    env:
      PYTHONUTF8: "1"
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.13"
      - run: python -m pip install ".[test]"
      - run: python -m rvtheory.check
      - run: python -m pytest -n auto tests/released tests/tables tests/algorithms tests/glm tests/holland
