# Each target makes the environment that it needs. ARGS goes to the command: make check ARGS=theorem1
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: check test lint mutants nightly source-mutants benchmarks

check: $(VENV)/.plot
	$(BIN)/python -m rvtheory.check $(ARGS)

test: $(VENV)/.dev
	$(BIN)/python -m pytest -n auto --dist worksteal $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

mutants: $(VENV)/.plot
	$(BIN)/python -m rvtheory.check --mutants $(ARGS)

nightly: $(VENV)/.dev
	$(BIN)/python -m pytest -n auto -m nightly $(ARGS)

source-mutants: $(VENV)/.mutation
	$(BIN)/python tests/quality/source_mutation.py $(ARGS)

benchmarks: $(VENV)/.dev
	$(BIN)/python -m benchmarks $(ARGS)

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed; try make PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.plot $(VENV)/.dev $(VENV)/.mutation: $(VENV)/.%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	touch $@
