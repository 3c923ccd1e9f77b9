PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
# The chapters that `make audit` covers; all of them if empty.
export CHAPTERS

.PHONY: book pdf test lint audit constraints

book: .venv/.core
	$(BIN)/marginbook build

pdf: .venv/.dev
	$(BIN)/marginbook build --pdf

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# The browser tests read the built book.
test: lint book
	$(BIN)/pytest --numprocesses auto --dist worksteal

audit: .venv/.dev
	$(BIN)/pytest --numprocesses auto --dist worksteal -m audit \
		$(if $(CHAPTERS),tests/audit/test_chapters.py,tests/audit)

# Move every pin to the newest release that pyproject.toml allows.
constraints:
	$(PYTHON) -m venv --clear _build/pins
	_build/pins/bin/python -m pip install --quiet --editable ".[dev]"
	_build/pins/bin/python -m pip freeze --exclude-editable > constraints.txt

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.core: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	@touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) ".[dev]"
	@touch .venv/.core $@
