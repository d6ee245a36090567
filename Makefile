PYTHON ?= python3
BIN := .venv/bin

# Many tests start the command anew. With no bytecode kept, each start would compile the whole package.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test test-slow lint lock

run: .venv/.run
	@$(BIN)/logwitness run scenarios/isolation.yaml --out runs/isolation --report

test: .venv/.dev
	$(BIN)/pytest -q -n auto --dist worksteal -m 'not slow'

test-slow: .venv/.dev
	$(BIN)/pytest -q -n auto --dist worksteal -m slow

lint: .venv/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

lock: .venv/.dev
	$(BIN)/uv pip compile -q pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate -o requirements.lock

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Needs Python 3.11+: make PYTHON=python3.11")'
	@$(PYTHON) -m venv .venv

.venv/.run: pyproject.toml requirements.lock | $(BIN)/python
	@echo "Installing into .venv ..." >&2
	@$(BIN)/python -m pip install -q --disable-pip-version-check -c requirements.lock -e '.[otel]'
	@touch $@

.venv/.dev: pyproject.toml requirements.lock | $(BIN)/python
	@echo "Installing into .venv, with the development tools ..." >&2
	@$(BIN)/python -m pip install -q --disable-pip-version-check --no-compile -c requirements.lock -e '.[dev]'
	@touch $@ .venv/.run
